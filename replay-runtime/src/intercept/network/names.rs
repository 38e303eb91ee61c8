//! Made-up addresses for host names. They are loopback ones, so nothing can leave by mistake.
//!
//! While the test is live, a name gets one only if it has a real one. Other records come from the
//! real name server. In replay every name has an address, unless the cassette says otherwise.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::{Arc, LazyLock, Mutex};

use replay_seccomp::{LookupError, look_up};

use super::dns::{self, Answer, Query, RecordType};
use crate::broker::conditions::Question;
use crate::exchange::{Error, ErrorKind, shorten};
use crate::harness::LiveFunction;
use crate::host::lock;
use crate::intercept::endpoint::Endpoint;
use crate::intercept::rules::Rules;
use crate::intercept::scopes::Scopes;
use crate::net::is_behind_proxy;

/// The start of 127.64.0.0/10, moved past the addresses that end in zero.
const FIRST_ADDRESS: u32 = Ipv4Addr::new(127, 64, 0, 1).to_bits();
const ADDRESSES: usize = (1 << 22) - 1;

/// The action of a condition about a name's addresses. Other records go by their type.
const LOOK_UP: &str = "look up";

/// The domains that this machine's resolvers add to a name.
static SEARCH_DOMAINS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let text = fs::read("/etc/resolv.conf").unwrap_or_default();
    let text = String::from_utf8_lossy(&text).to_ascii_lowercase();
    let lists = text.lines().filter_map(|line| {
        line.strip_prefix("search")
            .or_else(|| line.strip_prefix("domain"))
    });
    let domains = lists.flat_map(str::split_whitespace);
    domains
        .map(|domain| format!(".{}", domain.trim_matches('.')))
        .collect()
});

/// The names that have been looked up.
pub(in crate::intercept) struct Names {
    scopes: Arc<Scopes>,
    issued: Mutex<Issued>,
    /// The names that live clients have asked about.
    asked: Mutex<HashSet<String>>,
}

/// Each name that has an address, by the order in which it was first asked for.
#[derive(Default)]
struct Issued {
    names: Vec<String>,
    places: HashMap<String, usize>,
}

impl Names {
    pub(super) fn new(scopes: Arc<Scopes>) -> Self {
        Self {
            scopes,
            issued: Mutex::default(),
            asked: Mutex::default(),
        }
    }

    /// The reply to a DNS packet that was meant for `server`, unless it is no query. It blocks
    /// while the test is live.
    pub(super) fn answer(&self, packet: &[u8], server: &Endpoint, limit: usize) -> Option<Vec<u8>> {
        let query = Query::parse(packet)?;
        let name = &query.name;
        let answer = match query.record_type {
            RecordType::A => self
                .look_up(name)
                .map(|address| vec![dns::address(name, address)]),
            // These would give the client real addresses, and it does without them.
            RecordType::AAAA | RecordType::SVCB | RecordType::HTTPS => {
                self.look_up(name).map(|_| Vec::new())
            }
            // The C library's own questions about this machine.
            RecordType::PTR if name.ends_with(".127.in-addr.arpa") => Ok(Vec::new()),
            RecordType::SOA if name == "local" => Err(LookupError::NoSuchName),
            _ => self.find_records(&query, server),
        };
        Some(query.reply(&answer, limit))
    }

    /// The address that stands for a host. It blocks while the test is live.
    pub(in crate::intercept) fn look_up(&self, name: &str) -> Result<Ipv4Addr, LookupError> {
        // glibc asks DNS for these, and other resolvers don't.
        if name == "localhost" || name.ends_with(".localhost") {
            return Ok(Ipv4Addr::LOCALHOST);
        }
        let rules = self.scopes.current();
        if !goes_live(&rules, LOOK_UP, name) || is_behind_proxy(name) {
            recorded(&rules, LOOK_UP, name).unwrap_or(Ok(Vec::new()))?;
        } else {
            let is_known = lock(&self.issued).places.contains_key(name);
            let ask = || if is_known { Ok(()) } else { look_up(name) };
            self.observe(&rules, LOOK_UP, name, || ask().map(|()| Vec::new()))?;
        }
        let Issued { names, places } = &mut *lock(&self.issued);
        let place = *places.entry(name.to_owned()).or_insert_with(|| {
            names.push(name.to_owned());
            names.len() - 1
        });
        let address = || Ipv4Addr::from_bits(FIRST_ADDRESS + place as u32);
        (place < ADDRESSES).then(address).ok_or(LookupError::Failed)
    }

