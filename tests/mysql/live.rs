//! What reaches a server, and what becomes of its answers.

use replay_runtime::{ErrorKind, Mode};
use rstest::rstest;

use crate::client::{CAPABILITIES, Client, counted, run};
use crate::fake::{END, Fake, column};
use crate::support::tape::Tape;
use crate::support::text::{assert_mentions, assert_omits, holds};
use crate::support::upstream::Upstream;

/// A result with one column of text.
fn rows(name: &str, values: &[&str]) -> Vec<Vec<u8>> {
    let rows = values.iter().map(|own| counted(&[own]));
    [vec![1], column(name, 253), END.into()]
        .into_iter()
        .chain(rows)
        .chain([END.into()])
        .collect()
}

#[rstest]
#[case("SELECT 1 FOR UPDATE", true)]
#[case("SHOW CREATE TABLE t", true)]
#[case("SET @a = 'DELETE', sql_mode = ''", true)]
#[case("REPLACE t SET a = 1", false)]
#[case("SET GLOBAL max_connections = 1", false)]
#[case("SET time_zone = 'UTC', @@global.time_zone = 'UTC'", false)]
#[case("SELECT 'a\\''; DELETE FROM t", false)]
#[case("SELECT 1--1; DROP TABLE t", false)]
#[case("SELECT 1 /*!50000 INTO OUTFILE 'a' */", false)]
fn read_only_keeps_writes_from_the_server(#[case] sql: &str, #[case] is_sent: bool) {
    let (tape, fake) = (
        Tape::new().with(|builder| builder.read_only(true)),
        Fake::selecting(rows("a", &[])),
    );
    let verdict = run(&tape, Mode::Record, &fake.url, |url| {
        drop(Client::connect(url).query(sql))
    });
    assert_eq!(
        verdict.err().map(|error| error.kind()),
        (!is_sent).then_some(ErrorKind::Admission)
    );
    assert_eq!(holds(fake.seen(), sql), is_sent);
}

#[test]
fn verify_sends_todays_ids() {
    let tape = Tape::new();
    let test = |url: &str| {
        let mut client = Client::connect(url);
        let row = client.query("SELECT id FROM orders").unwrap().remove(0);
        let id = str::from_utf8(&row[1..]).unwrap();
        client
            .execute("DELETE FROM orders WHERE id = ?", &[id])
            .unwrap();
        client
            .execute(
                &format!("DELETE FROM lines WHERE order_id = '{id}' AND a = ?"),
                &["b"],
            )
            .unwrap();
        client
            .query(&format!("DELETE FROM notes WHERE order_id = '{id}'"))
            .unwrap();
    };
    run(
        &tape,
        Mode::Record,
        &Fake::selecting(rows("id", &["ord_4f9a0c77e1b2"])).url,
        test,
    )
    .unwrap();
    let today = Fake::selecting(rows("id", &["ord_81d2be03a6c5"]));
    run(&tape, Mode::Verify, &today.url, test).unwrap();
    let seen = String::from_utf8_lossy(&today.seen()).into_owned();
    assert_mentions(
        seen,
        &[
            "\x10ord_81d2be03a6c5",
            "= 'ord_81d2be03a6c5' AND",
            "notes WHERE order_id = 'ord_81d2",
        ],
    );
}

#[test]
fn the_path_of_the_servers_socket_is_kept_from_a_driver() {
    let (tape, fake) = (
        Tape::new(),
        Fake::selecting(rows("@@socket", &["/run/mysqld.sock"])),
    );
    let test = |url: &str| {
        assert_eq!(
            Client::connect(url).query("SELECT @@socket").unwrap(),
            [[0xfb]]
        )
    };
    run(&tape, Mode::Record, &fake.url, test).unwrap();
    run(&tape, Mode::Replay, "", |url| {
        [url; 3].into_iter().for_each(test)
    })
    .unwrap();
}

#[test]
fn an_error_may_follow_many_rows() {
    let value = "tea ".repeat(50);
    let mut packets = rows("name", &[&value[..]; 3000]);
    *packets.last_mut().unwrap() = b"\xff\x25\x05#70100Query execution was interrupted".into();

    let (tape, fake) = (Tape::new(), Fake::selecting(packets));
    let test = |url: &str| {
        assert_eq!(
            Client::connect(url).query("SELECT name").unwrap_err().0,
            1317
        )
    };
    run(&tape, Mode::Record, &fake.url, test).unwrap();
    assert_eq!(tape.text().matches(&value).count(), 3000);
    run(&tape, Mode::Replay, "", test).unwrap();
}

#[test]
fn a_server_that_is_absent_is_so_again() {
    let (tape, closed) = (Tape::new(), Upstream::refusing(|_| unreachable!()));
    let test = |url: &str| {
        assert_mentions(
            Client::log_in(url, CAPABILITIES).err().unwrap().1,
            &["can't reach"],
        )
    };
    run(
        &tape,
        Mode::Record,
        &format!("mysql://app@{}/shop", closed.address()),
        test,
    )
    .unwrap();
    run(&tape, Mode::Replay, "", test).unwrap();
}

#[test]
fn tls_that_a_url_requires_is_not_done_without() {
    let fake = Fake::selecting(Vec::new());
    let test = |url: &str| {
        assert_mentions(
            Client::log_in(url, CAPABILITIES).err().unwrap().1,
            &["no TLS"],
        )
    };
    run(
        &Tape::new(),
        Mode::Record,
        &format!("{}?ssl-mode=REQUIRED", fake.url),
        test,
    )
    .unwrap();
    assert_omits(fake.seen(), &["app"]);
}

#[rstest]
#[case::no_column(vec![vec![1], END.into()])]
#[case::short_row(vec![vec![1], column("a", 253), END.into(), b"\x09ab".into()])]
#[case::file_request(vec![b"\xfb/tmp/a".into()])]
fn a_malformed_answer_fails_the_test(#[case] packets: Vec<Vec<u8>>) {
    let test = |url: &str| assert_eq!(Client::connect(url).query("SELECT 1").unwrap_err().0, 1105);
    let error = run(
        &Tape::new(),
        Mode::Record,
        &Fake::selecting(packets).url,
        test,
    )
    .unwrap_err();
    assert_mentions(error, &["the real server has broken the MySQL protocol"]);
}
