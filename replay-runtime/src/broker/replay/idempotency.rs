//! Checks that calls share an idempotency key just where they did when they were recorded.
//!
//! A key may have any value. In the cassette, calls that shared one have the same placeholder, and
//! the others have `IGNORED` or a placeholder each.

use std::collections::{BTreeMap, BTreeSet};

use crate::cassette::{Entry, Usage};
use crate::exchange::{Error, Request};
use crate::protocol::IGNORED;
use crate::report::Refusal;
use crate::settings::Policy;
use crate::values::echoes::{idempotency_key, is_unique, may_have_echoes, may_have_ids};

/// The first call that had a key.
struct FirstUse {
    entry: usize,
    /// What the cassette has for a key that was sent, or the reverse.
    counterpart: Vec<u8>,
}

/// The idempotency keys of the calls that have been replayed.
#[derive(Default)]
pub(crate) struct IdempotencyKeys {
    stored: BTreeMap<Vec<u8>, FirstUse>,
    sent: BTreeMap<Vec<u8>, FirstUse>,
}

impl IdempotencyKeys {
    /// Notes the key of a call that the entry at `position` answers, and says what is wrong with it.
    pub(super) fn check(
        &mut self,
        entries: &[Entry],
        position: usize,
        sent: &Request,
        policy: &Policy,
    ) -> Result<Option<Refusal>, Error> {
        let has_ids = |own: &&Request| may_have_ids(own) || may_have_echoes(own);
        let Some(stored) = checked_request(&entries[position]).filter(has_ids) else {
            return Ok(None);
        };
        let Some(stored_key) = idempotency_key(stored, policy)? else {
            return Ok(None);
        };
        let sent_key = idempotency_key(sent, policy)?.unwrap_or_default();
        let earlier = |first: &FirstUse| {
            let request =
                checked_request(&entries[first.entry]).filter(|_| first.entry != position);
            request.filter(|own| is_same_operation(own, stored))
        };
        let first_use = |counterpart: &Vec<u8>| FirstUse {
            entry: position,
            counterpart: counterpart.clone(),
        };
        let had_own_key = stored_key == IGNORED.as_bytes();

        let first = self.stored.entry(stored_key.clone());
        let first = first.or_insert(first_use(&sent_key));
        let is_retry = !had_own_key && earlier(first).is_some_and(|own| own.body == stored.body);
        let is_renewed = is_retry && first.counterpart != sent_key;

        let first = self.sent.entry(sent_key.clone());
        let first = first.or_insert(first_use(&stored_key));
        let is_reused = earlier(first).is_some()
            && (had_own_key || first.counterpart != stored_key)
            && is_unique(&sent_key)
            // Several programs may have recorded it, and could not compare their keys.
            && policy.settings.allow_unused != Some(true);

        if !(is_renewed || is_reused) || may_swap_keys(entries, stored, policy)? {
            return Ok(None);
        }
        Ok(Some(match is_renewed {
            true => Refusal::NewIdempotencyKey,
            false => Refusal::ReusedIdempotencyKey,
        }))
    }
}

/// Other entries don't say which keys were equal.
fn checked_request(entry: &Entry) -> Option<&Request> {
    let is_checked = entry.is_strict() && entry.placement.usage != Usage::Repeatable;
    entry.request().filter(|_| is_checked)
}

fn is_same_operation(one: &Request, other: &Request) -> bool {
    one.action == other.action && one.target == other.target
}

/// Tasks that make a call at once, each with its own key, may take the entries of each other's
/// retries.
fn may_swap_keys(entries: &[Entry], stored: &Request, policy: &Policy) -> Result<bool, Error> {
    let (mut is_concurrent, mut has_retry, mut keys) = (false, false, BTreeSet::new());
    for entry in entries {
        if let Some(request) = entry.request().filter(|own| is_same_operation(own, stored))
            && let Some(key) = idempotency_key(request, policy)?
        {
            is_concurrent |= entry.placement.is_racing || !entry.placement.order.is_empty();
            has_retry |= key != IGNORED.as_bytes() && keys.contains(&key);
            keys.insert(key);
        }
    }
    Ok(is_concurrent && has_retry && keys.len() > 1)
}
