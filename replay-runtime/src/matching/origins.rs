//! Stable names for addresses that change between runs. They end in `.invalid`, which never
//! resolves.

use std::borrow::Cow;
use std::net::Ipv4Addr;

use crate::exchange::{Error, Request, Response};
use crate::protocol::parts::{self, MessagePart, Role};
use crate::settings::Policy;
use crate::syntax::edit::{Edit, replace_address};

pub(crate) const FIRST_RANDOM_PORT: u16 = 32768;
const SUFFIX: &str = ".invalid";

/// An address as it is, in JSON that escapes slashes, and in a query.
pub(crate) const SPELLINGS: [fn(&str) -> String; 3] = [
    str::to_owned,
    |text| text.replace('/', "\\/"),
    |text| text.replace(':', "%3A").replace('/', "%2F"),
];

/// The addresses of one run that have names.
#[derive(Clone, Default)]
pub(crate) struct Origins {
    aliases: Vec<Alias>,
    /// The highest number that a loopback address has been given.
    loopbacks: usize,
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
        let mut origins = Self::default();
        for (name, origin) in &policy.settings.origin_names {
            origins.add(origin, &format!("http://{name}{SUFFIX}"));
        }
        origins
    }

    /// Puts names for all known addresses. An origin on a random loopback port gets one first.
    pub(crate) fn hide_in_request<'r>(
        &mut self,
        request: &'r Request,
    ) -> Result<Cow<'r, Request>, Error> {
        let host = request.target_parts().host;
        let is_known = || self.aliases.iter().any(|alias| alias.real.ends_with(host));
        if is_random_loopback(host) && !is_known() {
            self.loopbacks += 1;
            self.add(host, &format!("loopback-{}{SUFFIX}", self.loopbacks));
        }
        if self.aliases.is_empty() {
            return Ok(Cow::Borrowed(request));
        }
        // A replayed link to a server that the test has not addressed still takes its number.
        self.loopbacks = self.loopbacks.max(loopback_number(host).unwrap_or(0));
        parts::edit_request(request, &mut |part| Ok(self.edits(part, Towards::Name)))
    }

    pub(crate) fn hide_in_response(&self, response: &mut Response) -> Result<(), Error> {
        self.edit_response(response, Towards::Name)
    }

    pub(crate) fn restore(&self, response: &mut Response) -> Result<(), Error> {
        self.edit_response(response, Towards::Address)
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

    fn edit_response(&self, response: &mut Response, towards: Towards) -> Result<(), Error> {
        if self.aliases.is_empty() {
            return Ok(());
        }
        parts::edit_response(response, &mut |part| Ok(self.edits(part, towards)))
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

fn loopback_number(host: &str) -> Option<usize> {
    let digits = host.strip_prefix("loopback-")?.strip_suffix(SUFFIX)?;
    digits.parse::<u16>().ok().map(usize::from)
}

fn is_random_loopback(host: &str) -> bool {
    if !host.as_bytes().contains(&b':') {
        return false;
    }
    let (name, port) = host.rsplit_once(':').unwrap_or_default();
    let is_loopback = matches!(name, "localhost" | "[::1]" | "0.0.0.0")
        || name
            .parse()
            .is_ok_and(|address: Ipv4Addr| address.is_loopback());
    is_loopback
        && port
            .parse()
            .is_ok_and(|port: u16| port >= FIRST_RANDOM_PORT)
}
