//! What the old cassette has for a call that is being recorded again.
//!
//! This only tells an adapter how far to follow a stream. No answer comes from here, so calls are
//! paired by their paths and their order, which costs less than a key.

use std::collections::{BTreeMap, VecDeque};

use crate::cassette::Entry;
use crate::exchange::Request;

/// How far down a queue to look for the entry with the same query.
const LOOKAHEAD: usize = 32;

/// The old entries that have not been paired yet, by action and path.
pub(crate) struct PreviousCalls(BTreeMap<(String, String), VecDeque<usize>>);

impl PreviousCalls {
    pub(crate) fn new(entries: &[Entry]) -> Self {
        let mut queues = BTreeMap::<_, VecDeque<_>>::new();
        for (position, entry) in entries.iter().enumerate() {
            if let Some(request) = entry.request()
                && entry.response.status.is_some()
            {
                queues.entry(name(request)).or_default().push_back(position);
            }
        }
        Self(queues)
    }

    /// The entry for the next call like this one that has got a head.
    pub(crate) fn take<'e>(
        &mut self,
        request: &Request,
        entries: &'e [Entry],
    ) -> Option<&'e Entry> {
        let queue = self.0.get_mut(&name(request))?;
        let has_same_query =
            |entry: &usize| entries[*entry].request().map(query) == Some(query(request));
        let place = queue.iter().take(LOOKAHEAD).position(has_same_query);
        Some(&entries[queue.remove(place.unwrap_or(0))?])
    }
}

fn name(request: &Request) -> (String, String) {
    (
        request.action.clone(),
        request.target_parts().path.to_owned(),
    )
}

fn query(request: &Request) -> &str {
    &request.target[request.target_parts().query]
}
