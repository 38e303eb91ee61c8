//! What, other than recording again, would make the nearest entry match.

use std::fmt;

use super::nearest::Candidate;
use crate::exchange::shorten;
use crate::matching::request_diff::{Mismatch, RequestPart};
use crate::secrets::{SecretRegistry, placeholder};
use crate::syntax::common_prefix;

/// More fields than this that differ are another request, not noise.
const MOST_IGNORES: usize = 5;

/// A way to make a missed call match.
pub(super) enum Advice {
    NameOrigin,
    SendSecret,
    RecordPathId,
    /// Ignore these selectors, whose values look new on every run.
    IgnoreGenerated(Vec<String>),
    /// Ignore these selectors, if they don't matter.
    Ignore(Vec<String>),
}

impl Advice {
    pub(super) fn for_candidate(
        nearest: &Candidate,
        registry: &mut SecretRegistry,
    ) -> Option<Self> {
        let mismatches = &nearest.mismatches[..];
        if nearest.is_used || mismatches.is_empty() {
            return None;
        }
        let is_only = |part| matches!(mismatches, [only] if only.part == part);
        if is_only(RequestPart::Origin) {
            return Some(Self::NameOrigin);
        }
        if mismatches.iter().all(was_secret) {
            return Some(Self::SendSecret);
        }
        if mismatches.iter().all(looks_generated) {
            if is_only(RequestPart::Path) {
                return Some(Self::RecordPathId);
            }
            return selectors(mismatches, registry).map(Self::IgnoreGenerated);
        }
        if mismatches.iter().any(is_prose) {
            return None;
        }
        selectors(mismatches, registry).map(Self::Ignore)
    }

    /// Whether recording again would probably end in the same miss.
    pub(super) fn is_likely(&self) -> bool {
        !matches!(self, Self::NameOrigin | Self::Ignore(_))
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

/// The selectors of all mismatches, if each has one and they are few.
fn selectors(mismatches: &[Mismatch], registry: &mut SecretRegistry) -> Option<Vec<String>> {
    let mut selectors = Vec::new();
    for mismatch in mismatches {
        selectors.push(mismatch.selector.as_ref()?);
    }
    selectors.sort();
    selectors.dedup();
    if selectors.len() > MOST_IGNORES {
        return None;
    }
    let show = |selector: &String| shorten(&registry.mask(selector.as_bytes()), 120);
    Some(selectors.into_iter().map(show).collect())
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
    let placeholders = placeholder::plain_in(old);
    placeholders
        .iter()
        .any(|span| (span.start..=span.end).contains(&parting))
}
