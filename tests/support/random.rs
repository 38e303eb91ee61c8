//! Seeded inputs for property tests. Small alphabets make near-collisions common.

use fastrand::Rng;
use serde_json::{Value, json};

/// Up to `most` items of the alphabet, one after another.
pub fn joined(rng: &mut Rng, alphabet: &[&[u8]], most: usize) -> Vec<u8> {
    (0..rng.usize(..=most))
        .flat_map(|_| rng.choice(alphabet).unwrap().to_vec())
        .collect()
}

pub fn json_value(rng: &mut Rng, depth: usize) -> Value {
    let text = |rng: &mut Rng| {
        let alphabet = [
            "a", "b", "1", "\"", "\\", ",", ":", "é", "😀", "\n", "\0", " ",
        ]
        .map(str::as_bytes);
        String::from_utf8(joined(rng, &alphabet, 2)).unwrap()
    };
    match rng.u8(..if depth == 0 { 2 } else { 6 }) {
        0 => rng
            .choice([
                json!(null),
                json!(true),
                json!(1),
                json!(-1),
                json!(1.5),
                json!(u64::MAX),
            ])
            .unwrap(),
        1 => text(rng).into(),
        2 | 3 => (0..rng.u8(..4))
            .map(|_| json_value(rng, depth - 1))
            .collect(),
        _ => (0..rng.u8(..4))
            .map(|_| (text(rng), json_value(rng, depth - 1)))
            .collect(),
    }
}

/// The bytes, cut at up to three random places.
pub fn split(rng: &mut Rng, mut bytes: &[u8]) -> Vec<Vec<u8>> {
    let mut chunks = Vec::new();
    for _ in 0..rng.u8(..4) {
        let (chunk, rest) = bytes.split_at(rng.usize(..=bytes.len()));
        chunks.push(chunk.to_vec());
        bytes = rest;
    }
    chunks.push(bytes.to_vec());
    chunks
}
