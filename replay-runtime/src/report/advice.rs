//! What, other than recording again, would make the nearest entry match. A setting is suggested
//! only if it passes no other change: `ignore` takes any value, so it never is.

use std::collections::BTreeSet;
use std::fmt;

use super::cures;
use super::nearest::Candidate;
use crate::cassette::Entry;
use crate::exchange::{Request, shorten};
use crate::matching::Matcher;
use crate::matching::diff::request_diff::{Mismatch, RequestPart};

use crate::secrets::SecretRegistry;
use crate::settings::Policy;
use crate::syntax::common_prefix;
use crate::values::Placeholder;
use crate::values::origins::loopback_port;
use crate::values::placeholder::{self, Form, redacted, without_numbers};

/// More fields than this that differ are another request, not noise.
const MOST_ITEMS: usize = 5;

/// A way to make a missed call match.
pub(super) enum Advice {
    NameOrigin,
    SendSecret,

    /// A generated value is not the one that an earlier call had.
    SendSameValue,
    /// Add these to `generated`.
    Generate(Vec<String>),
    GeneratePort,
    /// Add these to `unordered`.
    Unorder(Vec<String>),
    /// Only an order differs, which a rehearsal sees vary only by chance.
    RehearseOrder,
    /// What differs looks made up, and no setting covers that alone.
    Rehearse,
    /// These holes, with their shapes, did not take what was sent.
    SendShape(Vec<String>),
}

/// A missed call, and what it was compared with.
pub(super) struct MissedCall<'a> {
    pub(super) sent: &'a Request,
    /// Nearest first.
    pub(super) candidates: &'a [Candidate],
    pub(super) entries: &'a [Entry],
    pub(super) policy: &'a Policy,
}

