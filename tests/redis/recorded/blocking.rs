//! Commands that wait for another client.

use std::thread;
use std::time::Duration;

use redis::{Commands, RedisResult, Value};
use replay_runtime::cassette;

use super::client;

#[cassette]
#[test]
fn a_worker_gets_the_job_that_is_pushed() -> RedisResult<()> {
    let client = client(2);
    let mut worker = client.get_connection()?;
    let working = thread::spawn(move || worker.blpop::<_, [String; 2]>("jobs", 0.0));
    let () = client.get_connection()?.rpush("jobs", "mail")?;
    assert_eq!(working.join().unwrap()?, ["jobs", "mail"]);
    Ok(())
}

#[cassette]
#[test]
fn the_servers_timeout_gives_nil() -> RedisResult<()> {
    let mut redis = client(2).get_connection()?;
    assert_eq!(redis.blpop::<_, Value>("no jobs", 0.01)?, Value::Nil);
    Ok(())
}

#[cassette]
#[test]
fn a_client_that_gave_up_gives_up_again() -> RedisResult<()> {
    let mut redis = client(2).get_connection()?;
    redis.set_read_timeout(Some(Duration::from_millis(20)))?;
    let error = redis.blpop::<_, Value>("no jobs", 0.0).unwrap_err();
    assert!(error.is_timeout(), "{error}");
    Ok(())
}
