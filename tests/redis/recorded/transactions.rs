//! `MULTI` and `WATCH`.

use redis::{Commands, RedisResult};
use replay_runtime::cassette;
use rstest::rstest;

use super::client;

#[cassette]
#[rstest]
fn an_aborted_watch_is_tried_again(#[values(2, 3)] resp: u8) -> RedisResult<()> {
    let client = client(resp);
    let mut redis = client.get_connection()?;
    let mut rival = client.get_connection()?;
    let key = format!("stock:{resp}");
    let () = redis.set(&key, 10)?;
    let mut seen = Vec::new();
    let (left,): (u8,) = redis::transaction(&mut redis, &[&key], |redis, pipeline| {
        let stock: u8 = redis.get(&key)?;
        seen.push(stock);
        if stock == 10 {
            let () = rival.set(&key, 5)?;
        }
        pipeline
            .set(&key, stock - 1)
            .ignore()
            .get(&key)
            .query(redis)
    })?;
    assert_eq!(seen, [10, 5]);
    assert_eq!(left, 4);
    Ok(())
}

#[cassette]
#[test]
fn a_rejected_command_aborts_its_transaction() -> RedisResult<()> {
    let mut redis = client(2).get_connection()?;
    let mut transaction = redis::pipe();
    transaction
        .atomic()
        .set("aborted", 1)
        .cmd("NO-SUCH-COMMAND");
    assert!(transaction.exec(&mut redis).is_err());
    assert!(!redis.exists("aborted")?);
    Ok(())
}
