//! Finding the entry for a call among those whose requests have holes.
//!
//! A key can't be made before it is known which values were made up. So the call is fitted to one
//! entry at a time, and the result is then matched like any other call.

use std::cell::OnceCell;
use std::slice;

use crate::broker::conversation::history::{LastTurn, Likeness};
use crate::broker::run::{Run, RunState};
use crate::broker::verify::polls::Polls;
use crate::cassette::{Entry, Usage};
use crate::exchange::{Error, Request};
use crate::matching::key::prepare::Substituted;
use crate::matching::{Context, KeyRules, Lookup, Match, Matcher, Prepared, ReplayIndex};
use crate::settings::Policy;
use crate::values::learned::{Filled, Fit, Learned, Shape, with_holes};
use crate::values::placeholder;

/// How many entries that fit a call are compared, for the one that binds the fewest values.
const MOST_COMPARED: usize = 8;
/// How many entries are tried for a report.
const MOST_SHOWN: usize = 64;

/// A call with its secrets and its made-up values still in it.
pub(crate) struct SentCall<'r> {
    pub(crate) substituted: &'r Substituted<'r>,
    pub(crate) last_turn: LastTurn,
    /// Its number in the run.
    number: usize,
    normal: OnceCell<Request>,
}

/// Looks a call up by its key.
pub(crate) type ByKey<'a> = &'a dyn Fn(&mut RunState, &Prepared<'_>) -> Result<Lookup, Error>;

impl<'r> SentCall<'r> {
    pub(crate) fn new(
        substituted: &'r Substituted<'r>,
        last_turn: LastTurn,
        number: usize,
    ) -> Self {
        Self {
            substituted,
            last_turn,
            number,
            normal: OnceCell::new(),
        }
    }

    /// Its one spelling.
    pub(crate) fn normal(&self, policy: &Policy) -> Result<&Request, Error> {
        if let Some(normal) = self.normal.get() {
            return Ok(normal);
        }
        let normal = spelled(&self.substituted.request, policy)?;
        Ok(self.normal.get_or_init(|| normal))
    }

    /// `request`, which is this call written otherwise, as it is looked up.
    pub(crate) fn prepare<'s>(
        &self,
        request: &'s Request,
        matcher: &mut Matcher,
        policy: &'s Policy,
    ) -> Result<Prepared<'s>, Error> {
        let mut prepared = matcher.prepare(self.number, request, policy)?;
        prepared.fresh.extend(self.substituted.fresh.clone());
        Ok(prepared)
    }

    pub(crate) fn has_action_of(&self, entry: &Entry) -> bool {
        let sent = &self.substituted.request;
        let is_same = |own: &Request| own.action == sent.action && own.protocol == sent.protocol;
        entry.request().is_some_and(is_same)
    }

    /// The fit of a statement that has been given other spacing.
    fn fit_compact(
        &self,
        stored: &Request,
        learned: &Learned,
        matcher: &Matcher,
        policy: &Policy,
    ) -> Result<Option<Filled>, Error> {
        let compact = |own: &str| stored.rules().compact_target(own).into_owned();
        let (own, sent) = (
            compact(&stored.target),
            compact(&self.substituted.request.target),
        );
        let is_respelled = own != stored.target || sent != self.substituted.request.target;
        if !is_respelled || !sent.starts_with(fixed_start(&own)) {
            return Ok(None);
        }
        let own = spelled(stored, policy)?.with_target(own);
        let sent = self.normal(policy)?.clone().with_target(sent);
        Ok(Fit::new(&matcher.table, learned).request(&own, &sent))
    }

    /// How the call matches one entry. The caller says which that is, and whether it is unused.
    pub(crate) fn matches(
        &self,
        entry: &Entry,
        matcher: &mut Matcher,
        policy: &Policy,
    ) -> Result<Option<Match>, Error> {
        let Some(stored) = entry.request().filter(|_| self.has_action_of(entry)) else {
            return Ok(None);
        };
        let fit = Fit::new(&matcher.table, &entry.learned);
        let filled = if !Fit::reaches_fields(stored, &entry.learned) {
            fit.headers(stored, &self.substituted.request)
        } else if self
            .normal(policy)?
            .target
            .starts_with(fixed_start(&stored.target))
        {
            fit.request(&spelled(stored, policy)?, self.normal(policy)?)
        } else {
            None
        };
        let filled = match filled {
            None => self.fit_compact(stored, &entry.learned, matcher, policy)?,
            filled => filled,
        };
        let Some(filled) = filled else {
            return Ok(None);
        };
        let prepared = self.prepare(&filled.request, matcher, policy)?;
        let entries = slice::from_ref(entry);
        let context = Context {
            entries,
            table: &matcher.table,
            policy,
            may_repeat: &|_| false,
        };
        let lookup = ReplayIndex::new(entries, policy)?.find(&prepared, &|_| true, &context)?;
        let Lookup::Found(mut found) = lookup else {
            return Ok(None);
        };
        let holes = filled.bindings.into_iter();
        found
            .bindings
            .extend(holes.map(|own| (own.placeholder, own)));
        Ok(Some(found))
    }
}

