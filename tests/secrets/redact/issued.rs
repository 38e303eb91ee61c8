//! Secrets that the server issues.

use replay_runtime::{Client, ErrorKind, Mode, Request, Response};
use serde_json::json;

use crate::support::codings::{decode, encode};
use crate::support::messages::{
    FORM, get, header, json_of, ok, pieces, plain, post, text_of, typed,
};
use crate::support::play::recorded;
use crate::support::tape::Tape;
use crate::support::text::{assert_mentions, assert_omits};
use crate::support::tokens::{assert_hidden, jwt, jwt_claims, opaque};

fn ask(request: Request, live: Response) -> Response {
    Client::new(move |_| Ok(pieces(&live)))
        .send(request)
        .unwrap()
}

fn login(issued: &str) -> String {
    let answer = ask(post("/login", "{}"), ok(json!({"access_token": issued})));
    json_of(&answer)["access_token"]
        .as_str()
        .unwrap()
        .to_owned()
}

fn session(token: &str) -> Request {
    get(&format!("/s/{token}")).with_header("authorization", format!("Bearer {token}"))
}

#[test]
fn the_live_caller_gets_the_real_values_and_the_file_placeholders() {
    let body = json!({"auth": {"access_token": opaque(2)}}).to_string();
    let gzipped =
        typed("application/json", encode("gzip", &body)).with_header("content-encoding", "gzip");
    for response in [ok(&body), gzipped] {
        let (tape, response) = (
            Tape::new(),
            response.with_header("SET-COOKIE", format!("sid={}; Path=/", opaque(1))),
        );
        let shown = |answer: &Response| {
            let body = decode(header(answer, "content-encoding"), &answer.body());
            format!(
                "{} {}",
                header(answer, "set-cookie").unwrap(),
                String::from_utf8(body).unwrap()
            )
        };
        let request = get("/login").with_header("accept-encoding", "gzip");
        assert_mentions(
            shown(tape.record([(request.clone(), response)]).answer(0)),
            &[&opaque(1), &opaque(2)],
        );
        assert_omits(tape.contents(), &[&opaque(1), &opaque(2)]);
        assert_mentions(
            shown(tape.replay([request]).answer(0)),
            &["sid=REDACTED", r#""access_token":"REDACTED"#],
        );
    }
}

#[test]
fn two_logins_get_their_own_placeholders_and_record_the_same_file_again() {
    let flow = |seed: u64, order: [usize; 2]| {
        let tokens = [login(&opaque(seed)), login(&opaque(seed + 1))];
        order.map(|user| {
            text_of(&ask(
                session(&tokens[user]),
                plain(format!("user {user} of {seed}")),
            ))[..6]
                .to_owned()
        })
    };
    let tape = Tape::new();
    tape.passing(Mode::Record, || flow(1, [0, 1]));
    [1, 2]
        .map(opaque)
        .iter()
        .for_each(|token| assert_hidden(tape.contents(), token, "the file"));
    assert_eq!(
        tape.passing(Mode::Replay, || flow(9, [1, 0])),
        ["user 1", "user 0"]
    );

    let again = Tape::new();
    again.passing(Mode::Record, || flow(3, [0, 1]));
    assert_eq!(again.text().replace(" of 3", " of 1"), tape.text());
}

#[test]
fn auto_refuses_to_send_a_replayed_placeholder() {
    for issued in [opaque(1), jwt(r#"{"exp":4102444800}"#)] {
        let tape = Tape::new();
        tape.passing(Mode::Record, || login(&issued));
        let before = tape.text();
        let must_not_be_called =
            Client::new(|_| -> Result<Vec<replay_runtime::ResponseChunk>, _> { unreachable!() });
        let (_, verdict) = tape.within(Mode::Auto, || {
            must_not_be_called.send(session(&login(&issued)))
        });
        let error = verdict.unwrap_err();
        assert_eq!(
            (error.kind(), tape.text()),
            (ErrorKind::Placeholder, before)
        );
        assert_mentions(error, &["RECORD=1"]);
    }
}

#[test]
fn a_login_that_auto_adds_gets_a_placeholder_of_its_own() {
    let tape = Tape::new();
    tape.passing(Mode::Record, || login(&opaque(1)));
    tape.passing(Mode::Auto, || [login(&opaque(1)), login(&opaque(2))]);
    let [first, second] = tape.passing(Mode::Replay, || [login(""), login("")]);
    assert_ne!(first, second);
}

#[test]
fn a_login_flow_verifies_with_new_tokens() {
    let tape = Tape::new();
    for (mode, seed) in [(Mode::Record, 1), (Mode::Verify, 2)] {
        let (_, verdict) = tape.within(mode, || {
            let service = Client::new(move |request| {
                assert!(
                    *request == session(&opaque(seed)),
                    "the service did not get its own token"
                );
                Ok(pieces(&plain("Ada")))
            });
            service.send(session(&login(&opaque(seed)))).unwrap()
        });
        assert_eq!(verdict.unwrap().changes().len(), 0);
    }
}

#[test]
fn a_jwt_still_parses_and_keeps_only_its_expiry() {
    let (tape, token) = (Tape::new(), jwt(r#"{"sub":"robot-17","exp":4102444800}"#));
    assert_eq!(tape.passing(Mode::Record, || login(&token)), token);
    assert_omits(
        tape.contents(),
        &token.split('.').skip(1).collect::<Vec<_>>(),
    );
    let claims = jwt_claims(&tape.passing(Mode::Replay, || login("")));
    assert_eq!(claims["exp"], 4_102_444_800_u64);
    assert_omits(claims.to_string(), &["robot-17"]);
}

#[test]
fn two_jwts_with_one_expiry_stay_distinct() {
    let tape = Tape::new();
    let flow = || {
        ["ada", "bob"].map(|user| {
            login(&jwt(
                &json!({"sub": user, "exp": 4_102_444_800_u64}).to_string()
            ))
        })
    };
    tape.passing(Mode::Record, flow);
    let [first, second] = tape.passing(Mode::Replay, flow);
    assert_ne!(first, second);
}

#[test]
fn a_placeholder_gets_its_own_length_and_loses_stale_checksums() {
    for token in [&opaque(1)[..9], &opaque(1).repeat(9)] {
        let body = format!("access_token={token}&scope=repo");
        let response = typed(FORM, &*body).with_header("content-length", body.len().to_string());
        let answer = Tape::new().round_trip(
            get("/"),
            response.with_header("content-md5", "1B2M2Y8AsgTpgAmY7PhCfg=="),
        );
        assert_eq!(
            header(&answer, "content-length"),
            Some(&*answer.body().len().to_string())
        );
        assert_eq!(header(&answer, "content-md5"), None);
    }
}

#[test]
fn recording_a_replay_changes_nothing() {
    let issued =
        ok(json!({"access_token": opaque(1), "id_token": jwt(r#"{"exp":1}"#), "password": 1234}));
    let tape = recorded([(
        get("/?api_key=k"),
        issued.with_header("set-cookie", format!("sid={}", opaque(2))),
    )]);
    let cassette = tape.cassette();
    let stored = cassette
        .entries()
        .iter()
        .map(|entry| (entry.request().unwrap().clone(), entry.response().clone()));
    assert_eq!(recorded(stored).text(), tape.text());
}
