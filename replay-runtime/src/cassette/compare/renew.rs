//! Recording again without noise: what has not changed in meaning stays as the old cassette has it.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::mem;

use super::pairing::partners;
use super::rename::in_old_terms;
use super::renumber::sends_same_inherited;
use super::turns::align_turns;
use crate::cassette::entry::{Entry, StoredRequest};
use crate::cassette::expiry::is_stamped;
use crate::cassette::model::Cassette;
use crate::cassette::order::constraints;
use crate::cassette::record::recording::Recording;
use crate::exchange::{Error, Request, Response, TransportErrorKind};
use crate::matching::Prepared;
use crate::matching::diff::response_diff::differences;
use crate::matching::index::headers;
use crate::order::placement::{Placement, Usage};
use crate::protocol::parts::{edit_request, edit_response};
use crate::settings::Policy;
use crate::syntax::edit::Edit;
use crate::values::issued::{changed_words, words_in};
use crate::values::labels::Unnumbered;
use crate::values::placeholder::redacted;
use crate::values::placeholder::stand_in::stand_ins;
use crate::values::{self, Kind};

/// Whether two placeholders are the same only if their numbers are.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Numbers {
    Compared,
    Ignored,
}

/// `old` if it says the same as `new`, or else `new` with such old entries as fit in. These must
/// pass the scan that `new` has.
pub(crate) fn renew(recording: &mut Recording<'_>, old: &Cassette, new: Cassette) -> Cassette {
    if old.entries.is_empty() || *old == new {
        return new;
    }
    // An answer that the service has given again is no longer one to an older request.
    let has_marks = |cassette: &Cassette| cassette.entries.iter().any(Entry::is_accepted);
    if has_marks(old) && !has_marks(&new) {
        let mut unmarked = old.clone();
        unmarked
            .entries
            .iter_mut()
            .for_each(|own| own.is_accepted = false);
        return renew(recording, &unmarked, new);
    }
    let policy = recording.policy;
    let table = &recording.matcher.table;
    // Tests are recorded with the ids that a shared set-up got today.
    let guessed = recording
        .is_proved
        .then(|| with_old_derived_numbers(old, &new));
    let renamed = match recording.is_set_up {
        true => Ok(new.clone()),
        false => in_old_terms(
            old,
            guessed.as_ref().unwrap_or(&new),
            table.issued.clone(),
            Some(table.started),
            policy,
        )
        .map(|(renamed, _)| renamed),
    };
    if let Ok(renamed) = renamed {
        let is_renamed = renamed != new;
        let (merged, _) = merge(recording, old, renamed);
        let is_clean = |entry: &Entry| !is_renamed || is_clean(recording, entry).unwrap_or(false);
        if merged == *old && old.entries.iter().all(is_clean) {
            return merged;
        }
    }
    match merge(recording, old, new.clone()) {
        (merged, kept) if fit_together(old, &new, &kept, policy) => merged,
        _ => new,
    }
}

/// `new`, with the old request wherever the two differ only in a number as long as a hash. Code may
/// make one from an issued id, as sqlx does its lock's from a database's name. Only a replay can
/// tell that from a change.
fn with_old_derived_numbers(old: &Cassette, new: &Cassette) -> Cassette {
    const SHORTEST: usize = 16;
    let is_alike = |old: &[u8], new: &[u8]| {
        let [old, new] =
            [old, new].map(|text| text.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()));
        let is_hash = |run: &[u8]| run.len() >= SHORTEST && run[0].is_ascii_digit();
        old.clone().count() == new.clone().count()
            && old
                .zip(new)
                .all(|(old, new)| old == new || (is_hash(old) && is_hash(new)))
    };
    let mut guessed = new.clone();
    for (entry, old) in guessed.entries.iter_mut().zip(&old.entries) {
        if let (StoredRequest::Open(request), Some(old)) = (&mut entry.request, old.request())
            && request.target == old.target
            && request.body != old.body
            && is_alike(&old.body, &request.body)
        {
            request.body = old.body.clone();
        }
    }
    guessed
}

/// For each new entry, the old one with the same call, and the response that is to be stored.
type Choices = Vec<(Option<usize>, Response)>;

/// Whether no other call depends on a value in which a kept response differs from the new one, as
/// `DELETE /items/7` does on an id that is named `volatile`.
fn fit_together(old: &Cassette, new: &Cassette, choices: &Choices, policy: &Policy) -> bool {
    let mut changed = BTreeMap::<Vec<u8>, Vec<usize>>::new();
    for (index, (entry, (_, kept))) in new.entries.iter().zip(choices).enumerate() {
        if entry.response != *kept {
            for word in changed_words([kept, &entry.response], entry.rules(), policy) {
                changed.entry(word).or_default().push(index);
            }
        }
    }
    if changed.is_empty() {
        return true;
    }
    let paired = choices
        .iter()
        .filter(|(partner, _)| partner.is_some())
        .count();
    let depends = |(index, (entry, (partner, _))): (usize, (&Entry, &(Option<usize>, _)))| {
        // A changed request may hold something that is made from the value, such as its digest.
        if partner.is_none() && (paired < old.entries.len() || entry.request().is_none()) {
            return true;
        }
        let words = words_in(entry.request(), &entry.response, entry.rules(), policy);
        let holders = words.iter().filter_map(|word| changed.get(word));
        holders.flatten().any(|holder| *holder != index)
    };
    !new.entries.iter().zip(choices).enumerate().any(depends)
}

