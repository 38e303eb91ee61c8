//! Gathering the data of a fault. Every text is redacted here, before a fault gets it.

use super::advice::MissedCall;
use super::causes::Cause;
use super::fault::Fault;
use super::layout::{Citation, Listing, MOST_LINES};
use super::miss::{Comparison, DifferenceLines, Miss, NearEntry};
use super::nearest::{Candidate, THOROUGH_FAULTS, shortlist};
use super::order::{Disorder, excerpt};
use super::refusal::Refusal;
use crate::cassette::compare::edited::operation;
use crate::cassette::{Cassette, Usage};
use crate::exchange::{Error, Request, shorten};
use crate::matching::KeyRules;
use crate::matching::{Excerpt, Matcher, Prepared, ReplayIndex};
use crate::settings::{Policy, Summary};
use crate::values::Unifier;

/// How many characters of a call's title are shown.
const TITLE_WIDTH: usize = 200;
/// How many characters of a reason or a body are shown.
const TEXT_WIDTH: usize = 400;
/// Once a run has had many faults, a larger request is not worth comparing.
const LARGEST_LATE_BODY: usize = 4 << 10;

/// A view of a run, from which its faults are made.
pub(crate) struct Evidence<'a> {
    pub(crate) cassette: &'a Cassette,
    pub(crate) index: &'a ReplayIndex,
    /// The entries that have been used, in order.
    pub(crate) asked: &'a [usize],
    pub(crate) matcher: &'a mut Matcher,
    pub(crate) policy: &'a Policy,
    /// The protocol and the address of each server so far, where targets don't name them.
    pub(crate) servers: Vec<(&'a str, &'a str)>,
    /// How many calls the run has made.
    pub(crate) calls: usize,
    /// How many faults it has had.
    pub(crate) faults: usize,
}

