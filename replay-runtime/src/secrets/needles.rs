//! Searching a text for many values at once, in time that does not grow with their number.

use std::collections::BTreeMap;
use std::ops::{Bound, Range};

use base64::Engine;
use base64::engine::general_purpose::{GeneralPurpose, STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};

use super::values::{DISTINCT_LENGTH, SHORT_LENGTH};
use crate::syntax::{common_prefix, run_end, run_start};

/// How many bytes of a text are looked at in one step.
const SAMPLE: usize = 6;
const LONGEST_STEP: usize = 16;

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'~');

#[derive(Default)]
pub(super) struct MultiSearch {
    values: BTreeMap<Vec<u8>, usize>,
    /// So long that each value, wherever it stands, covers one sample of the text.
    step: usize,
    /// A bit for the hash of each sample that a value may cover, and one for that of its start.
    marks: Vec<u8>,
    /// Values too short for that, which count only as whole words.
    words: BTreeMap<Vec<u8>, usize>,
}

/// The byte of `marks`, whose length is a power of two, and the bit there.
fn mark(text: &[u8], at: usize, is_start: bool, marks: usize) -> (usize, u8) {
    let [a, b, c, d, e, f, ref rest @ ..] = text[at..] else {
        return (0, 0);
    };
    let (g, h) = if let (true, [g, h, ..]) = (is_start, rest) {
        (*g, *h)
    } else {
        (0, 0)
    };
    // A wide product needs no call to wrap, and its middle depends on every byte.
    let hash = (u64::from_le_bytes([a, b, c, d, e, f, g, h]) as u128 * 0x9e37_79b9_7f4a_7c15) >> 56;
    ((hash >> 3) as usize & (marks - 1), 1 << (hash & 7))
}

fn add_marks(value: &[u8], step: usize, marks: &mut [u8]) {
    for (at, is_start) in (0..step).map(|at| (at, false)).chain([(0, true)]) {
        let (byte, bit) = mark(value, at, is_start, marks.len());
        marks[byte] |= bit;
    }
}

impl MultiSearch {
    pub(super) fn is_empty(&self) -> bool {
        self.step == 0 && self.words.is_empty()
    }

    pub(super) fn insert(&mut self, value: Vec<u8>, id: usize) {
        if value.len() < DISTINCT_LENGTH {
            self.words.entry(value).or_insert(id);
            return;
        }
        let step = (value.len() - SAMPLE + 1).min(if self.step == 0 {
            LONGEST_STEP
        } else {
            self.step
        });
        if step != self.step || self.marks.len() < self.values.len() * 32 {
            (self.step, self.marks) = (
                step,
                vec![0; (self.values.len() * 64).next_power_of_two().max(1024)],
            );
            self.values
                .keys()
                .for_each(|value| add_marks(value, step, &mut self.marks));
        }
        add_marks(&value, step, &mut self.marks);
        self.values.entry(value).or_insert(id);
    }

    /// Where values stand, and their ids. At each place, the longest.
    pub(super) fn find(&self, text: &[u8]) -> Vec<(Range<usize>, usize)> {
        let (mut found, marks, step) = (Vec::new(), &self.marks[..], self.step);
        let is_marked = |at: usize, is_start: bool| {
            let (byte, bit) = mark(text, at, is_start, marks.len());
            marks[byte] & bit != 0
        };
        // Each step tries the starts from `at` up to its sample.
        let mut at = 0;
        while step > 0 && at + step - 1 + SAMPLE <= text.len() {
            let next = at + step;
            if !is_marked(next - 1, false) {
                at = next;
            }
            while at < next {
                let value = if is_marked(at, true) {
                    self.longest_at(&text[at..])
                } else {
                    None
                };
                found.extend(value.map(|(length, id)| (at..at + length, id)));
                at += value.map_or(1, |(length, _)| length);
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
                    found.extend(
                        self.words
                            .get(&text[start..end])
                            .map(|id| (start..end, *id)),
                    );
                }
            }
            start = run_end(text, start, |byte| byte.is_ascii_alphanumeric()) + 1;
        }
    }

    /// The greatest value that sorts before `text` either starts it, or shows how much of `text` can still matter.
    fn longest_at(&self, mut text: &[u8]) -> Option<(usize, usize)> {
        while text.len() >= DISTINCT_LENGTH {
            let (value, id) = self
                .values
                .range::<[u8], _>((Bound::Unbounded, Bound::Included(text)))
                .next_back()?;
            match common_prefix(value, text) {
                shared if shared == value.len() => return Some((shared, *id)),
                shared => text = &text[..shared],
            }
        }
        None
    }
}

/// A value in the encodings from which it can't be cut out cleanly: hex, UTF-16, base64, and base64 around another.
pub(super) fn encodings(value: &[u8]) -> Vec<Vec<u8>> {
    let units: Vec<u16> = String::from_utf8_lossy(value).encode_utf16().collect();
    let wide: Vec<u8> = units.iter().flat_map(|unit| unit.to_le_bytes()).collect();
    let mut all = vec![
        hex::encode(value).into_bytes(),
        hex::encode_upper(value).into_bytes(),
    ];
    all.push(units.iter().flat_map(|unit| unit.to_be_bytes()).collect());
    all.extend(in_base64(value));
    // As a cluster stores a value that was in base64 already, and as PowerShell takes a command.
    all.extend(
        [STANDARD_NO_PAD.encode(value).as_bytes(), &wide]
            .map(|inner| base64_at(inner, 0, &STANDARD_NO_PAD)),
    );
    all.push(wide);
    if !value.iter().all(u8::is_ascii_alphanumeric) {
        let slashed = String::from_utf8_lossy(value)
            .replace('/', "\\/")
            .into_bytes();
        let percent = percent_encode(value, RESERVED);
        let escaped = [slashed, percent.to_string().into_bytes()];
        all.extend(
            escaped
                .iter()
                .filter(|escaped| *escaped != value)
                .flat_map(|escaped| in_base64(escaped)),
        );
        // A careless decoder drops padding, and takes `+` for a space.
        all.push(value[..run_start(value, value.len(), |byte| byte == b'=')].to_vec());
        all.push(
            value
                .iter()
                .map(|&byte| if byte == b'+' { b' ' } else { byte })
                .collect(),
        );
    }
    all.retain(|encoded| encoded.len() >= DISTINCT_LENGTH && encoded != value);
    all
}

/// In both alphabets, and at each alignment.
fn in_base64(value: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    (0..3).flat_map(move |lead| {
        [STANDARD_NO_PAD, URL_SAFE_NO_PAD].map(|engine| base64_at(value, lead, &engine))
    })
}

/// After `lead` other bytes, and without the characters at each end that also depend on the bytes around the value.
fn base64_at(value: &[u8], lead: usize, engine: &GeneralPurpose) -> Vec<u8> {
    let shifted = [&[0; 2][..lead], value].concat();
    engine.encode(&shifted).as_bytes()[(lead * 4).div_ceil(3)..shifted.len() * 4 / 3].to_vec()
}