/// `new`, with each entry of `old` that says the same when it is taken alone.
fn merge(recording: &mut Recording<'_>, old: &Cassette, mut new: Cassette) -> (Cassette, Choices) {
    let partners = partners(&old.entries, &new.entries, recording.policy);
    let may_keep_order = has_same_calls(recording, old, &partners)
        && allows_order(old, &new, &partners, recording.policy);
    if may_keep_order {
        let policy = recording.policy;
        let mut may_stay = |entry: &Entry| is_clean(recording, entry).unwrap_or(false);
        align_turns(old, &mut new, &partners, &mut may_stay, policy);
    }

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

    let mut is_unchanged = may_keep_order;
    for (index, entry) in new.entries.iter_mut().enumerate() {
        let kept = partners[index].filter(|_| is_kept[index]);
        let Some(kept) = kept.map(|partner| &old.entries[partner]) else {
            is_unchanged = false;
            continue;
        };
        entry.response = kept.response.clone();
        if entry.key_rules() != kept.key_rules() {
            is_unchanged = false;
        } else if entry.request != kept.request {
            entry.request = kept.request.clone();
            entry.match_digest = kept.match_digest.clone();
            entry.learned = kept.learned.clone();
        }
    }

    let responses = new.entries.iter().map(|entry| entry.response.clone());
    let choices = partners.iter().copied().zip(responses).collect();

    // The order of overlapping calls belongs with the answers that they got.
    let is_sequential = |own: &Placement| {
        *own == Placement {
            is_racing: own.is_racing,
            ..Placement::default()
        }
    };
    let racing = Vec::from_iter(new.placements().map(|own| own.is_racing));
    if is_unchanged
        || (may_keep_order && old.placements().chain(new.placements()).all(is_sequential))
    {
        new.entries = in_old_order(old, new.entries, &partners);
        // An older entry raced without saying so.
        for (partner, is_racing) in partners.iter().flatten().zip(racing) {
            let is_news = !is_unchanged || !old.entries[*partner].is_order_bound();
            new.entries[*partner].placement.is_racing |= is_racing && is_news;
        }
    }
    if is_unchanged {
        new.keep_format_of(old);
    }
    (new, choices)
}

/// Whether each new call has an old one, and the other old ones may stay unused.
fn has_same_calls(
    recording: &mut Recording<'_>,
    old: &Cassette,
    partners: &[Option<usize>],
) -> bool {
    let mut unpaired: BTreeSet<usize> = (0..old.entries.len()).collect();
    for partner in partners.iter().flatten() {
        unpaired.remove(partner);
    }
    let may_stay = |entry: &Entry| {
        entry.placement.usage != Usage::Once
            && entry.is_current(recording.policy)
            && is_clean(recording, entry).unwrap_or(false)
    };
    let mut unpaired = unpaired.into_iter().map(|entry| &old.entries[entry]);
    !partners.contains(&None) && unpaired.all(may_stay)
}

/// Whether the calls of `new` would replay in the order that `old` has them in.
fn allows_order(
    old: &Cassette,
    new: &Cassette,
    partners: &[Option<usize>],
    policy: &Policy,
) -> bool {
    let is_needed = |partner: &usize| old.entries[*partner].placement.usage == Usage::Once;
    let order = Vec::from_iter(partners.iter().flatten().copied().filter(is_needed));
    if order.is_sorted() || policy.settings.ordered.is_some() {
        return order.is_sorted() || policy.settings.ordered == Some(false);
    }
    // Older entries are about to be bound.
    let mut entries = old.entries.clone();
    for (entry, partner) in new.entries.iter().zip(partners.iter().flatten()) {
        entries[*partner].provenance = entry.provenance;
    }
    let mut constraints = constraints(&entries, &|_| None);
    let mut is_asked = vec![false; entries.len()];
    order.into_iter().all(|entry| {
        is_asked[entry] = true;
        constraints
            .first_missing(entry, |own| is_asked[own])
            .is_none()
    })
}

/// The old entries, with each new one in the place of its partner.
fn in_old_order(old: &Cassette, new: Vec<Entry>, partners: &[Option<usize>]) -> Vec<Entry> {
    let mut entries = old.entries.clone();
    for (mut entry, partner) in new.into_iter().zip(partners.iter().flatten()) {
        entry.placement = mem::take(&mut entries[*partner].placement);
        entries[*partner] = entry;
    }
    entries
}

