//! What must hold for any body, in any format, and a rig for socket protocols.

pub mod sockets;

use replay_runtime::{
    Broker, BrokerBuilder, Cassette, Error, MemoryStore, Mode, Outcome, Request, Response,
    ResponseChunk, Settings,
};

type Configure = fn(BrokerBuilder) -> BrokerBuilder;

const CONFIGURATIONS: [Configure; 4] = [
    |builder| builder,
    |builder| builder.ignore(["$..a"]).drop(["$..a"]),
    |builder| builder.redact(["$..a"]),
    |builder| builder.keep(["$..a"]),
];

/// An input is a byte that picks the type and the settings, and then the body.
pub fn check_body(content_types: &[&str], input: &[u8]) {
    let Some((&choice, body)) = input.split_first() else {
        return;
    };
    let content_type = content_types[usize::from(choice & 15) % content_types.len()];
    let configure = CONFIGURATIONS[usize::from(choice >> 4) % CONFIGURATIONS.len()];
    what_is_saved_replays(configure, content_type, body);
    let Some(whole) = what_has_no_secret_is_unchanged(content_type, body) else {
        return;
    };
    if let Some(cut) = what_has_no_secret_is_unchanged(content_type, &body[body.len() / 2..]) {
        whole.diff(&cut, &Settings::default());
    }
    assert_eq!(whole.diff(&whole, &Settings::default()), []);
}

fn request(content_type: &str, body: &[u8]) -> Request {
    Request::new("http", "POST", "https://api.test/")
        .with_header("content-type", content_type)
        .with_body(body.to_vec())
}

fn what_is_saved_replays(configure: Configure, content_type: &str, body: &[u8]) {
    let store = MemoryStore::new();
    let run = |mode: Mode| -> Result<Outcome, Error> {
        let head = ResponseChunk::Head {
            status: Some(200),
            headers: [("content-type", content_type)].into_iter().collect(),
        };
        let chunks = [head, ResponseChunk::data(body.to_vec())];
        let broker = configure(Broker::builder(store.clone()))
            .mode(mode)
            .responder(move |_| Ok(chunks.clone()))
            .build()?;
        broker.client().send(request(content_type, body))?;
        broker.finish()
    };
    if run(Mode::Record).is_ok() {
        run(Mode::Replay).expect("what was recorded replays");
        assert!(!run(Mode::Record).expect("it records again").saved());
    }
}

fn what_has_no_secret_is_unchanged(content_type: &str, body: &[u8]) -> Option<Cassette> {
    let response = Response::new()
        .with_status(200)
        .with_header("content-type", content_type)
        .with_chunk(body.to_vec());
    let call = (request(content_type, body), response);
    let (cassette, replaced) = Cassette::from_exchanges([call], &Settings::default()).ok()?;
    if replaced.is_empty() {
        assert_eq!(cassette.entries()[0].response().body(), body);
    }
    Some(cassette)
}
