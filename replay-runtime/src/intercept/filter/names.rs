//! Made-up addresses for host names. They are loopback ones, so nothing can leave by mistake.

use std::collections::HashMap;
use std::fs;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use super::dns::{self, Query};
use crate::broker::WeakBroker;
use crate::intercept::blocked::{Cause, block};
use crate::intercept::endpoint::Endpoint;
use crate::intercept::rules::Rules;

/// The start of 127.64.0.0/10, moved past the addresses that end in zero.
const FIRST_ADDRESS: u32 = Ipv4Addr::new(127, 64, 0, 1).to_bits();
const ADDRESSES: usize = (1 << 22) - 1;

/// PTR, AAAA, SVCB and HTTPS. Clients do without these.
const OPTIONAL_RECORD_TYPES: [u16; 4] = [12, 28, 64, 65];

/// The names that have been looked up.
#[derive(Default)]
pub(super) struct Names(Mutex<Issued>);

/// Each name, by the order in which it was first asked for.
#[derive(Default)]
struct Issued {
    names: Vec<String>,
    places: HashMap<String, usize>,
}

impl Names {
    /// The reply to a DNS packet, unless it is no query.
    pub(super) fn answer(&self, packet: &[u8], broker: &WeakBroker) -> Option<Vec<u8>> {
        let query = Query::parse(packet)?;
        if query.record_type == dns::A {
            return Some(query.reply(self.address_of(&query.name)));
        }
        if !OPTIONAL_RECORD_TYPES.contains(&query.record_type) {
            block(broker, &query.name, &Cause::RecordType(query.record_type));
        }
        Some(query.reply(None))
    }

    fn address_of(&self, name: &str) -> Option<Ipv4Addr> {
        // glibc asks DNS for these, and other resolvers don't.
        if name == "localhost" || name.ends_with(".localhost") {
            return Some(Ipv4Addr::LOCALHOST);
        }
        let Issued { names, places } = &mut *self.issued();
        let place = *places.entry(name.to_owned()).or_insert_with(|| {
            names.push(name.to_owned());
            names.len() - 1
        });
        (place < ADDRESSES).then(|| Ipv4Addr::from_bits(FIRST_ADDRESS + place as u32))
    }

    /// What `address` is for: a name that was looked up, or itself.
    pub(super) fn endpoint(&self, address: SocketAddr) -> Endpoint {
        let place = match address.ip().to_canonical() {
            IpAddr::V4(ip) => ip.to_bits().checked_sub(FIRST_ADDRESS),
            IpAddr::V6(_) => None,
        };
        let issued = self.issued();
        match place.and_then(|place| issued.names.get(place as usize)) {
            Some(name) => Endpoint::new(name, address.port()),
            None => address.into(),
        }
    }

    fn issued(&self) -> MutexGuard<'_, Issued> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Whether `pass_through` names the endpoint. A name in `/etc/hosts` arrives as its address.
pub(super) fn passes_through(rules: &Rules, endpoint: &Endpoint) -> bool {
    static HOSTS: LazyLock<Vec<(IpAddr, String)>> = LazyLock::new(read_hosts);

    let ip = endpoint.ip();
    let mut aliases = HOSTS.iter().filter(|(address, _)| Some(*address) == ip);
    rules.passes_through(endpoint)
        || aliases.any(|(_, name)| rules.passes_through(&Endpoint::new(name, endpoint.port)))
}

fn read_hosts() -> Vec<(IpAddr, String)> {
    let text = fs::read("/etc/hosts").unwrap_or_default();
    let mut hosts = Vec::new();
    for line in String::from_utf8_lossy(&text).lines() {
        let mut words = line.split('#').next().unwrap_or("").split_whitespace();
        if let Some(Ok(address)) = words.next().map(str::parse::<IpAddr>) {
            hosts.extend(words.map(|name| (address, name.to_owned())));
        }
    }
    hosts
}
