//! A shared set-up, and a test that sends the token which the set-up was issued.

use replay_runtime::{Broker, ErrorKind, FileStore, Mode, shared};
use serde_json::json;

use super::FOLDER;
use super::session::{Session, text};
use crate::support::child;
use crate::support::messages::{get, ok, post};
use crate::support::tokens::opaque;

pub fn script(s: &Session) {
    let _entered = s.broker.enter();
    let login = shared("login", || {
        let set_up = Session::new(Broker::current().unwrap(), None);
        let request = post("/login", json!({"password": opaque(1)}));
        set_up.call_and_note(request, ok(json!({"access_token": opaque(2)})))
    });
    let token = text(&login["access_token"]);
    s.note(token);
    let path = format!("/me/{}", s.vary("another token", token, "other"));
    let request = get(&path).with_header("authorization", format!("Bearer {token}"));
    s.call(request, ok(json!({"seen": token})));
}

#[test]
fn a_test_replays_with_the_token_of_its_set_up() {
    let folder = format!("{FOLDER}/shared");
    if child::job().is_none() {
        return child::rerun("in the frozen folder", &[("CASSETTE_DIR", &folder)]);
    }
    for (file, is_sealed) in [("format2", false), ("format2_sealed", true)] {
        let replay = |change| {
            let builder = Broker::builder(FileStore::new(format!("{folder}/{file}.json")));
            let broker = builder.mode(Mode::Replay).sealed(is_sealed).build();
            let session = Session::new(broker.unwrap(), change);
            script(&session);
            (session.broker.finish(), session.log.into_inner())
        };
        let (verdict, log) = replay(None);
        verdict.unwrap();
        assert_eq!(log.wrong_answers, [""; 0]);
        assert_eq!(log.notes, ["REDACTED_access_token_133"]);
        assert_eq!(
            replay(Some("another token")).0.unwrap_err().kind(),
            ErrorKind::Miss
        );
    }
}
