//! No password or token of a command or a reply is stored.

use replay_runtime::{Mode, Settings};
use rstest::rstest;

use crate::fake::{Fake, OK, array, bulk};
use crate::rig::{connect, record, replay, run, send, sending};
use crate::support::tape::Tape;
use crate::support::text::{assert_mentions, assert_omits};
use crate::support::tokens::{assert_hidden, github, opaque};

#[rstest]
fn a_secret_argument_is_not_stored_and_may_change(
    #[values(
        "AUTH SECRET; GET a",
        "HELLO 2 AUTH ada SECRET; GET a",
        "SET api_key SECRET EX 60",
        "SETEX user:1:access_token 60 SECRET",
        "MSET a 1 password SECRET",
        "HSET user:1 name Ada password SECRET",
        "XADD logins * token SECRET",
        r#"RPUSH jobs {"password":"SECRET"}"#,
        "MULTI; HSET user:1 password SECRET; EXEC",
        "SADD api_keys SECRET",
        "SISMEMBER user:1:apiKeys SECRET",
        "LPUSH refresh_tokens:ada SECRET",
        "ZADD access_tokens NX 1 SECRET",
        "HSET api_keys ada SECRET",
        "PUBLISH new_tokens SECRET",
        "MULTI; SREM api_keys SECRET; EXEC",
        "CONFIG SET requirepass SECRET",
        "ACL SETUSER ada on >SECRET"
    )]
    commands: &str,
) {
    let with = |seed| sending(&commands.replace("SECRET", &opaque(seed)));
    let tape = Tape::new();
    let fake = Fake::answering(OK);
    record(&tape, &fake, with(1));
    assert!(fake.seen().concat().contains(&opaque(1)));
    assert_hidden(tape.contents(), &opaque(1), commands);
    replay(&tape, with(2));
}

#[rstest]
#[case("GET api_key", bulk(&opaque(1)))]
#[case("MGET a api_key", array(&["1", &opaque(1)]))]
#[case("HGET user:1 password", bulk(&opaque(1)))]
#[case("HMGET user:1 name password", array(&["Ada", &opaque(1)]))]
#[case("HGETALL user:1", array(&["password", &opaque(1)]))]
#[case("SMEMBERS api_keys", array(&[&opaque(1)]))]
#[case("SSCAN api_keys 0", format!("*2\r\n{}{}", bulk("0"), array(&[&opaque(1)])))]
#[case("HGET api_keys ada", bulk(&opaque(1)))]
#[case("CONFIG GET requirepass", array(&["requirepass", &opaque(1)]))]
#[case("LPOP jobs", bulk(&format!(r#"{{"access_token":"{}"}}"#, opaque(1))))]
fn a_secret_in_a_reply_is_not_stored(#[case] command: &str, #[case] reply: String) {
    let tape = Tape::new();
    record(&tape, &Fake::answering(reply), sending(command));
    assert_hidden(tape.contents(), &opaque(1), command);
    assert!(replay(&tape, sending(command)).contains("REDACTED"));
}

#[test]
fn a_token_that_was_read_can_be_part_of_a_key() {
    let calls = |url: &str| {
        let mut connection = connect(url);
        let token = send(&mut connection, "HGET user:1 session_token");
        send(&mut connection, &format!("DEL session:{token}"));
    };
    let tape = Tape::new();
    record(&tape, &Fake::answering(bulk(&opaque(1))), calls);
    assert_hidden(tape.contents(), &opaque(1), "a key");
    replay(&tape, calls);
}

#[test]
fn a_vendors_token_under_no_name_never_reaches_the_file() {
    let tape = Tape::new();
    let url = Fake::answering(array(&[&github(1)])).url();
    let calls = sending("LRANGE notes 0 -1");
    let (_, verdict) = run(&tape, Mode::Record, &url, calls);
    match verdict {
        Ok(_) => assert_hidden(tape.contents(), &github(1), "a list"),
        Err(_) => assert!(tape.is_blank()),
    }
}

#[rstest]
#[case("SETEX otp:ada 60 482913", OK.into())]
#[case("SET app:verification_code:42 482913 EX 60", OK.into())]
#[case("HSET otp:ada code 482913 attempts 0", OK.into())]
#[case("GET otp:ada@example.com", bulk("482913"))]
fn a_short_code_is_known_by_its_key(#[case] command: &str, #[case] reply: String) {
    let tape = Tape::new();
    record(&tape, &Fake::answering(reply), sending(command));
    assert_omits(tape.text(), &["482913"]);
    replay(&tape, sending(&command.replace("482913", "105577")));
}

#[rstest]
#[case("SET session:42 %", opaque(1))]
#[case("SADD public_ids %", opaque(1))]
#[case("SADD public_keys %", opaque(1))]
#[case("SADD cache_keys %", opaque(1))]
#[case("SADD api_keys:1:projects %", opaque(1))]
#[case("HSET api_keys:1 owner_id %", opaque(1))]
#[case("SADD tokens %", "ethereum".into())]
#[case("SET token_count %", "7654321".into())]
#[case("SET token:BTC %", "64123.55".into())]
#[case("SET otp_sent:ada %", "1767225600".into())]
#[case("ZADD api_keys % first", "1767225600".into())]
fn a_look_alike_is_stored_as_it_is(#[case] command: &str, #[case] value: String) {
    let tape = Tape::new();
    record(
        &tape,
        &Fake::answering(OK),
        sending(&command.replace('%', &value)),
    );
    assert_mentions(tape.text(), &[&value]);
}

#[test]
fn a_published_message_is_known_by_its_channel() {
    let confirmation = format!("*3\r\n{}{}:1\r\n", bulk("subscribe"), bulk("api_keys"));
    let fake = Fake::answering(confirmation + &array(&["message", "api_keys", &opaque(1)]));
    let listen = |url: &str| {
        let mut connection = connect(url);
        let mut subscriber = std::mem::ManuallyDrop::new(connection.as_pubsub());
        subscriber.subscribe("api_keys").unwrap();
        subscriber
            .get_message()
            .unwrap()
            .get_payload::<String>()
            .unwrap()
    };
    let tape = Tape::new();
    assert_eq!(record(&tape, &fake, listen), opaque(1));
    assert_hidden(tape.contents(), &opaque(1), "a message");
    assert_mentions(replay(&tape, listen), &["REDACTED"]);
}

#[test]
fn a_member_in_a_cassette_of_format_2_replays_and_is_found_and_scrubbed() {
    let file = serde_json::json!({"format": 2, "entries": [{
        "match_digest": "0".repeat(64),
        "request": {"protocol": "redis-wire", "action": "SADD", "target": "api_keys", "body": {"json": [opaque(1)]}},
        "response": {"chunks": [{"json": {"value": 1}}]},
    }]});
    let tape = Tape::new().holding(file.to_string());
    assert_eq!(tape.cassette().check(&Settings::default()).len(), 1);
    let scrubbed = tape
        .cassette()
        .scrub(&Settings::default())
        .unwrap()
        .0
        .to_bytes()
        .unwrap();
    assert_hidden(&scrubbed, &opaque(1), "after scrub");
    for tape in [tape.holding(scrubbed), tape] {
        assert_eq!(
            replay(&tape, sending(&format!("SADD api_keys {}", opaque(1)))),
            "int(1)"
        );
    }
}
