//! Searching a text for many values at once, in time that does not grow with their number.
//!
//! A run learns values one at a time, between searches, so an automaton would have to be rebuilt
//! for each. Instead, the text is sampled at steps so short that every value covers a sample, and
//! a Bloom filter says which samples may be part of one.

use std::collections::BTreeMap;
use std::ops::{Bound, Range};

use crate::syntax::{common_prefix, run_end};

/// A value of this length is found anywhere.
pub(crate) const DISTINCT_LENGTH: usize = 8;
/// A shorter one, down to this length, is found only as a whole word.
pub(crate) const SHORT_LENGTH: usize = 6;

const SAMPLE_LENGTH: usize = 6;
const LONGEST_STEP: usize = 16;

/// A set of values, each with an id.
#[derive(Default)]
pub(crate) struct MultiSearch {
    values: BTreeMap<Vec<u8>, usize>,
    /// The distance between samples, or 0 while there are no `values`.
    step: usize,
    /// The Bloom filter. Its length is a power of two.
    filter: Vec<u8>,
    /// The values under [`DISTINCT_LENGTH`].
    words: BTreeMap<Vec<u8>, usize>,
}

/// What the filter is asked about a place in a text.
#[derive(Clone, Copy)]
enum Probe {
    /// Whether its next [`SAMPLE_LENGTH`] bytes may be part of a value.
    Sample,
    /// Whether its next [`DISTINCT_LENGTH`] bytes may start one.
    Start,
}

impl Probe {
    /// The byte and the bit that hold the answer, in a filter of this length.
    fn position(self, text: &[u8], at: usize, filter_length: usize) -> (usize, u8) {
        let bytes = match (self, &text[at..]) {
            (Self::Start, &[a, b, c, d, e, f, g, h, ..]) => [a, b, c, d, e, f, g, h],
            (_, &[a, b, c, d, e, f, ..]) => [a, b, c, d, e, f, 0, 0],
            _ => [0; 8],
        };
        // The middle of the product depends on every byte.
        let hash = (u64::from_le_bytes(bytes) as u128 * 0x9e37_79b9_7f4a_7c15) >> 56;
        ((hash >> 3) as usize & (filter_length - 1), 1 << (hash & 7))
    }
}

fn add_to_filter(value: &[u8], step: usize, filter: &mut [u8]) {
    let samples = (0..step).map(|at| (Probe::Sample, at));
    for (probe, at) in samples.chain([(Probe::Start, 0)]) {
        let (byte, bit) = probe.position(value, at, filter.len());
        filter[byte] |= bit;
    }
}

impl MultiSearch {
    pub(crate) fn is_empty(&self) -> bool {
        self.step == 0 && self.words.is_empty()
    }

    /// Adds a value. One that is there already keeps its id.
    pub(crate) fn insert(&mut self, value: Vec<u8>, id: usize) {
        if value.len() < DISTINCT_LENGTH {
            self.words.entry(value).or_insert(id);
            return;
        }
        let longest_step = match self.step {
            0 => LONGEST_STEP,
            step => step,
        };
        let step = longest_step.min(value.len() - SAMPLE_LENGTH + 1);
        if step != self.step || self.filter.len() < self.values.len() * 32 {
            self.rebuild_filter(step);
        }
        add_to_filter(&value, step, &mut self.filter);
        self.values.entry(value).or_insert(id);
    }

    fn rebuild_filter(&mut self, step: usize) {
        let length = (self.values.len() * 64).next_power_of_two().max(1024);
        self.step = step;
        self.filter = vec![0; length];
        for value in self.values.keys() {
            add_to_filter(value, step, &mut self.filter);
        }
    }

    /// Where values appear, and their ids. Of long values that overlap, the first and longest wins.
    pub(crate) fn find(&self, text: &[u8]) -> Vec<(Range<usize>, usize)> {
        let mut found = Vec::new();
        if self.step > 0 {
            self.find_values(text, &mut found);
        }
        if !self.words.is_empty() {
            self.find_words(text, &mut found);
        }
        found
    }

