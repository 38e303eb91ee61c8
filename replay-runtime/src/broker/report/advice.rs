//! What, other than recording again, would make the nearest entry match.

use super::nearest::Candidate;
use crate::exchange::shorten;
use crate::matching::request_diff::Mismatch;
use crate::secrets::{SecretRegistry, placeholder};
use crate::syntax::common_prefix;

/// More fields than this that differ are another request, not noise.
const MOST_IGNORES: usize = 5;

pub(super) enum Advice {
    /// Recording again would probably end in the same miss.
    Likely(String),
    Possible(String),
}

impl Candidate {
    pub(super) fn advice(&self, registry: &mut SecretRegistry) -> Option<Advice> {
        let mismatches = &self.mismatches[..];
        let looks_generated = mismatches.iter().all(looks_generated);
        match mismatches {
            _ if self.is_used || mismatches.is_empty() => None,
            [only] if only.difference.place == "origin" => Some(Advice::Possible(
                "If the address differs between machines, name it and record again:\n    origin_names = { api = \"…\" }".into(),
            )),
            _ if mismatches.iter().all(was_secret) => Some(Advice::Likely(
                "A secret stood there when this was recorded. Send the value that an earlier response gave,\n  \
                 or get it with `secret(\"NAME\")` and record again."
                    .into(),
            )),
            [only] if only.difference.place == "path" && looks_generated => Some(Advice::Likely(
                "The path seems to hold an id that is new on every run. Make the id with `call`, so that it is recorded too,\n  \
                 or take it out with a `normalize` closure."
                    .into(),
            )),
            _ if looks_generated => Some(Advice::Likely(format!(
                "What differs looks new on every run. To leave it out of the match, put in #[cassette(…)] or cassette.toml:\n    {}",
                ignore_line(mismatches, registry)?
            ))),
            _ if mismatches.iter().any(is_prose) => None,
            _ => Some(Advice::Possible(format!(
                "If what differs does not matter, leave it out of the match, in #[cassette(…)] or cassette.toml:\n    {}",
                ignore_line(mismatches, registry)?
            ))),
        }
    }
}

fn ignore_line(mismatches: &[Mismatch], registry: &mut SecretRegistry) -> Option<String> {
    let mut selectors = mismatches
        .iter()
        .map(|mismatch| mismatch.selector.as_ref())
        .collect::<Option<Vec<_>>>()?;
    selectors.sort();
    selectors.dedup();
    let quote =
        |selector: &&String| format!("{:?}", shorten(&registry.mask(selector.as_bytes()), 120));
    (selectors.len() <= MOST_IGNORES).then(|| {
        format!(
            "ignore = [{}]",
            selectors.iter().map(quote).collect::<Vec<_>>().join(", ")
        )
    })
}

fn values(mismatch: &Mismatch) -> Option<(&[u8], &[u8])> {
    mismatch
        .difference
        .old
        .as_deref()
        .zip(mismatch.difference.new.as_deref())
}

/// Whether both values are like a timestamp, a nonce or a random id, from the word where they part.
fn looks_generated(mismatch: &Mismatch) -> bool {
    values(mismatch).is_some_and(|(old, new)| {
        let is_boundary = |byte: &u8| matches!(byte, b'/' | b' ' | b'"');
        let start = old[..common_prefix(old, new)]
            .iter()
            .rposition(is_boundary)
            .map_or(0, |at| at + 1);
        let [old, new] =
            [old, new].map(|value| value[start..].split(is_boundary).next().unwrap_or(b""));
        let digits = |word: &[u8]| word.iter().filter(|byte| byte.is_ascii_digit()).count();
        old.len() == new.len()
            && old.len() >= 8
            && digits(old) + digits(new) >= 6
            && !is_prose(mismatch)
    })
}

/// Ignoring a prompt or a statement would let nearly any call match.
fn is_prose(mismatch: &Mismatch) -> bool {
    values(mismatch).is_some_and(|(old, _)| old.iter().filter(|byte| **byte == b' ').count() >= 4)
}

fn was_secret(mismatch: &Mismatch) -> bool {
    values(mismatch).is_some_and(|(old, new)| {
        let parting = common_prefix(old, new);
        placeholder::plain_in(old)
            .iter()
            .any(|span| span.start <= parting && parting <= span.end)
    })
}
