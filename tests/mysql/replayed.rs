//! Committed cassettes under other code, after hand edits, and with packets that are malformed.

use std::io::Write;

use replay_runtime::{ErrorKind, Mode};
use rstest::rstest;

use crate::client::{CAPABILITIES, Client, run, write_packet};
use crate::recorded::{ADD, SECRETS, add_teas, committed, teas};
use crate::support::text::{assert_mentions, assert_omits};
use crate::support::tokens::{assert_hidden, opaque};

#[test]
fn a_cassette_replays_with_no_url() {
    run(&committed("transaction"), Mode::Replay, "", add_teas).unwrap();
}

#[test]
fn values_read_alike_in_both_formats() {
    let text = committed("types").text();
    for value in [
        "18446744073709551615",
        "12.50",
        "\"-838:59:59\"",
        "\"2001-02-03 00:00:00\"",
        "\"åb\"",
        r#""\\x00ff""#,
    ] {
        let members = text.matches(&format!("\": {value},")).count();
        assert_eq!(members, 2, "{value} in {text}");
    }
}

#[test]
fn no_secret_is_stored() {
    let contents = committed("secrets").contents();
    for secret in (0..SECRETS).map(opaque) {
        assert_hidden(&contents, &secret, "a statement");
    }
    // The SHA-256 of `bob`.
    assert_omits(contents, &["81b637d8fcd2c6da6359e6963113a117"]);
}

#[rstest]
#[case::another_value(&["SET time_zone = '+01:00'", "BEGIN"], "Ceylon", "Ceylon")]
#[case::outside_its_transaction(&["SET time_zone = '+01:00'"], "Assam", "BEGIN")]
#[case::without_its_setting(&[], "Assam", "time_zone")]
fn a_changed_statement_is_a_miss(#[case] before: &[&str], #[case] name: &str, #[case] shown: &str) {
    let test = |url: &str| {
        let mut client = teas(url);
        before
            .iter()
            .for_each(|sql| drop(client.query(sql).unwrap()));
        let (code, message) = client.execute(ADD, &[name]).unwrap_err();
        assert_eq!(code, 1105);
        assert_mentions(message, &["cassette miss"]);
    };
    let error = run(&committed("transaction"), Mode::Replay, "", test).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Miss);
    assert_mentions(error, &[shown]);
}

#[test]
fn the_last_id_of_another_connection_is_a_miss() {
    let test = |url: &str| {
        let [mut client, mut other] = [teas(url), Client::connect(url)];
        for own in [&mut client, &mut other] {
            own.query("SET  time_zone='+01:00' # spacing does not count")
                .unwrap();
        }
        client.query("BEGIN").unwrap();
        assert_eq!(
            [(); 2].map(|()| client.execute(ADD, &["Assam"]).is_ok()),
            [true, false]
        );
        client.query("COMMIT").unwrap();
        assert!(
            other
                .query("SELECT LAST_INSERT_ID(); SELECT name, name FROM teas")
                .is_err()
        );
    };
    assert_mentions(
        run(&committed("transaction"), Mode::Replay, "", test).unwrap_err(),
        &["has written"],
    );
}

#[rstest]
#[case("\"c0\": -128", "\"c0\": \"low\"", "`c0` does not fit its type")]
#[case(
    "\"c9\": \"2001-02-03\"",
    "\"c9\": \"03.02.2001\"",
    "written like 1970-01-01"
)]
#[case("\"c0\": -128,", "", "lacks the column `c0`")]
#[case("c0 tinyint(", "c0 tiny(", "is not written like")]
fn a_mistaken_edit_is_named(#[case] from: &str, #[case] to: &str, #[case] problem: &str) {
    let tape = committed("types").edited(from, to);
    let flaws = replay_runtime::__cli::flaws(&tape.cassette());
    assert_mentions(&flaws[0].1, &[problem]);
    let test = |url: &str| {
        assert!(std::panic::catch_unwind(|| crate::recorded::read_each_type(url)).is_err())
    };
    assert_eq!(
        run(&tape, Mode::Replay, "", test).unwrap_err().kind(),
        ErrorKind::Corrupt
    );
}

#[rstest]
#[case(0, b"", 1835, "ends in the middle")]
#[case(0, b"\x63", 1835, "no command 99")]
#[case(7, b"\x0e", 1835, "packet 7 came where 0 was due")]
#[case(0, b"\x17\x01\0\0\0\0\x01\0\0\0\0\0", 1835, "no types")]
#[case(
    0,
    b"\x17\x01\0\0\0\0\x01\0\0\0\0\x01\xfd\0\x09ab",
    1835,
    "ends in the middle"
)]
#[case(0, b"\x12\x04\0\0\0", 1105, "replication can't be recorded")]
#[case(
    0,
    b"\x03LOAD DATA LOCAL INFILE 'a' INTO TABLE b",
    1105,
    "LOAD DATA LOCAL can't be recorded"
)]
fn what_cant_be_served_ends_the_session_and_fails_the_test(
    #[case] number: u8,
    #[case] packet: &[u8],
    #[case] code: u16,
    #[case] cause: &str,
) {
    let test = |url: &str| {
        let mut client = teas(url);
        client.prepare(ADD).unwrap();
        write_packet(&mut client.stream, number, packet);
        assert_eq!(client.read().unwrap_err().0, code);
        assert_eq!(client.read().unwrap_err().0, 0);
    };
    assert_mentions(
        run(&committed("transaction"), Mode::Replay, "", test).unwrap_err(),
        &[cause],
    );
}

#[rstest]
#[case(CAPABILITIES | 1 << 5, "compressed")]
#[case(CAPABILITIES & !(1 << 9), "older than version 4.1")]
#[case(CAPABILITIES | 1 << 1, "found-rows")]
fn so_does_a_login_that_cant_be(#[case] capabilities: u32, #[case] cause: &str) {
    let test =
        |url: &str| assert_mentions(Client::log_in(url, capabilities).err().unwrap().1, &[cause]);
    assert_mentions(
        run(&committed("transaction"), Mode::Replay, "", test).unwrap_err(),
        &[cause],
    );
}

#[test]
fn no_damaged_packet_is_left_without_an_end() {
    let mut random = fastrand::Rng::with_seed(24);
    let tape = committed("transaction");
    for _ in 0..100 {
        let test = |url: &str| {
            let mut client = teas(url);
            let mut packet = [&client.prepare(ADD).unwrap()[..], b"\0\x01\xfd\0\x05Assam"].concat();
            for _ in 0..3 {
                let at = random.usize(..packet.len());
                packet[at] = random
                    .choice([0, 1, 3, 7, 11, 12, 22, 24, 0xfb, 0xfe])
                    .unwrap();
            }
            write_packet(&mut client.stream, 0, &packet);
            let _ = client.stream.write_all(b"\x01\0\0\0\x01");
            let _ = std::io::copy(&mut client.stream, &mut std::io::sink());
        };
        run(&tape, Mode::Replay, "", test).unwrap_err();
    }
}
