//! The password of a server's URL, and what a log shows.

use std::sync::mpsc;

use replay_runtime::Mode;
use replay_runtime::postgres::Listen;

use crate::fake::Fake;
use crate::rig::{connect, start_for};
use crate::support::tape::Tape;
use crate::support::text::{assert_mentions, assert_omits};
use crate::support::tokens::{assert_hidden, awkward, opaque};

/// Variables are set only for a process of its own, which runs the test of this name.
fn run_with(test: &str, variables: &[(&str, String)]) {
    let mut command = std::process::Command::new(std::env::current_exe().unwrap());
    command
        .args(["--exact", "--ignored", test])
        .envs(variables.iter().cloned());
    let output = command.output().unwrap();
    assert_mentions(String::from_utf8_lossy(&output.stdout), &["1 passed"]);
}

#[test]
fn the_password_of_a_variable_is_replaced_wherever_it_is() {
    let escaped = awkward(2).replace('/', "%2F").replace('+', "%2B");
    let variables = [
        (
            "SHOP_URL",
            format!("postgres://app:{}@db.test/shop", opaque(1)),
        ),
        ("QUEUE_URL", format!("amqp://:{escaped}@queue.test")),
        ("REPORTS", format!("host=db.test password={}", opaque(3))),
        (
            "LOCAL_URL",
            "postgres://shop2026:shop2026@localhost/shop2026".into(),
        ),
    ];
    run_with("logins::rows_hold_the_passwords", &variables);
}

#[tokio::test]
#[ignore = "another test runs it, with its variables"]
async fn rows_hold_the_passwords() {
    let rows = [
        opaque(1),
        format!("it is {}", awkward(2)),
        opaque(3),
        "shop2026".into(),
    ];
    let fake = Fake::start(move |_| rows.to_vec());
    let tape = Tape::new();
    for mode in [Mode::Record, Mode::Replay] {
        let broker = tape.broker(mode);
        // Only these two come through `secret`.
        broker.secret("SHOP_URL").unwrap();
        broker.secret("REPORTS").unwrap();
        let client = connect(&start_for(&broker, &fake.url())).await;
        client
            .batch_execute(&format!("SELECT v FROM notes WHERE v = '{}'", opaque(1)))
            .await
            .unwrap();
        broker.finish().unwrap();
    }
    for password in [opaque(1), awkward(2), opaque(3)] {
        assert_hidden(tape.contents(), &password, "a row");
    }
    assert_mentions(
        tape.text(),
        &["shop2026", "it is REDACTED_QUEUE_URL_password"],
    );
}

#[tokio::test]
async fn a_log_shows_no_string_of_the_sql() {
    let fake = Fake::with_tls(None);
    let broker = Tape::new().broker(Mode::Record);
    let (sender, lines) = mpsc::channel();
    let listen = Listen::new().with_broker(broker.clone());
    let listen = listen.on_exchange(move |line| sender.send(line.to_owned()).unwrap());
    let client = connect(listen.postgres(&fake.url()).unwrap().url()).await;
    for sql in [
        "SELECT check_it('%', $$%$$)",
        "UPDATE users SET password = '%'",
    ] {
        client
            .batch_execute(&sql.replace('%', &opaque(1)))
            .await
            .unwrap();
    }
    broker.finish().unwrap();
    let log: String = lines.try_iter().collect();
    assert_omits(&log, &[&opaque(1)]);
    assert_mentions(log, &["SELECT check_it('…', $$…$$) -> answered"]);
}
