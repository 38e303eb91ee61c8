//! The reports that users read, word for word.

use insta::assert_snapshot;
use replay_runtime::{Broker, BrokerBuilder, ErrorKind, FileStore, Mode, Request};
use serde_json::json;

use crate::support::messages::{get, ok, plain, post};
use crate::support::play::{Call, Run, recorded};
use crate::support::tape::Tape;
use crate::support::text::assert_omits;
use crate::support::tokens::{github, opaque};

fn rerun(builder: BrokerBuilder) -> BrokerBuilder {
    builder.rerun("cargo test checkout")
}

fn tape() -> Tape {
    Tape::new().with(rerun)
}

fn report(
    recorded: impl IntoIterator<Item = Request>,
    replayed: impl IntoIterator<Item = Request>,
) -> String {
    let tape = tape();
    tape.record(recorded.into_iter().map(|request| (request, plain("ok"))));
    tape.replay(replayed).verdict.unwrap_err().to_string()
}

fn chat(limit: u8, question: &str) -> Request {
    post(
        "/chat",
        json!({"limit": limit, "messages": [{"role": "user", "content": question}]}),
    )
}

#[test]
fn a_changed_field() {
    assert_snapshot!(report(
        [get("/models"), chat(10, "Hi")],
        [get("/models"), chat(99, "Hi")]
    ));
}

#[test]
fn a_changed_word_deep_in_a_long_text() {
    let prompt = |word| format!("{0}Answer in {word}. {0}", "Be brief and kind. ".repeat(40));
    assert_snapshot!(report(
        [chat(10, &prompt("French"))],
        [chat(10, &prompt("German"))]
    ));
}

#[test]
fn a_nonce_and_a_timestamp() {
    let pay =
        |now: u32, nonce: &str| post(&format!("/pay?ts={now}"), json!({"nonce": nonce, "sum": 5}));
    assert_snapshot!(report(
        [pay(1_772_000_000, "f3a91c07")],
        [pay(1_772_000_060, "0be47d52")]
    ));
}

#[test]
fn another_path_among_several() {
    let paths = [
        "/users/7",
        "/users/7/orders?page=1",
        "/users/7/invoices?page=1",
        "/health",
    ];
    assert_snapshot!(report(
        paths.map(get),
        [get("/users/7"), get("/users/8/orders?page=1")]
    ));
}

#[test]
fn a_changed_line_of_text() {
    let query = |order| {
        Request::new("sql", "QUERY", "shop")
            .with_body(format!("SELECT *\nFROM tea\nORDER BY {order}\n"))
    };
    assert_snapshot!(report([query("price")], [query("name")]));
}

#[test]
fn a_message_put_in_front() {
    let [system, user] = ["system", "user"].map(|role| json!({"role": role, "content": "Hi"}));
    let chat = |messages| post("/chat", json!({"messages": messages}));
    assert_snapshot!(report([chat(json!([user]))], [chat(json!([system, user]))]));
}

#[test]
fn a_random_id_in_the_path() {
    let upload = |id| get(&format!("/uploads/{id}/status"));
    assert_snapshot!(report([upload("7f3a91c0-52d4")], [upload("0be47d52-a118")]));
}

#[test]
fn a_token_other_than_the_one_issued() {
    let tape = tape();
    tape.record([
        (get("/login"), ok(json!({"token": opaque(1)}))),
        (get(&format!("/s/{}", opaque(1))), plain("")),
    ]);
    assert_snapshot!(
        tape.replay([get("/login"), get("/s/mine")])
            .failed(ErrorKind::Miss)
    );
}

#[test]
fn two_swapped_calls_with_one_title() {
    let [first, second] = [1, 2].map(|number| post("/items", number));
    let tape = recorded([&first, &second].map(|call| (call.clone(), plain(""))));
    let report = tape.replay([second, first]).failed(ErrorKind::Miss);
    assert!(report.contains("that call → this one:"), "{report}");
    assert!(report.contains("1 → 2"), "{report}");
}

