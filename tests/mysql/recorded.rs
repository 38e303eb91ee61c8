//! Statements on cassettes of a real server. `replayed` runs them under other code.

use replay_runtime::mysql::Server;
use replay_runtime::{cassette, secret};

use crate::client::{Client, counted};
use crate::support::tape::Tape;
use crate::support::tokens::opaque;

/// A copy of the cassette of a test here.
pub fn committed(name: &str) -> Tape {
    let usual = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cassettes");
    let folder = std::env::var("CASSETTE_DIR").unwrap_or(usual.into());
    Tape::new().holding(std::fs::read(format!("{folder}/mysql/recorded/{name}.json")).unwrap())
}

fn start() -> String {
    Server::start(&secret("MYSQL_URL"))
        .unwrap()
        .url()
        .to_owned()
}

/// Connects, and makes a table anew.
pub fn with_table(url: &str, name: &str, columns: &str) -> Client {
    let mut client = Client::connect(url);
    // Otherwise there would be a warning only the first time.
    let sql = format!(
        "CREATE TABLE IF NOT EXISTS {name} (a int); DROP TABLE {name}; CREATE TABLE {name} ({columns})"
    );
    client
        .query(&format!("SET sql_notes = 0; {sql}; SET sql_notes = 1"))
        .unwrap();
    client
}

/// A column's type, a value in SQL, and its bytes in the text format and in the binary one.
const VALUES: &[(&str, &str, &[u8], &[u8])] = &[
    ("tinyint", "-128", b"-128", b"\x80"),
    ("smallint unsigned", "65535", b"65535", b"\xff\xff"),
    ("mediumint", "-2", b"-2", b"\xfe\xff\xff\xff"),
    ("int(4) zerofill", "7", b"0007", b"\x07\0\0\0"),
    (
        "bigint unsigned",
        "18446744073709551615",
        b"18446744073709551615",
        &[0xff; 8],
    ),
    ("float", "0.1", b"0.1", b"\xcd\xcc\xcc\x3d"),
    (
        "double",
        "-1e300",
        b"-1e300",
        b"\x9c\x75\0\x88\x3c\xe4\x37\xfe",
    ),
    ("decimal(8,2)", "12.5", b"12.50", b"\x0512.50"),
    ("year", "2001", b"2001", b"\xd1\x07"),
    (
        "date",
        "'2001-02-03'",
        b"2001-02-03",
        b"\x04\xd1\x07\x02\x03",
    ),
    (
        "datetime",
        "'2001-02-03'",
        b"2001-02-03 00:00:00",
        b"\x04\xd1\x07\x02\x03",
    ),
    (
        "datetime(3)",
        "'2001-02-03 04:05:06.007'",
        b"2001-02-03 04:05:06.007",
        b"\x0b\xd1\x07\x02\x03\x04\x05\x06\x58\x1b\0\0",
    ),
    (
        "timestamp",
        "'2001-02-03 04:05:06'",
        b"2001-02-03 04:05:06",
        b"\x07\xd1\x07\x02\x03\x04\x05\x06",
    ),
    (
        "time",
        "'-838:59:59'",
        b"-838:59:59",
        b"\x08\x01\x22\0\0\0\x16\x3b\x3b",
    ),
    ("time", "'0:0:0'", b"00:00:00", b"\0"),
    ("char(3)", "'åb'", "åb".as_bytes(), "\x03åb".as_bytes()),
    ("varchar(9)", r"'\\x41'", br"\x41", b"\x04\\x41"),
    ("text", "''", b"", b"\0"),
    ("blob", "x'00ff'", b"\0\xff", b"\x02\0\xff"),
    ("bit(9)", "257", b"\x01\x01", b"\x02\x01\x01"),
    ("enum('a','b')", "'b'", b"b", b"\x01b"),
    ("set('a','b')", "'a,b'", b"a,b", b"\x03a,b"),
    (
        "json",
        r#"'{"a": [1]}'"#,
        br#"{"a": [1]}"#,
        b"\x0a{\"a\": [1]}",
    ),
];

pub fn read_each_type(url: &str) {
    let columns = VALUES
        .iter()
        .enumerate()
        .map(|(index, own)| format!("c{index} {}", own.0));
    let columns = Vec::from_iter(columns).join(", ");
    let mut client = with_table(url, "kinds", &format!("{columns}, nothing int"));
    let values = Vec::from_iter(VALUES.iter().map(|own| own.1)).join(", ");
    client
        .query(&format!("INSERT INTO kinds VALUES ({values}, NULL)"))
        .unwrap();

    let text = VALUES
        .iter()
        .flat_map(|own| [&[own.2.len() as u8], own.2].concat());
    assert_eq!(
        client.query("SELECT * FROM kinds").unwrap(),
        [Vec::from_iter(text.chain([0xfb]))]
    );
    let binary = [0, 0, 0, 0, 2]
        .iter()
        .chain(VALUES.iter().flat_map(|own| own.3));
    assert_eq!(
        client.execute("SELECT * FROM kinds", &[]).unwrap(),
        [Vec::from_iter(binary.copied())]
    );
}

