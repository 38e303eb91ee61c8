//! A credential's value is free. Its presence, its scheme and which token it is are not.

use replay_runtime::{ErrorKind, Mode, Request};
use serde_json::json;

use crate::support::messages::{get, ok, plain, post};
use crate::support::play::recorded;
use crate::support::tape::Tape;
use crate::support::text::assert_mentions;
use crate::support::tokens::opaque;
use crate::support::values::call;

fn me(authorization: &str) -> Request {
    get("/me").with_header("authorization", authorization)
}

fn bearer(token: &str) -> Request {
    me(&format!("Bearer {token}"))
}

#[test]
fn an_empty_credential_or_another_scheme_is_refused() {
    let tape = recorded([(bearer(&opaque(1)), plain(""))]);
    for (sent, reason) in [
        ("", "is empty"),
        ("Bearer ", "is empty"),
        ("Bearer", "is empty"),
        ("Basic YTpi", "another scheme"),
        (&opaque(1), "another scheme"),
    ] {
        let report = tape.replay([me(sent)]).failed(ErrorKind::Credentials);
        assert_mentions(report, &["`authorization`", reason]);
    }
    for sent in ["Bearer test", "bearer other"] {
        assert_eq!(tape.replay([me(sent)]).outcome().to_string(), "");
    }
}

#[test]
fn an_empty_key_is_refused_even_when_sealed() {
    for tape in [Tape::new(), Tape::new().with(|b| b.sealed(true))] {
        let keyed = |key: &str| get("/").with_header("x-api-key", key);
        tape.record([(keyed(&opaque(1)), plain(""))]);
        tape.replay([keyed("test")]).passed();
        tape.replay([keyed("")]).failed(ErrorKind::Credentials);
    }
}

#[test]
fn a_credential_on_a_call_that_had_none_is_refused() {
    let tape = recorded([(get("/me"), plain("401"))]);
    let report = tape.replay([bearer("test")]).failed(ErrorKind::Credentials);
    assert_mentions(report, &["recorded with no credentials"]);
}

#[test]
fn the_token_from_before_a_refresh_is_refused() {
    let issue = |n| (post("/token", n), ok(json!({"access_token": opaque(n)})));
    let tape = recorded([
        issue(1),
        (bearer(&opaque(1)), plain("")),
        issue(2),
        (bearer(&opaque(2)), plain("")),
    ]);
    let replay = |last: &str| {
        let first = bearer("REDACTED_access_token_1");
        tape.replay([issue(1).0, first, issue(2).0, bearer(last)])
    };
    replay("REDACTED_access_token_2").passed();
    for stale in ["REDACTED_access_token_1", "from-the-config-file"] {
        let report = replay(stale).failed(ErrorKind::Credentials);
        assert_mentions(report, &["another token"]);
    }
}

#[test]
fn a_cookie_that_is_still_valid_must_be_sent() {
    let set = |name: &str, n| {
        format!(
            "{name}={}; Expires=Fri, 01 Jan 2100 00:00:00 GMT",
            opaque(n)
        )
    };
    let login = plain("")
        .with_header("set-cookie", set("sid", 1))
        .with_header("set-cookie", set("cart", 2));
    let with = |cookies: &str| get("/me").with_header("cookie", cookies);
    let tape = recorded([
        (get("/login"), login),
        (
            with(&format!("sid={}; cart={}", opaque(1), opaque(2))),
            plain(""),
        ),
    ]);
    let replay = |request| tape.replay([get("/login"), request]);
    let reordered = replay(with("cart=REDACTED_cart_1; sid=REDACTED_sid_1"));
    assert_eq!(reordered.outcome().to_string(), "");
    for wrong in [
        get("/me"),
        with("cart=REDACTED_cart_1"),
        with("cart=REDACTED_cart_1; sid=x"),
    ] {
        replay(wrong).failed(ErrorKind::Credentials);
    }
}

#[test]
fn a_hundred_users_get_their_own_profiles_in_any_order() {
    let tape = Tape::new().with(|b| b.ordered(false));
    let session = |seed: u64| {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut users: Vec<u64> = (0..100).collect();
        rng.shuffle(&mut users);
        let log_in = |user: &u64| {
            let token = ok(json!({"access_token": opaque(seed * 1000 + user)}));
            (*user, call(post("/login", json!({"user": user})), token))
        };
        let mut logins: Vec<_> = users.iter().map(log_in).collect();
        rng.shuffle(&mut logins);
        for (user, login) in logins {
            let request = bearer(login["access_token"].as_str().unwrap());
            assert_eq!(call(request, ok(json!({"user": user})))["user"], user);
        }
    };
    tape.passing(Mode::Record, || session(1));
    let file = tape.text();
    tape.passing(Mode::Replay, || session(2));
    tape.passing(Mode::Record, || session(3));
    assert_eq!(tape.text(), file);
}

#[test]
fn recording_again_stores_which_token_a_call_now_sends() {
    let issue = |n| (post("/token", n), ok(json!({"access_token": opaque(n)})));
    let using = |n| [issue(1), issue(2), (bearer(&opaque(n)), plain(""))];
    let tape = recorded(using(1));
    assert!(tape.record(using(2)).outcome().saved());
    assert_mentions(tape.text(), &["Bearer REDACTED_access_token_2"]);
}
