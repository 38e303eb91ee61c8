//! Recording again without noise: what has not changed in meaning stays as the old cassette has it.

use std::time::{SystemTime, UNIX_EPOCH};

use super::entry::{Entry, StoredRequest};
use super::expiry::is_stamped;
use super::model::Cassette;
use super::pairing::partners;
use super::recording::Recording;
use crate::exchange::{Error, Request, Response};
use crate::matching::Prepared;
use crate::matching::compare::differences;
use crate::protocol::parts::edit_response;
use crate::secrets::{placeholder, stand_ins};
use crate::syntax::edit::Edit;

/// Whether two placeholders are the same only if their numbers are.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Numbers {
    Compared,
    Ignored,
}

/// `new`, with the entries of `old` that say the same. These must pass the scan that `new` has.
pub(crate) fn renew(recording: &mut Recording<'_>, old: &Cassette, mut new: Cassette) -> Cassette {
    if old.entries.is_empty() {
        return new;
    }
    let partners = partners(&old.entries, &new.entries, recording.policy);
    let is_ordered = recording.policy.settings.ordered == Some(true);
    let has_same_calls = old.entries.len() == new.entries.len() && !partners.contains(&None);
    let may_keep_order = has_same_calls && (!is_ordered || partners.is_sorted());

    let mut still_holds = |index: usize, numbers: Numbers| {
        partners[index].is_some_and(|partner| {
            still_holds(
                recording,
                &old.entries[partner],
                &new.entries[index],
                numbers,
            )
        })
    };
    let mut is_kept: Vec<bool> = (0..partners.len())
        .map(|index| still_holds(index, Numbers::Compared))
        .collect();
    // Placeholders are numbered in the order of calls. The old numbers will do only if all stay.
    if may_keep_order
        && (0..partners.len()).all(|index| is_kept[index] || still_holds(index, Numbers::Ignored))
    {
        is_kept.fill(true);
    }

    for (index, entry) in new.entries.iter_mut().enumerate() {
        if let Some(partner) = partners[index].filter(|_| is_kept[index]) {
            entry.request = old.entries[partner].request.clone();
            entry.response = old.entries[partner].response.clone();
        }
    }
    if may_keep_order {
        let mut placed: Vec<_> = partners.into_iter().zip(new.entries).collect();
        placed.sort_by_key(|(partner, _)| *partner);
        new.entries = placed.into_iter().map(|(_, entry)| entry).collect();
    }
    new
}

/// Whether `old` can be stored in the place of `new`.
fn still_holds(recording: &mut Recording<'_>, old: &Entry, new: &Entry, numbers: Numbers) -> bool {
    if old == new {
        return true;
    }
    old.policy_digest == new.policy_digest
        && old.provider_version == new.provider_version
        && has_same_request(recording, old, new)
        && has_pinned_noise(old, new)
        && has_same_response(recording, old, new, numbers).unwrap_or(false)
        && is_clean(recording, old).unwrap_or(false)
}

/// Their keys are equal, so only the values of unmatched headers may differ.
fn has_same_request(recording: &Recording<'_>, old: &Entry, new: &Entry) -> bool {
    fn header_names(request: &Request) -> impl Iterator<Item = &str> {
        request.headers.iter().map(|(name, _)| name)
    }
    let (StoredRequest::Open(old), StoredRequest::Open(new)) = (&old.request, &new.request) else {
        return old.request == new.request;
    };
    let stored_today = Prepared::from_stored(old, recording.policy).and_then(|old| old.to_stored());
    header_names(old).eq(header_names(new)) && stored_today.is_ok_and(|today| today == *old)
}

/// Whether `old` has the fixed value of each noise header for which `new` has it.
fn has_pinned_noise(old: &Entry, new: &Entry) -> bool {
    let protocol = new.rules();
    let is_pinned = |(name, value): (&str, &[u8])| {
        protocol
            .pinned_value(name)
            .is_some_and(|pinned| pinned.as_bytes() == value)
    };
    let mut pairs = old.response.headers.iter().zip(new.response.headers.iter());
    pairs.all(|(old, new)| old == new || !is_pinned(new))
}

fn has_same_response(
    recording: &Recording<'_>,
    old: &Entry,
    new: &Entry,
    numbers: Numbers,
) -> Result<bool, Error> {
    // Without a stamp, what has expired stays so in replay.
    if !is_stamped(&old.response)
        && (is_stamped(&new.response) || has_expired_token(&old.response)?)
    {
        return Ok(false);
    }
    let old_response = strip_placeholders(&old.response, numbers)?;
    let new_response = strip_placeholders(&new.response, numbers)?;
    Ok(differences(&old_response, &new_response, new.rules(), recording.policy).is_empty())
}

/// Whether today's redaction and scan find nothing in an entry.
fn is_clean(recording: &mut Recording<'_>, entry: &Entry) -> Result<bool, Error> {
    let policy = recording.policy;
    let matcher = &mut recording.matcher;
    let mut found = Vec::new();
    if let Some(request) = entry.request() {
        matcher.prepare_learned(0, request, policy, Some(&mut found))?;
    }
    let registry = &mut matcher.registry;
    registry.redact_response(0, &mut entry.response.clone(), policy, Some(&mut found))?;
    found.extend(registry.scan(0, entry.request(), &entry.response, &[], policy)?);
    Ok(found.is_empty())
}

fn has_expired_token(response: &Response) -> Result<bool, Error> {
    let since_epoch = SystemTime::now()
        .duration_since(UNIX_EPOCH)
        .unwrap_or_default();
    let is_past = |expiry: f64| expiry < since_epoch.as_secs_f64();
    let mut has_expired = false;
    edit_response(&mut response.clone(), &mut |part| {
        let tokens = stand_ins(part.text);
        has_expired |= tokens.iter().any(|token| token.expiry.is_some_and(is_past));
        Ok(Vec::new())
    })?;
    Ok(has_expired)
}

/// Takes the expiry out of stand-in JWTs, and takes out placeholders whose numbers are ignored.
fn strip_placeholders(response: &Response, numbers: Numbers) -> Result<Response, Error> {
    let mut stripped = response.clone();
    edit_response(&mut stripped, &mut |part| {
        let mut edits = Vec::new();
        for token in stand_ins(part.text) {
            edits.push(match numbers {
                Numbers::Compared => Edit::new(token.span, token.plain),
                Numbers::Ignored => Edit::new(token.span, ""),
            });
        }
        if numbers == Numbers::Ignored {
            let spans = placeholder::plain_in(part.text);
            edits.extend(spans.into_iter().map(|span| Edit::new(span, "")));
        }
        Ok(edits)
    })?;
    Ok(stripped)
}
