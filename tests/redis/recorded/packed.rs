//! A document that is no text comes back whole once its secret has been replaced.

use redis::{Commands, RedisResult};
use replay_runtime::{Broker, Mode, cassette};
use rstest::rstest;

use super::client;
use crate::support::packed::{Packed, pickle};
use crate::support::tokens::opaque;

#[cassette]
#[rstest]
fn a_value_and_a_message(
    #[values(Packed::MessagePack, Packed::GzippedJson)] format: Packed,
) -> RedisResult<()> {
    let client = client(2);
    let (mut redis, mut listener) = (client.get_connection()?, client.get_connection()?);
    let key = format!("packed:{format:?}");
    let mut subscriber = listener.as_pubsub();
    subscriber.subscribe(&key)?;
    // The server turns it round, so that only replies hold the document.
    let mut backwards = format.write("access_token", &opaque(1));
    backwards.reverse();
    let script = "local value = string.reverse(ARGV[1]) redis.call('SET', KEYS[1], value) redis.call('PUBLISH', KEYS[1], value)";
    redis::cmd("EVAL")
        .arg((script, 1, &key, backwards))
        .exec(&mut redis)?;

    let message = subscriber.get_message()?.get_payload::<Vec<u8>>()?;
    let is_replay = Broker::current().unwrap().mode() == Mode::Replay;
    for bytes in [message, redis.get(&key)?] {
        let token = format.read("access_token", &bytes);
        assert_eq!(token.starts_with("REDACTED"), is_replay, "{token}");
    }

    for ordinary in [format.write("etag", &opaque(2)), pickle("etag", &opaque(2))] {
        let () = redis.set(&key, &ordinary)?;
        assert_eq!(redis.get::<_, Vec<u8>>(&key)?, ordinary);
    }
    Ok(())
}
