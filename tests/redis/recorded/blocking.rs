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

#[cassette]
#[tokio::test]
async fn a_command_that_outlasted_its_deadline_does_so_again() -> RedisResult<()> {
    let patient =
        redis::AsyncConnectionConfig::new().set_response_timeout(Some(Duration::from_secs(5)));
    let mut redis = client(2)
        .get_multiplexed_async_connection_with_config(&patient)
        .await?;
    let mut pop = redis::cmd("BLPOP");
    let slow = pop.arg("no jobs").arg(1).exec_async(&mut redis);
    assert!(
        tokio::time::timeout(Duration::from_millis(300), slow)
            .await
            .is_err()
    );
    redis::cmd("GET")
        .arg("no jobs")
        .exec_async(&mut redis)
        .await
}

#[cassette]
#[test]
fn a_client_is_unblocked_by_its_id() -> RedisResult<()> {
    let client = client(2);
    let mut worker = client.get_connection()?;
    let id: i64 = redis::cmd("CLIENT").arg("ID").query(&mut worker)?;
    let working = thread::spawn(move || worker.blpop::<_, Value>("no more jobs", 0.0));
    thread::sleep(Duration::from_millis(300));
    let unblocked: u8 = redis::cmd("CLIENT")
        .arg("UNBLOCK")
        .arg(id)
        .query(&mut client.get_connection()?)?;
    assert_eq!((unblocked, working.join().unwrap()?), (1, Value::Nil));
    Ok(())
}
