//! What must hold for any bytes on the wire. The fuzzer and a seeded test both check it.

use bytes::Bytes;
use futures_util::FutureExt;

use super::stored::Form;
use super::{reply, request};
use crate::wire::redis::resp::command::{Command, Operation};
use crate::wire::redis::resp::frame::{Frame, Version};
use crate::wire::redis::resp::reader::Reader;
use crate::wire::redis::session::state::Setup;

/// Reads `bytes` as commands, and as the replies to them.
///
/// # Panics
///
/// If a message that can be read comes back changed from its stored form, or from the wire.
pub fn check_resp(bytes: &[u8]) {
    let mut reader = Reader::new(bytes);
    let mut commands = Vec::new();
    while let Some(Ok(words)) = reader.command().now_or_never() {
        commands.extend(Command::from_words(words));
    }
    // The session answers this one itself.
    commands.retain(|command| command.name != "MULTI");
    let mut operations: Vec<_> = commands.iter().cloned().map(Operation::Single).collect();
    operations.truncate(4);
    operations.push(Operation::Transaction(commands));
    for name in [
        "CONFIG GET",
        "GET",
        "HGETALL",
        "HMGET",
        "HSCAN",
        "MGET",
        "XREAD",
    ] {
        let arguments = ["name", "value"].map(Bytes::from);
        operations.push(Operation::Single(Command::new(name, arguments)));
    }
    for operation in &operations {
        let stored = request::encode(operation, &Setup::default());
        assert_eq!(request::decode(&stored).ok().as_ref(), Some(operation));
    }

    let mut reader = Reader::new(bytes);
    while let Some(Ok(frame)) = reader.reply().now_or_never() {
        for operation in &operations {
            let stored = reply::encode(&frame, operation, Form::Newest);
            assert_eq!(reply::of(stored).ok().as_ref(), Some(&frame));
        }
        let wire = written(&frame);
        let read_back = Reader::new(&wire[..]).reply().now_or_never();
        assert_eq!(
            read_back.and_then(Result::ok).as_ref().map(written),
            Some(wire)
        );
    }
}

fn written(frame: &Frame) -> Vec<u8> {
    let mut wire = Vec::new();
    frame.write(Version::Resp3, &mut wire);
    wire
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::check_resp;

    const LINES: &str = "*0 *1 *2 *3 *-1 %1 %2 ~1 >2 |1 _ #t :7 :-1 ,1.50 (12 +OK -ERR $-1 $0 $1 a";
    const WORDS: [&[u8]; 14] = [
        b"",
        b"a",
        b"name",
        b"value",
        b"base64",
        b"pairs",
        b"\xff",
        b"\"\r\n",
        b"HSET",
        b"MSET",
        b"XADD",
        b"CONFIG",
        b"SET",
        b"requirepass",
    ];

    #[test]
    fn any_message_that_is_read_comes_back_from_the_cassette_unchanged() {
        let mut rng = Rng::with_seed(1);
        let lines: Vec<_> = LINES.split(' ').collect();
        for _ in 0..3000 {
            let count = rng.usize(..8);
            let mut wire = format!("*{count}\r\n").into_bytes();
            let is_command = rng.bool();
            for _ in 0..count + rng.usize(..6) {
                if is_command || rng.bool() {
                    let word = rng.choice(WORDS).unwrap();
                    wire.extend(format!("${}\r\n", word.len()).bytes());
                    wire.extend(word);
                } else {
                    wire.extend(rng.choice(&lines).unwrap().bytes());
                }
                wire.extend(b"\r\n");
            }
            check_resp(&wire);
        }
    }
}
