//! Servers on random loopback ports.

use replay_runtime::{ErrorKind, Mode, Request};

use crate::support::messages::plain;
use crate::support::play::{Call, recorded};
use crate::support::values::generating;

fn at(port: u16, path: &str) -> Request {
    Request::new("http", "GET", format!("http://127.0.0.1:{port}{path}"))
}

fn linking(port: u16, path: &str) -> Call {
    (
        at(port, path),
        plain(format!("http://127.0.0.1:{port}{path}")),
    )
}

#[test]
fn a_server_is_known_by_its_calls_and_not_by_their_order() {
    let tape = recorded([
        linking(41001, "/shop"),
        linking(41002, "/bank"),
        linking(41001, "/health"),
        linking(41002, "/health"),
    ]);
    let file = tape.text();
    let calls = [
        (52002, "/bank"),
        (52001, "/shop"),
        (52002, "/health"),
        (52001, "/health"),
    ];
    let replayed = tape.replay(calls.map(|(port, path)| at(port, path)));
    assert_eq!(
        replayed.texts(),
        calls.map(|(port, path)| at(port, path).target().to_owned())
    );
    tape.record(calls.map(|(port, path)| linking(port, path)));
    assert_eq!(tape.text(), file);
}

#[test]
fn a_call_to_the_wrong_server_is_a_miss() {
    let tape = recorded([linking(41001, "/shop"), linking(41002, "/bank")]);
    tape.replay([at(52001, "/shop"), at(52001, "/bank")])
        .failed(ErrorKind::Miss);
}

#[test]
fn a_low_port_replays_under_the_setting() {
    let tape = generating(&["port"]);
    tape.record([linking(15001, "/")]);
    assert_eq!(
        tape.replay([at(24002, "/")]).texts(),
        ["http://127.0.0.1:24002/"]
    );

    let fixed = recorded([linking(8080, "/")]).with(|b| b.generated(["port"]));
    fixed.replay([at(8080, "/")]).passed();
}

#[test]
fn auto_gives_a_new_call_the_name_that_its_server_has() {
    let tape = recorded([linking(41001, "/old")]);
    let calls = |port| {
        [
            linking(port + 1, "/other"),
            linking(port, "/new"),
            linking(port, "/old"),
        ]
    };
    assert_eq!(tape.play(Mode::Auto, calls(52001)).passed().sent.len(), 2);
    tape.replay(calls(53001).map(|(request, _)| request))
        .passed();
}