impl MissedCall<'_> {
    pub(super) fn advice(&self, matcher: &mut Matcher) -> Option<Advice> {
        let nearest = self.candidates.first()?;
        let mismatches = &nearest.mismatches[..];
        if nearest.is_used {
            return None;
        }
        // Only a time's distance from now, or a header that is no part of the key, is left to differ.
        if mismatches.is_empty() {
            let shapes = self.entries[nearest.entry].learned.shapes.iter();
            let lines = Vec::from_iter(
                shapes.map(|(hole, shape)| format!("{}: {shape}", hole.spell(Form::Text))),
            );
            return (!lines.is_empty()).then_some(Advice::SendShape(lines));
        }
        if let Some(advice) = self.about_holes(nearest, matcher) {
            return Some(advice);
        }
        if mismatches.iter().all(is_other_value) {
            return Some(Advice::SendSameValue);
        }
        if let [only] = mismatches
            && only.part == RequestPart::Origin
        {
            let is_port = is_other_port(only) && !self.policy.generated.has_ports;
            return Some(if is_port {
                Advice::GeneratePort
            } else {
                Advice::NameOrigin
            });
        }
        if mismatches.iter().all(was_secret) {
            return Some(Advice::SendSecret);
        }
        let recorded = self.entries[nearest.entry].request()?;
        let lists = cures::unordered(mismatches, recorded, self.sent, self.policy);
        // Recording again learns whatever varies, so what differs then is a change.
        if self.policy.settings.rehearse == Some(true) && self.policy.settings.sealed != Some(true)
        {
            return lists.map(|_| Advice::RehearseOrder);
        }
        let registry = &mut matcher.registry;
        if let Some(lists) = lists {
            return shown(lists.iter(), registry).map(Advice::Unorder);
        }
        if let Some(items) = self.generated(nearest, matcher.table.started) {
            return shown(items.iter(), registry).map(Advice::Generate);
        }
        let is_made_up = |own| looks_generated(own) && !self.was_issued(nearest, own);
        mismatches
            .iter()
            .all(is_made_up)
            .then_some(Advice::Rehearse)
    }

    /// What is wrong where the entry has a hole.
    fn about_holes(&self, nearest: &Candidate, matcher: &Matcher) -> Option<Advice> {
        let shapes = &self.entries[nearest.entry].learned.shapes;
        let mut unfilled = BTreeSet::new();
        for (old, new) in nearest.mismatches.iter().filter_map(values) {
            let holes = |text| {
                placeholder::occurrences(text)
                    .into_iter()
                    .chain(placeholder::brought(text))
            };
            let filled: BTreeSet<_> = holes(new).map(|own| own.placeholder).collect();
            let all = holes(old).map(|own| own.placeholder);
            unfilled.extend(all.filter(|own| shapes.contains_key(own) && !filled.contains(own)));
        }
        let is_new = |hole: &&Placeholder| shapes[hole].is_time() || matcher.table.is_free(**hole);
        let line = |hole: &Placeholder| format!("{}: {}", hole.spell(Form::Text), shapes[hole]);
        let lines: Vec<_> = unfilled
            .iter()
            .filter(is_new)
            .take(MOST_ITEMS)
            .map(line)
            .collect();
        match lines.is_empty() {
            true => (!unfilled.is_empty()).then_some(Advice::SendSameValue),
            false => Some(Advice::SendShape(lines)),
        }
    }

    /// The items of `generated` that cover every mismatch, and no value that has stayed the same.
    fn generated(&self, nearest: &Candidate, started: i64) -> Option<BTreeSet<String>> {
        let earlier = &self.entries[..nearest.entry];
        let mut items = BTreeSet::new();
        for mismatch in &nearest.mismatches {
            let (old, new) = values(mismatch)?;
            let kinds = cures::generated_kinds(old, new, started, earlier);
            let is_too_wide = |kinds: &BTreeSet<&str>| {
                kinds.contains("uuid")
                    && cures::has_constant_uuid(&self.entries[..=nearest.entry], self.sent)
            };
            if let Some(kinds) = kinds.filter(|kinds| !is_too_wide(kinds)) {
                items.extend(kinds.into_iter().map(str::to_owned));
                continue;
            }
            let selector = self.selector(mismatch)?;
            let is_whole = word_at(old, common_prefix(old, new)) == unquoted(old);
            if !looks_generated(mismatch)
                || !is_whole
                || self.was_issued(nearest, mismatch)
                || !cures::selects_only_like(selector, unquoted(old), self.entries)
            {
                return None;
            }
            items.insert(selector.clone());
        }
        items.retain(|item| !self.policy.settings.generated.contains(item));
        (!items.is_empty()).then_some(items)
    }

    /// A header that chooses the answer has none that may be suggested.
    fn selector<'m>(&self, mismatch: &'m Mismatch) -> Option<&'m String> {
        let is_bound = |name| self.sent.rules().chooses_answer(name);
        let selector = mismatch.selector.as_ref();
        selector.filter(|own| !own.strip_prefix("header:").is_some_and(is_bound))
    }

    /// Whether the recorded value is an id from an earlier response, and so no noise.
    fn was_issued(&self, nearest: &Candidate, mismatch: &Mismatch) -> bool {
        let Some((old, new)) = values(mismatch).filter(|_| looks_generated(mismatch)) else {
            return false;
        };
        let word = word_at(old, common_prefix(old, new));
        let mut earlier = self.entries[..nearest.entry].iter();
        earlier.any(|entry| cures::answers_with(entry, word))
    }
}

impl Advice {
    /// Whether recording again would probably end in the same miss.
    pub(super) fn is_likely(&self) -> bool {
        !matches!(
            self,
            Self::NameOrigin | Self::Unorder(_) | Self::RehearseOrder | Self::SendShape(_)
        )
    }
}

