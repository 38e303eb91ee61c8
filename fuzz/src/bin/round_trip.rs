//! Whatever is sent and answered, a recording that is saved replays, and recording it again changes
//! nothing.

#![no_main]

use replay_runtime::{Broker, Error, MemoryStore, Mode, Outcome, Request, ResponseChunk};

const TYPES: [&str; 6] = [
    "application/json",
    "application/x-www-form-urlencoded",
    "multipart/form-data; boundary=B",
    "text/event-stream",
    "text/xml",
    "",
];

// An input is a byte that picks the two types, and then the target, the request's body and the
// response's, split by 0xff.
libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((&choice, rest)) = input.split_first() else {
        return;
    };
    let [target, sent, answered] = rest.splitn(3, |byte| *byte == 0xff).collect::<Vec<_>>()[..]
    else {
        return;
    };
    let [sent_type, answered_type] =
        [choice >> 4, choice & 15].map(|index| TYPES[usize::from(index) % TYPES.len()]);
    let request = Request::new(
        "http",
        "POST",
        format!("https://api.test/{}", String::from_utf8_lossy(target)),
    );
    let request = request
        .with_header("content-type", sent_type)
        .with_body(sent.to_vec());
    let head = ResponseChunk::Head {
        status: Some(200),
        headers: [("content-type", answered_type)].into_iter().collect(),
    };
    let chunks = [head, ResponseChunk::data(answered.to_vec())];
    let store = MemoryStore::new();

    let run = |mode: Mode| -> Result<Outcome, Error> {
        let chunks = chunks.clone();
        let broker = Broker::builder(store.clone())
            .mode(mode)
            .responder(move |_| Ok(chunks.clone()))
            .build()?;
        broker.client().send(request.clone())?;
        broker.finish()
    };
    if run(Mode::Record).is_ok() {
        run(Mode::Replay).expect("what was recorded replays");
        assert!(!run(Mode::Record).expect("it records again").saved());
    }
});
