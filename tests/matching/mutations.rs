//! One meaningful thing is changed in a random recorded request. Replay is never silent about it.

use std::collections::BTreeMap;

use fastrand::Rng;
use replay_runtime::Request;
use serde_json::{Value, json};

use crate::support::messages::{FORM, JSON, ok};
use crate::support::random::json_value;
use crate::support::tape::Tape;
use crate::support::values::{generating, new_id, now_millis};

const HEADERS: [&str; 14] = [
    "accept",
    "accept-language",
    "anthropic-beta",
    "cache-control",
    "if-match",
    "notion-version",
    "origin",
    "range",
    "stripe-account",
    "x-amz-acl",
    "x-client-version",
    "x-colour",
    "x-dry-run",
    "x-ms-range",
];
const VOLATILE_HEADERS: [&str; 3] = ["idempotency-key", "x-request-id", "x-signature"];
const WORDS: [&str; 6] = ["a", "tea", "1", "2", "true", "order-7"];

/// A request in parts that can be changed one at a time.
#[derive(Clone, Debug, PartialEq)]
struct Parts {
    method: &'static str,
    host: &'static str,
    path: Vec<&'static str>,
    query: BTreeMap<&'static str, &'static str>,
    headers: BTreeMap<&'static str, &'static str>,
    volatile_headers: Vec<&'static str>,
    authorization: Option<&'static str>,
    is_form: bool,
    body: Value,
}

fn word(rng: &mut Rng) -> &'static str {
    rng.choice(WORDS).unwrap()
}

fn some_of(rng: &mut Rng, names: &[&'static str]) -> BTreeMap<&'static str, &'static str> {
    (0..rng.u8(..4))
        .map(|_| (*rng.choice(names).unwrap(), word(rng)))
        .collect()
}

/// Gives a name another value, adds it, or removes it.
fn change_one(
    rng: &mut Rng,
    all: &mut BTreeMap<&'static str, &'static str>,
    names: &[&'static str],
) {
    let present = rng.choice(all.keys().copied().collect::<Vec<_>>());
    match (present, rng.u8(..3)) {
        (Some(name), 0) => all.remove(name),
        (Some(name), 1) => all.insert(name, word(rng)),
        _ => all.insert(rng.choice(names).unwrap(), word(rng)),
    };
}

fn change_json(rng: &mut Rng, value: &mut Value) {
    match value {
        Value::Array(items) if items.len() > 1 && rng.bool() => items.rotate_left(1),
        Value::Array(items) if !items.is_empty() => {
            let index = rng.usize(..items.len());
            change_json(rng, &mut items[index]);
        }
        Value::Object(members) if !members.is_empty() => {
            let index = rng.usize(..members.len());
            change_json(rng, members.values_mut().nth(index).unwrap());
        }
        _ => *value = json_value(rng, 1),
    }
}

impl Parts {
    const PARAMETERS: [&str; 5] = ["id", "page", "timestamp", "date", "q"];
    const AUTHORIZATIONS: [Option<&str>; 4] =
        [None, Some("Bearer k"), Some("Basic YTpi"), Some("Bearer ")];

    fn random(rng: &mut Rng) -> Self {
        Self {
            method: "POST",
            host: "https://api.test",
            path: (0..rng.u8(1..4)).map(|_| word(rng)).collect(),
            query: some_of(rng, &Self::PARAMETERS),
            headers: some_of(rng, &HEADERS),
            volatile_headers: some_of(rng, &VOLATILE_HEADERS).into_keys().collect(),
            authorization: Self::AUTHORIZATIONS[rng.usize(..3)],
            is_form: rng.bool(),
            body: json_value(rng, 3),
        }
    }

    fn change(&mut self, rng: &mut Rng) {
        match rng.u8(..10) {
            0 => self.method = "PUT",
            1 => {
                self.host = rng
                    .choice(["http://api.test", "https://api.test:8443"])
                    .unwrap()
            }
            2 => self.path[0] = word(rng),
            3 => change_one(rng, &mut self.query, &Self::PARAMETERS),
            4 | 5 => change_one(rng, &mut self.headers, &HEADERS),
            6 => drop(self.volatile_headers.pop()),
            7 => self.authorization = rng.choice(Self::AUTHORIZATIONS).unwrap(),
            8 => self.is_form = !self.is_form,
            _ => change_json(rng, &mut self.body),
        }
    }

    /// Volatile and generated values are new each time.
    fn request(&self, is_generating: bool) -> Request {
        let query: Vec<_> = self
            .query
            .iter()
            .map(|(name, value)| format!("{name}={value}"))
            .collect();
        let target = format!("{}/{}?{}", self.host, self.path.join("/"), query.join("&"));
        let mut body = json!({"data": self.body});
        if is_generating {
            body["id"] = new_id().into();
            body["at"] = now_millis().into();
        }
        let (content_type, body) = if self.is_form {
            let escaped: String = body
                .to_string()
                .bytes()
                .map(|byte| format!("%{byte:02X}"))
                .collect();
            (FORM, format!("payload={escaped}"))
        } else {
            (JSON, body.to_string())
        };
        let mut request = Request::new("http", self.method, target)
            .with_header("content-type", content_type)
            .with_body(body);
        let authorization = self.authorization.map(|value| ("authorization", value));
        for (name, value) in self.headers.clone().into_iter().chain(authorization) {
            request = request.with_header(name, value);
        }
        for name in &self.volatile_headers {
            request = request.with_header(*name, new_id());
        }
        request
    }
}

#[test]
fn a_changed_request_fails_and_an_unchanged_one_passes_in_silence() {
    let mut verdicts = BTreeMap::<&str, usize>::new();
    for seed in 0..400 {
        let rng = &mut Rng::with_seed(seed);
        let is_generating = rng.bool();
        let tape = if is_generating {
            generating(&["uuid", "time"])
        } else {
            Tape::new()
        };
        let parts = Parts::random(rng);
        let mut changed = parts.clone();
        while changed == parts {
            changed.change(rng);
        }
        tape.record([(parts.request(is_generating), ok("{}"))]);
        let unchanged = tape.replay([parts.request(is_generating)]);
        assert_eq!(unchanged.outcome().to_string(), "", "seed {seed}");

        let Ok(outcome) = tape.replay([changed.request(is_generating)]).verdict else {
            *verdicts.entry("failed").or_default() += 1;
            continue;
        };
        let has = |parts: &Parts, name| {
            (
                parts.headers.get(name).copied(),
                parts.volatile_headers.contains(&name),
            )
        };
        let mut names = HEADERS.into_iter().chain(VOLATILE_HEADERS);
        let name = names.find(|name| has(&parts, *name) != has(&changed, *name));
        assert!(
            name.is_some_and(|name| VOLATILE_HEADERS.contains(&name)),
            "seed {seed} said {:?}\n{parts:?}\n{changed:?}",
            outcome.to_string()
        );
        *verdicts.entry("only traced").or_default() += 1;
    }
    assert!(verdicts["failed"] > 300, "{verdicts:?}");
}
