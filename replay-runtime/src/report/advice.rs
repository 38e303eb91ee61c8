//! What, other than recording again, would make the nearest entry match.

use std::collections::BTreeSet;
use std::fmt;

use super::cures;
use super::nearest::Candidate;
use crate::cassette::Entry;
use crate::exchange::{Request, shorten};
use crate::matching::Matcher;
use crate::matching::diff::request_diff::{Mismatch, RequestPart};
use crate::protocol::IGNORED;
use crate::secrets::SecretRegistry;
use crate::settings::Policy;
use crate::syntax::common_prefix;
use crate::values::Placeholder;
use crate::values::origins::loopback_port;
use crate::values::placeholder::redacted;
use crate::values::placeholder::without_numbers;

/// More fields than this that differ are another request, not noise.
const MOST_IGNORES: usize = 5;

/// A way to make a missed call match.
pub(super) enum Advice {
    NameOrigin,
    SendSecret,
    RecordPathId,
    /// A generated value is not the one that an earlier call had.
    SendSameValue,
    /// Add these to `generated`.
    Generate(Vec<String>),
    GeneratePort,
    /// Add these to `unordered`.
    Unorder(Vec<String>),
    /// Ignore these selectors, whose values look new on every run.
    IgnoreGenerated(Vec<String>),
    /// Ignore these selectors, if they don't matter.
    Ignore(Vec<String>),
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
        if nearest.is_used || mismatches.is_empty() {
            return None;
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
        let registry = &mut matcher.registry;
        if let Some(lists) = cures::unordered(mismatches, recorded, self.sent, self.policy) {
            return shown(lists.iter(), registry).map(Advice::Unorder);
        }
        if let Some(items) = self.generated(nearest, matcher.table.started) {
            return shown(items.iter(), registry).map(Advice::Generate);
        }
        self.ignoring(nearest, registry)
    }

    /// The items of `generated` that cover every mismatch, unless `ignore` would do as well.
    fn generated(&self, nearest: &Candidate, started: i64) -> Option<BTreeSet<String>> {
        let earlier = &self.entries[..nearest.entry];
        let mut items = BTreeSet::new();
        let mut is_needed = false;
        for mismatch in &nearest.mismatches {
            let (old, new) = values(mismatch)?;
            if let Some(kinds) = cures::generated_kinds(old, new, started, earlier) {
                items.extend(kinds.into_iter().map(str::to_owned));
                is_needed = true;
                continue;
            }
            if !looks_generated(mismatch) || self.was_issued(nearest, mismatch) {
                return None;
            }
            items.insert(self.selector(mismatch)?.clone());
            let old = unquoted(old);
            let mut later = self.entries[nearest.entry + 1..].iter();
            is_needed |= cures::answers_with(&self.entries[nearest.entry], old)
                || later
                    .any(|entry| cures::answers_with(entry, old) || cures::asks_with(entry, old));
        }
        items.retain(|item| !self.policy.settings.generated.contains(item));
        (is_needed && !items.is_empty()).then_some(items)
    }

    fn ignoring(&self, nearest: &Candidate, registry: &mut SecretRegistry) -> Option<Advice> {
        let mismatches = &nearest.mismatches[..];
        let is_meant = |mismatch| {
            is_presence(mismatch) || is_prose(mismatch) || self.was_issued(nearest, mismatch)
        };
        if mismatches.iter().any(is_meant) {
            return None;
        }
        let is_noise = mismatches.iter().all(looks_generated);
        if is_noise && matches!(mismatches, [only] if only.part == RequestPart::Path) {
            return Some(Advice::RecordPathId);
        }
        let selectors: Option<BTreeSet<&String>> =
            mismatches.iter().map(|own| self.selector(own)).collect();
        let selectors = selectors?;
        if is_noise {
            return shown(selectors.into_iter(), registry).map(Advice::IgnoreGenerated);
        }
        // If these fields are all that tells two recorded calls apart, they matter.
        let is_covered = |own: &Mismatch| {
            own.selector
                .as_ref()
                .is_some_and(|own| selectors.contains(own))
        };
        let would_merge = |other: &Candidate| {
            let recorded = |candidate: &Candidate| self.entries[candidate.entry].request();
            other.mismatches.iter().all(is_covered) && recorded(other) != recorded(nearest)
        };
        if self.candidates.iter().any(would_merge) {
            return None;
        }
        shown(selectors.into_iter(), registry).map(Advice::Ignore)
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
        !matches!(self, Self::NameOrigin | Self::Unorder(_) | Self::Ignore(_))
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
            Self::RecordPathId => f.write_str(
                "The path seems to hold an id that is new on every run. Make the id with `call`, \
                 so that it is recorded too,\n  or take it out with a `normalize` closure.",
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
            Self::IgnoreGenerated(selectors) => write!(
                f,
                "What differs looks new on every run. To leave it out of the match, put in \
                 #[cassette(…)] or cassette.toml:\n    ignore = {selectors:?}"
            ),
            Self::Ignore(selectors) => write!(
                f,
                "If what differs does not matter, leave it out of the match, in #[cassette(…)] \
                 or cassette.toml:\n    ignore = {selectors:?}"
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
    (items.len() <= MOST_IGNORES).then(|| items.map(show).collect())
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

/// Whether a volatile field has come or gone. Its value is ignored already.
fn is_presence(mismatch: &Mismatch) -> bool {
    let both = [&mismatch.difference.old, &mismatch.difference.new];
    both.into_iter()
        .flatten()
        .any(|value| unquoted(value) == IGNORED.as_bytes())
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

/// Ignoring a prompt or a statement would let nearly any call match.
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
