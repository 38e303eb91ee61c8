//! The statements that build a schema, in a file that cassettes share.

use std::fs;
use std::path::PathBuf;

use replay_runtime::{
    Broker, Cassette, CassetteStore, ErrorKind, FileStore, Mode, Request, Response,
};
use rstest::rstest;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::play::{Call, Run};
use crate::support::text::{assert_mentions, assert_omits};

const START: &str = "CREATE TABLE IF NOT EXISTS _sqlx_migrations (version bigint)";
const NOTE: &str = "INSERT INTO _sqlx_migrations (version, description) VALUES ($1, $2)";

/// A package's folder of cassettes.
struct Suite(TempDir);

impl Suite {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, test: &str) -> PathBuf {
        self.0
            .path()
            .join(format!("tests/cassettes/{test}/test.json"))
    }

    fn text(&self, test: &str) -> String {
        fs::read_to_string(self.path(test)).unwrap()
    }

    fn store(&self, test: &str) -> FileStore {
        FileStore::new(self.path(test))
    }

    fn play(&self, test: &str, mode: Mode, calls: Vec<Call>) -> Run {
        Run::of(
            &Broker::builder(self.store(test))
                .mode(mode)
                .build()
                .unwrap(),
            calls,
        )
    }

    fn record(&self, test: &str, migrations: usize) -> Run {
        self.play(test, Mode::Record, calls(test, migrations))
            .passed()
    }

    fn set_ups(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.0.path().join("tests/cassettes/set-up"));
        entries
            .into_iter()
            .flatten()
            .map(|entry| entry.unwrap().path())
            .collect()
    }
}

fn statement(database: &str, sql: &str, parameters: Value) -> Call {
    let request = Request::new("postgres-wire", "EXECUTE", sql).with_header("database", database);
    let body = if parameters.is_null() {
        String::new()
    } else {
        parameters.to_string()
    };
    let answer = match sql {
        "SELECT current_database()" => json!({"rows": [{"current_database": database}]}),
        _ => json!({"command": "DONE"}),
    };
    (
        request.with_body(body),
        Response::new().with_chunk(answer.to_string()),
    )
}

/// What sqlx sends for a test that has a database of its own name, and then that test's own call.
fn calls(test: &str, migrations: usize) -> Vec<Call> {
    let plain = |sql: &str| statement(test, sql, Value::Null);
    let lock =
        json!({"$1": test.bytes().fold(-7_i64, |sum, own| sum.wrapping_mul(31) - i64::from(own))});
    let mut calls = vec![
        statement(
            "postgres",
            &format!("CREATE DATABASE \"{test}\""),
            Value::Null,
        ),
        plain("SELECT current_database()"),
        statement(test, "SELECT pg_advisory_lock($1)", lock.clone()),
        plain(START),
    ];
    for version in 1..=migrations {
        calls.extend([
            plain("BEGIN"),
            plain(&format!(
                "CREATE TABLE orders_{version} (orders text DEFAULT '{{{{name}}}}')"
            )),
            plain(&format!("INSERT INTO orders_{version} VALUES ('seed')")),
            statement(
                test,
                NOTE,
                json!({"version": version, "description": "add orders"}),
            ),
            plain("COMMIT"),
        ]);
    }
    calls.push(statement(test, "SELECT pg_advisory_unlock($1)", lock));
    calls.push(plain(&format!("ALTER TABLE orders_1 ADD {test} int")));
    calls
}

#[test]
fn tests_with_their_own_databases_and_locks_share_one_file() {
    let suite = Suite::new();
    let tests = [
        "orders",
        "a_name_that_is_so_long_that_its_row_would_be_laid_out_over_several_lines",
    ];
    for test in tests {
        suite.record(test, 3);
        assert_omits(suite.text(test), &["CREATE", "advisory"]);
        assert_mentions(suite.text(test), &["ALTER TABLE"]);
    }
    assert_eq!(suite.set_ups().len(), 1);
    for test in tests {
        let before = suite.text(test);
        let run = suite.play(test, Mode::Replay, calls(test, 3));
        assert_mentions(&run.texts()[1], &[test]);
        assert_eq!(run.sent, []);
        assert_mentions(suite.record(test, 3).outcome().to_string(), &["up to date"]);
        assert_eq!(suite.text(test), before);
    }
    // The values are still matched.
    suite
        .play(tests[0], Mode::Replay, calls("other", 3))
        .failed(ErrorKind::Miss);
}

#[test]
fn one_more_migration_changes_that_file_and_a_line_of_each_cassette() {
    let suite = Suite::new();
    let tests = Vec::from_iter((0..16).map(|number| format!("test_{number}")));
    let record_all = |migrations| {
        std::thread::scope(|scope| {
            for test in &tests {
                let suite = &suite;
                scope.spawn(move || drop(suite.record(test, migrations)));
            }
        });
        assert_eq!(suite.set_ups().len(), 1);
        Vec::from_iter(tests.iter().map(|test| suite.text(test)))
    };
    for (old, new) in record_all(2).iter().zip(record_all(3)) {
        assert_eq!(old.lines().count(), new.lines().count());
        assert_eq!(
            old.lines()
                .zip(new.lines())
                .filter(|(old, new)| old != new)
                .count(),
            1
        );
    }
}

