//! Telling apart servers on random ports that are all asked the same.
//!
//! Nothing in such a request says which recorded server it is for. The servers are numbered in the
//! order in which their tasks were spawned, so a task waits until it knows its place among them.

use std::collections::BTreeMap;

use crate::broker::handle::Broker;
use crate::cassette::Entry;
use crate::exchange::Request;
use crate::host::durations::OTHER_SERVERS;
use crate::host::sleep;
use crate::matching::KeyRules;
use crate::values::origins::loopback_port;
use crate::values::{Kind, Placeholder};

/// How often a waiting call looks again, within its limit.
const CHECKS: u32 = 1000;

/// The recorded servers whose first call is like one that is being made, up to this one.
pub(crate) struct CandidateServers(Placeholder);

impl Broker {
    /// Notes that the test has turned to `host`, from the spawned task with this number, if any.
    pub(crate) fn see_host(&self, host: &str, task: Option<u64>) {
        let run = self.run();
        if loopback_port(host).is_none()
            || run
                .policy
                .has_address(&run.policy.settings.pass_through, host)
        {
            return;
        }
        let origins = &mut run.state().matcher.table.origins;
        // An older entry, or a digest, has the numbers that the order of first calls gave.
        let is_numbered_by_calls = |entry: &Entry| entry.key_rules() != KeyRules::Strict;
        if origins.is_new(host)
            && !(run.mode.replays() && run.entries().iter().any(is_numbered_by_calls))
        {
            origins.see(
                host,
                task.filter(|_| run.policy.settings.sealed != Some(true)),
            );
        }
    }

    /// The servers that a request could be for, if it should wait to know which.
    pub(crate) fn candidate_servers(&self, request: &Request) -> Option<CandidateServers> {
        let run = self.run();
        let target = request.target_parts();
        let state = run.state();
        if !run.mode.replays()
            || state.has_missed_servers
            || !state.matcher.table.origins.awaits_name_in_task(target.host)
        {
            return None;
        }
        let mut first_calls = BTreeMap::new();
        for recorded in run.entries().iter().filter_map(Entry::request) {
            if let Some(server) = Placeholder::parse(recorded.target_parts().host.as_bytes()) {
                first_calls.entry(server).or_insert(recorded);
            }
        }
        first_calls.retain(|server, first| {
            let is_alike =
                first.action == request.action && first.target_parts().path == target.path;
            is_alike && state.matcher.table.is_free(*server)
        });
        let (last, _) = first_calls.pop_last()?;
        (!first_calls.is_empty()).then_some(CandidateServers(last))
    }

    /// Waits until the test has turned to as many hosts as there are servers to choose from.
    pub(crate) async fn wait_for(&self, candidates: CandidateServers) {
        for _ in 0..CHECKS {
            if self.knows(&candidates) {
                return;
            }
            sleep(OTHER_SERVERS / CHECKS).await;
        }
        self.run().state().has_missed_servers = true;
    }

    fn knows(&self, candidates: &CandidateServers) -> bool {
        let matcher = &self.run().state().matcher;
        let kind = Kind::Loopback;
        let servers = (1..=candidates.0.number).map(|number| Placeholder { kind, number });
        let mut unnamed = servers.filter(|server| matcher.table.is_free(*server));
        unnamed.nth(matcher.table.origins.count_unnamed()).is_none()
    }
}
