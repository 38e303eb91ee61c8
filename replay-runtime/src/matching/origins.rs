//! Stable names for addresses that change between runs. The names end in `.invalid`, so they never resolve.

use std::borrow::Cow;

use crate::exchange::{Error, Request, Response};
use crate::protocol::parts::{self, MessagePart, Role};
use crate::settings::Policy;
use crate::syntax::edit::{Edit, replace_address};

const FIRST_RANDOM_PORT: u16 = 32768;
pub(crate) const SUFFIX: &str = ".invalid";

/// An address as it is, in JSON that escapes slashes, and in a query.
pub(crate) const SPELLINGS: [fn(&str) -> String; 3] = [
    str::to_owned,
    |text| text.replace('/', "\\/"),
    |text| text.replace(':', "%3A").replace('/', "%2F"),
];

/// One address, and the name that a cassette has for it.
struct Alias {
    real: String,
    name: String,
    /// Whether responses are given the real address back in this spelling.
    is_restored: bool,
}

pub(crate) struct Origins {
    aliases: Vec<Alias>,
    loopbacks: usize,
}

impl Origins {
    pub(crate) fn new(policy: &Policy) -> Self {
        let mut origins = Self {
            aliases: Vec::new(),
            loopbacks: 0,
        };
        for (name, origin) in &policy.settings.origin_names {
            origins.add(origin, &format!("http://{name}{SUFFIX}"));
        }
        origins
    }

    fn add(&mut self, real: &str, name: &str) {
        for spell in SPELLINGS {
            let (real, name) = (spell(real), spell(name));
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

    /// Names the request's origin if it is a new one on a random loopback port, and puts names for all known addresses.
    pub(crate) fn hide_in_request<'r>(
        &mut self,
        request: &'r Request,
    ) -> Result<Cow<'r, Request>, Error> {
        let host = request.target_parts().host;
        if is_random_loopback(host) && !self.aliases.iter().any(|alias| alias.real.ends_with(host))
        {
            self.loopbacks += 1;
            self.add(host, &format!("loopback-{}{SUFFIX}", self.loopbacks));
        }
        if self.aliases.is_empty() {
            return Ok(Cow::Borrowed(request));
        }
        // A replayed link to a server that the test has not addressed itself still takes that server's number.
        let linked = host
            .strip_prefix("loopback-")
            .and_then(|rest| rest.strip_suffix(SUFFIX)?.parse::<u16>().ok());
        self.loopbacks = self.loopbacks.max(linked.map_or(0, usize::from));
        parts::edit_request(request, &mut |part| Ok(self.edits(part, false)))
    }

    pub(crate) fn hide_in_response(&self, response: &mut Response) -> Result<(), Error> {
        if self.aliases.is_empty() {
            return Ok(());
        }
        parts::edit_response(response, &mut |part| Ok(self.edits(part, false)))
    }

    pub(crate) fn restore(&self, response: &mut Response) -> Result<(), Error> {
        if self.aliases.is_empty() {
            return Ok(());
        }
        parts::edit_response(response, &mut |part| Ok(self.edits(part, true)))
    }

    fn edits(&self, part: MessagePart<'_>, to_real: bool) -> Vec<Edit> {
        let mut edits = Vec::new();
        for Alias {
            real,
            name,
            is_restored,
        } in &self.aliases
        {
            match to_real {
                false => replace_address(part.text, real.as_bytes(), name.as_bytes(), &mut edits),
                true if *is_restored => {
                    replace_address(part.text, name.as_bytes(), real.as_bytes(), &mut edits)
                }
                true => {}
            }
        }
        if !edits.is_empty()
            && (matches!(part.role, Role::Body { is_coded: true, .. }) || part.is_binary())
        {
            edits.clear();
        }
        edits
    }
}

fn is_random_loopback(host: &str) -> bool {
    let [b'1' | b'l' | b'[' | b'0', .., b':', _, _, _, _, _] = host.as_bytes() else {
        return false;
    };
    let (name, port) = (&host[..host.len() - 6], &host[host.len() - 5..]);
    let is_loopback = matches!(name, "127.0.0.1" | "localhost" | "[::1]" | "0.0.0.0")
        || name
            .parse()
            .is_ok_and(|address: std::net::Ipv4Addr| address.is_loopback());
    is_loopback
        && port
            .parse()
            .is_ok_and(|port: u16| port >= FIRST_RANDOM_PORT)
}