#[test]
fn a_call_out_of_order() {
    let tape = Tape::new().with(|b| rerun(b).ordered(true));
    tape.record([
        (post("/order", 1), plain("")),
        (post("/receipt", 1), plain("")),
    ]);
    assert_snapshot!(
        tape.replay([post("/receipt", 1)])
            .failed(ErrorKind::OutOfOrder)
    );
}

#[test]
fn a_function_with_other_arguments() {
    let count = |item| {
        Request::new("call", "Stock::count", "")
            .with_body(json!({"item": item, "api_key": opaque(1)}).to_string())
    };
    assert_snapshot!(report([get("/"), count("tea")], [count("jam")]));
    assert_omits(report([get("/")], [count("jam")]), &["nearest"]);
}

#[test]
fn one_call_too_many() {
    assert_snapshot!(report(["/job/1"; 3].map(get), ["/job/1"; 4].map(get)));
}

#[test]
fn an_unused_entry() {
    assert_snapshot!(report(
        [post("/order", 1), post("/receipt", 1)],
        [post("/order", 1)]
    ));
}

#[test]
fn a_missing_credential() {
    assert_snapshot!(report(
        [get("/me").with_header("authorization", opaque(1))],
        [get("/me")]
    ));
}

#[test]
fn a_miss_in_a_sealed_cassette() {
    let tape = Tape::new().with(|b| rerun(b).sealed(true));
    tape.record([(chat(10, "Hi"), plain("ok"))]);
    assert_snapshot!(tape.replay([chat(99, "Hi")]).failed(ErrorKind::Miss));
}

#[test]
fn a_missing_cassette() {
    let builder =
        Broker::builder(FileStore::new("tests/cassettes/shop/absent.json")).label("shop::absent");
    assert_snapshot!(builder.rerun("cargo test absent").build().unwrap_err());
}

#[test]
fn a_secret_that_no_rule_names() {
    let calls = [(
        get("/settings"),
        ok(json!({"hooks": [{"note": github(1)}]})),
    )];
    assert_snapshot!(tape().play(Mode::Record, calls).failed(ErrorKind::Secret));
}

#[test]
fn another_policy() {
    let tape = Tape::new().with(|b| rerun(b).drop(["$.debug"]));
    tape.record([(get("/me"), ok("{}"))]);
    assert_snapshot!(
        tape.with(|b| rerun(b).keep(["$.id"]))
            .replay([get("/me")])
            .failed(ErrorKind::PolicyMismatch)
    );
}

#[test]
fn drift() {
    let (tape, item) = (tape(), |body| -> [Call; 1] { [(get("/item"), ok(body))] });
    tape.record(item(json!({"id": 7, "name": "tea", "price": 5})));
    let run: Run = tape.play(
        Mode::Verify,
        item(json!({"id": "7", "price": 6, "stock": 3})),
    );
    assert_snapshot!(run.failed(ErrorKind::Drift));
}

#[test]
fn a_report_is_short_however_large_the_call_and_the_cassette() {
    let large = |n: usize| {
        post(
            &format!("/{}", "p".repeat(9000)),
            json!(
                (0..500)
                    .map(|i| (i + n).to_string().repeat(40))
                    .collect::<Vec<_>>()
            ),
        )
    };
    for text in [
        report((0..20).map(large), [large(99)]),
        report((0..500).map(|n| get(&format!("/{n}"))), []),
    ] {
        assert!(text.len() < 8000 && text.lines().count() < 70, "{text}");
    }
}

#[test]
fn recorded_text_never_acts_on_the_terminal() {
    let noisy = |text: &str| {
        Request::new("sh\x07", "RUN\r", format!("\x1b[2J{text}"))
            .with_body(format!("\u{9b}\u{202e}{text}"))
    };
    for text in [report([noisy("a")], [noisy("b")]), report([noisy("a")], [])] {
        assert_omits(text, &["\x1b", "\x07", "\r", "\u{9b}", "\u{202e}"]);
    }
}
