//! What fails against a real server must not pass in replay: another order, server or session.

use std::collections::BTreeMap;

use replay_runtime::{Error, Mode, Outcome};
use rstest::rstest;

use crate::fake::Fake;
use crate::rig::{connect, start_for};
use crate::support::tape::Tape;
use crate::support::text::{assert_mentions, assert_omits};

/// Each step is a connection's name and its SQL. Connections in capitals go to the second server.
async fn run(tape: &Tape, mode: Mode, urls: [&str; 2], script: &str) -> Result<Outcome, Error> {
    let broker = tape.broker(mode);
    let urls = urls.map(|url| start_for(&broker, url));
    let mut clients = BTreeMap::new();
    for (name, sql) in script
        .split(" | ")
        .map(|step| step.split_once(": ").unwrap())
    {
        if !clients.contains_key(name) {
            clients.insert(
                name,
                connect(&urls[usize::from(name == name.to_uppercase())]).await,
            );
        }
        let _ = clients[name].batch_execute(sql).await;
    }
    broker.finish()
}

/// The verdict on `sent`, from a cassette in which `recorded` replays.
async fn replayed(recorded: &str, sent: &str) -> Result<Outcome, Error> {
    let (tape, servers) = (
        Tape::new(),
        [(); 2].map(|()| Fake::start(|_| vec!["t".into()])),
    );
    run(
        &tape,
        Mode::Record,
        [&servers[0].url(), &servers[1].url()],
        recorded,
    )
    .await
    .unwrap();
    run(&tape, Mode::Replay, ["", ""], recorded).await.unwrap();
    run(&tape, Mode::Replay, ["", ""], sent).await
}

#[rstest]
#[case::update_then_select("a: UPDATE t SET n = 1", "a: SELECT n FROM t")]
#[case::select_then_delete("a: SELECT n FROM t", "b: DELETE FROM t")]
#[case::parent_then_child(
    "a: INSERT INTO parents VALUES (1)",
    "a: INSERT INTO children VALUES (1)"
)]
#[case::writes_to_two_servers("a: DELETE FROM t", "A: DELETE FROM t")]
#[case::a_function_then_select("a: SELECT transfer(1, 2)", "a: SELECT sum(n) FROM t")]
#[tokio::test]
async fn calls_that_could_affect_each_other_keep_their_order(
    #[case] first: &str,
    #[case] second: &str,
) {
    let report = replayed(
        &format!("{first} | {second}"),
        &format!("{second} | {first}"),
    )
    .await;
    assert_mentions(
        report.unwrap_err(),
        &["out of order", &first[3..], &second[3..], "today"],
    );
}

#[rstest]
#[case::two_reads("a: SELECT count(*) FROM t", "a: SELECT n FROM u")]
#[case::a_read_of_another_server("a: DELETE FROM t", "A: SELECT n FROM u")]
#[tokio::test]
async fn others_may_change_places(#[case] first: &str, #[case] second: &str) {
    replayed(
        &format!("{first} | {second}"),
        &format!("{second} | {first}"),
    )
    .await
    .unwrap();
}