fn spelled(request: &Request, policy: &Policy) -> Result<Request, Error> {
    Prepared::from_redacted(request, KeyRules::Strict, policy).to_stored()
}

/// The start of a stored target that no placeholder and no setting can change.
fn fixed_start(target: &str) -> &str {
    let text = target.as_bytes();
    let holes = placeholder::occurrences(text)
        .into_iter()
        .map(|own| own.span.start);
    let secrets = placeholder::secrets(text)
        .into_iter()
        .map(|own| own.span.start);
    // Words may change places in a list, and a number may stand for a secret.
    let rest = text.iter().position(|byte| b"?(,'".contains(byte));
    let end = holes.chain(secrets).chain(rest).min().unwrap_or(text.len());
    let end = text[..end].iter().rposition(|byte| b"/ ".contains(byte));
    &target[..end.unwrap_or(0)]
}

/// The search for one call's entry.
pub(crate) struct Search<'a> {
    pub(crate) run: &'a Run,
    pub(crate) call: &'a SentCall<'a>,
    pub(crate) by_key: ByKey<'a>,
}

impl Search<'_> {
    /// The entry that answers the call, if one does.
    pub(crate) fn find(
        &self,
        state: &mut RunState,
        prepared: &Prepared<'_>,
    ) -> Result<Option<Match>, Error> {
        let due = state.index.first_unused();
        if due < self.run.entries().len()
            && self.closeness(state, due) == Some(0)
            && let Some(found) = self.try_pattern(state, due)?
            && doubtful_bindings(&found, state.entry(self.run, due)) == 0
        {
            return Ok(Some(found));
        }
        let literal = (self.by_key)(state, prepared)?;
        let mut best = self.confirm(state, literal)?;
        if !best.as_ref().is_some_and(is_perfect) {
            let known = with_holes(&self.call.substituted.request, &state.matcher.table)?;
            let known = self
                .call
                .prepare(&known, &mut state.matcher, &self.run.policy)?;
            let guess = (self.by_key)(state, &known)?;
            let is_pattern =
                matches!(&guess, Lookup::Found(own) if self.is_pattern(state, own.entry));
            if is_pattern && let Some(found) = self.confirm(state, guess)? {
                best = best
                    .filter(|own| own.is_first_use && !found.is_first_use)
                    .or(Some(found));
            }
        }
        let is_final = |own: &Match| {
            is_perfect(own) && (own.bindings.is_empty() || !self.is_pattern(state, own.entry))
        };
        if best.as_ref().is_some_and(is_final) {
            return Ok(best);
        }
        let scanned = self.scan(state)?;
        let rank = |own: &Match| (!own.is_first_use, own.refusal.is_some());
        Ok(scanned.into_iter().chain(best).min_by_key(rank))
    }

    fn is_pattern(&self, state: &RunState, entry: usize) -> bool {
        state.entry(self.run, entry).learned.is_pattern()
    }

    /// A key says nothing of holes in headers, so a pattern that it finds must still be fitted.
    fn confirm(&self, state: &mut RunState, lookup: Lookup) -> Result<Option<Match>, Error> {
        match lookup {
            Lookup::Found(found) if self.is_pattern(state, found.entry) => {
                self.try_pattern(state, found.entry)
            }
            Lookup::Found(found) => Ok(Some(found)),
            _ => Ok(None),
        }
    }

    fn try_pattern(&self, state: &mut RunState, position: usize) -> Result<Option<Match>, Error> {
        let RunState {
            matcher,
            learning,
            index,
            ..
        } = state;
        let entries = learning
            .as_ref()
            .map_or(self.run.entries(), |own| &own.entries);
        if !entries[position].learned.is_pattern() {
            return Ok(None);
        }
        let found = self
            .call
            .matches(&entries[position], matcher, &self.run.policy)?;
        Ok(found.map(|found| Match {
            entry: position,
            is_first_use: !index.is_used(position),
            ..found
        }))
    }

    /// How well an entry follows the call's earlier turns, from 0. `None` if it can't answer.
    pub(crate) fn closeness(&self, state: &RunState, entry: usize) -> Option<usize> {
        let (run, all) = (self.run, Likeness::CLOSEST_FIRST);
        if state.index.is_used(entry) {
            let may_repeat = may_repeat(run, &state.polls, state.is_past_injection(), entry);
            return may_repeat.then_some(all.len());
        }
        let fits = |own| {
            run.conversations
                .fits(entry, self.call.last_turn, own, run.entries())
        };
        all.into_iter().position(fits)
    }

    /// The entries with the call's action: the unused in their order, then the used from the last.
    pub(crate) fn candidates(&self, state: &RunState) -> Vec<usize> {
        let entries = self.run.entries();
        let unused =
            (state.index.first_unused()..entries.len()).filter(|own| !state.index.is_used(*own));
        let used = (0..entries.len())
            .rev()
            .filter(|own| state.index.is_used(*own));
        let all = unused.chain(used);
        all.filter(|own| self.call.has_action_of(&entries[*own]))
            .collect()
    }

    fn scan(&self, state: &mut RunState) -> Result<Option<Match>, Error> {
        let mut fitting = Vec::new();
        for entry in self.candidates(state) {
            if fitting.len() == MOST_COMPARED || (state.index.is_used(entry) && !fitting.is_empty())
            {
                break;
            }
            let Some(closeness) = self.closeness(state, entry) else {
                continue;
            };
            if let Some(found) = self.try_pattern(state, entry)? {
                let doubts = doubtful_bindings(&found, state.entry(self.run, entry));
                let rank = (found.refusal.is_some(), closeness, doubts);
                if rank == (false, 0, 0) {
                    return Ok(Some(found));
                }
                fitting.push((rank, found));
            }
        }
        Ok(fitting.into_iter().min_by_key(|own| own.0).map(|own| own.1))
    }

    /// The call with the placeholders of a stored request, wherever its values fit them.
    pub(crate) fn in_terms_of(
        &self,
        state: &RunState,
        stored: &Request,
        learned: &Learned,
    ) -> Result<Request, Error> {
        let (table, policy) = (&state.matcher.table, &self.run.policy);
        let sent = self.call.normal(policy)?;
        let filled = Fit::new(table, learned)
            .lenient()
            .request(&spelled(stored, policy)?, sent);
        let Some(Filled { request, bindings }) = filled else {
            return with_holes(sent, table);
        };
        // A value that this call is the first to send may be in a new place of it too.
        let mut table = table.clone();
        bindings
            .iter()
            .for_each(|own| table.bind(own.placeholder, own));
        with_holes(&request, &table)
    }

    /// A call that no entry answers, with a placeholder for each value that is as it should be. A
    /// report then shows only what is wrong.
    pub(crate) fn as_shown(&self, state: &RunState) -> Result<Request, Error> {
        let (table, policy) = (&state.matcher.table, &self.run.policy);
        let sent = self.call.normal(policy)?;
        let mut best: Option<((bool, usize), Request)> = None;
        for entry in self.candidates(state).into_iter().take(MOST_SHOWN) {
            let entry = state.entry(self.run, entry);
            let Some(stored) = entry.request().filter(|_| entry.learned.is_pattern()) else {
                continue;
            };
            if let Some(filled) = Fit::new(table, &entry.learned)
                .lenient()
                .request(stored, sent)
            {
                let request = filled.request;
                let is_equal = request.target == stored.target && request.body == stored.body;
                let rank = (is_equal, placeholder::in_request(&request).len());
                if best.as_ref().is_none_or(|own| rank > own.0) {
                    best = Some((rank, request));
                }
            }
        }
        with_holes(best.as_ref().map_or(sent, |own| &own.1), table)
    }
}

/// Whether an entry that has been used may answer again.
pub(super) fn may_repeat(run: &Run, polls: &Polls, is_past_injection: bool, entry: usize) -> bool {
    run.entries()[entry].placement.usage == Usage::Repeatable
        || run.policy.settings.allow_repeats == Some(true)
        || is_past_injection
        || polls.may_repeat(entry)
}

fn is_perfect(found: &Match) -> bool {
    found.is_first_use && found.refusal.is_none()
}

/// How many of a match's new values could as well be the constants of another entry.
fn doubtful_bindings(found: &Match, entry: &Entry) -> usize {
    let is_doubtful = |shape: &Shape| !shape.is_unique() && !shape.is_time();
    let shapes = found
        .bindings
        .iter()
        .filter_map(|own| entry.learned.shapes.get(&own.0));
    shapes.filter(|own| is_doubtful(own)).count()
}
