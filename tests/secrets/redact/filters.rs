//! `drop` and `keep` take the same selectors in every format.

use replay_runtime::{BrokerBuilder, Response};
use serde_json::json;

use crate::support::bodies::{
    CONNECT_JSON, XML, envelope, http_part, joined_parts, messages, mixed,
};
use crate::support::messages::{EVENTS, chunked, get, header, json_of, ok, text_of, typed};
use crate::support::tape::Tape;
use crate::support::text::{assert_mentions, assert_omits};

/// What the caller gets, which must be the same while recording and in replay.
fn filtered(configure: fn(BrokerBuilder) -> BrokerBuilder, response: Response) -> Response {
    let tape = Tape::new().with(configure);
    let live = tape.record([(get("/"), response)]).answer(0).body();
    let replayed = tape.replay([get("/")]).passed().answer(0).clone();
    assert_eq!(live, replayed.body());
    replayed
}

fn without_debug(response: Response) -> Response {
    filtered(|b| b.drop(["$..debug"]), response)
}

#[test]
fn drop_takes_elements_and_attributes_out_of_xml() {
    let body = "<?xml version='1.0'?>\n<r debug='1'><id>7</id><debug>x</debug></r>";
    let expected = "<?xml version='1.0'?>\n<r ><id>7</id></r>";
    assert_eq!(text_of(&without_debug(typed(XML, body))), expected);
}

#[test]
fn keep_leaves_xml_that_parses() {
    let keep = |body| text_of(&filtered(|b| b.keep(["$..id"]), typed(XML, body)));
    assert_eq!(
        keep("<r><u><id>7</id><name>Ann</name></u></r>"),
        "<r><u><id>7</id></u></r>"
    );
    assert_eq!(keep("<error><text>No</text></error>"), "<error></error>");
}

#[test]
fn keep_leaves_the_namespaces_of_what_it_keeps() {
    let body = "<s:r xmlns:s='urn:s' xmlns='urn:d' at='1'><s:id>7</s:id></s:r>";
    assert_eq!(
        text_of(&filtered(|b| b.keep(["$..id"]), typed(XML, body))),
        "<s:r xmlns:s='urn:s' xmlns='urn:d' ><s:id>7</s:id></s:r>"
    );
}

#[test]
fn drop_reaches_json_inside_a_string_and_inside_an_event() {
    let body = json!({"inner": r#"{"id":7,"debug":1}"#});
    let expected = json!({"inner": r#"{"id":7}"#});
    assert_eq!(json_of(&without_debug(ok(&body))), expected);
    let events = chunked(EVENTS, [format!("data: {body}\n\n")]);
    assert_eq!(
        text_of(&without_debug(events)),
        format!("data: {expected}\n\n")
    );
}

#[test]
fn drop_keeps_each_message_of_a_stream_framed() {
    let stream = [
        envelope(0, r#"{"id":7,"debug":1}"#),
        envelope(2, r#"{"debug":2}"#),
    ];
    let expected = [(0, br#"{"id":7}"#.to_vec()), (2, b"{}".to_vec())];
    let whole = without_debug(chunked(CONNECT_JSON, stream.clone()));
    assert_eq!(whole.chunks().len(), 2);
    assert_eq!(messages(&whole.body()), expected);
    let split = without_debug(chunked(CONNECT_JSON, stream.concat().chunks(7)));
    assert_eq!(messages(&split.body()), expected);
}

#[test]
fn drop_inside_a_batch_states_the_new_length_and_boundary() {
    let part = http_part("HTTP/1.1 200 OK", r#"{"id":7,"debug":1}"#);
    let answer = without_debug(typed(&mixed("B"), joined_parts("B", &[part])));
    let (_, boundary) = header(&answer, "content-type")
        .unwrap()
        .split_once('=')
        .unwrap();
    let ending = format!("content-length: 8\r\n\r\n{{\"id\":7}}\r\n--{boundary}--");
    assert_mentions(text_of(&answer), &[&ending]);
    assert_omits(answer.body(), &["debug"]);
}

#[test]
fn a_body_with_nothing_to_drop_stays_byte_for_byte() {
    for (content_type, body) in [
        (
            XML,
            "<a  b = '1'>\r\n<!-- c --><![CDATA[ ]]></a>\n".to_owned(),
        ),
        (
            "application/json",
            "{ \"a\" : \"{ \\\"b\\\": 1 }\" }\n".to_owned(),
        ),
        ("text/html", "<!DOCTYPE html><P class=a>One<br>".to_owned()),
        (
            &mixed("B"),
            joined_parts("B", &[http_part("HTTP/1.1 200 OK", "{ }")]),
        ),
    ] {
        let answer = without_debug(typed(content_type, body.clone()));
        assert_eq!(text_of(&answer), body);
        assert_eq!(header(&answer, "content-type"), Some(content_type));
    }
}
