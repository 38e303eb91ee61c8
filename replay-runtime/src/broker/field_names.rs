//! The names of the fields of each gRPC method's messages. The cassette has those that it shows, and
//! a server may tell all of them while the test is live.

#![cfg_attr(not(feature = "_grpc"), allow(dead_code))]

use std::collections::{BTreeMap, BTreeSet};

use super::Broker;
use super::record::journal::Journal;
use super::run::Run;
use crate::cassette::StoredRequest;
use crate::exchange::Request;
use crate::syntax::protobuf::NAMES_HEADER;

/// The values of [`NAMES_HEADER`] for a method's two messages. They are empty if nothing is known.
#[derive(Clone, Default)]
pub(crate) struct MethodNames {
    pub(crate) request: String,
    pub(crate) response: String,
}

/// What one run knows, by the method's path.
#[derive(Default)]
pub(super) struct FieldNames {
    /// For requests. They are gathered when they are first needed.
    recorded: Option<BTreeMap<String, String>>,
    reflected: BTreeMap<String, MethodNames>,
    /// The hosts that have no reflection.
    silent_hosts: BTreeSet<String>,
}

impl Broker {
    /// The names that the cassette has for a request, so that it is read as its entry was.
    pub(crate) fn recorded_names(&self, request: &Request) -> Option<String> {
        let run = self.run();
        let names = &mut run.state().field_names;
        let recorded = names.recorded.get_or_insert_with(|| gather(run));
        recorded.get(request.target_parts().path).cloned()
    }

    /// `None` if the server has yet to be asked.
    pub(crate) fn reflected_names(&self, request: &Request) -> Option<MethodNames> {
        let (run, target) = (self.run(), request.target_parts());
        let names = &run.state().field_names;
        let is_left_alone =
            names.silent_hosts.contains(target.host) || run.policy.passes_through(request);
        names
            .reflected
            .get(target.path)
            .cloned()
            .or(is_left_alone.then(MethodNames::default))
    }

    /// `None` says that the server has no reflection.
    pub(crate) fn note_reflection(&self, request: &Request, found: Option<MethodNames>) {
        let (names, target) = (&mut self.run().state().field_names, request.target_parts());
        match found {
            Some(found) => drop(names.reflected.insert(target.path.to_owned(), found)),
            None => names.silent_hosts.extend([target.host.to_owned()]),
        }
    }
}

fn gather(run: &Run) -> BTreeMap<String, String> {
    let mut lists = BTreeMap::<&str, BTreeSet<&str>>::new();
    let entries = run.entries().iter().filter(|_| run.mode.replays());
    for request in entries.filter_map(|entry| entry.request()) {
        let names = request.headers.text(NAMES_HEADER);
        if !names.is_empty() {
            lists
                .entry(request.target_parts().path)
                .or_default()
                .extend(names.split('|'));
        }
    }
    let join =
        |(path, lists): (&str, BTreeSet<&str>)| (path.to_owned(), Vec::from_iter(lists).join("|"));
    lists.into_iter().map(join).collect()
}

impl FieldNames {
    /// Names the fields of the live requests, which were sent before their server was asked. A
    /// sealed entry could not give replay the names.
    pub(super) fn add_to(&self, journal: &mut Journal, run: &Run) {
        if self.reflected.is_empty() || run.policy.settings.sealed == Some(true) {
            return;
        }
        for call in journal
            .calls
            .iter_mut()
            .filter(|call| call.exchange.is_live())
        {
            if let StoredRequest::Open(request) = &mut call.exchange.request
                && let Some(names) = self.reflected.get(request.target_parts().path)
                && !names.request.is_empty()
            {
                request.headers.remove(NAMES_HEADER);
                request.headers.append(NAMES_HEADER, &names.request);
            }
        }
    }
}
