//! Code that differs from what was recorded.

use replay_runtime::{ErrorKind, Mode, cassette};
use tokio_postgres::Error;

use crate::rig::{code, committed, message, start, start_for, with_schema};
use crate::support::text::{assert_mentions, assert_omits};

/// The code under test, with the ways in which it can be changed.
#[derive(Clone, Copy)]
pub struct Withdrawal {
    sql: &'static str,
    amount: i32,
    is_in_transaction: bool,
    end: &'static str,
}

pub const RECORDED: Withdrawal = Withdrawal {
    sql: "UPDATE accounts SET balance = balance - $1 RETURNING balance",
    amount: 30,
    is_in_transaction: true,
    end: "COMMIT",
};

impl Withdrawal {
    /// Gives the new balance.
    pub async fn run(self, url: &str) -> Result<i32, Error> {
        let table = "CREATE TABLE accounts AS SELECT 100 AS balance";
        let client = with_schema(url, "bank", table).await;
        if self.is_in_transaction {
            client.batch_execute("BEGIN").await?;
        }
        let row = client.query_one(self.sql, &[&self.amount]).await?;
        client.batch_execute(self.end).await?;
        Ok(row.get(0))
    }

    /// The client gets the report as an error, and the test fails with it.
    async fn assert_misses(self, expected: &[&str]) {
        let broker = committed("withdrawal").broker(Mode::Replay);
        let error = self.run(&start_for(&broker, "")).await.unwrap_err();
        assert_eq!(code(&error), "XX000");
        assert_mentions(message(&error), expected);
        let verdict = broker.finish().unwrap_err();
        assert_eq!(verdict.kind(), ErrorKind::Miss);
        assert_mentions(&verdict, expected);
        assert_omits(verdict.to_string(), &["RECORD=auto"]);
    }
}

#[cassette("postgres/withdrawal")]
#[tokio::test]
async fn unchanged_code_passes() {
    assert_eq!(RECORDED.run(&start()).await.unwrap(), 70);
}

#[tokio::test]
async fn changed_sql_misses() {
    let sql = "UPDTE acounts SET balance = balance - $1 RETURNING balance";
    let changed = Withdrawal { sql, ..RECORDED };
    changed
        .assert_misses(&["UPDTE acounts", "UPDATE accounts"])
        .await;
}

#[tokio::test]
async fn a_changed_parameter_misses() {
    let changed = Withdrawal {
        amount: 31,
        ..RECORDED
    };
    changed.assert_misses(&["balance", "30", "31"]).await;
}

#[tokio::test]
async fn a_write_that_has_left_its_transaction_misses() {
    let changed = Withdrawal {
        is_in_transaction: false,
        ..RECORDED
    };
    changed.assert_misses(&["UPDATE accounts", "BEGIN"]).await;
}

#[tokio::test]
async fn a_rollback_in_place_of_a_commit_misses() {
    let changed = Withdrawal {
        end: "ROLLBACK",
        ..RECORDED
    };
    changed.assert_misses(&["ROLLBACK", "COMMIT"]).await;
}

#[tokio::test]
async fn an_entry_that_was_edited_wrongly_says_so() {
    let tape = committed("withdrawal").edited(r#""balance": 70"#, r#""balance": "many""#);
    let broker = tape.broker(Mode::Replay);
    let error = RECORDED.run(&start_for(&broker, "")).await.unwrap_err();
    assert_mentions(message(&error), &["`balance` does not fit its type"]);
    assert_eq!(broker.finish().unwrap_err().kind(), ErrorKind::Corrupt);
}
