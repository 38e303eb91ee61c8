//! Results that JSON or redaction would change.

use replay_runtime::{Broker, ErrorKind, MemoryStore, Mode, replayable};
use serde::{Deserialize, Serialize};

use super::{in_both_modes, real, run};

#[derive(Debug, Serialize, Deserialize)]
#[serde(try_from = "String")]
struct Hex(String);

impl TryFrom<String> for Hex {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, &'static str> {
        if text.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            Ok(Self(text))
        } else {
            Err("not hex")
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
struct Session {
    access_token: Hex,
}

#[replayable]
trait Service {
    fn divide(&self, left: f64, right: f64) -> f64;
    fn session(&self) -> Session;
    fn key(&self) -> String;
    fn try_key(&self) -> Result<String, ()>;
}

impl Service for () {
    fn divide(&self, left: f64, right: f64) -> f64 {
        left / right
    }

    fn session(&self) -> Session {
        Session {
            access_token: Hex("5e".repeat(16)),
        }
    }

    fn key(&self) -> String {
        "k3y".repeat(6)
    }

    fn try_key(&self) -> Result<String, ()> {
        Ok("y3k".repeat(6))
    }
}

#[test]
fn floats_come_back_to_the_last_bit() {
    let mut random = fastrand::Rng::with_seed(7);
    let pairs: Vec<(f64, f64)> = (0..200)
        .map(|_| (random.f64(), random.f64() + 1e-9))
        .collect();
    let (quotients, _) = in_both_modes(|| {
        let service = ReplayableService::new(real(()));
        pairs
            .iter()
            .map(|(left, right)| service.divide(*left, *right))
            .collect::<Vec<_>>()
    });
    assert_eq!(
        quotients,
        pairs
            .iter()
            .map(|(left, right)| left / right)
            .collect::<Vec<_>>()
    );
}

#[test]
fn a_result_that_cannot_be_read_back_is_refused_while_recording() {
    let store = MemoryStore::new();
    let error = run(&store, Mode::Record, || {
        ReplayableService::new(real(())).divide(1.0, 0.0)
    })
    .unwrap_err();
    assert_eq!((error.kind(), store.bytes()), (ErrorKind::Serde, None));
    assert!(error.to_string().contains("infinity"), "{error}");
}

#[test]
fn a_type_that_refuses_a_placeholder_is_explained() {
    let (store, session) = (MemoryStore::new(), || {
        ReplayableService::new(real(())).session()
    });
    let error = run(&store, Mode::Record, session).unwrap_err();
    assert_eq!(store.bytes(), None);
    assert!(
        error.to_string().contains("placeholder") && error.to_string().contains("not hex"),
        "{error}"
    );
}

#[test]
fn a_selector_reaches_a_secret_that_is_the_whole_result() {
    let store = MemoryStore::new();
    for mode in [Mode::Record, Mode::Replay] {
        let broker = Broker::builder(store.clone())
            .mode(mode)
            .redact(["$", "$.Ok"])
            .build()
            .unwrap();
        let _entered = broker.enter();
        let service = ReplayableService::new(real(()));
        let are_real = [
            service.key().contains("k3y"),
            service.try_key().unwrap().contains("y3k"),
        ];
        assert_eq!(are_real, [mode == Mode::Record; 2]);
        broker.finish().unwrap();
    }
}