#[test]
fn no_save_removes_a_file_that_another_is_about_to_name() {
    let suite = Suite::new();
    let versions = [1, 2].map(|migrations| {
        suite.record("first", migrations);
        suite.store("first").load().unwrap().unwrap()
    });
    std::thread::scope(|scope| {
        for (number, test) in ["first", "second", "third"].into_iter().enumerate() {
            let (store, versions) = (suite.store(test), &versions);
            scope.spawn(move || {
                for cassette in versions.iter().cycle().skip(number).take(12) {
                    store.save(cassette).unwrap();
                    assert!(store.load().unwrap().as_ref() == Some(cassette));
                }
            });
        }
    });
}

#[rstest]
#[case::new(None, "`3 add orders`")]
#[case::changed(Some(("orders_2 (orders", "orders_2 (name")), "`2 add orders`")]
#[case::changed_seed(Some(("orders_1 VALUES ('seed')", "orders_1 VALUES ('')")), "`1 add orders`")]
fn a_miss_names_the_migration(#[case] edit: Option<(&str, &str)>, #[case] name: &str) {
    let suite = Suite::new();
    suite.record("test", 2);
    let mut sent = calls("test", if edit.is_some() { 2 } else { 3 });
    if let Some((old, new)) = edit {
        for (request, _) in &mut sent {
            *request = request
                .clone()
                .with_target(request.target().replace(old, new));
        }
    }
    let report = suite
        .play("test", Mode::Replay, sent)
        .failed(ErrorKind::Miss);
    assert_mentions(report.lines().next().unwrap(), &["the migration", name]);
    assert_eq!(report.matches("cassette miss").count(), 1, "{report}");
    assert_omits(report, &["was recorded 2 times"]);
}

#[test]
fn a_miss_after_the_set_up_is_given_no_answer() {
    let suite = Suite::new();
    suite.record("test", 1);
    let mut sent = calls("test", 1);
    *sent.last_mut().unwrap() = statement("test", "DROP TABLE orders_1", Value::Null);
    let run = suite.play("test", Mode::Replay, sent);
    assert!(run.answers.last().unwrap().is_err());
    assert_omits(run.failed(ErrorKind::Miss), &["the migration `"]);
}

#[rstest]
#[case::missing(|_: &str| None, "is missing")]
#[case::edited(|text: &str| Some(text.replace("seed", "weed")), "has been altered")]
#[case::cut_short(|text: &str| Some(text[..99].into()), "has been altered")]
#[case::pointer(|_: &str| Some("version https://git-lfs".into()), "git lfs pull")]
fn a_damaged_file_is_named_and_recording_mends_it(
    #[case] damage: fn(&str) -> Option<String>,
    #[case] problem: &str,
) {
    let suite = Suite::new();
    suite.record("test", 1);
    let file = suite.set_ups().remove(0);
    let whole = fs::read_to_string(&file).unwrap();
    match damage(&whole) {
        Some(text) => fs::write(&file, text).unwrap(),
        None => fs::remove_file(&file).unwrap(),
    }
    let error = Broker::builder(suite.store("test")).build().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Corrupt);
    let name = file.file_name().unwrap().to_str().unwrap();
    assert_mentions(error, &["test.json, line 4", name, problem, "RECORD=1"]);
    suite.record("test", 1);
    assert_eq!(fs::read_to_string(&file).unwrap(), whole);
}

#[test]
fn line_ends_a_bom_spacing_and_a_move_change_nothing() {
    let suite = Suite::new();
    suite.record("test", 1);
    let file = suite.set_ups().remove(0);
    let text = fs::read_to_string(&file).unwrap().replace("\n  ", "\r\n\t");
    fs::write(&file, format!("\u{feff}{text}")).unwrap();
    fs::create_dir_all(suite.path("moved/down").parent().unwrap()).unwrap();
    fs::rename(suite.path("test"), suite.path("moved/down")).unwrap();
    suite
        .play("moved/down", Mode::Replay, calls("test", 1))
        .passed();
}

