//! Stable names for addresses that change between runs. They end in `.invalid`, which never
//! resolves.

use super::placeholder::{Form, Placeholder};
use crate::exchange::{Error, Request, Response};
use crate::protocol::parts::{self, MessagePart, Role};
use crate::settings::{Generated, Policy};
use crate::syntax::edit::{Edit, replace_address};
use crate::syntax::url::{is_loopback, split_port};

/// Where the ports start that systems give to a server which asks for any.
const FIRST_RANDOM_PORT: u16 = 32768;
const FIRST_UNPRIVILEGED_PORT: u16 = 1024;
const SUFFIX: &str = ".invalid";

/// An address as it is, in JSON that escapes slashes, and in a query.
pub(crate) const SPELLINGS: [fn(&str) -> String; 3] = [
    str::to_owned,
    |text| text.replace('/', "\\/"),
    |text| text.replace(':', "%3A").replace('/', "%2F"),
];

/// The addresses of one run that have names.
#[derive(Clone)]
pub(crate) struct Origins {
    aliases: Vec<Alias>,
    first_random_port: u16,
    /// The hosts on random ports, in the order in which they are numbered.
    seen: Vec<SeenHost>,
}

/// A host on a random port, and the number of the spawned task that first turned to it.
#[derive(Clone)]
struct SeenHost {
    host: String,
    task: Option<u64>,
}

/// One spelling of an address, and the name that a cassette has for it.
#[derive(Clone)]
struct Alias {
    real: String,
    name: String,
    /// Whether responses are given the real address back in this spelling.
    is_restored: bool,
}

/// Which way addresses and names are exchanged.
#[derive(Clone, Copy)]
enum Towards {
    Name,
    Address,
}

impl Origins {
    pub(crate) fn new(policy: &Policy) -> Self {
        let mut origins = Self {
            aliases: Vec::new(),
            first_random_port: first_random_port(&policy.generated),
            seen: Vec::new(),
        };
        for (name, origin) in &policy.settings.origin_names {
            origins.add(origin, &format!("http://{name}{SUFFIX}"));
        }
        origins
    }

    /// Notes that the test has turned to a host. Tasks start in any order, but are spawned in the
    /// same, so their hosts are numbered in that.
    pub(crate) fn see(&mut self, host: &str, task: Option<u64>) {
        if !self.is_new(host) {
            return;
        }
        let host = host.to_owned();
        let mut new = SeenHost { host, task };
        for own in &mut self.seen {
            if task.is_some() && own.task > new.task {
                std::mem::swap(own, &mut new);
            }
        }
        self.seen.push(new);
    }

    /// Whether a host is on a random port, and has not been seen.
    pub(crate) fn is_new(&self, host: &str) -> bool {
        self.is_random(host) && self.seen.iter().all(|own| own.host != host)
    }

    /// Whether a spawned task was the first to turn to a host, and it has no name yet.
    #[cfg(feature = "_http")]
    pub(crate) fn awaits_name_in_task(&self, host: &str) -> bool {
        self.unnamed()
            .any(|own| own.host == host && own.task.is_some())
    }

    #[cfg(feature = "_http")]
    pub(crate) fn count_unnamed(&self) -> usize {
        self.unnamed().count()
    }

    fn unnamed(&self) -> impl Iterator<Item = &SeenHost> {
        self.seen.iter().filter(|own| !self.has_name(&own.host))
    }

    fn is_random(&self, host: &str) -> bool {
        loopback_port(host).is_some_and(|port| port >= self.first_random_port)
    }

    fn has_name(&self, host: &str) -> bool {
        self.aliases.iter().any(|alias| alias.real.ends_with(host))
    }

    /// For a host on a random port that has no name yet, how many such hosts come before it.
    pub(super) fn rank(&self, host: &str, is_fixed: impl Fn(&str) -> bool) -> Option<usize> {
        if !self.is_random(host) || self.has_name(host) || is_fixed(host) {
            return None;
        }
        let earlier = self.unnamed().take_while(|own| own.host != host);
        Some(earlier.filter(|own| !is_fixed(&own.host)).count())
    }

    /// Gives a fresh host its name.
    pub(crate) fn bind(&mut self, placeholder: Placeholder, host: &[u8]) {
        let host = String::from_utf8_lossy(host);
        self.add(&host, &placeholder.spell(Form::Text));
    }

    pub(crate) fn to_names(&self, part: MessagePart<'_>) -> Vec<Edit> {
        self.edits(part, Towards::Name)
    }

    pub(super) fn to_addresses(&self, part: MessagePart<'_>) -> Vec<Edit> {
        self.edits(part, Towards::Address)
    }

    pub(super) fn clear(&mut self) {
        self.aliases.clear();
    }

    pub(super) fn is_empty(&self) -> bool {
        self.aliases.is_empty()
    }

    pub(crate) fn hide_in_response(&self, response: &mut Response) -> Result<(), Error> {
        if self.is_empty() {
            return Ok(());
        }
        parts::edit_response(response, &mut |part| Ok(self.to_names(part)))
    }

    fn add(&mut self, real: &str, name: &str) {
        for spell in SPELLINGS {
            let real = spell(real);
            let name = spell(name);
            if self.aliases.iter().all(|alias| alias.real != real) {
                let is_restored = self.aliases.iter().all(|alias| alias.name != name);
                self.aliases.push(Alias {
                    real,
                    name,
                    is_restored,
                });
            }
        }
    }

    fn edits(&self, part: MessagePart<'_>, towards: Towards) -> Vec<Edit> {
        let mut edits = Vec::new();
        for alias in &self.aliases {
            let (from, to) = match towards {
                Towards::Name => (&alias.real, &alias.name),
                Towards::Address if alias.is_restored => (&alias.name, &alias.real),
                Towards::Address => continue,
            };
            replace_address(part.text, from.as_bytes(), to.as_bytes(), &mut edits);
        }
        let is_coded = matches!(part.role, Role::Body { is_coded: true, .. });
        if !edits.is_empty() && (is_coded || part.is_binary()) {
            edits.clear();
        }
        edits
    }
}

/// The lowest loopback port that is taken to change between runs.
pub(crate) fn first_random_port(generated: &Generated) -> u16 {
    if generated.has_ports {
        FIRST_UNPRIVILEGED_PORT
    } else {
        FIRST_RANDOM_PORT
    }
}

/// Few URLs have a port, and finding that out costs far less than splitting them.
pub(crate) fn may_have_port(request: &Request) -> bool {
    let after_scheme = request.target.as_bytes().get("https:".len()..);
    after_scheme.is_some_and(|rest| rest.contains(&b':'))
}

/// The port of a host on loopback.
pub(crate) fn loopback_port(host: &str) -> Option<u16> {
    if !host.as_bytes().contains(&b':') {
        return None;
    }
    let (name, port) = split_port(host);
    port.parse().ok().filter(|_| is_loopback(name))
}
