//! `verify` sends today's id in the place of a recorded one, or sends nothing.

use replay_runtime::{ErrorKind, Mode, Request, Response, call};
use serde_json::json;

use super::{NEW, OLD, delete};
use crate::support::messages::{EVENTS, FORM, ORIGIN, chunked, get, ok, plain, post, upload};
use crate::support::play::{Call, Run, recorded};
use crate::support::tape::Tape;
use crate::support::text::assert_mentions;

/// A request, with its recorded answer and today's.
type Step = (Request, Response, Response);

fn create(path: &str, then: impl ToString, now: impl ToString) -> Step {
    (post(path, "{}"), ok(then), ok(now))
}

fn item_1_is_now_7() -> Step {
    create("/items", r#"{"id":1}"#, r#"{"id":7}"#)
}

fn verify_under(tape: Tape, steps: &[Step], last: &Request) -> Run {
    let calls = |pick: fn(&Step) -> &Response| -> Vec<Call> {
        let earlier = steps
            .iter()
            .map(|step| (step.0.clone(), pick(step).clone()));
        earlier.chain([(last.clone(), ok("{}"))]).collect()
    };
    tape.record(calls(|step| &step.1));
    tape.play(Mode::Verify, calls(|step| &step.2))
}

/// What the service gets for `last`.
#[track_caller]
fn sent(steps: &[Step], last: Request) -> String {
    let run = verify_under(Tape::new(), steps, &last).passed();
    shown(&run.sent[steps.len()])
}

#[track_caller]
fn refusal(steps: &[Step], last: Request) -> String {
    let run = verify_under(Tape::new(), steps, &last);
    assert_eq!(run.sent.len(), steps.len(), "{}", shown(&last));
    run.failed(ErrorKind::Drift)
}

fn shown(request: &Request) -> String {
    let body = String::from_utf8_lossy(request.body());
    let text = format!("{} {body}", request.target().replace(ORIGIN, ""));
    text.trim().to_owned()
}

#[test]
fn the_item_that_the_run_made_is_deleted_and_no_change_is_listed() {
    for tape in [Tape::new(), Tape::new().with(|b| b.volatile(["$.id"]))] {
        let run = verify_under(tape, &[item_1_is_now_7()], &delete("/items/1"));
        assert_eq!(shown(&run.sent[1]), "/items/7");
        assert_eq!(run.texts()[0], r#"{"id":1}"#);
        assert_eq!(run.outcome().changes(), []);
    }
}

#[test]
fn an_id_is_followed_from_wherever_it_was_issued() {
    let answers: [fn(&str) -> Response; 10] = [
        |id| ok(json!({"id": id})),
        |id| ok(json!({"data": {"createItem": {"id": id}}})),
        |id| ok(json!({"itemId": id, "ok": true})),
        |id| ok(json!({"links": {"self": format!("{ORIGIN}/items/{id}?view=full")}})),
        |id| ok(json!({ id: {"name": "tea"} })),
        |id| ok("{}").with_header("location", format!("/items/{id}")),
        |id| ok("{}").with_header("x-item-id", id),
        |id| plain(id),
        |id| plain(format!("<item><id>{id}</id></item>")),
        |id| {
            chunked(
                EVENTS,
                [
                    "data: {}\n\n".into(),
                    format!("data: {{\"id\":\"{id}\"}}\n\n"),
                ],
            )
        },
    ];
    for (then, now) in [("1", "27"), (OLD, NEW), ("it_4Kq9Zr2x", "it_8Bw3Nc7y")] {
        for answer in answers {
            let step = (post("/items", "{}"), answer(then), answer(now));
            let run = verify_under(Tape::new(), &[step], &delete(&format!("/items/{then}")));
            assert_eq!(run.outcome().changes(), []);
            assert_eq!(shown(&run.sent[1]), format!("/items/{now}"));
        }
    }
}

#[test]
fn an_id_is_followed_to_wherever_it_is_sent() {
    let requests: [fn(u32) -> Request; 10] = [
        |id| delete(&format!("/v1/items/{id}/tags.json")),
        |id| delete(&format!("/items?id={id}&page=1")),
        |id| delete(&format!("/items?ids={id},40")),
        |id| get("/stock").with_header("x-item-id", id.to_string()),
        |id| {
            post(
                "/orders",
                json!({"item_id": id, "quantity": 1, "rating": 1}),
            )
        },
        |id| post("/orders", json!({"item": id, "note": "1 of 1"})),
        |id| post("/orders", json!({"items": [{"id": id}], "price": 1.5})),
        |id| post("/orders", json!({"link": format!("{ORIGIN}/items/{id}")})),
        |id| {
            post(
                "/graphql",
                json!({"query": format!("mutation {{ deleteItem(id: {id}) }}")}),
            )
        },
        |id| upload("/orders", FORM, format!("itemId={id}&limit=1")),
    ];
    for request in requests {
        let run = verify_under(Tape::new(), &[item_1_is_now_7()], &request(1)).passed();
        assert!(run.sent[1] == request(7), "{}", shown(&run.sent[1]));
    }
}

#[test]
fn an_id_is_told_from_an_equal_number_that_was_sent_before_it() {
    let answer = |id| ok(json!({"id": id, "quantity": 1}));
    let steps = [
        (
            get("/items/1"),
            ok("{}").with_status(404),
            ok("{}").with_status(404),
        ),
        (post("/items", r#"{"quantity":1}"#), answer(1), answer(7)),
    ];
    let change = post("/items/1", r#"{"quantity":1}"#);
    assert_eq!(sent(&steps, change), r#"/items/7 {"quantity":1}"#);
}

#[test]
fn two_things_that_had_one_id_each_get_their_own() {
    let steps = [
        item_1_is_now_7(),
        create("/users", r#"{"id":1}"#, r#"{"id":9}"#),
        create("/teams/red/issues", r#"{"number":1}"#, r#"{"number":3}"#),
        create("/teams/blue/issues", r#"{"number":1}"#, r#"{"number":4}"#),
    ];
    assert_eq!(sent(&steps, delete("/users/1/items/1")), "/users/9/items/7");
    assert_eq!(
        sent(&steps, delete("/teams/red/issues/1")),
        "/teams/red/issues/3"
    );
    let report = refusal(&steps, post("/graphql", r#"{"id":1}"#));
    assert_mentions(report, &["not sent", "today the two differ"]);
}

#[test]
fn an_id_that_is_issued_again_after_a_delete_is_the_new_thing() {
    let steps = [
        item_1_is_now_7(),
        (delete("/items/1"), ok("{}"), ok("{}")),
        create("/items", r#"{"id":1}"#, r#"{"id":8}"#),
    ];
    assert_eq!(sent(&steps, delete("/items/1")), "/items/8");
}

#[test]
fn a_number_that_may_or_may_not_be_the_id_is_never_written_to() {
    let steps = [item_1_is_now_7()];
    for request in [delete("/products/1"), post("/carts", r#"{"product_id":1}"#)] {
        assert_mentions(refusal(&steps, request), &["POST https://api.test/items"]);
    }
    assert_eq!(sent(&steps, get("/users/1")), "/users/1");

    let unchanged = create("/items", r#"{"id":1}"#, r#"{"id":1}"#);
    assert_eq!(sent(&[unchanged], delete("/products/1")), "/products/1");
    let constant = (get("/users/1"), ok("{}"), ok("{}"));
    assert_eq!(
        sent(&[constant, item_1_is_now_7()], delete("/users/1")),
        "/users/1"
    );
}

#[test]
fn nothing_is_sent_for_an_id_that_was_not_issued_today() {
    for id in ["1", OLD] {
        let error = ok(json!({"id": id})).with_status(500);
        for today in [error, ok("{}"), ok(r#"{"id":null}"#), plain("<html>")] {
            let step = (post("/items", "{}"), ok(json!({"id": id})), today);
            for request in [delete, get].map(|verb| verb(&format!("/items/{id}"))) {
                let report = refusal(std::slice::from_ref(&step), request);
                assert_mentions(report, &[id, "POST https://api.test/items", "has failed"]);
            }
        }
    }
}

#[test]
fn an_item_is_found_in_a_listing_by_what_it_holds() {
    let listing = |items: &[(u32, &str)]| {
        let item = |(id, name): &(u32, &str)| json!({"id": id, "name": name, "state": "open"});
        ok(json!({"items": Vec::from_iter(items.iter().map(item))}))
    };
    let step = |now| {
        [(
            get("/notes"),
            listing(&[(1, "mine"), (2, "old")]),
            listing(now),
        )]
    };
    let reordered = step(&[(2, "old"), (1, "theirs"), (7, "mine")]);
    assert_eq!(sent(&reordered, delete("/notes/1")), "/notes/7");
    refusal(&step(&[(1, "theirs"), (2, "old")]), delete("/notes/1"));
    refusal(&step(&[(1, "mine"), (7, "mine")]), delete("/notes/1"));
}

#[test]
fn a_constant_that_a_listing_also_has_stays() {
    let models = (
        get("/models"),
        ok(r#"[{"id":"gpt-4o-mini"},{"id":"o3-pro"}]"#),
        ok(r#"[{"id":"gpt-5"},{"id":"o3-pro"},{"id":"gpt-4o-mini"}]"#),
    );
    let chat = post("/chat", r#"{"model":"gpt-4o-mini"}"#);
    assert_eq!(sent(&[models], chat.clone()), shown(&chat));
}

#[test]
fn a_tag_and_a_time_are_followed_too() {
    let answer = |tag: &str, at: &str| ok(json!({"updated": at})).with_header("etag", tag);
    let (then, now) = ("2024-03-01T10:00:00Z", "2025-04-02T11:00:00Z");
    let step = (
        post("/notes", "{}"),
        answer("\"1\"", then),
        answer("\"5\"", now),
    );
    let request = |tag, at| post("/notes", json!({"since": at})).with_header("if-match", tag);
    let run = verify_under(Tape::new(), &[step], &request("\"1\"", then)).passed();
    assert!(run.sent[1] == request("\"5\"", now));
}

#[test]
fn an_id_of_another_type_is_still_drift() {
    let step = create("/items", json!({"id": OLD}), r#"{"id":7}"#);
    let run = verify_under(Tape::new(), &[step], &delete(&format!("/items/{OLD}")));
    assert_mentions(run.failed(ErrorKind::Drift), &["$.id"]);
}

#[test]
fn a_small_id_in_a_field_with_no_name_is_not_sent() {
    let message = |id: u8| [0x08, id];
    let request = |path, id| upload(path, "application/x-protobuf", message(id));
    let answer = |id| chunked("application/x-protobuf", [message(id)]);
    let step = (request("/Shop/CreateItem", 40), answer(1), answer(7));
    refusal(&[step], request("/Shop/DeleteItem", 1));
}

#[test]
fn a_function_is_not_called_with_a_recorded_id() {
    let tape = Tape::new();
    let run = |mode, today: u32| {
        let mut deleted = None;
        let test = || {
            let id: u32 = call("create_item", &(), || today);
            call("delete_item", &id, || deleted = Some(id));
        };
        let broker = tape.broker(mode);
        let _entered = broker.enter();
        let _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(test));
        (
            deleted,
            broker.finish().map(drop).map_err(|error| error.kind()),
        )
    };
    assert_eq!(run(Mode::Record, 1), (Some(1), Ok(())));
    assert_eq!(run(Mode::Verify, 1), (Some(1), Ok(())));
    assert_eq!(run(Mode::Verify, 7), (None, Err(ErrorKind::Drift)));
}

#[test]
fn the_id_of_a_json_rpc_call_is_no_issued_value() {
    let rpc = |call: u32, method, params| {
        let body = json!({"jsonrpc": "2.0", "id": call, "method": method, "params": params});
        post("/rpc", body)
    };
    let calls = |id: u32| {
        let created = ok(json!({"id": 1, "result": {"id": id}}));
        let removal = rpc(2, "item.delete", json!({"id": 2}));
        [
            (rpc(1, "item.create", json!({})), created),
            (removal, ok("{}")),
        ]
    };
    let run = recorded(calls(2)).play(Mode::Verify, calls(7)).passed();
    assert!(run.sent[1] == rpc(2, "item.delete", json!({"id": 7})));
}
