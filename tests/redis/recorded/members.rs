//! A key's name says what its members are.

use redis::{RedisResult, Value};
use replay_runtime::cassette;
use rstest::rstest;

use super::client;
use crate::support::tape::Tape;
use crate::support::text::assert_mentions;
use crate::support::tokens::{assert_hidden, opaque};

/// A script makes each member, so that only the reply can show what it is.
const SESSION: &str = "\
    EVAL redis.call('SADD',KEYS[1],redis.sha1hex(1)) 1 #:api_keys; SMEMBERS #:api_keys; \
    EVAL redis.call('RPUSH',KEYS[1],redis.sha1hex(2)) 1 #:access_tokens; BLPOP #:none #:access_tokens 1; \
    EVAL redis.call('ZADD',KEYS[1],1767225600123,redis.sha1hex(3)) 1 #:refresh_tokens; ZRANGE #:refresh_tokens 0 -1 WITHSCORES; \
    EVAL redis.call('HSET',KEYS[1],'ada',redis.sha1hex(4)) 1 #:passwords; HGETALL #:passwords; \
    SADD #:api_keys SECRET; DEL #:api_keys #:refresh_tokens #:passwords";

fn run_session(resp: u8) -> RedisResult<()> {
    let mut redis = client(resp).get_connection()?;
    let session = SESSION
        .replace('#', &resp.to_string())
        .replace("SECRET", &opaque(1));
    for line in session.split("; ") {
        let reply: Value = redis::Cmd::new()
            .arg(Vec::from_iter(line.split(' ')))
            .query(&mut redis)?;
        assert_eq!(reply == Value::Nil, line.starts_with("EVAL"), "{line}");
    }
    Ok(())
}

#[cassette("redis/recorded/members/resp2")]
#[test]
fn members_are_read_in_resp2() -> RedisResult<()> {
    run_session(2)
}

#[cassette("redis/recorded/members/resp3")]
#[test]
fn members_are_read_in_resp3() -> RedisResult<()> {
    run_session(3)
}

#[rstest]
fn none_of_them_is_stored(#[values(2, 3)] resp: u8) {
    let folder = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/cassettes/redis/recorded/members"
    );
    let tape = Tape::new().holding(std::fs::read(format!("{folder}/resp{resp}.json")).unwrap());
    // The SHA-1 of 1 to 4 start so.
    for secret in [
        "356a192b7913b04c5457",
        "da4b9237bacccdf19c07",
        "77de68daecd823babbb5",
        "1b6453892473a467d073",
        &opaque(1),
    ] {
        assert_hidden(tape.contents(), secret, "a member");
    }
    assert_mentions(tape.text(), &["1767225600123\"", "ada"]);
}
