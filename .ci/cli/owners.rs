//! One test for each way to own a cassette.

use replay_runtime::{Broker, FileStore, Mode, call, cassette, cassette_dir};

fn calls_a_service() {
    assert_eq!(call("answer", &(), || 42), 42);
}

#[cassette("named")]
#[test]
fn named() {
    calls_a_service();
}

mod r#type {
    #[replay_runtime::cassette]
    #[test]
    fn unnamed() {
        super::calls_a_service();
    }
}

#[cassette]
#[test]
#[ignore = "prune must keep its cassette"]
fn ignored() {
    calls_a_service();
}

#[cfg(feature = "extra")]
#[cassette]
#[test]
fn behind_a_feature() {
    calls_a_service();
}

#[test]
fn without_the_macro() {
    for number in 1..=2 {
        let file = cassette_dir(env!("CARGO_MANIFEST_DIR")).join(format!("store_{number}.json"));
        let builder = Broker::builder(FileStore::new(file));
        let broker = builder.mode(Mode::from_env().unwrap()).build().unwrap();
        let _entered = broker.enter();
        calls_a_service();
        broker.finish().unwrap();
    }
}
