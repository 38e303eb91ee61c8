//! `redact`, `public`, `drop`, `keep` and filters.

use replay_runtime::{BrokerBuilder, ErrorKind, Mode, Response};
use serde_json::json;

use crate::support::codings::encode;
use crate::support::messages::{
    EVENTS, FORM, chunked, get, header, json_of, multipart, ok, plain, post, text_of, typed, upload,
};
use crate::support::tape::Tape;
use crate::support::text::{assert_mentions, assert_omits};
use crate::support::tokens::{assert_hidden, github, opaque};

/// What the caller gets, which must be the same live and in replay. `hidden` must not be stored.
#[track_caller]
fn filtered(configure: fn(BrokerBuilder) -> BrokerBuilder, response: Response) -> Response {
    let tape = Tape::new().with(configure);
    let live = tape.record([(get("/"), response)]).answer(0).clone();
    let replayed = tape.replay([get("/")]).passed().answer(0).clone();
    assert_eq!(text_of(&replayed), text_of(&live));
    assert_eq!(
        replayed.headers().iter().count(),
        live.headers().iter().count()
    );
    assert_omits(tape.contents(), &["hidden"]);
    replayed
}

#[test]
fn drop_removes_fields_for_the_caller_too() {
    let body = r#"{"debug":"hidden","items":[{"id":1,"cost":"hidden"},{"cost":"hidden"}],"a":{"b":{"trace":["hidden"]}}}"#;
    let response = ok(body)
        .with_header("X-Debug", "hidden")
        .with_header("content-length", body.len().to_string());
    let answer = filtered(
        |b| b.drop(["$.debug", "$.items[*].cost", "$..trace", "header:x-debug"]),
        response,
    );
    assert_eq!(text_of(&answer), r#"{"items":[{"id":1},{}],"a":{"b":{}}}"#);
    assert_eq!(
        header(&answer, "content-length"),
        Some(&*answer.body().len().to_string())
    );
}

#[test]
fn keep_removes_all_other_fields() {
    let body = json!({"id": 1, "owner": {"name": "Ada", "mail": "hidden"}, "items": [{"n": 2, "x": "hidden"}], "y": "hidden"});
    let answer = filtered(
        |b| b.keep(["$.id", "$.owner.name", "$.items[*].n"]),
        ok(body),
    );
    assert_eq!(
        json_of(&answer),
        json!({"id": 1, "owner": {"name": "Ada"}, "items": [{"n": 2}]})
    );
}

#[test]
fn selectors_reach_forms_and_the_json_in_each_event() {
    let policies: [fn(BrokerBuilder) -> BrokerBuilder; 2] =
        [|b| b.drop(["$.x"]), |b| b.keep(["$.n"])];
    for policy in policies {
        let events = chunked(
            EVENTS,
            [
                "data: {\"n\":1,\"x\":\"hid",
                "den\"}\n\nid: 2\ndata: {\"x\":\"hidden\",\"n\":2}\n\n",
            ],
        );
        assert_eq!(
            text_of(&filtered(policy, events)),
            "data: {\"n\":1}\n\nid: 2\ndata: {\"n\":2}\n\n"
        );
        let lines = typed(
            "application/x-ndjson",
            "{\"n\":1,\"x\":\"hidden\"}\n{\"n\":2}\n",
        );
        assert_eq!(text_of(&filtered(policy, lines)), "{\"n\":1}\n{\"n\":2}\n");
        assert_eq!(
            text_of(&filtered(policy, typed(FORM, "x=hidden&n=1"))),
            "n=1"
        );
    }
}

#[test]
fn keep_fails_closed_on_a_body_that_it_cannot_parse() {
    let unparsable = [
        plain("hidden"),
        ok(r#"{"id":1,"x":"hidden""#),
        typed("text/html", "<p>hidden</p>"),
    ];
    for response in unparsable.into_iter().chain([chunked(
        EVENTS,
        ["data: {\"id\":1}\n\n", "data: hidden words\n\n"],
    )]) {
        let tape = Tape::new().with(|b| b.keep(["$.id"]));
        let report = tape
            .play(Mode::Record, [(get("/"), response)])
            .failed(ErrorKind::Uninspectable);
        assert_mentions(&report, &["keep"]);
        assert_omits(report, &["hidden"]);
        assert!(tape.is_blank());
    }
    assert_eq!(
        filtered(|b| b.keep(["$.id"]), Response::new().with_status(204)).status(),
        Some(204)
    );
}

#[test]
fn a_coding_does_not_shield_a_field_from_a_policy() {
    let policies: [fn(BrokerBuilder) -> BrokerBuilder; 3] = [
        |b| b.drop(["$.x"]),
        |b| b.keep(["$.n"]),
        |b| b.redact(["$.x"]),
    ];
    for policy in policies {
        let tape = Tape::new().with(policy);
        let packed = typed(
            "application/json",
            encode("gzip", r#"{"n":1,"x":"hidden"}"#),
        );
        if tape
            .play(
                Mode::Record,
                [(get("/"), packed.with_header("content-encoding", "gzip"))],
            )
            .verdict
            .is_ok()
        {
            let stored = tape.cassette().entries()[0].response().clone();
            assert_omits(
                crate::support::codings::decode(
                    header(&stored, "content-encoding"),
                    &stored.body(),
                ),
                &["hidden"],
            );
        }
    }
}

#[test]
fn redact_names_a_secret_anywhere_in_a_request() {
    let tape = Tape::new().with(|b| b.redact(["header:x-door", "query:door", "$.door"]));
    let requests = |door: &str| {
        let form = upload("/", FORM, format!("door={door}"));
        let in_header = get("/").with_header("X-Door", door);
        [
            in_header,
            get(&format!("/?door={door}")),
            post("/", json!({"door": door})),
            form,
            multipart("B", &[("door", door)]),
        ]
    };
    for (real, other) in requests(&opaque(1)).into_iter().zip(requests(&opaque(2))) {
        tape.record([(real, plain(format!("opened with {}", opaque(1))))]);
        assert_hidden(tape.contents(), &opaque(1), "the file");
        assert_mentions(&tape.replay([other]).texts()[0], &["opened with REDACTED"]);
    }
}

#[test]
fn redact_keeps_the_types_of_a_response() {
    let tape = Tape::new().with(|b| b.redact(["$.card", "$.none", "$.flag"]));
    let body = json!({"card": {"number": 4_111_222_233_334_444_u64, "names": ["Lovelace"]}, "none": null, "flag": true});
    assert_eq!(
        json_of(tape.record([(get("/"), ok(&body))]).answer(0)),
        body
    );
    assert_omits(tape.contents(), &["4111222233334444", "Lovelace"]);
    let replayed = json_of(tape.replay([get("/")]).answer(0));
    assert!(
        replayed["card"]["number"].is_u64() && replayed["card"]["names"][0].is_string(),
        "{replayed}"
    );
    assert!(
        replayed["none"].is_null() && replayed["flag"].is_boolean(),
        "{replayed}"
    );
}

#[test]
fn public_clears_only_the_place_that_it_names() {
    let tape = Tape::new().with(|b| {
        b.public([
            "$.sample",
            "$.password",
            "header:x-sample",
            "query:api_key",
            "path",
        ])
    });
    let request = get(&format!("/{}?api_key=demo", github(1)));
    let response =
        ok(json!({"sample": github(2), "password": "required"})).with_header("x-sample", github(3));
    assert_eq!(tape.round_trip(request, response.clone()), response);
    assert_mentions(tape.text(), &[&github(1), "api_key=demo"]);
    tape.play(
        Mode::Record,
        [(
            get("/"),
            ok(json!({"sample": github(2), "other": github(4)})),
        )],
    )
    .failed(ErrorKind::Secret);
}

#[test]
fn a_filter_shapes_the_answer_for_the_caller_and_the_file() {
    let shout = |b: BrokerBuilder| {
        b.filter("shout", |request, response| {
            plain(format!(
                "{} {}",
                request.action(),
                text_of(&response).to_uppercase()
            ))
        })
    };
    assert_eq!(
        text_of(&filtered(shout, chunked("text/plain", ["hid", "den"]))),
        "GET HIDDEN"
    );
}

#[test]
fn what_a_filter_adds_is_scanned_too() {
    let tape = Tape::new().with(|b| {
        b.filter("leak", |_, response| {
            response.with_header("x-note", github(1))
        })
    });
    tape.play(Mode::Record, [(get("/"), plain(""))])
        .failed(ErrorKind::Secret);
    assert!(tape.is_blank());
}