/// Whether `old` can be stored in the place of `new`.
fn still_holds(recording: &mut Recording<'_>, old: &Entry, new: &Entry, numbers: Numbers) -> bool {
    // What the new recording has learned must not be lost.
    let lessons = |entry: &Entry| {
        let learned = &entry.learned;
        let mut shapes = Vec::from_iter(learned.shapes.values().map(ToString::to_string));
        shapes.sort();
        (shapes, learned.unordered.clone(), learned.any_order)
    };
    if lessons(old) != lessons(new) {
        return false;
    }
    if old.policy_digest != new.policy_digest || old.provider_version != new.provider_version {
        return false;
    }
    if old.request == new.request && old.response == new.response {
        return true;
    }
    if !sends_same_inherited(old, new, &recording.matcher.registry) {
        return false;
    }
    has_same_request(recording, old, new, numbers).unwrap_or(false)
        && has_same_echoes(old, new, numbers)
        && has_pinned_noise(old, new)
        && has_same_response(recording, old, new, numbers).unwrap_or(false)
        && is_clean(recording, old).unwrap_or(false)
}

/// Their keys are equal, apart from the numbers of placeholders.
fn has_same_request(
    recording: &Recording<'_>,
    old: &Entry,
    new: &Entry,
    numbers: Numbers,
) -> Result<bool, Error> {
    let policy = recording.policy;
    let (StoredRequest::Open(old_request), StoredRequest::Open(new_request)) =
        (&old.request, &new.request)
    else {
        return Ok(old.request == new.request);
    };
    if old.key_rules() != new.key_rules() {
        // Only the old response is kept, so its numbers must suit the new request.
        return Ok(numbers == Numbers::Compared);
    }
    if Prepared::from_stored(old_request, old.key_rules(), policy)?.to_stored()? != *old_request {
        return Ok(false);
    }
    let comparable = |request| {
        let edited = edit_request(request, &mut |part| {
            Ok(match numbers {
                Numbers::Compared => Vec::new(),
                Numbers::Ignored => vec![Edit::new(
                    0..part.text.len(),
                    Unnumbered::of(part.text).text,
                )],
            })
        });
        edited.map(Cow::into_owned)
    };
    let old_request: Request = comparable(old_request)?;
    let new_request: Request = comparable(new_request)?;
    Ok(old_request.target == new_request.target
        && old_request.body == new_request.body
        && headers::are_same(&old_request.headers, &new_request.headers))
}

/// Whether two responses echo the same values, even in places that are otherwise noise.
fn has_same_echoes(old: &Entry, new: &Entry, numbers: Numbers) -> bool {
    let echoes = |entry: &Entry| {
        let mut found = values::placeholder::in_response(&entry.response);
        found.retain(|own| own.kind != Kind::Loopback);
        if numbers == Numbers::Ignored {
            found.iter_mut().for_each(|own| own.number = 0);
        }
        found
    };
    echoes(old) == echoes(new)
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
    let old_response = as_far_as_read(old, &new.response);
    let old_response = strip_placeholders(&old_response, numbers)?;
    let new_response = strip_placeholders(&new.response, numbers)?;
    Ok(differences(&old_response, &new_response, new.rules(), recording.policy).is_empty())
}

/// An old response, cut where the caller has now stopped reading a body that the network splits.
fn as_far_as_read(old: &Entry, new: &Response) -> Response {
    let mut response = old.response.clone();
    if new.failed_as(TransportErrorKind::Incomplete)
        && !old.rules().chunks_are_messages(&new.headers)
        && old.response.body().starts_with(&new.body())
    {
        response.chunks = new.chunks.clone();
        response.error = new.error.clone();
        // A whole body is stored with its length, whether or not it came with one.
        if new.headers.get("content-length").is_none() {
            response.headers.remove("content-length");
        }
    }
    response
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
    let now = crate::host::unix_millis() as f64 / 1000.0;
    let is_past = |expiry: f64| expiry < now;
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
    if numbers == Numbers::Ignored {
        // Another number may have more digits.
        stripped.headers.update("content-length", "");
    }
    edit_response(&mut stripped, &mut |part| {
        let mut edits = Vec::new();
        for token in stand_ins(part.text) {
            edits.push(match numbers {
                Numbers::Compared => Edit::new(token.span, token.plain),
                Numbers::Ignored => Edit::new(token.span, ""),
            });
        }
        if numbers == Numbers::Ignored {
            let spans = redacted::plain_in(part.text);
            edits.extend(spans.into_iter().map(|span| Edit::new(span, "")));
            for mut found in values::placeholder::occurrences(part.text) {
                found.placeholder.number = 0;
                edits.push(Edit::new(found.span, found.placeholder.spell(found.form)));
            }
        }
        Ok(edits)
    })?;
    Ok(stripped)
}
