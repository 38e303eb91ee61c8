//! Random programs that create, read, update and delete, against a service with new ids each time.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::{SystemTime, UNIX_EPOCH};

use fastrand::Rng;
use replay_runtime::{Client, Mode, Outcome, Request, Response};
use serde_json::{Value, json};

use super::delete;
use crate::support::messages::{ORIGIN, get, json_of, ok, pieces, post};
use crate::support::tape::Tape;
use crate::support::tokens::shaped;

const KINDS: [&str; 2] = ["item", "user"];

/// A service whose low ids may belong to someone else.
struct Shop {
    rng: Rng,
    has_numbers: bool,
    /// By path. Those of other people are null.
    things: BTreeMap<String, Value>,
    last_numbers: [u64; 2],
    /// A field that the service has begun to add.
    novelty: Option<&'static str>,
    touched_others: bool,
}

impl Shop {
    fn new(seed: u64, has_numbers: bool) -> Self {
        let mut rng = Rng::with_seed(seed);
        let last_numbers = [rng.u64(..4), rng.u64(..4)];
        let mut things = BTreeMap::new();
        for (kind, last) in KINDS.iter().zip(last_numbers) {
            things.extend((1..=last).map(|id| (format!("/{kind}s/{id}"), Value::Null)));
        }
        Self {
            rng,
            has_numbers,
            things,
            last_numbers,
            novelty: None,
            touched_others: false,
        }
    }

    fn answer(&mut self, request: &Request) -> Response {
        let target = &request.target()[ORIGIN.len()..];
        let path = target.split('?').next().unwrap().replace("/v1", "");
        let sent: Value = serde_json::from_slice(request.body()).unwrap_or_default();
        let kind = KINDS.iter().position(|kind| path == format!("/{kind}s"));
        let linked = sent.get("user_id").map(|id| format!("/users/{}", text(id)));
        for path in linked.iter().chain([&path]) {
            self.touched_others |= self.things.get(path).is_some_and(Value::is_null);
        }
        match (request.action(), kind) {
            ("POST", Some(kind)) => self.create(kind, sent),
            (_, Some(_)) => {
                let own = self.things.iter().filter(|(own, _)| own.starts_with(&path));
                let mut all = Vec::from_iter(own.map(|own| own.1).filter(|own| !own.is_null()));
                all.sort_by_key(|own| text(&own["name"]));
                ok(json!({"data": all, "page": 1}))
            }
            _ if !self.things.contains_key(&path) => ok("{}").with_status(404),
            ("DELETE", _) => ok(self.things.remove(&path).unwrap()),
            (action, _) => {
                let thing = self.things.get_mut(&path).unwrap();
                if action == "POST" && !thing.is_null() {
                    thing["quantity"] = sent["quantity"].clone();
                }
                ok(thing)
            }
        }
    }

    fn create(&mut self, kind: usize, mut thing: Value) -> Response {
        self.last_numbers[kind] += 1;
        thing["id"] = match self.has_numbers {
            true => json!(self.last_numbers[kind]),
            false => json!(shaped("obj_<alnum:14>", self.rng.u64(..))),
        };
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap();
        thing["created_at"] = json!(now.as_micros() as u64);
        if let Some(name) = self.novelty {
            thing[name] = json!(true);
        }
        let path = format!("/{}s/{}", KINDS[kind], text(&thing["id"]));
        self.things.insert(path.clone(), thing.clone());
        ok(thing).with_header("location", path)
    }
}

fn text(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned)
}

/// Takes the steps that `seed` chooses, and checks that each answer is about the right thing.
fn program(seed: u64, client: &Client) {
    let mut rng = Rng::with_seed(seed);
    let send = |request| json_of(&client.send(request).unwrap());
    let mut made: Vec<(&str, Value)> = Vec::new();
    for step in 0..rng.usize(3..12) {
        let quantity = rng.u8(1..4);
        let choice = if made.is_empty() { 0 } else { rng.u8(..6) };
        if choice < 2 {
            let kind = KINDS[rng.usize(..2)];
            let mut body = json!({"name": format!("thing {step}"), "quantity": quantity});
            if let Some((_, user)) = made.iter().find(|own| own.0 == "user") {
                body["user_id"] = user["id"].clone();
            }
            made.push((kind, send(post(&format!("/v1/{kind}s"), body))));
            continue;
        }
        let index = rng.usize(..made.len());
        let (kind, thing) = made[index].clone();
        let path = format!("/v1/{kind}s/{}", text(&thing["id"]));
        let answer = match choice {
            2 => send(get(&path)),
            3 => send(post(&path, json!({"quantity": quantity}))),
            4 => {
                let listing = send(get(&format!("/v1/{kind}s?page=1&limit={quantity}")));
                let mut all = listing["data"].as_array().unwrap().iter();
                all.find(|own| own["id"] == thing["id"]).unwrap().clone()
            }
            _ => {
                made.remove(index);
                send(delete(&path))
            }
        };
        for field in ["id", "name", "created_at"] {
            assert_eq!(answer[field], thing[field], "seed {seed}");
        }
    }
}

#[track_caller]
fn run(tape: &Tape, mode: Mode, seed: u64, shop: Shop) -> Outcome {
    let shop = Arc::new(Mutex::new(shop));
    let served = shop.clone();
    let client =
        Client::new(move |request: &Request| Ok(pieces(&served.lock().unwrap().answer(request))));
    let broker = tape.broker(mode);
    program(seed, &client.with_broker(broker.clone()));
    assert!(!shop.lock().unwrap().touched_others, "seed {seed}");
    broker
        .finish()
        .unwrap_or_else(|error| panic!("seed {seed}: {error}"))
}

#[test]
fn any_program_records_again_quietly_replays_and_verifies_its_own_things() {
    for seed in 0..120 {
        let tape = match seed % 3 {
            0 => Tape::new().with(|builder| builder.volatile(["$..id"])),
            _ => Tape::new(),
        };
        let shop = |visit: u64| Shop::new(seed * 10 + visit, seed % 4 != 0);
        run(&tape, Mode::Record, seed, shop(0));
        let is_saved = run(&tape, Mode::Record, seed, shop(1)).saved();
        assert!(!is_saved, "seed {seed}");
        let verified = run(&tape, Mode::Verify, seed, shop(2));
        assert_eq!(verified.changes(), [], "seed {seed}");

        let changed = Shop {
            novelty: Some("is_new"),
            ..shop(3)
        };
        assert!(
            run(&tape, Mode::Record, seed, changed).saved(),
            "seed {seed}"
        );
        run(&tape, Mode::Replay, seed, shop(4));
    }
}
