//! A random program that makes up, derives, stores and reuses values. `SEED` chooses its steps, and
//! `CHANGE` one of them that is done wrongly. The values themselves are new in each run.

use std::time::Duration;

use fastrand::Rng;
use replay_runtime::{call, cassette};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{get, hex, now, put, token, uuid};

const KINDS: usize = 7;

fn make_up(kind: usize) -> Value {
    match kind {
        0 => json!(uuid()),
        1 => json!(token(24)),
        2 => json!(hex(40)),
        3 => json!(fastrand::u64(1 << 32..1 << 52)),
        4 => json!(format!("{}@example.com", hex(12))),
        5 => json!(format!("order-{}", token(12))),
        _ => json!(format!("{}_{}", token(8), token(8))),
    }
}

fn text(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), String::from)
}

/// A value where a request may have it, beside a constant.
fn place(rng: &mut Rng, value: &Value, constant: u32) -> Value {
    match rng.usize(..6) {
        0 => json!({"value": value, "limit": constant}),
        1 => json!([constant, {"items": [value]}]),
        2 => json!(format!("Look at {} for {constant} days.", text(value))),
        3 => json!(format!("/v{constant}/things/{}?page=2", text(value))),
        4 => json!({"inner": json!({"ref": value, "n": constant}).to_string()}),
        _ => json!({"api_token": text(value), "n": constant}),
    }
}

#[cassette]
#[test]
#[ignore]
fn program() {
    let number = |name| {
        std::env::var(name)
            .ok()
            .map(|own: String| own.parse::<u64>().unwrap())
    };
    let mut rng = Rng::with_seed(number("SEED").unwrap());
    let steps = rng.u64(3..12);
    let changed_step = number("CHANGE").map(|own| own % steps);
    let mut values: Vec<(usize, Value)> = Vec::new();
    for step in 0..steps {
        let is_changed = changed_step == Some(step);
        let (constant, key) = (rng.u32(1..50), format!("step{step}"));
        let wrong_constant = constant + u32::from(is_changed);
        let earlier = rng.choice(values.clone());
        match (rng.usize(..5), earlier) {
            (0, Some((kind, value))) => {
                let other = values.iter().find(|own| own.0 == kind && own.1 != value);
                let other = other.map_or_else(|| make_up(kind), |own| own.1.clone());
                let sent = if is_changed { other } else { value };
                call("reuse", &place(&mut rng, &sent, constant), || ());
            }
            (1, Some((_, value))) => {
                let digest = Sha256::digest(text(&value));
                let derived = json!(String::from_iter(
                    digest[..20].iter().map(|own| format!("{own:02x}"))
                ));
                call("derive", &place(&mut rng, &derived, wrong_constant), || ());
                values.push((2, derived));
            }
            (2, _) => {
                let distance = Duration::from_secs(60 * rng.u64(1..3000));
                let time = if is_changed {
                    now() - distance
                } else {
                    now() + distance
                };
                let time = json!(if rng.bool() {
                    time.as_secs()
                } else {
                    time.as_millis() as u64
                });
                put(&key, json!({"at": time}));
                assert_eq!(get(&key)["at"], time);
            }
            _ => {
                let kind = rng.usize(..KINDS);
                let value = make_up(kind);
                let document = place(&mut rng, &value, wrong_constant);
                put(&key, document.clone());
                assert_eq!(get(&key), document);
                values.push((kind, value));
            }
        }
    }
}