#[rstest]
#[case(r#"{"set_up": "set-up/../../secret.json"}"#, "`set_up` is a name")]
#[case(r#"{"with": {}}"#, "at most `with`")]
#[case(
    r#"{"set_up": "set-up/0123456789abcdef.json", "response": {}}"#,
    "at most `with`"
)]
#[case(
    r#"{"set_up": "set-up/0123456789abcdef.json", "with": {"GENERATED_1": "a"}}"#,
    "a placeholder"
)]
#[case(
    r#"{"set_up": "set-up/0123456789abcdef.json"}"#,
    "Open it with `FileStore`"
)]
fn a_line_that_names_no_usable_file_is_refused(#[case] line: &str, #[case] problem: &str) {
    let error = Cassette::from_bytes(format!(r#"{{"format": 3, "entries": [{line}]}}"#));
    assert_mentions(error.unwrap_err(), &[problem]);
}

#[rstest]
#[case::a_schema_with_no_tool(&["CREATE TABLE t ()"; 8], 0)]
#[case::a_few_tables(&["CREATE TABLE t ()"; 7], 7)]
#[case::a_table_of_the_applications(&["CREATE TABLE data_migrations ()", "SELECT 1", "INSERT INTO data_migrations VALUES (1)"], 3)]
#[case::one_beside_the_tools(&[START, NOTE, "SELECT 1", "INSERT INTO data_migrations VALUES (1)"], 2)]
#[case::a_look_at_the_tools_table(&[START, NOTE, "SELECT 1", "SELECT * FROM _sqlx_migrations"], 2)]
#[case::a_second_run_of_the_tool(&[START, NOTE, "SELECT 1", START, NOTE], 1)]
#[case::a_transaction_of_the_tests(&["BEGIN", START, NOTE, "COMMIT", "BEGIN", "SELECT 1", "COMMIT"], 3)]
fn the_tests_own_statements_stay_in_its_cassette(#[case] sql: &[&str], #[case] own: usize) {
    let suite = Suite::new();
    let calls = Vec::from_iter(sql.iter().map(|sql| statement("shop", sql, Value::Null)));
    suite.play("test", Mode::Record, calls.clone()).passed();
    assert_eq!(suite.text("test").matches("\"request\"").count(), own);
    suite.play("test", Mode::Replay, calls).passed();
}

/// Rehearsal numbers placeholders through a whole cassette, and equal times get one number.
#[test]
fn the_numbers_of_placeholders_are_each_cassettes_own() {
    let suite = Suite::new();
    for seed in 0..20 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (database, mut time) = (random.usize(1..12), 12);
        let mut entry = |sql: &str, more: Value| {
            time += random.usize(0..2);
            let (database, time) = (format!("GENERATED_{database}"), 436372833400000 + time);
            let mut entry = json!({
                "match_digest": "0",
                "values": {&database: "uuid", format!("GENERATED_{}", time % 100): "unix seconds, now"},
                "request": {"protocol": "postgres-wire", "action": "EXECUTE", "target": sql,
                    "headers": {"database": database}, "body": {"json": {"applied_at": time}}},
                "response": {},
            });
            entry
                .as_object_mut()
                .unwrap()
                .extend(more.as_object().unwrap().clone());
            entry
        };
        // The set-up is inside a transaction that goes on in the test.
        let (turn, repeatable) = (json!({"conversation": 1}), json!({"use": "repeatable"}));
        let entries = [
            entry(START, turn.clone()),
            entry(NOTE, turn.clone()),
            entry(NOTE, turn.clone()),
            entry(&format!("SELECT {seed}"), turn),
            entry("DELETE FROM t", repeatable.clone()),
            entry(NOTE, repeatable.clone()),
            entry("SELECT 1", repeatable),
        ];
        let cassette =
            Cassette::from_bytes(json!({"format": 3, "entries": entries}).to_string()).unwrap();
        let test = seed.to_string();
        suite.store(&test).save(&cassette).unwrap();
        assert_omits(suite.text(&test), &["_sqlx_migrations"]);
        assert!(
            suite.store(&test).load().unwrap() == Some(cassette),
            "{seed}"
        );
    }
    assert_eq!(suite.set_ups().len(), 1);
}

#[test]
fn a_side_file_stays_with_its_entry() {
    let suite = Suite::new();
    let mut calls = calls("test", 1);
    let large = json!({"rows": [{"text": ".".repeat(1 << 20)}]}).to_string();
    calls.last_mut().unwrap().1 = Response::new().with_chunk(large.clone());
    suite.play("test", Mode::Record, calls.clone()).passed();
    assert_mentions(suite.text("test"), &["set_up", "side_file"]);
    assert!(suite.play("test", Mode::Replay, calls).texts().last() == Some(&large));
}

fn frozen(name: &str) -> PathBuf {
    [
        env!("CARGO_MANIFEST_DIR"),
        "tests/frozen/format3/shared",
        name,
    ]
    .iter()
    .collect()
}

#[test]
fn a_frozen_cassette_replays_from_its_frozen_set_up() {
    let broker = Broker::builder(FileStore::new(frozen("blanks.json")))
        .build()
        .unwrap();
    let run = Run::of(&broker, calls("orders", 2));
    assert_mentions(&run.texts()[1], &["orders"]);
    assert_eq!(run.sent, []);
}

/// refinery's real statements, with placeholders that have other numbers in the shared file.
#[test]
fn a_frozen_cassette_says_what_it_would_with_its_set_up_inside() {
    let load = |name| FileStore::new(frozen(name)).load().unwrap().unwrap();
    assert!(load("refinery.json") == load("refinery_whole.json"));
}