impl Evidence<'_> {
    /// A text with no secret in it.
    pub(crate) fn mask(&mut self, text: &[u8]) -> String {
        self.matcher.registry.mask(text)
    }

    /// The line that names a call.
    pub(crate) fn title(&mut self, request: &Request) -> String {
        // The body may be what is wrong with the request.
        let is_readable = self
            .matcher
            .prepare(self.calls, request, self.policy)
            .is_ok();
        let mut shown = request.clone();
        if !(is_readable && request.rules().title_has_body()) {
            shown.body.clear();
        }
        let title = self.as_stored(&shown).map(|stored| stored.title());
        shorten(
            &self.mask(title.unwrap_or_default().as_bytes()),
            TITLE_WIDTH,
        )
    }

    /// The line that names a recorded call, which may have been edited by hand.
    pub(crate) fn entry_title(&mut self, entry: usize) -> String {
        let entry = &self.cassette.entries()[entry];
        let prepared = entry
            .request()
            .and_then(|request| self.matcher.prepare(self.calls, request, self.policy).ok());
        let title = prepared.map_or_else(|| entry.title(), |prepared| prepared.request().title());
        shorten(&self.mask(title.as_bytes()), TITLE_WIDTH)
    }

    pub(crate) fn refused(&mut self, request: &Request, mut refusal: Refusal) -> Fault {
        let call = self.title(request);
        if let Some(text) = refusal.foreign_text() {
            *text = shorten(&self.mask(text.as_bytes()), TEXT_WIDTH);
        }
        Fault::Refused { call, refusal }
    }

    pub(crate) fn miss(&mut self, made: &Request, request: &Prepared<'_>) -> Result<Fault, Error> {
        let is_thorough = self.faults < THOROUGH_FAULTS;
        if !is_thorough && request.request().body.len() > LARGEST_LATE_BODY {
            return Ok(self.uncompared_miss(request.request()));
        }
        let read = request.first_reading(KeyRules::Strict, &self.matcher.table)?;
        let sent = read.to_compared()?;
        let call = self.title(&sent);
        let likely = shortlist(self.index, &read.key()?, self.faults);
        let compared = likely
            .into_iter()
            .filter_map(|entry| self.compare(entry, request));
        let candidates = Candidate::nearest(compared.collect());
        let missed = MissedCall {
            sent: &sent,
            candidates: &candidates,
            entries: self.cassette.entries(),
            policy: self.policy,
        };
        let cause = Cause::migration(&sent, self.asked, self.cassette.entries())
            .or_else(|| Cause::misdirection(&sent, candidates.first()?));
        let advice = (is_thorough && cause.is_none())
            .then(|| missed.advice(self.matcher))
            .flatten();
        Ok(Fault::Miss(Miss {
            call,
            allows_auto: sent.rules().allows_auto(),
            is_edit: candidates.first().is_some_and(|own| {
                let stored = self.cassette.entries()[own.entry].request();
                !own.is_used && stored.is_some_and(|stored| operation(stored) == operation(&sent))
            }),
            new_host: self.new_host(made, &sent),
            comparison: self.comparison(&sent, &candidates),
            cause,
            advice,
        }))
    }

    /// The host of a call as it was made, unless the cassette has a call to it. `compared` has the
    /// name that an entry would have.
    fn new_host(&mut self, request: &Request, compared: &Request) -> Option<String> {
        let mut servers = self.servers.iter();
        let host = match request.target_parts().host {
            "" => servers.rfind(|own| own.0 == request.protocol)?.1,
            host => host,
        };
        let mut recorded = self.cassette.entries().iter().flat_map(|own| own.request());
        let is_new = self.policy.settings.intercept == Some(true)
            && !recorded.any(|own| own.service() == compared.service());
        is_new.then(|| shorten(&self.mask(host.as_bytes()), TITLE_WIDTH))
    }

    fn uncompared_miss(&mut self, request: &Request) -> Fault {
        let without_body = Request {
            body: Default::default(),
            ..request.clone()
        };
        Fault::Miss(Miss {
            call: self.title(&without_body),
            allows_auto: request.rules().allows_auto(),
            is_edit: false,
            new_host: None,
            comparison: Comparison::Skipped,
            cause: None,
            advice: None,
        })
    }

    pub(crate) fn used_up(&mut self, request: &Request, last: usize, recorded: usize) -> Fault {
        let entries = self.cassette.entries();
        let cause =
            Cause::migration(request, self.asked, entries).or_else(|| Cause::retry(&entries[last]));
        Fault::UsedUp {
            call: self.title(request),
            last: self.cite(last),
            recorded,
            cause,
        }
    }

    /// The request is for `entry`, and has changed places with the call of `other`.
    pub(crate) fn out_of_order(&mut self, request: &Request, entry: usize, other: usize) -> Fault {
        let (first, last) = (entry.min(other), entry.max(other));
        let is_needed = |own: &usize| self.cassette.entries()[*own].placement.usage == Usage::Once;
        let before = (0..first).rfind(is_needed);
        let recorded = Vec::from_iter(before.into_iter().chain((first..=last).filter(is_needed)));
        let start = self
            .asked
            .iter()
            .position(|own| *own >= recorded[0])
            .unwrap_or(0);
        let [recorded, today] = [&recorded[..], &self.asked[start..]]
            .map(|all| Vec::from_iter(excerpt(all).into_iter().map(|own| self.cite(own))));
        let is_ordered = self.policy.settings.ordered == Some(true);
        let disorder = Disorder {
            entry,
            other: self.cite(other),
            differences: self.differences_of_namesakes(other, entry),
            recorded,
            today,
            is_ordered,
        };
        Fault::OutOfOrder {
            call: self.title(request),
            disorder,
        }
    }

    /// What tells two entries apart if their titles don't, as for one statement with other values.
    fn differences_of_namesakes(
        &mut self,
        old: usize,
        new: usize,
    ) -> Option<Listing<DifferenceLines>> {
        if self.entry_title(old) != self.entry_title(new) {
            return None;
        }
        let request = self.cassette.entries()[new].request()?;
        let call = self
            .matcher
            .prepare(self.calls, request, self.policy)
            .ok()?;
        let candidate = self.compare(old, &call)?;
        Some(self.near_entry(0, &candidate).differences).filter(|own| own.total > 0)
    }

    /// The request is that of `entry`, which followed another turn than it does, or none.
    pub(crate) fn other_conversation(
        &mut self,
        request: &Request,
        entry: usize,
        recorded_after: Option<usize>,
        sent_after: Option<usize>,
    ) -> Fault {
        Fault::OtherConversation {
            call: self.title(request),
            entry: self.cite(entry),
            differences: recorded_after.and_then(|turn| self.differences_of_namesakes(turn, entry)),
            recorded_after: recorded_after.map(|turn| self.cite(turn)),
            sent_after: sent_after.map(|turn| self.cite(turn)),
            is_of_session: !request.rules().allows_auto(),
        }
    }

    /// `entry` was recorded under another version or policy.
    pub(crate) fn stale(&mut self, request: &Request, entry: usize) -> Fault {
        let call = self.title(request);
        let recorded = self.cassette.entries()[entry].provider_version.clone();
        let now = self.policy.settings.version.clone();
        if recorded != now {
            return Fault::VersionMismatch {
                call,
                recorded,
                now,
            };
        }
        let changes = Listing::of(&self.policy_changes(), MOST_LINES, String::clone);
        Fault::PolicyMismatch { call, changes }
    }

    /// `application` is the host of a replayed call during which some of them were made.
    pub(crate) fn unused(&mut self, entries: &[usize], application: Option<String>) -> Fault {
        Fault::Unused {
            entries: self.cite_all(entries),
            application,
        }
    }

    fn as_stored(&mut self, request: &Request) -> Result<Request, Error> {
        let substituted = self.matcher.substitute(request)?;
        self.matcher
            .prepare(self.calls, &substituted.request, self.policy)?
            .to_stored()
    }

    fn cite(&mut self, entry: usize) -> Citation {
        Citation {
            entry,
            line: self.cassette.entries()[entry].line(),
            title: self.entry_title(entry),
        }
    }

    fn cite_all(&mut self, entries: &[usize]) -> Listing<Citation> {
        Listing::of(entries, MOST_LINES, |entry| self.cite(*entry))
    }

    fn compare(&mut self, position: usize, call: &Prepared<'_>) -> Option<Candidate> {
        let entry = &self.cassette.entries()[position];
        let recorded = entry.request()?;
        if recorded.protocol != call.request().protocol {
            return None;
        }
        let recorded = self
            .matcher
            .prepare(self.calls, recorded, self.policy)
            .ok()?;
        let old = recorded.under(entry.key_rules()).to_compared().ok()?;
        let sent = call
            .first_reading(entry.key_rules(), &self.matcher.table)
            .ok()?;
        let unifier = Unifier::new(&self.matcher.table, &sent.fresh);
        let new = sent.to_compared().ok()?;
        Some(Candidate {
            entry: position,
            mismatches: self
                .policy
                .mismatches_with_entry(entry, &old, &new, unifier),
            is_used: self.index.is_used(position),
        })
    }

    fn comparison(&mut self, sent: &Request, candidates: &[Candidate]) -> Comparison {
        let entries = self.cassette.entries();
        if entries.is_empty() {
            return Comparison::Empty;
        }
        if !candidates.is_empty() {
            let ranked = candidates.iter().enumerate();
            let near = ranked.map(|(rank, candidate)| self.near_entry(rank, candidate));
            return Comparison::Nearest(near.collect());
        }
        if entries.iter().all(|entry| entry.request().is_some()) {
            return Comparison::OtherProtocols;
        }
        let shows_body = !sent.body.is_empty() && !sent.rules().title_has_body();
        let unused: Vec<usize> = self.index.unused().collect();
        Comparison::Sealed {
            sent_body: shows_body.then(|| shorten(&self.mask(&sent.body), TEXT_WIDTH)),
            unused: self.cite_all(&unused),
        }
    }

    fn near_entry(&mut self, rank: usize, candidate: &Candidate) -> NearEntry {
        let most = if rank == 0 { 8 } else { 2 };
        let (first, others) = candidate
            .mismatches
            .split_at(most.min(candidate.mismatches.len()));
        let registry = &mut self.matcher.registry;
        let excerpts = first
            .iter()
            .flat_map(|mismatch| Excerpt::all(&mismatch.difference, registry));
        let mut shown: Vec<_> = excerpts.map(DifferenceLines).collect();
        let total = shown.len() + others.len();
        shown.truncate(most);
        let differences = Listing { shown, total };
        NearEntry {
            citation: self.cite(candidate.entry),
            is_used: candidate.is_used,
            differences,
        }
    }

    /// A line for each response rule that was added or removed since the recording.
    fn policy_changes(&self) -> Vec<String> {
        let recorded = &self.cassette.policy.rules;
        let mut changes = Vec::new();
        for (setting, value) in &self.policy.rules {
            if !recorded.contains(&Summary::rule(setting, value)) {
                changes.push(format!("added    {setting} = {:?}", shorten(value, 120)));
            }
        }
        for rule in recorded {
            if !self.policy.summary.rules.contains(rule) {
                let setting = shorten(Summary::setting_of(rule), 20);
                changes.push(format!("removed  a `{setting}` rule"));
            }
        }
        changes
    }
}
