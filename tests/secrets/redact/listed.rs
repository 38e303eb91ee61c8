//! A recording says which places it replaced.

use replay_runtime::Mode;
use serde_json::{Map, json};

use crate::support::messages::{get, json_of, ok, plain};
use crate::support::play::Call;
use crate::support::tape::Tape;
use crate::support::text::assert_mentions;
use crate::support::tokens::{assert_hidden, opaque};

fn announcement(tape: &Tape, call: Call) -> String {
    tape.play(Mode::Record, [call]).outcome().to_string()
}

#[test]
fn each_place_is_listed_once_with_the_line_that_undoes_it() {
    let body = json!({"coins": [{"token": opaque(1)}, {"token": opaque(2)}], "note": opaque(1)});
    let said = announcement(&Tape::new(), (get("/"), ok(&body)));
    assert_eq!(
        said.lines().skip(1).collect::<Vec<_>>(),
        [
            "  replaced as secrets:",
            r#"    response $.coins[*].token  (to keep it: public = ["$.coins[*].token"])"#,
            "    response $.note  (the value of `token`)",
        ]
    );

    let tape = Tape::new().with(|b| b.public(["$.coins[*].token"]));
    assert_eq!(
        announcement(&tape, (get("/"), ok(&body))).lines().count(),
        1
    );
    assert_eq!(json_of(tape.replay([get("/")]).answer(0)), body);
}

#[test]
fn usual_credential_headers_and_what_the_user_selected_go_without_saying() {
    let request = get("/")
        .with_header("authorization", format!("Bearer {}", opaque(1)))
        .with_header("x-api-key", opaque(2))
        .with_header("cookie", format!("sid={}", opaque(3)));
    let tape = Tape::new().with(|b| b.redact(["$.pin"]));
    let said = announcement(&tape, (request, ok(json!({"pin": "4711"}))));
    assert_eq!(said.lines().count(), 1, "{said}");
}

#[test]
fn a_header_that_may_be_no_credential_is_listed() {
    let request = get("/").with_header("x-coin-token", "bitcoin");
    let said = announcement(&Tape::new(), (request, plain("")));
    assert_mentions(said, &[r#"public = ["header:x-coin-token"]"#]);
}

#[test]
fn the_list_is_bounded_and_holds_no_value() {
    let member = |seed| {
        (
            format!("{}_{seed}", opaque(0)),
            json!({"password": opaque(seed)}),
        )
    };
    let body: Map<_, _> = (0..100).map(member).collect();
    let said = announcement(&Tape::new(), (get("/"), ok(json!(body))));
    assert!(said.lines().count() < 16, "{said}");
    assert_mentions(&said, &["more places"]);
    for seed in 0..100 {
        assert_hidden(&said, &opaque(seed), "the announcement");
    }
}
