//! Comparing two recordings of a conversation in which both sides talk at once.
//!
//! Whether a reply arrives before or after the caller's next message is up to chance.

use std::collections::BTreeMap;

use crate::cassette::entry::Entry;
use crate::cassette::model::Cassette;
use crate::exchange::Response;
use crate::matching::diff::response_diff::differences;
use crate::settings::Policy;

/// Where a conversation has the same replies as before, deals them out to its turns as before.
///
/// `partners` has the old entry for each new one.
pub(super) fn align_turns(
    old: &Cassette,
    new: &mut Cassette,
    partners: &[Option<usize>],
    may_stay: &mut dyn FnMut(&Entry) -> bool,
    policy: &Policy,
) {
    // The turns of each conversation, as new and old entries.
    let mut conversations = BTreeMap::<usize, Vec<(usize, usize)>>::new();
    for (index, entry) in new.entries.iter().enumerate() {
        if let (Some(number), Some(partner)) = (entry.placement.conversation, partners[index])
            && entry.rules().is_duplex()
        {
            let turns = conversations.entry(number).or_default();
            turns.push((index, partner));
        }
    }
    for turns in conversations.into_values() {
        let new_whole = flattened(turns.iter().map(|(turn, _)| &new.entries[*turn]));
        let old_whole = flattened(turns.iter().map(|(_, turn)| &old.entries[*turn]));
        let protocol = new.entries[turns[0].0].rules();
        let is_same = differences(&old_whole, &new_whole, protocol, policy).is_empty();
        if !is_same || !turns.iter().all(|(_, turn)| may_stay(&old.entries[*turn])) {
            continue;
        }
        for (new_turn, old_turn) in turns {
            new.entries[new_turn].response = old.entries[old_turn].response.clone();
        }
    }
}

/// All that the caller of these turns receives, as one response.
fn flattened<'a>(turns: impl Iterator<Item = &'a Entry>) -> Response {
    let mut whole = Response::new();
    for turn in turns {
        let response = &turn.response;
        if whole.is_blank() {
            whole.status = response.status;
            whole.headers = response.headers.clone();
        }
        whole.chunks.extend_from_slice(&response.chunks);
        whole.trailers.0.extend_from_slice(&response.trailers.0);
        whole.error = response.error.clone().or(whole.error);
    }
    whole
}
