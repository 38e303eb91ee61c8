//! Knowing in replay which endpoints have a server that speaks first.
//!
//! Its client says nothing that would show the protocol. Mostly a URL in the environment or the
//! port does. Otherwise the recording stores it as a condition. And since a lone server may be
//! anywhere, a client that stays silent at an unknown endpoint is greeted too.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::Duration;

use super::sniff::Speech;
use crate::broker::conditions::Question;
use crate::host::durations::BEFORE_GREETING;
use crate::host::lock;
use crate::intercept::endpoint::Endpoint;
use crate::intercept::rules::Rules;
use crate::wire::{self, PROTOCOLS, SocketProtocol};

/// A place at which one side speaks first: an endpoint, before its TLS or inside that.
#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    pub(super) endpoint: &'a Endpoint,
    pub(super) has_tls: bool,
}

/// The protocol in which each place has greeted its clients. It is `None` where they spoke first.
#[derive(Default)]
pub(super) struct Greeters(Mutex<HashMap<(Endpoint, bool), Option<&'static str>>>);

impl Place<'_> {
    fn key(self) -> (Endpoint, bool) {
        (self.endpoint.canonical(), self.has_tls)
    }

    /// It leaves out the host, which is often another in CI.
    fn question(self, rules: &Rules) -> Question {
        let name = rules.name_of(self.endpoint, self.endpoint);
        let port = name
            .rsplit_once(':')
            .map(|(_, port)| format!("port {port}"));
        let action = if self.has_tls {
            "speaks first in TLS"
        } else {
            "speaks first"
        };
        Question::new(action, &port.unwrap_or(name))
    }

    fn greets_in(self, protocol: &SocketProtocol) -> Option<bool> {
        wire::greets_at(protocol, &self.endpoint.real(), self.has_tls)
    }
}

impl Greeters {
    /// Notes what is spoken at a place.
    pub(super) fn note(&self, rules: &Rules, place: Place<'_>, speech: Speech) {
        let greeter = match speech {
            Speech::Wire(name) => wire::named(name).filter(|own| own.server_speaks_first()),
            _ => None,
        };
        lock(&self.0).insert(place.key(), greeter.map(|own| own.name));
        if let Some(protocol) = greeter.filter(|_| rules.mode.goes_live())
            && place.greets_in(protocol) != Some(true)
            && let Some(broker) = rules.broker.upgrade()
        {
            broker.note_condition(place.question(rules), Some(protocol.name.to_owned()));
        }
    }

    /// The protocol to greet a client in, and how long it must be silent before that.
    pub(super) fn expect(
        &self,
        rules: &Rules,
        place: Place<'_>,
    ) -> Option<(&'static str, Duration)> {
        if let Some(known) = lock(&self.0).get(&place.key()) {
            return known.map(|name| (name, Duration::ZERO));
        }
        let broker = rules.broker.upgrade()?;
        let servers = wire::recorded(&broker);
        let mut candidates = if broker.goes_live() {
            PROTOCOLS.to_vec()
        } else {
            servers.clone()
        };
        candidates.retain(|own| own.server_speaks_first());
        let is_random = rules.is_random(place.endpoint);
        let stored = broker.recorded_condition(&place.question(rules));
        if let Some(protocol) = stored.as_deref().and_then(wire::named) {
            // Random ports are numbered by their first use, which tasks may race for.
            let may_be_another = match is_random {
                true => rules.has_random_port || servers.len() > 1,
                false => rules.has_calls_to(place.endpoint),
            };
            if place.greets_in(protocol) != Some(false) {
                return Some((protocol.name, BEFORE_GREETING * may_be_another.into()));
            }
        }
        let in_tls = Place {
            has_tls: true,
            ..place
        };
        let starts_with_tls = !place.has_tls && broker.has_condition(&in_tls.question(rules));
        if !is_random && (starts_with_tls || rules.has_calls_to(place.endpoint)) {
            return None;
        }
        if let Some(usual) = candidates
            .iter()
            .find(|own| place.greets_in(own) == Some(true))
        {
            return Some((usual.name, Duration::ZERO));
        }
        // A server may be elsewhere than it was, unless it has been found.
        let found = Vec::from_iter(lock(&self.0).values().flatten().copied());
        let is_missing = |own: &&&SocketProtocol| {
            let recorded = servers
                .iter()
                .filter(|other| other.name == own.name)
                .count();
            recorded > found.iter().filter(|name| **name == own.name).count()
        };
        let mut missing = candidates.iter().filter(is_missing);
        let moved = missing.find(|own| place.greets_in(own).is_none())?;
        Some((moved.name, BEFORE_GREETING))
    }
}