    fn find_values(&self, text: &[u8], found: &mut Vec<(Range<usize>, usize)>) {
        let filter = &self.filter[..];
        let passes = |probe: Probe, at: usize| {
            let (byte, bit) = probe.position(text, at, filter.len());
            filter[byte] & bit != 0
        };
        let mut at = 0;
        while at + self.step - 1 + SAMPLE_LENGTH <= text.len() {
            // Any value that starts from `at` to `sample` covers the sample.
            let sample = at + self.step - 1;
            if !passes(Probe::Sample, sample) {
                at = sample + 1;
            }
            while at <= sample {
                if passes(Probe::Start, at)
                    && let Some((length, id)) = self.longest_at(&text[at..])
                {
                    found.push((at..at + length, id));
                    at += length;
                } else {
                    at += 1;
                }
            }
        }
    }

    fn find_words(&self, text: &[u8], found: &mut Vec<(Range<usize>, usize)>) {
        let mut start = 0;
        while start + SHORT_LENGTH <= text.len() {
            for end in start + SHORT_LENGTH..(start + DISTINCT_LENGTH).min(text.len() + 1) {
                if !text.get(end).is_some_and(u8::is_ascii_alphanumeric)
                    && let Some(id) = self.words.get(&text[start..end])
                {
                    found.push((start..end, *id));
                }
            }
            start = run_end(text, start, |byte| byte.is_ascii_alphanumeric()) + 1;
        }
    }

    /// The length and the id of the longest value that `text` starts with.
    fn longest_at(&self, mut text: &[u8]) -> Option<(usize, usize)> {
        while text.len() >= DISTINCT_LENGTH {
            // The last value that sorts before `text` starts it, or shows how much can still count.
            let up_to_text = (Bound::Unbounded, Bound::Included(text));
            let (value, id) = self.values.range::<[u8], _>(up_to_text).next_back()?;
            let shared = common_prefix(value, text);
            if shared == value.len() {
                return Some((shared, *id));
            }
            text = &text[..shared];
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;

    /// Few letters, so that values overlap and start each other.
    fn random(rng: &mut Rng, lengths: Range<usize>) -> Vec<u8> {
        let length = rng.usize(lengths);
        (0..length).map(|_| rng.u8(b'a'..=b'b')).collect()
    }

    fn naive_search(values: &[Vec<u8>], text: &[u8]) -> Vec<(Range<usize>, usize)> {
        let mut found = Vec::new();
        let mut at = 0;
        while at < text.len() {
            let here = (0..values.len()).filter(|id| text[at..].starts_with(&values[*id]));
            match here.rev().max_by_key(|id| values[*id].len()) {
                Some(id) => {
                    found.push((at..at + values[id].len(), id));
                    at += values[id].len();
                }
                None => at += 1,
            }
        }
        found
    }

    #[test]
    fn agrees_with_a_naive_search_as_values_are_added() {
        for seed in 0..20 {
            let mut rng = Rng::with_seed(seed);
            let mut search = MultiSearch::default();
            let mut values = Vec::new();
            for id in 0..40 {
                values.push(random(&mut rng, DISTINCT_LENGTH..48 - id));
                search.insert(values[id].clone(), id);

                let mut text = Vec::new();
                for _ in 0..3 {
                    text.extend(random(&mut rng, 0..20));
                    text.extend(rng.choice(&values).unwrap());
                }
                assert_eq!(search.find(&text), naive_search(&values, &text), "{seed}");
            }
        }
    }

    #[test]
    fn a_short_value_is_found_only_as_a_whole_word() {
        let mut search = MultiSearch::default();
        search.insert(b"abc123".to_vec(), 7);
        let found = search.find(b"abc123 xabc123 abc1234 (abc123");
        assert_eq!(found, [(0..6, 7), (24..30, 7)]);
    }
}
