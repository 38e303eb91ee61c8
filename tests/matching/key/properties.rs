//! Properties of the match key, over seeded random bodies.

use std::collections::{BTreeSet, HashMap};

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::messages::{FORM, JSON, plain, post, upload};
use crate::support::play::recorded;
use crate::support::random::{joined, json_value};

/// The match digest of each request.
fn digests(requests: impl IntoIterator<Item = replay_runtime::Request>) -> Vec<String> {
    let cassette = recorded(requests.into_iter().map(|request| (request, plain("")))).cassette();
    cassette
        .entries()
        .iter()
        .map(|entry| entry.match_digest().to_owned())
        .collect()
}

/// Bodies must share a key exactly when they have the same meaning.
#[track_caller]
fn assert_keyed_by<M: PartialEq>(
    content_type: &str,
    bodies: BTreeSet<Vec<u8>>,
    meaning: impl Fn(&[u8]) -> M,
) {
    let digests = digests(
        bodies
            .iter()
            .map(|body| upload("/", content_type, body.clone())),
    );
    let mut owners = HashMap::new();
    for (body, digest) in bodies.iter().zip(digests) {
        let other: &Vec<u8> = owners.entry(digest).or_insert(body);
        assert!(
            meaning(other) == meaning(body),
            "{} and {}",
            other.escape_ascii(),
            body.escape_ascii()
        );
    }
    assert!(
        owners.len() > bodies.len() / 4,
        "too few keys to prove anything"
    );
}

#[test]
fn different_bytes_never_share_a_key() {
    let mut rng = Rng::with_seed(1);
    let alphabet: [&[u8]; 12] = [
        b"a",
        b"A",
        b"\0",
        b"\xff",
        b"\xfe",
        "\u{fffd}".as_bytes(),
        b" ",
        b"\n",
        b"\r",
        b"%",
        b"=",
        b"&",
    ];
    for content_type in [
        "text/plain",
        "application/octet-stream",
        "multipart/form-data; boundary=a",
    ] {
        assert_keyed_by(
            content_type,
            (0..600).map(|_| joined(&mut rng, &alphabet, 4)).collect(),
            <[u8]>::to_vec,
        );
    }
}

#[test]
fn different_json_never_shares_a_key() {
    let mut rng = Rng::with_seed(2);
    let bodies = (0..1500)
        .map(|_| json_value(&mut rng, 2).to_string().into_bytes())
        .collect();
    assert_keyed_by(JSON, bodies, |body| {
        serde_json::from_slice::<Value>(body).unwrap()
    });
}

#[test]
fn broken_json_never_shares_a_key_with_anything_else() {
    let mut rng = Rng::with_seed(3);
    let alphabet: [&[u8]; 11] = [
        b"{", b"}", b"[", b"]", b"\"a\"", b"\"", b":", b",", b"1", b" ", b"\xff",
    ];
    let bodies = (0..1500).map(|_| joined(&mut rng, &alphabet, 5)).collect();
    assert_keyed_by(JSON, bodies, |body| {
        serde_json::from_slice::<Value>(body).map_err(|_| body.to_vec())
    });
}

#[test]
fn different_forms_never_share_a_key() {
    let mut rng = Rng::with_seed(4);
    let alphabet: [&[u8]; 9] = [b"a", b"b", b"=", b"&", b"%3D", b"%26", b"%00", b"%2B", b"+"];
    let pairs = |body: &[u8]| {
        let url = reqwest::Url::parse(&format!("x:?{}", str::from_utf8(body).unwrap())).unwrap();
        let mut pairs: Vec<_> = url.query_pairs().into_owned().collect();
        pairs.sort_by(|a, b| a.0.cmp(&b.0));
        pairs
    };
    assert_keyed_by(
        FORM,
        (0..1500).map(|_| joined(&mut rng, &alphabet, 5)).collect(),
        pairs,
    );
}

#[test]
fn the_spacing_and_member_order_of_json_never_change_its_key() {
    let mut rng = Rng::with_seed(5);
    let spellings = |(a, b): (Value, Value)| {
        [
            json!({"a": a, "b": b}).to_string(),
            format!("\n{{ \"b\" : {b:#},\t\"\\u0061\": {a:#} }} "),
        ]
    };
    let bodies = (0..300)
        .map(|_| (json_value(&mut rng, 3), json_value(&mut rng, 3)))
        .flat_map(spellings);
    digests(bodies.map(|body| post("/", body)))
        .chunks(2)
        .for_each(|pair| assert_eq!(pair[0], pair[1]));
}
