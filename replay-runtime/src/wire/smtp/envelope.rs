//! A mail's sender and recipients.
//!
//! A client waits for a reply to each address before it sends its message. Only an address that
//! the server refuses has an entry of its own. The others are part of the mail's.

use std::collections::HashMap;
use std::sync::Mutex;

use crate::broker::Broker;
use crate::exchange::Request;
use crate::host::lock;
use crate::protocol::smtp::{NAME, SEND};
use crate::wire::connection::Malformed;
use crate::wire::stand_in::StandIn;

pub(super) const MAIL: &str = "MAIL";
pub(super) const RCPT: &str = "RCPT";

/// A header of a refusal's response: how many such commands the server had got by then.
pub(super) const POSITION: &str = "position";

const FROM: &str = "from";
const SEPARATOR: &str = ", ";

/// The parameters that only say how the message is encoded.
const INCIDENTAL: [&str; 3] = ["BODY", "SIZE", "SMTPUTF8"];

/// The argument of a MAIL or an RCPT.
pub(super) struct Address {
    pub(super) mailbox: String,
    parameters: String,
}

/// The addresses that the server has accepted.
pub(super) struct Envelope {
    pub(super) sender: Address,
    pub(super) recipients: Vec<Address>,
}

/// Counts the addresses that one server has been given: by command, and by command and address.
#[derive(Default)]
pub(super) struct Attempts(Mutex<HashMap<(&'static str, Option<String>), usize>>);

/// One MAIL or RCPT.
pub(super) struct Attempt {
    /// What is stored if the server refuses it.
    pub(super) request: Request,
    pub(super) position: usize,
}

impl Address {
    /// Reads `FROM:<ada@example.com> SIZE=100`.
    pub(super) fn parse(verb: &str, argument: &str) -> Result<Self, Malformed> {
        let keyword = keyword_of(verb);
        let malformed = || Malformed(format!("{verb} is not followed by {keyword}:<address>"));
        let (own, rest) = argument.split_once(':').ok_or_else(malformed)?;
        let rest = rest.trim();
        let parts = match rest.strip_prefix('<') {
            Some(rest) => rest.rsplit_once('>'),
            None => rest.split_once(' ').or(Some((rest, ""))),
        };
        let parts = parts.filter(|_| own.trim().eq_ignore_ascii_case(keyword));
        let (mailbox, parameters) = parts.ok_or_else(malformed)?;
        Ok(Self {
            mailbox: mailbox.to_owned(),
            parameters: parameters.trim().to_owned(),
        })
    }

    /// Its command, with `mailbox` in the place of its own.
    fn command(&self, verb: &str, mailbox: &str) -> String {
        let line = format!(
            "{verb} {}:<{mailbox}> {}",
            keyword_of(verb),
            self.parameters
        );
        line.trim_end().to_owned()
    }
}

fn keyword_of(verb: &str) -> &'static str {
    if verb == MAIL { "FROM" } else { "TO" }
}

impl Envelope {
    /// The request for a mail, without its message.
    pub(super) fn request(&self) -> Request {
        let recipients = Vec::from_iter(self.recipients.iter().map(|own| &*own.mailbox));
        let mut request = Request::new(NAME, SEND, recipients.join(SEPARATOR));
        request.headers.append(FROM, &self.sender.mailbox);
        let addresses = [&self.sender].into_iter().chain(&self.recipients);
        for parameter in addresses.flat_map(|own| own.parameters.split_whitespace()) {
            let name = parameter.split('=').next().unwrap_or_default();
            if !INCIDENTAL.iter().any(|own| own.eq_ignore_ascii_case(name)) {
                request.headers.append("options", parameter);
            }
        }
        request
    }

    /// The commands that give a server the addresses of `outgoing`, if those are others. Under
    /// `verify` they hold today's values.
    pub(super) fn corrections(&self, outgoing: &Request) -> Vec<String> {
        let sender = outgoing.headers.text(FROM);
        if outgoing.target == self.request().target && sender == self.sender.mailbox {
            return Vec::new();
        }
        let mut commands = vec!["RSET".to_owned(), self.sender.command(MAIL, sender)];
        let recipients = self.recipients.iter().zip(outgoing.target.split(SEPARATOR));
        commands.extend(recipients.map(|(own, mailbox)| own.command(RCPT, mailbox)));
        commands
    }
}

impl Attempts {
    pub(super) fn add(&self, stand_in: &StandIn, verb: &'static str, mailbox: &str) -> Attempt {
        let mut counts = lock(&self.0);
        let [position, attempt] = [None, Some(mailbox.to_owned())].map(|key| {
            let count = counts.entry((verb, key)).or_default();
            *count += 1;
            *count
        });
        let mut request = stand_in.labelled(Request::new(NAME, verb, mailbox));
        if attempt > 1 {
            request.headers.append("attempt", attempt.to_string());
        }
        Attempt { request, position }
    }
}

impl Attempt {
    /// Whether the recording's server refused it. An address that the cassette does not have may
    /// be one that the test makes up, and is known by its position.
    pub(super) fn was_refused(&self, broker: &Broker) -> bool {
        let own = &self.request;
        let entries = broker.replayable_entries().iter();
        if entries.clone().any(|entry| entry.request().is_none()) {
            return broker.peek(own).is_some();
        }
        let entries = entries.filter_map(|entry| Some((entry.request()?, entry.response())));
        let entries = entries.filter(|(stored, _)| stored.protocol == NAME);
        let mut refusals = entries
            .clone()
            .filter(|(stored, _)| stored.action == own.action)
            .peekable();
        let has_address = |stored: &Request| match &*own.action {
            MAIL if stored.action == SEND => stored.headers.text(FROM) == own.target,
            _ => stored.target.split(SEPARATOR).any(|it| it == own.target),
        };
        if refusals.peek().is_none() {
            false
        } else if entries.clone().any(|(stored, _)| has_address(stored)) {
            refusals.any(|(stored, _)| stored.target == own.target) && broker.peek(own).is_some()
        } else {
            refusals
                .any(|(_, response)| response.headers.text(POSITION).parse() == Ok(self.position))
        }
    }
}