impl fmt::Display for Advice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NameOrigin => f.write_str(
                "If the address differs between machines, name it and record again:\n    \
                 origin_names = { api = \"…\" }",
            ),
            Self::SendSecret => f.write_str(
                "A secret stood there when this was recorded. Send the value that an earlier \
                 response gave,\n  or get it with `secret(\"NAME\")` and record again.",
            ),

            Self::SendSameValue => f.write_str(
                "A value that changes between runs is not the one that it was when recorded. Each \
                 placeholder\n  stands for one value, from the first call that sends it.",
            ),
            Self::Generate(items) => write!(
                f,
                "If the code makes up what differs, put this in #[cassette(…)] or cassette.toml, \
                 and record again:\n    generated = {items:?}"
            ),
            Self::GeneratePort => f.write_str(
                "If the server takes another port on each run, put this in #[cassette(…)] or \
                 cassette.toml, and record again:\n    generated = [\"port\"]",
            ),
            Self::Unorder(selectors) => write!(
                f,
                "Only the order differs. If it does not matter, put this in #[cassette(…)] or \
                 cassette.toml:\n    unordered = {selectors:?}"
            ),
            Self::RehearseOrder => f.write_str(
                "Only the order differs. If it is random, as that of a short `HashSet` is, the recording\n  \
                 saw one order by chance. Recording again will most likely learn that it varies.",
            ),
            Self::Rehearse => f.write_str(
                "What differs looks made up. A rehearsal learns such values: record under \
     #[cassette] without\n  `rehearse = false`, or with `cargo cassette exec --rehearse`.",
            ),
            Self::SendShape(lines) => write!(
                f,
                "A placeholder takes a new value of its own shape, and no other:\n    {}",
                lines.join("\n    ")
            ),
        }
    }
}

/// The items of a setting as a report shows them, if they are few.
fn shown<'s>(
    items: impl ExactSizeIterator<Item = &'s String>,
    registry: &mut SecretRegistry,
) -> Option<Vec<String>> {
    let show = |item: &String| shorten(&registry.mask(item.as_bytes()), 120);
    (items.len() <= MOST_ITEMS).then(|| items.map(show).collect())
}

fn unquoted(value: &[u8]) -> &[u8] {
    match value {
        [b'"', inside @ .., b'"'] => inside,
        _ => value,
    }
}

/// Whether only the number of a placeholder differs.
fn is_other_value(mismatch: &Mismatch) -> bool {
    let shape = |text| without_numbers(text, |_| true);
    values(mismatch).is_some_and(|(old, new)| old != new && shape(old) == shape(new))
}

/// Whether two origins are on loopback, and have one scheme.
fn is_other_port(mismatch: &Mismatch) -> bool {
    fn loopback_scheme(origin: &[u8]) -> Option<&str> {
        let (scheme, host) = str::from_utf8(origin).ok()?.split_once("://")?;
        let is_loopback =
            loopback_port(host).is_some() || Placeholder::parse(host.as_bytes()).is_some();
        is_loopback.then_some(scheme)
    }
    let schemes =
        values(mismatch).and_then(|(old, new)| loopback_scheme(old).zip(loopback_scheme(new)));
    schemes.is_some_and(|(old, new)| old == new)
}

/// The recorded and the sent value, if both are there.
fn values(mismatch: &Mismatch) -> Option<(&[u8], &[u8])> {
    let difference = &mismatch.difference;
    difference.old.as_deref().zip(difference.new.as_deref())
}

/// Whether both values are like a timestamp, a nonce or a random id, in the word where they part.
fn looks_generated(mismatch: &Mismatch) -> bool {
    let Some((old, new)) = values(mismatch) else {
        return false;
    };
    let parting = common_prefix(old, new);
    let old = word_at(old, parting);
    let new = word_at(new, parting);
    let digits = old.iter().chain(new).filter(|byte| byte.is_ascii_digit());
    old.len() == new.len() && old.len() >= 8 && digits.count() >= 6 && !is_prose(mismatch)
}

fn word_at(text: &[u8], offset: usize) -> &[u8] {
    let is_boundary = |byte: &u8| matches!(byte, b'/' | b' ' | b'"');
    let start = text[..offset]
        .iter()
        .rposition(is_boundary)
        .map_or(0, |at| at + 1);
    text[start..].split(is_boundary).next().unwrap_or_default()
}

/// A prompt or a statement is no made-up value.
fn is_prose(mismatch: &Mismatch) -> bool {
    let spaces = |text: &[u8]| text.iter().filter(|byte| **byte == b' ').count();
    values(mismatch).is_some_and(|(old, _)| spaces(old) >= 4)
}

fn was_secret(mismatch: &Mismatch) -> bool {
    let Some((old, new)) = values(mismatch) else {
        return false;
    };
    let parting = common_prefix(old, new);
    let placeholders = redacted::plain_in(old);
    placeholders
        .iter()
        .any(|span| (span.start..=span.end).contains(&parting))
}