#[rstest]
#[case::a_read_before_the_commit(
    "a: BEGIN | a: DELETE FROM t | a: COMMIT | b: SELECT n FROM t",
    "a: BEGIN | a: DELETE FROM t | b: SELECT n FROM t | a: COMMIT",
    "out of order"
)]
#[case::transactions_that_overlap(
    "a: BEGIN | a: UPDATE t SET n = 1 | a: ROLLBACK | b: BEGIN | b: UPDATE t SET n = 2 | b: COMMIT",
    "a: BEGIN | a: UPDATE t SET n = 1 | b: BEGIN | b: UPDATE t SET n = 2 | a: ROLLBACK | b: COMMIT",
    "out of order"
)]
#[case::a_write_to_the_replica(
    "a: DELETE FROM t | A: SELECT 1",
    "A: DELETE FROM t | A: SELECT 1",
    "another server"
)]
#[case::no_timeout(
    "a: SET statement_timeout = 50 | a: SELECT 1",
    "a: SELECT 1",
    "statement_timeout"
)]
#[case::a_tenant(
    "a: SELECT set_config('app.tenant', '7', false) | a: SELECT n FROM t",
    "a: SELECT set_config('app.tenant', '7', false) | b: SELECT n FROM t",
    "another connection"
)]
#[case::a_tenant_that_was_committed(
    "a: BEGIN | a: SET app.tenant = 7 | a: COMMIT | a: SELECT n FROM t",
    "a: BEGIN | a: SET app.tenant = 7 | a: COMMIT | b: SELECT n FROM t",
    "another connection"
)]
#[case::a_temporary_table(
    "a: CREATE TEMP TABLE picks (n int) | a: SELECT n FROM picks",
    "a: CREATE TEMP TABLE picks (n int) | b: SELECT n FROM picks",
    "another connection"
)]
#[case::a_lock(
    "a: SELECT pg_advisory_lock(7) | a: SELECT pg_advisory_unlock(7)",
    "a: SELECT pg_advisory_lock(7) | b: SELECT pg_advisory_unlock(7)",
    "another connection"
)]
#[case::a_lock_that_is_tried_by_its_holder(
    "a: SELECT pg_try_advisory_lock(7) | b: SELECT pg_try_advisory_lock(7)",
    "a: SELECT pg_try_advisory_lock(7) | a: SELECT pg_try_advisory_lock(7)",
    "another connection"
)]
#[case::outside_its_transaction(
    "a: BEGIN | a: DELETE FROM t | a: COMMIT",
    "a: BEGIN | b: DELETE FROM t",
    "another connection"
)]
#[case::a_new_migration(
    "a: BEGIN | a: CREATE TABLE t () | a: INSERT INTO _sqlx_migrations VALUES (1) | a: COMMIT",
    "a: BEGIN | a: CREATE TABLE t () | a: INSERT INTO _sqlx_migrations VALUES (1) | a: COMMIT | a: BEGIN",
    "a migration that is new"
)]
#[case::a_new_migration_by_its_name(
    "a: CREATE TABLE IF NOT EXISTS schema_migrations (version text) | a: BEGIN | a: CREATE TABLE t () | a: INSERT INTO schema_migrations (version) VALUES ('first') | a: COMMIT",
    "a: CREATE TABLE IF NOT EXISTS schema_migrations (version text) | a: BEGIN | a: CREATE TABLE t () | a: INSERT INTO schema_migrations (version) VALUES ('first') | a: COMMIT | a: BEGIN | a: DROP TABLE t | a: INSERT INTO schema_migrations (version) VALUES ('second') | a: COMMIT",
    "the migration `second` is new"
)]
#[case::spacing_in_a_string("a: SELECT 'a b'", "a: SELECT 'a  b'", "no recorded call")]
#[tokio::test]
async fn a_miss_says_what_has_changed(
    #[case] recorded: &str,
    #[case] sent: &str,
    #[case] cause: &str,
) {
    let report = replayed(recorded, sent).await.unwrap_err();
    assert_mentions(&report, &["cassette miss", cause]);
    assert_omits(report.to_string(), &["allow_repeats"]);
}

#[rstest]
#[case::a_statement_that_names_no_temporary_table(
    "a: CREATE TEMP TABLE picks (n int) | a: SELECT n FROM t",
    "a: CREATE TEMP TABLE picks (n int) | b: SELECT n FROM t"
)]
#[case::a_setting_of_one_transaction(
    "a: SELECT set_config('app.tenant', '7', true) | a: SELECT n FROM t",
    "a: SELECT set_config('app.tenant', '7', true) | b: SELECT n FROM t"
)]
#[case::a_setting_that_was_rolled_back(
    "a: BEGIN | a: SET app.tenant = 7 | a: ROLLBACK | a: SELECT n FROM t",
    "a: BEGIN | a: SET app.tenant = 7 | a: ROLLBACK | b: SELECT n FROM t"
)]
#[case::one_line(
    "a: SELECT n -- the count\n  FROM t\n  WHERE n IN (\n    1,\n    2\n  ) AND m=-1",
    "a: /* all */ SELECT n FROM t WHERE n IN (1, 2) AND m = -1"
)]
#[tokio::test]
async fn what_changes_no_answer_is_free(#[case] recorded: &str, #[case] sent: &str) {
    replayed(recorded, sent).await.unwrap();
}

#[tokio::test]
async fn an_older_cassette_keeps_its_free_order_until_it_is_recorded_again() {
    let (tape, server) = (Tape::new(), Fake::with_tls(None));
    let urls = [&*server.url(), &*server.url()];
    let (recorded, swapped) = (
        "a: DELETE FROM t | a: SELECT 1",
        "a: SELECT 1 | a: DELETE FROM t",
    );
    run(&tape, Mode::Record, urls, recorded).await.unwrap();
    let older = tape.edited("\"format\": 3", "\"format\": 2");
    run(&older, Mode::Replay, ["", ""], swapped).await.unwrap();
    assert!(
        run(&older, Mode::Record, urls, swapped)
            .await
            .unwrap()
            .saved()
    );
    run(&older, Mode::Replay, ["", ""], swapped).await.unwrap();
    run(&older, Mode::Replay, ["", ""], recorded)
        .await
        .unwrap_err();
}

#[tokio::test]
async fn a_client_that_gave_a_password_must_give_one_again() {
    let (tape, server) = (Tape::new(), Fake::with_tls(None));
    let upstream = server.url().replace(":open-sesame", "");
    for (mode, login, passes) in [
        (Mode::Record, "app:open-sesame@", true),
        (Mode::Replay, "app:other@", true),
        (Mode::Replay, "app@", false),
    ] {
        let broker = tape.broker(mode);
        let url = start_for(&broker, &upstream).replace("app@", login);
        if let Ok((client, connection)) = tokio_postgres::connect(&url, tokio_postgres::NoTls).await
        {
            tokio::spawn(connection);
            client.batch_execute("SELECT 1").await.unwrap();
        }
        assert_eq!(broker.finish().is_ok(), passes, "{login}");
    }
}
