//! What `diff` says of a request that was edited.

use replay_runtime::{Request, Settings};
use serde_json::json;

use crate::support::bodies::XML;
use crate::support::messages::{get, ok, post, typed};
use crate::support::play::{Call, recorded};

fn diff(old: impl IntoIterator<Item = Call>, new: impl IntoIterator<Item = Call>) -> Vec<String> {
    let old = recorded(old).cassette();
    let changes = old.diff(&recorded(new).cassette(), &Settings::default());
    changes.iter().map(ToString::to_string).collect()
}

fn chat(system: &str, question: &str) -> Call {
    let request = post("/chat", json!({"system": system, "user": question}));
    (request, ok(json!({"about": question})))
}

#[test]
fn an_edited_prompt_shows_each_changed_line() {
    let old = chat("Be brief.\nUse English.\nCite sources.\nNo jokes.", "tides");
    let new = chat(
        "You teach.\nBe brief.\nUse English.\nCite books.\nNo jokes.",
        "tides",
    );
    assert_eq!(
        diff([old], [new]),
        [
            "request $.system, line 1: (absent) → You teach.",
            "request $.system, line 4: Cite sources. → Cite books.",
        ]
    );
}

#[test]
fn an_edited_request_is_paired_with_the_one_most_like_it() {
    let old = ["tides", "stars", "moss"].map(|question| chat("brief", question));
    let new = ["owls", "moss", "tides", "stars"].map(|question| chat("long", question));
    let edit = r#"request $.system: "brief" → "long""#;
    assert_eq!(diff(old, new), ["call added", edit, edit, edit]);
}

#[test]
fn the_answer_to_an_edited_request_is_compared_too() {
    assert_eq!(
        diff(
            [(get("/v1/cats?n=1"), ok("[1]"))],
            [(get("/v2/cats?n=2"), ok("[2]"))]
        ),
        [
            "request path: /v1/cats → /v2/cats",
            "request query:n: 1 → 2",
            "$[0]: 1 → 2"
        ]
    );
}

#[test]
fn another_operation_is_added_and_not_edited() {
    let sql = |statement| (Request::new("sql", "QUERY", statement), ok("1"));
    for (old, new) in [
        ((get("/cats"), ok("1")), (get("/dogs"), ok("1"))),
        ((get("/cats"), ok("1")), (post("/cats", "1"), ok("1"))),
        (sql("SELECT a FROM t"), sql("DELETE FROM t")),
    ] {
        assert_eq!(diff([old], [new]), ["call added", "call removed"]);
    }
    assert_eq!(
        diff([sql("SELECT a FROM t")], [sql("SELECT b FROM t")]).len(),
        1
    );
}

#[test]
fn a_rewritten_text_shows_only_its_first_lines() {
    let text = |word: &str| vec![word; 500].join("\n");
    let changes = diff([chat(&text("a"), "")], [chat(&text("b"), "")]);
    assert_eq!(changes.len(), 10);
    assert_eq!(changes[9], "request $.system, line 10 (more follow): a → b");
}

#[test]
fn an_xml_answer_is_compared_by_its_fields() {
    let call = |body: &str| [(get("/"), typed(XML, body))];
    let old = || call("<a x='1' y='2'><b>one</b></a>");
    assert_eq!(
        diff(old(), call("<a y='2' x='1'>\n<b>one</b>\n</a>")),
        [""; 0]
    );
    assert_eq!(
        diff(old(), call("<a x='1' y='2'><b>two</b></a>")),
        ["$.a.b: one → two"]
    );
}
