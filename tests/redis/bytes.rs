//! Values that are no text are looked into as a body is.

use redis::Commands;
use replay_runtime::{ErrorKind, Mode};
use rstest::rstest;

use crate::fake::{Fake, OK};
use crate::rig::{connect, failed, record, replay, run};
use crate::support::packed::{Packed, pickle};
use crate::support::tape::Tape;
use crate::support::tokens::{github, opaque};

fn setting(value: Vec<u8>) -> impl Fn(&str) {
    move |url| connect(url).set("cache:1", &value).unwrap()
}

#[rstest]
fn a_secret_that_is_sent_may_change(
    #[values(Packed::MessagePack, Packed::GzippedJson)] format: Packed,
) {
    let tape = Tape::new();
    record(
        &tape,
        &Fake::answering(OK),
        setting(format.write("password", &opaque(1))),
    );
    replay(&tape, setting(format.write("password", &opaque(2))));
}

#[rstest]
#[case(Packed::MessagePack.write("note", &github(1)))]
#[case(Packed::GzippedJson.write("note", &github(1)))]
#[case(pickle("note", &github(1)))]
#[case(pickle("access_token", &opaque(1)))]
// Protobuf, which happens to be UTF-8.
#[case([b"\x08\x01\x12\x28", github(1).as_bytes()].concat())]
fn what_cannot_be_replaced_is_refused(#[case] value: Vec<u8>) {
    let tape = Tape::new();
    failed(
        ErrorKind::Secret,
        run(
            &tape,
            Mode::Record,
            &Fake::answering(OK).url(),
            setting(value),
        ),
    );
    assert!(tape.is_blank());
}
