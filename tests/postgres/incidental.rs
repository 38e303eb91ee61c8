//! What a driver or a tracer chooses, and what changes no answer, is free with no rehearsal.

use replay_runtime::{Error, ErrorKind, Mode, Outcome};

use crate::fake::Fake;
use crate::rig::{connect, start_for};
use crate::support::tape::Tape;
use crate::support::text::{assert_mentions, assert_omits};

async fn run(tape: &Tape, mode: Mode, url: &str, statements: &[&str]) -> Result<Outcome, Error> {
    let broker = tape.broker(mode);
    let client = connect(&start_for(&broker, url)).await;
    for statement in statements {
        let _ = client.batch_execute(statement).await;
    }
    broker.finish()
}

async fn recorded(statements: &[&str]) -> Tape {
    let (tape, server) = (Tape::new(), Fake::with_tls(None));
    run(&tape, Mode::Record, &server.url(), statements)
        .await
        .unwrap();
    tape
}

#[tokio::test]
async fn a_comment_with_a_trace_id_is_free() {
    let tape = recorded(&["SELECT 1 /*route='/a',traceparent='00-5bd66ef5-01'*/"]).await;
    assert_omits(tape.text(), &["5bd66ef5"]);
    for same in [
        "SELECT 1 /*route='/a',traceparent='00-77c1aa03-01'*/",
        "SELECT 1",
    ] {
        run(&tape, Mode::Replay, "", &[same]).await.unwrap();
    }
    let other = run(
        &tape,
        Mode::Replay,
        "",
        &["SELECT 2 /*traceparent='00-5bd66ef5-01'*/"],
    )
    .await;
    assert_eq!(other.unwrap_err().kind(), ErrorKind::Miss);

    let tape = recorded(&["SELECT '/*traceparent=a*/'"]).await;
    assert!(
        run(&tape, Mode::Replay, "", &["SELECT '/*traceparent=b*/'"])
            .await
            .is_err()
    );
}

#[tokio::test]
async fn the_name_of_a_savepoint_or_a_cursor_is_free_and_then_bound() {
    let script = |thread: u32, back_to: u32| {
        format!(
            "SAVEPOINT \"s{thread}_x1\"|SAVEPOINT \"s{thread}_x2\"|\
             DECLARE \"cur_{thread}\" CURSOR FOR SELECT 1|FETCH 5 FROM \"cur_{thread}\"|\
             ROLLBACK TO SAVEPOINT \"s{thread}_x{back_to}\""
        )
    };
    let tape = recorded(&Vec::from_iter(script(7731, 1).split('|'))).await;
    assert_omits(tape.text(), &["7731"]);
    let replay = async |script: String| {
        run(&tape, Mode::Replay, "", &Vec::from_iter(script.split('|'))).await
    };
    replay(script(52, 1)).await.unwrap();
    let report = replay(script(52, 2)).await.unwrap_err();
    assert_mentions(report, &["cassette miss", "ROLLBACK TO"]);
}

#[tokio::test]
async fn the_parameters_of_a_url_are_given_to_the_client_of_a_replay_that_has_none() {
    let (tape, server) = (Tape::new(), Fake::with_tls(None));
    let sign = if server.url().contains('?') { '&' } else { '?' };
    let upstream = format!("{}{sign}search_path=app", server.url());
    for (mode, url) in [
        (Mode::Record, &upstream[..]),
        (Mode::Replay, ""),
        (Mode::Replay, &upstream),
    ] {
        let broker = tape.broker(mode);
        let own = start_for(&broker, url);
        // As drivers do that know the parameter.
        let own = own.replace("&search_path=app", "&options=-csearch_path%3Dapp");
        connect(&own).await.batch_execute("SELECT 1").await.unwrap();
        broker.finish().unwrap();
    }
    assert_mentions(tape.text(), &["-csearch_path=app"]);
}

#[tokio::test]
async fn verify_logs_in_to_todays_database_where_the_server_names_it() {
    let tape = Tape::new();
    for (mode, name) in [
        (Mode::Record, "db_7f3a91c052d4"),
        (Mode::Verify, "db_0be47d52a118"),
    ] {
        let server = Fake::start(move |_| vec![name.into()]);
        let broker = tape.broker(mode);
        let url = start_for(&broker, &server.url());
        let rows = connect(&url)
            .await
            .simple_query("INSERT INTO databases DEFAULT VALUES RETURNING name")
            .await
            .unwrap();
        let tokio_postgres::SimpleQueryMessage::Row(row) = &rows[1] else {
            panic!("no row");
        };
        let (address, _) = url.rsplit_once('/').unwrap();
        connect(&format!(
            "{address}/{}?sslmode=disable",
            row.get(0).unwrap()
        ))
        .await;
        broker.finish().unwrap();
        assert_mentions(server.seen().concat(), &[&format!("/{name}")]);
    }
}
