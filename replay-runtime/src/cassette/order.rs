//! What a cassette's entries say of the order that they must keep.

use std::collections::HashMap;

use super::entry::Entry;
use crate::order::{Access, Constraints, Effect};

/// `mutates` gives the user's own verdict on an entry, if there is one.
pub(crate) fn constraints(
    entries: &[Entry],
    mutates: &dyn Fn(usize) -> Option<bool>,
) -> Constraints {
    let mut services = HashMap::new();
    let mut overlap_end = 0;
    let mut accesses = Vec::with_capacity(entries.len());
    for (position, entry) in entries.iter().enumerate() {
        let (request, rules) = (entry.known_request(), entry.known_request().rules());
        let later_calls = entry.placement.overtaken_by();
        if later_calls > 0 && !rules.waits_for_others(&request) {
            overlap_end = overlap_end.max(position.saturating_add(later_calls) + 1);
        }
        let effect = match (
            entry
                .is_order_bound()
                .then(|| rules.recorded_effect(&request, &entry.response)),
            mutates(position),
        ) {
            (None | Some(Effect::None), _) => Effect::None,
            (Some(_), Some(true)) => Effect::Write,
            (Some(_), Some(false)) => Effect::Read,
            (Some(effect), None) => effect,
        };

        let next_number = services.len();
        accesses.push(Access {
            effect,
            service: *services.entry(request.service()).or_insert(next_number),
            is_racing: position < overlap_end
                || entry.placement.is_racing
                || entry.learned.any_order,
        });
    }
    Constraints::new(accesses, &|one, other| {
        are_alike(&entries[one], &entries[other])
    })
}

/// Whether one line of code could have made both calls: their targets differ in one word at most.
pub(crate) fn are_alike(one: &Entry, other: &Entry) -> bool {
    fn words(entry: &Entry) -> Vec<&str> {
        let target = entry.request().map_or("", |own| &own.target);
        target.split([' ', '/', ':', '?', '&', '=']).collect()
    }
    if one.action() != other.action() {
        return false;
    }
    let (one, other) = (words(one), words(other));
    one.len() == other.len()
        && one
            .iter()
            .zip(other)
            .filter(|(own, word)| *own != word)
            .count()
            <= 1
}
