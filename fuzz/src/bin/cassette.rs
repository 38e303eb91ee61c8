//! No file makes loading or checking panic, and one that loads is written back with the same
//! answers.

#![no_main]

use replay_runtime::{Cassette, Settings};

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let Ok(cassette) = Cassette::from_bytes(file) else {
        return;
    };
    cassette.check(&Settings::default());
    let Ok(written) = cassette.to_bytes() else {
        return;
    };
    let again = Cassette::from_bytes(written).expect("a written cassette loads");
    let answers = |cassette: &Cassette| {
        let responses = cassette.entries().iter().map(|entry| entry.response());
        responses
            .map(|response| (response.status(), response.chunks().to_vec()))
            .collect::<Vec<_>>()
    };
    assert_eq!(answers(&again), answers(&cassette));
});
