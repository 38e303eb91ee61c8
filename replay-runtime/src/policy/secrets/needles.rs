//! Searching a text for many values at once, in time that does not grow with their number.

use std::collections::BTreeMap;
use std::ops::{Bound, Range};

use base64::Engine;
use base64::engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD};

use super::values::{DISTINCT_LENGTH, SHORT_LENGTH};
use crate::body::{common_prefix, run_end};

#[derive(Default)]
pub(super) struct Needles {
    values: BTreeMap<Vec<u8>, usize>,
    /// Marks the hash of each value's first eight bytes, so that most places in a text need no look-up.
    starts: Vec<bool>,
    /// Values too short for that, which count only as whole words.
    words: BTreeMap<Vec<u8>, usize>,
}

/// The length of `starts` is a power of two.
fn slot(window: u64, length: usize) -> usize {
    (window.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as usize & (length - 1)
}

impl Needles {
    pub(super) fn is_empty(&self) -> bool {
        self.starts.is_empty() && self.words.is_empty()
    }

    pub(super) fn insert(&mut self, value: Vec<u8>, id: usize) {
        let window = |value: &[u8]| value.first_chunk::<DISTINCT_LENGTH>().map(|start| u64::from_be_bytes(*start));
        let Some(own) = window(&value) else {
            self.words.entry(value).or_insert(id);
            return;
        };
        self.values.entry(value).or_insert(id);
        let mut windows = vec![own];
        if self.starts.len() < self.values.len() * 32 {
            self.starts = vec![false; (self.values.len() * 64).next_power_of_two().max(1024)];
            windows = self.values.keys().filter_map(|value| window(value)).collect();
        }
        let length = self.starts.len();
        windows.into_iter().for_each(|window| self.starts[slot(window, length)] = true);
    }

    /// Where values stand, and their ids. At each place, the longest.
    pub(super) fn find(&self, text: &[u8]) -> Vec<(Range<usize>, usize)> {
        let (mut found, starts, length) = (Vec::new(), &self.starts[..], text.len());
        let (mut at, mut window, mut covered, size) = (0, 0_u64, 0, starts.len());
        while at < length && size > 0 {
            window = window << 8 | text[at] as u64;
            at += 1;
            if starts[slot(window, size)]
                && at >= covered + DISTINCT_LENGTH
                && let Some((value_length, id)) = self.longest_at(&text[at - DISTINCT_LENGTH..])
            {
                covered = at - DISTINCT_LENGTH + value_length;
                found.push((at - DISTINCT_LENGTH..covered, id));
            }
        }
        if !self.words.is_empty() {
            self.find_words(text, &mut found);
        }
        found
    }

    fn find_words(&self, text: &[u8], found: &mut Vec<(Range<usize>, usize)>) {
        let mut start = 0;
        while start + SHORT_LENGTH <= text.len() {
            for end in start + SHORT_LENGTH..(start + DISTINCT_LENGTH).min(text.len() + 1) {
                if !text.get(end).is_some_and(u8::is_ascii_alphanumeric) {
                    found.extend(self.words.get(&text[start..end]).map(|id| (start..end, *id)));
                }
            }
            start = run_end(text, start, |byte| byte.is_ascii_alphanumeric()) + 1;
        }
    }

    /// The greatest value that sorts before `text` either starts it, or shows how much of `text` can still matter.
    fn longest_at(&self, mut text: &[u8]) -> Option<(usize, usize)> {
        while text.len() >= DISTINCT_LENGTH {
            let (value, id) = self.values.range::<[u8], _>((Bound::Unbounded, Bound::Included(text))).next_back()?;
            match common_prefix(value, text) {
                shared if shared == value.len() => return Some((shared, *id)),
                shared => text = &text[..shared],
            }
        }
        None
    }
}

/// A value in the encodings from which it can't be cut out cleanly: hex, UTF-16, and base64 at each alignment.
pub(super) fn encodings(value: &[u8]) -> Vec<Vec<u8>> {
    let units: Vec<u16> = String::from_utf8_lossy(value).encode_utf16().collect();
    let mut all = vec![hex::encode(value).into_bytes(), hex::encode_upper(value).into_bytes()];
    all.push(units.iter().flat_map(|unit| unit.to_le_bytes()).collect());
    all.push(units.iter().flat_map(|unit| unit.to_be_bytes()).collect());
    for lead in 0..3 {
        let shifted = [&[0; 2][..lead], value].concat();
        // The characters at each end also depend on the bytes around the value.
        let own = (lead * 4).div_ceil(3)..shifted.len() * 4 / 3;
        all.extend(
            [STANDARD_NO_PAD, URL_SAFE_NO_PAD].map(|engine| engine.encode(&shifted).as_bytes()[own.clone()].to_vec()),
        );
    }
    all.retain(|encoded| encoded.len() >= DISTINCT_LENGTH);
    all
}
