//! Finding any of many values in a text, where it is not part of a longer word.

use std::collections::BTreeMap;
use std::ops::{Bound, Range};

use crate::syntax::{common_prefix, run_end};

/// A shorter value could be anywhere by chance.
pub(super) const DISTINCT_LENGTH: usize = 6;

/// Each place where a key of `values` appears, with what the map holds for it. Of keys that start
/// at one place, the longest is found.
pub(super) fn find_all<'v, T>(
    values: &'v BTreeMap<Vec<u8>, T>,
    text: &[u8],
) -> Vec<(Range<usize>, &'v T)> {
    let mut found = Vec::new();
    let mut at = 0;
    while at < text.len() && !values.is_empty() {
        match longest_at_start(values, &text[at..]) {
            Some((length, value)) => {
                found.push((at..at + length, value));
                at += length;
            }
            None => at = run_end(text, at, |byte| byte.is_ascii_alphanumeric()).max(at + 1),
        }
    }
    found
}

fn longest_at_start<'v, T>(
    values: &'v BTreeMap<Vec<u8>, T>,
    text: &[u8],
) -> Option<(usize, &'v T)> {
    let mut limit = text.len();
    while limit > 0 {
        let up_to_text = (Bound::Unbounded, Bound::Included(&text[..limit]));
        let (key, value) = values.range::<[u8], _>(up_to_text).next_back()?;
        let shared = common_prefix(key, text);
        if shared < key.len() {
            limit = shared;
        } else if shared == 0 || text.get(shared).is_some_and(u8::is_ascii_alphanumeric) {
            limit = shared.saturating_sub(1);
        } else {
            return Some((shared, value));
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_words_are_found_and_the_longest_wins() {
        let keys = ["a-1", "a-10", "a-1-b"];
        let values = keys.map(|key| (key.as_bytes().to_vec(), key)).into();
        let found = find_all(&values, b"a-1_x xa-1 a-100 a-10/a-1-b a-1-bc");
        let found: Vec<_> = found
            .into_iter()
            .map(|(at, key)| (at.start, *key))
            .collect();
        assert_eq!(
            found,
            [(0, "a-1"), (17, "a-10"), (22, "a-1-b"), (28, "a-1")]
        );
    }
}
