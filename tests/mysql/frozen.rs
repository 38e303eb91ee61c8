//! Cassettes of MariaDB that are never recorded again. They pin how statements are keyed, and how
//! logins, values, errors, sessions and revisions of the schema are stored.

use replay_runtime::mysql::Listen;
use replay_runtime::{Broker, ErrorKind, FileStore, Mode};
use rstest::rstest;

use crate::client::{Client, counted, run};
use crate::recorded::{self, ADD};
use crate::support::tape::Tape;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/frozen/format3/mysql");

fn frozen(name: &str) -> Tape {
    Tape::new().holding(std::fs::read(format!("{FOLDER}/{name}.json")).unwrap())
}

#[rstest]
#[case("types", recorded::read_each_type)]
#[case("transaction", recorded::add_teas)]
#[case("autocommit", recorded::leave_a_draft)]
#[case("revisions", recorded::add_a_column)]
fn each_replays(#[case] name: &str, #[case] test: fn(&str)) {
    run(&frozen(name), Mode::Replay, "", test).unwrap();
}

#[rstest]
#[case::another_value(&["SET time_zone = '+01:00'", "BEGIN"], "Ceylon")]
#[case::outside_its_transaction(&["SET time_zone = '+01:00'"], "Assam")]
fn a_changed_statement_is_a_miss(#[case] before: &[&str], #[case] name: &str) {
    let test = |url: &str| {
        let mut client = recorded::teas(url);
        for sql in before {
            client.query(sql).unwrap();
        }
        assert_eq!(client.execute(ADD, &[name]).unwrap_err().0, 1105);
    };
    let error = run(&frozen("transaction"), Mode::Replay, "", test).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Miss);
}

#[test]
fn a_set_up_that_is_stored_apart_replays() {
    let run = |last_table: &str| {
        let store = FileStore::new(format!("{FOLDER}/with_set_up.json"));
        let broker = Broker::builder(store).mode(Mode::Replay).build().unwrap();
        let server = Listen::new().with_broker(broker.clone()).mysql("").unwrap();
        let mut client = Client::connect(server.url());
        for table in ["a", "b", "c", "d", "e", "f", "g", last_table] {
            let _ = client.query(&format!("CREATE TABLE {table} (id int)"));
        }
        let count = client.query("SELECT COUNT(*) FROM a");
        broker.finish().map(|_| count.unwrap())
    };
    assert_eq!(run("h").unwrap(), [counted(&["0"])]);
    assert_eq!(run("i").unwrap_err().kind(), ErrorKind::Miss);
}
