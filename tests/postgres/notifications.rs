//! LISTEN and NOTIFY.

use std::future::poll_fn;

use replay_runtime::cassette;
use tokio::sync::mpsc;
use tokio_postgres::{AsyncMessage, NoTls};

use crate::rig::{connect, start};

#[cassette("postgres/notify")]
#[tokio::test]
async fn a_notification_comes_after_its_cause() {
    let url = start();
    let (listener, mut connection) = tokio_postgres::connect(&url, NoTls).await.unwrap();
    let (sender, mut payloads) = mpsc::unbounded_channel();
    tokio::spawn(async move {
        while let Some(Ok(message)) = poll_fn(|context| connection.poll_message(context)).await {
            if let AsyncMessage::Notification(notification) = message {
                sender.send(notification.payload().to_owned()).unwrap();
            }
        }
    });
    listener.batch_execute("LISTEN orders").await.unwrap();

    let notifier = connect(&url).await;
    for payload in ["paid", "shipped"] {
        // A notification that was sent too early would have come before this answer.
        listener.batch_execute("SELECT 1").await.unwrap();
        assert!(payloads.is_empty());
        let sql = "SELECT pg_notify('orders', $1)";
        notifier.execute(sql, &[&payload]).await.unwrap();
        assert_eq!(payloads.recv().await.unwrap(), payload);
    }
}