#[cassette]
#[test]
fn types() {
    read_each_type(&start());
}

pub const ADD: &str = "INSERT INTO teas (name) VALUES (?)";

pub fn teas(url: &str) -> Client {
    with_table(
        url,
        "teas",
        "id int PRIMARY KEY AUTO_INCREMENT, name varchar(20) UNIQUE",
    )
}

pub fn add_teas(url: &str) {
    let mut client = teas(url);
    client.query("SET time_zone = '+01:00'").unwrap();
    client.query("BEGIN").unwrap();
    client.execute(ADD, &["Assam"]).unwrap();
    assert_eq!(client.execute(ADD, &["Assam"]).unwrap_err().0, 1062);
    assert_eq!(client.status & 1, 1);
    client.query("COMMIT").unwrap();
    let rows = client
        .query("SELECT LAST_INSERT_ID(); SELECT name, name FROM teas")
        .unwrap();
    assert_eq!(rows, [counted(&["1"]), counted(&["Assam", "Assam"])]);
}

#[cassette]
#[test]
fn transaction() {
    add_teas(&start());
}

pub fn leave_a_draft(url: &str) {
    let mut client = with_table(url, "drafts", "name varchar(9)");
    client.query("SET autocommit = OFF").unwrap();
    assert_eq!(client.status & 3, 0);
    client
        .query("INSERT INTO drafts (name) VALUES ('first')")
        .unwrap();
    assert_eq!(client.status & 3, 1);
    assert_eq!(client.command(b"\x1f"), Ok(Vec::new()));
    assert_eq!(client.status & 3, 2);
    assert_eq!(client.query("SELECT * FROM drafts"), Ok(Vec::new()));
    client.query("START TRANSACTION").unwrap();
}

#[cassette]
#[test]
fn without_autocommit_a_transaction_that_is_left_open_is_rolled_back() {
    leave_a_draft(&start());
}

pub fn add_a_column(url: &str) {
    let mut client = with_table(url, "growing", "a int");
    assert_eq!(
        client.execute("SELECT b FROM growing", &[]).unwrap_err().0,
        1054
    );
    client.query("ALTER TABLE growing ADD b int").unwrap();
    client.execute("SELECT b FROM growing", &[]).unwrap();
}

#[cassette]
#[test]
fn a_description_follows_the_schema() {
    add_a_column(&start());
}

#[cassette]
#[test]
fn a_parameter_may_come_in_pieces() {
    let mut client = Client::connect(&start());
    let run = client.prepare("SELECT CONCAT(?, '!')").unwrap();
    for piece in ["Darj", "eeling"] {
        let packet = [b"\x18", &run[1..5], &[0, 0], piece.as_bytes()].concat();
        crate::client::write_packet(&mut client.stream, 0, &packet);
    }
    let rows = client.command(&[&run[..], &[0, 1, 253, 0]].concat());
    assert_eq!(rows.unwrap(), [b"\0\0\x0bDarjeeling!"]);
}

pub const SECRETS: u64 = 6;

#[cassette]
#[test]
fn secrets() {
    let mut client = with_table(
        &start(),
        "members",
        "name varchar(9), password varchar(80) UNIQUE",
    );
    let secrets = Vec::from_iter((0..SECRETS).map(opaque));
    client
        .execute(
            "INSERT INTO members (name, password) VALUES (?, ?)",
            &["ada", &secrets[0]],
        )
        .unwrap();
    client
        .execute("INSERT IGNORE members VALUES (?, ?)", &["bob", &secrets[1]])
        .unwrap();
    client
        .query(&format!(
            "REPLACE INTO `members` VALUES ('cy', \"{}\")",
            secrets[2]
        ))
        .unwrap();
    let again = client.execute("INSERT INTO members SET password = ?", &[&secrets[0]]);
    assert_eq!(again.unwrap_err().0, 1062);
    client
        .execute(
            "SELECT name FROM members WHERE password = SHA2(?, 256)",
            &[&secrets[3]],
        )
        .unwrap();
    client
        .query(&format!(
            "SELECT LENGTH(AES_ENCRYPT('tea', '{}'))",
            secrets[4]
        ))
        .unwrap();
    client
        .query(&format!(
            "CREATE USER clerk IDENTIFIED BY '{}'; DROP USER clerk",
            secrets[5]
        ))
        .unwrap();
    // Only the server knows this one, and says it under other names.
    client
        .query("UPDATE members SET password = SHA2(name, 256) WHERE name = 'bob'")
        .unwrap();
    client
        .query("SELECT password AS p, IFNULL(password, '') FROM members WHERE name = 'bob'")
        .unwrap();
}
