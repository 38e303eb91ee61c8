//! Each kind of value and reply.

use std::collections::{BTreeMap, BTreeSet};

use futures_util::future::try_join_all;
use redis::{Commands, RedisResult, Value, cmd};
use replay_runtime::cassette;
use rstest::rstest;

use super::client;

#[cassette]
#[rstest]
fn nil_empty_and_binary_values_stay_apart(#[values(2, 3)] resp: u8) -> RedisResult<()> {
    let mut redis = client(resp).get_connection()?;
    let key = [b"values\xff", &[resp][..]].concat();
    assert_eq!(redis.get::<_, Value>(&key)?, Value::Nil);
    assert_eq!(
        redis.lrange::<_, Value>(&key, 0, -1)?,
        Value::Array(Vec::new())
    );
    for value in [&b""[..], b"\0\xff\r\n", b"null", br#"{"b": 1.50, "a": 2}"#] {
        let () = redis.set(&key, value)?;
        assert_eq!(
            redis.get::<_, Value>(&key)?,
            Value::BulkString(value.into())
        );
    }
    let error = redis.lpush::<_, _, ()>(&key, 1).unwrap_err();
    assert_eq!(error.code(), Some("WRONGTYPE"));
    Ok(())
}

#[cassette]
#[rstest]
fn collections_have_the_types_of_their_version(#[values(2, 3)] resp: u8) -> RedisResult<()> {
    let mut redis = client(resp).get_connection()?;
    let [hash, set, scores] = ["hash", "set", "scores"].map(|name| format!("{name}:{resp}"));
    let colours = ["blue", "cyan", "green", "pink", "red"];
    let () = redis.hset_multiple(&hash, &[("city", "Oslo"), ("name", "Ada")])?;
    let () = redis.sadd(&set, &colours)?;
    let () = redis.zadd(&scores, "ada", 0.1)?;

    let fields: Value = redis.hgetall(&hash)?;
    assert_eq!(matches!(fields, Value::Map(_)), resp == 3);
    let fields: BTreeMap<String, String> = redis::from_redis_value(fields)?;
    assert_eq!(fields["city"], "Oslo");
    let members: BTreeSet<String> = redis.smembers(&set)?;
    assert!(members.iter().eq(colours));
    let score: Value = redis.zscore(&scores, "ada")?;
    assert_eq!(score == Value::Double(0.1), resp == 3);
    Ok(())
}

#[cassette]
#[test]
fn a_stream_gives_its_entries_back() -> RedisResult<()> {
    let mut redis = client(2).get_connection()?;
    cmd("XADD")
        .arg(&["orders", "1-1", "item", "tea", "count", "2"])
        .exec(&mut redis)?;
    let entries: Vec<(String, Vec<String>)> =
        cmd("XRANGE").arg(&["orders", "-", "+"]).query(&mut redis)?;
    assert_eq!(entries[0].0, "1-1");
    assert_eq!(entries[0].1, ["item", "tea", "count", "2"]);
    Ok(())
}

#[cassette]
#[test]
fn an_error_in_a_pipeline_leaves_the_other_commands() -> RedisResult<()> {
    let mut redis = client(2).get_connection()?;
    let mut pipeline = redis::pipe();
    pipeline
        .set("piped", "a")
        .incr("piped", 1)
        .append("piped", "b");
    assert!(pipeline.exec(&mut redis).is_err());
    assert_eq!(redis.get::<_, String>("piped")?, "ab");
    Ok(())
}

#[cassette]
#[test]
fn each_database_has_its_own_keys() -> RedisResult<()> {
    let mut redis = client(2).get_connection()?;
    let () = redis.set("where", 0)?;
    cmd("SELECT").arg(1).exec(&mut redis)?;
    assert_eq!(redis.get::<_, Option<u8>>("where")?, None);
    redis::pipe()
        .atomic()
        .cmd("SELECT")
        .arg(0)
        .exec(&mut redis)?;
    assert_eq!(redis.get::<_, Option<u8>>("where")?, Some(0));
    Ok(())
}

#[cassette]
#[tokio::test(flavor = "multi_thread")]
async fn tasks_share_a_multiplexed_connection() -> RedisResult<()> {
    let redis = client(3).get_multiplexed_async_connection().await?;
    let tasks = (0..6).map(|task: u8| {
        let mut redis = redis.clone();
        tokio::spawn(async move {
            let mut increment = cmd("INCRBY");
            increment.arg(format!("task:{task}")).arg(task);
            increment.exec_async(&mut redis).await.unwrap();
            increment.query_async::<u8>(&mut redis).await.unwrap()
        })
    });
    assert_eq!(try_join_all(tasks).await.unwrap(), [0, 2, 4, 6, 8, 10]);
    Ok(())
}
