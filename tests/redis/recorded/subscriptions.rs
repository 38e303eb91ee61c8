//! Publish and subscribe.

use std::time::Duration;

use futures_util::StreamExt;
use redis::{AsyncConnectionConfig, Commands, PushKind, RedisResult, Value, cmd};
use replay_runtime::cassette;
use rstest::rstest;
use tokio::sync::mpsc;
use tokio::time::timeout;

use super::client;

#[cassette]
#[rstest]
fn a_connection_subscribes_and_then_takes_commands_again(
    #[values(2, 3)] resp: u8,
) -> RedisResult<()> {
    let client = client(resp);
    let mut publisher = client.get_connection()?;
    let mut redis = client.get_connection()?;
    let [news, sport] = ["news", "sport"].map(|name| format!("{name}:{resp}"));
    let mut subscriber = redis.as_pubsub();
    subscriber.subscribe(&news)?;
    subscriber.subscribe(format!("weather:{resp}"))?;
    subscriber.psubscribe(format!("sp*:{resp}"))?;
    for (channel, payload) in [(&news, &b"rain"[..]), (&sport, b"\xff"), (&news, b"")] {
        assert_eq!(publisher.publish::<_, _, u8>(channel, payload)?, 1);
        let message = subscriber.get_message()?;
        assert_eq!(message.get_channel_name(), channel);
        assert_eq!(message.get_payload_bytes(), payload);
    }
    drop(subscriber);
    assert_eq!(redis.publish::<_, _, u8>(&news, "to nobody")?, 0);
    Ok(())
}

#[cassette]
#[tokio::test]
async fn a_message_comes_after_its_publish() -> RedisResult<()> {
    let client = client(2);
    let mut subscriber = client.get_async_pubsub().await?;
    subscriber.subscribe("alerts").await?;
    let mut messages = subscriber.into_on_message();
    for alert in ["fire", "flood"] {
        assert!(
            timeout(Duration::from_millis(10), messages.next())
                .await
                .is_err()
        );
        let () = client.get_connection()?.publish("alerts", alert)?;
        assert_eq!(
            messages.next().await.unwrap().get_payload::<String>()?,
            alert
        );
    }
    Ok(())
}

#[cassette]
#[tokio::test]
async fn in_resp3_messages_and_commands_share_a_connection() -> RedisResult<()> {
    let (sender, mut pushes) = mpsc::unbounded_channel();
    let config = AsyncConnectionConfig::new().set_push_sender(sender);
    let mut redis = client(3)
        .get_multiplexed_async_connection_with_config(&config)
        .await?;
    redis.subscribe("chat").await?;
    cmd("PUBLISH")
        .arg(&["chat", "hello"])
        .exec_async(&mut redis)
        .await?;

    assert_eq!(pushes.recv().await.unwrap().kind, PushKind::Subscribe);
    let message = pushes.recv().await.unwrap();
    assert_eq!(message.data[1], Value::BulkString("hello".into()));
    Ok(())
}