    fn find_records(&self, query: &Query<'_>, server: &Endpoint) -> Answer {
        let (action, name) = (query.record_type.to_string(), &query.name);
        // Many a program asks for the name of an address, and only logs it.
        let is_optional = query.record_type == RecordType::PTR && name.ends_with(".arpa");
        let rules = self.scopes.current();
        if goes_live(&rules, &action, name) {
            return self.observe(&rules, &action, name, || dns::ask(server, query));
        }
        recorded(&rules, &action, name).unwrap_or_else(|| {
    if let Some(broker) = rules.broker.upgrade().filter(|_| !is_optional) {
                let report = format!(
                    "cassette miss: the test asked for the {action} records of {}, which it did not \
                     while recording\n\n  If the query is right, record again with RECORD=1.",
                    shorten(&broker.mask(name), 300)
                );
                broker.fault(Error::new(ErrorKind::Miss, report));
            }
            Ok(Vec::new())
        })
    }

    /// Notes what `ask` finds. For an address, to find it is as usual.
    fn observe(
        &self,
        rules: &Rules,
        action: &str,
        name: &str,
        ask: impl FnOnce() -> Answer,
    ) -> Answer {
        let Some(broker) = rules
            .broker
            .upgrade()
            .filter(|_| !LiveFunction::is_running())
        else {
            return ask();
        };
        let (question, calls) = (Question::new(action, name), broker.count_calls());
        let note = |answer: &Answer| {
            let outcome = (answer.is_err() || action != LOOK_UP).then(|| dns::to_text(answer));
            broker.correct_condition(question.clone(), calls, outcome);
        };
        // A resolver tries the search domains before a name or after it. They are this machine's.
        let is_searched = stems(name).any(|stem| lock(&self.asked).contains(stem));
        lock(&self.asked).insert(name.to_owned());
        for domain in SEARCH_DOMAINS.iter() {
            broker.forget_condition(&Question::new(action, &format!("{name}{domain}")));
        }
        if !is_searched {
            // The client's resolver may give up before ours does.
            note(&Err(LookupError::Failed));
        }
        let answer = ask();
        if !is_searched || answer.is_ok() {
            note(&answer);
        }
        answer
    }

    /// What `address` is for: a name that was looked up, or itself.
    pub(in crate::intercept) fn endpoint(&self, address: SocketAddr) -> Endpoint {
        let place = match address.ip().to_canonical() {
            IpAddr::V4(ip) => ip.to_bits().checked_sub(FIRST_ADDRESS),
            IpAddr::V6(_) => None,
        };
        let issued = lock(&self.issued);
        match place.and_then(|place| issued.names.get(place as usize)) {
            Some(name) => Endpoint::new(name, address.port()),
            None => address.into(),
        }
    }
}

/// `RECORD=auto` must work offline for as long as the cassette has the answers.
fn goes_live(rules: &Rules, action: &str, name: &str) -> bool {
    let is_known = || recorded(rules, action, name).is_some();
    rules.mode.goes_live() && !(rules.mode.mixes() && is_known())
}

/// Search domains differ between machines, so a recorded name is never found under one.
fn recorded(rules: &Rules, action: &str, name: &str) -> Option<Answer> {
    let broker = rules.broker.upgrade()?;
    let is_recorded = |name: &str| {
        broker.has_condition(&Question::new(action, name))
            || (action == LOOK_UP && rules.knows_host(name))
    };
    if !is_recorded(name) {
        return stems(name)
            .any(is_recorded)
            .then_some(Err(LookupError::NoSuchName));
    }
    let outcome = broker.recorded_condition(&Question::new(action, name));
    Some(outcome.map_or(Ok(Vec::new()), |text| dns::from_text(&text)))
}

/// What is left of a name without each search domain that it ends with.
fn stems(name: &str) -> impl Iterator<Item = &str> {
    let domains = SEARCH_DOMAINS.iter();
    domains.filter_map(|domain| name.strip_suffix(&domain[..]))
}
