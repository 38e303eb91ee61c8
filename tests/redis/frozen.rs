//! A cassette that is never recorded again still gives the bytes that its server gave.

use crate::rig::{replay, writing};
use crate::support::tape::Tape;
use crate::support::text::assert_mentions;

/// Each command and its reply, with a space for each line end.
const SESSION: [(&[u8], &str); 17] = [
    (b"SELECT 1", "+OK"),
    (b"SET bytes \xff NX", "+OK"),
    (b"STRLEN bytes", ":1"),
    (b"HSET user name Ada", ":1"),
    (b"HGET user name", "$3 Ada"),
    (b"HGETALL user", "*2 $4 name $3 Ada"),
    (b"HKEYS user", "*1 $4 name"),
    (b"BLPOP none 0.01", "*-1"),
    (
        b"INCR user",
        "-WRONGTYPE Operation against a key holding the wrong kind of value",
    ),
    (b"WATCH count", "+OK"),
    (b"GET count", "$-1"),
    (b"MULTI", "+OK"),
    (b"INCR count", "+QUEUED"),
    (b"EXEC", "*1 :1"),
    (
        b"EVALSHA 0000000000000000000000000000000000000000 0",
        "-NOSCRIPT No matching script. Please use EVAL.",
    ),
    (b"SUBSCRIBE news", "*3 $9 subscribe $4 news :1"),
    (b"UNSUBSCRIBE", "*3 $11 unsubscribe $4 news :0"),
];

#[test]
fn the_frozen_cassette_replays() {
    let tape = Tape::new().holding(include_str!("../frozen/format2/redis.json"));
    let mut commands = SESSION.map(|(command, _)| command).join(&b"\r\n"[..]);
    commands.extend(b"\r\nHELLO 3\r\nHGETALL user\r\nZINCRBY scores 1.5 ada\r\n");
    let replies = replay(&tape, |url| {
        assert!(url.ends_with("/1"), "{url}");
        writing(&commands)(url).replace("\r\n", " ")
    });
    let (resp2, resp3) = replies.split_once(" %7 ").unwrap();
    assert_eq!(resp2, SESSION.map(|(_, reply)| reply).join(" "));
    assert!(resp3.ends_with(" %1 $4 name $3 Ada ,1.5 "), "{resp3}");
}

#[test]
fn a_frozen_greeting_replays() {
    let tape = Tape::new().holding(include_str!("../frozen/format3/redis_greeting.json"));
    let replies = replay(&tape, writing("HELLO 2\r\nHELLO 3\r\nGET a\r\n")).replace("\r\n", " ");
    let (resp2, resp3) = replies.split_once(" %7 ").unwrap();
    assert_mentions(resp2, &["*14 ", "$7 version $6 7.0.15", "$5 proto :2"]);
    assert_mentions(resp3, &["$7 version $6 7.0.15", "$5 proto :3"]);
}
