use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::*;
use crate::exchange::ErrorKind;
use crate::syntax::action::{FieldAction, Spelling};
use crate::syntax::coding::Coding;
use crate::syntax::{edit, path};

const BATCH: &str = "multipart/mixed; boundary=B";

fn tree<'a>(content_type: &str, body: &'a [u8]) -> Tree<'a> {
    Tree::of_body(body, Media::parse(content_type)).unwrap()
}

/// Each leaf as `path=value`.
pub(super) fn leaves(content_type: &str, body: impl AsRef<[u8]>) -> Vec<String> {
    let tree = tree(content_type, body.as_ref());
    let line = |node: Node<'_>| {
        format!(
            "{}={}",
            path::exact(&node.path()),
            node.value().escape_ascii()
        )
    };
    tree.values()
        .filter(|node| node.is_leaf())
        .map(line)
        .collect()
}

/// The body with another value for each `pin`.
fn with_pin(content_type: &str, body: impl AsRef<[u8]>, pin: &str) -> Vec<u8> {
    let tree = tree(content_type, body.as_ref());
    let pins = tree.values().filter(|node| node.name() == Some(b"pin"));
    let patches = pins.map(|node| node.replace(pin.as_bytes())).collect();
    edit::apply(body.as_ref(), tree.resolve(patches).unwrap())
}

fn rewritten(content_type: &str, body: impl AsRef<[u8]>, spelling: Spelling) -> Vec<u8> {
    let tree = tree(content_type, body.as_ref());
    let reshaped = reshape(tree.root(), spelling, &mut |_, node| match node.name() {
        Some(b"pin") => FieldAction::Remove,
        _ => FieldAction::Keep,
    });
    reshaped.text.unwrap_or(body.as_ref().to_vec())
}

fn envelope(flags: u8, content: &[u8]) -> Vec<u8> {
    [&[flags][..], &(content.len() as u32).to_be_bytes(), content].concat()
}

fn batch(json: &str) -> String {
    let length = json.len();
    let message = format!("PUT /a?b=1 HTTP/1.1\r\ncontent-length: {length}\r\n\r\n{json}");
    let length = message.len();
    let head = format!("content-type: application/http\r\ncontent-length: {length}");
    format!("--B\r\n{head}\r\n\r\n{message}\r\n--B--\r\n")
}

#[test]
fn a_path_goes_on_through_each_nested_document() {
    let inner = STANDARD.encode(r#"<a b="1"><c>x &amp; y</c></a>"#);
    let json = format!(r#"{{"u":"https://a.test/?k=v#f","x":"{inner}"}}"#);
    let mut form = b"p=".to_vec();
    crate::syntax::form::encode(json.as_bytes(), &mut form);
    assert_eq!(
        leaves("application/x-www-form-urlencoded", form),
        [
            "$.p.u=https://a.test/?",
            "$.p.u.k=v",
            "$.p.u=#f",
            "$.p.x.a.b=1",
            "$.p.x.a.c=x & y"
        ]
    );
}

#[test]
fn a_batch_has_a_url_headers_and_a_body_in_each_part() {
    assert_eq!(
        leaves(BATCH, batch(r#"{"n":1}"#)),
        [
            "$[0].url=/a?",
            "$[0].url.b=1",
            "$[0].headers.content-length=7",
            "$[0].body.n=1"
        ]
    );
}

#[test]
fn what_is_not_as_it_claims_is_one_leaf() {
    for (content_type, body, kind) in [
        ("application/json", &br#"{"a":1"#[..], NodeKind::Text),
        ("text/xml", b"<a><b></a></b>", NodeKind::Text),
        (BATCH, b"no parts", NodeKind::Text),
        ("application/cbor", b"\xa1\x61", NodeKind::Opaque),
        ("", b"\x89PNG", NodeKind::Bytes),
    ] {
        let tree = tree(content_type, body);
        assert_eq!(tree.nodes().map(Node::kind).collect::<Vec<_>>(), [kind]);
    }
}

#[test]
fn the_text_of_a_field_is_found_alike_in_json_and_xml() {
    for body in [
        r#"{"name":"N"}"#,
        r#"<add name="N"/>"#,
        "<member>\n<name><string>N</string></name></member>",
    ] {
        let tree = tree("", body.as_bytes());
        let holder = tree.root().children().next().unwrap();
        assert_eq!(*holder.child(b"NAME").unwrap().text().unwrap(), *b"N");
    }
}

#[test]
fn an_edit_redoes_escapes_and_lengths_outward() {
    let json = |pin: &str| format!(r#"{{"a": "{{\"pin\": \"{pin}\"}}"}}"#);
    let edited = with_pin(BATCH, batch(&json("1")), "a long \"one\"");
    assert_eq!(edited, batch(&json(r#"a long \\\"one\\\""#)).as_bytes());
}

#[test]
fn an_edit_redoes_compression_and_the_envelope() {
    let stream = |json: &[u8]| {
        [
            envelope(1, &Coding::Gzip.encode(json).unwrap()),
            envelope(2, json),
        ]
        .concat()
    };
    let edited = with_pin("application/connect+json", stream(br#"{"pin":1}"#), "x");
    assert_eq!(edited, stream(br#"{"pin":"x"}"#));
}

#[test]
fn an_edit_redoes_the_heads_of_cbor_and_message_pack() {
    let long = "x".repeat(40);
    let edited = with_pin("application/cbor", b"\xbf\x63pin\x61a\xff", &long);
    assert_eq!(
        edited,
        [b"\xbf\x63pin\x78\x28", long.as_bytes(), b"\xff"].concat()
    );
    assert_eq!(
        with_pin("application/msgpack", b"\x81\xa3pin\xcd\x04\xd2", "0"),
        b"\x81\xa3pin\x00"
    );
}

#[test]
fn an_edit_of_the_written_text_is_framed_too() {
    let body = batch(r#"{"a":"OLD"}"#);
    let tree = tree(BATCH, body.as_bytes());
    let buffer = tree.buffers().next().unwrap();
    let start = body.find("OLD").unwrap();
    assert_eq!(path::exact(&buffer.node_at(start).path()), "$[0].body.a");
    let edits = tree
        .resolve(vec![buffer.replace_span(start..start + 3, b"LONGER")])
        .unwrap();
    assert_eq!(
        edit::apply(body.as_bytes(), edits),
        batch(r#"{"a":"LONGER"}"#).as_bytes()
    );
}

#[test]
fn a_value_gets_the_escapes_of_its_place() {
    for (content_type, body, expected) in [
        ("", r#"{"a":"HERE"}"#, r#"\"&"#),
        ("", r#"{"HERE":1}"#, r#"\"&"#),
        ("", r#"["/?a=HERE"]"#, "%22%26"),
        ("", "<a>HERE</a>", "&quot;&amp;"),
        ("text/event-stream", "data: [\"HERE\"]\n\n", r#"\"&"#),
    ] {
        let escaped = tree(content_type, body.as_bytes())
            .outer()
            .escaped_at(body.find("HERE").unwrap(), b"\"&");
        assert_eq!(escaped, expected.as_bytes(), "{body}");
    }
}

#[test]
fn a_request_line_with_no_target_is_written_again() {
    assert_eq!(
        rewritten("application/http", "PUT \n", Spelling::Canonical),
        b"PUT\r\n\r\n"
    );
}

#[test]
fn an_edit_inside_protobuf_is_refused() {
    let body = envelope(0, b"\x0a\x03OLD");
    let tree = tree("application/grpc", &body);
    let patch = tree.buffers().next().unwrap().replace_span(7..10, b"NEW");
    assert_eq!(
        tree.resolve(vec![patch]).err().unwrap().kind(),
        ErrorKind::Uninspectable
    );
}

#[test]
fn a_list_of_bytes_is_also_the_text_that_it_spells() {
    let list =
        |pin: &str| serde_json::to_vec(format!("/a/long/path?pin={pin}").as_bytes()).unwrap();
    assert_eq!(with_pin("", list("1"), "22"), list("22"));
}

#[test]
fn dropping_a_field_leaves_the_rest_as_written() {
    for (content_type, body, expected) in [
        (
            "",
            &br#"{"b":"{ }","a":"{\"pin\":1}"}"#[..],
            &br#"{"b":"{ }","a":"{}"}"#[..],
        ),
        (
            "",
            b"<?xml version='1.0'?>\n<a pin='1'>\n <pin/><b/></a>",
            b"<?xml version='1.0'?>\n<a >\n <b/></a>",
        ),
        (
            "text/event-stream",
            b"id: 1\ndata: {\"pin\":1,\ndata: \"a\":2}\n\n",
            b"id: 1\ndata: {\"a\":2}\n\n",
        ),
        (
            "application/cbor",
            b"\xa2\x63pin\x01\x01\xc1\x02",
            b"\xa1\x01\xc1\x02",
        ),
        (
            "application/connect+json",
            &envelope(0, br#"{"pin":1}"#),
            &envelope(0, b"{}"),
        ),
    ] {
        let written = rewritten(content_type, body, Spelling::AsWritten);
        assert_eq!(
            written.escape_ascii().to_string(),
            expected.escape_ascii().to_string()
        );
    }
}

#[test]
fn the_canonical_form_of_xml_reads_back_as_itself() {
    for body in [
        "<a z='\"' xmlns:p='u' p:b='&lt;'>\r\n <!-- c --><b/><![CDATA[ ]]><c> </c></a>",
        "<a>{<![CDATA[\"b\": 1}]]></a>",
        "<p>one <b>two</b> <i>three</i>\n</p>",
    ] {
        let once = rewritten("text/xml", body, Spelling::Canonical);
        assert_eq!(rewritten("text/xml", &once, Spelling::Canonical), once);
    }
}

#[test]
fn nesting_past_the_limit_is_refused() {
    let elements = "<a>".repeat(100_000);
    let urls = format!(r#"["{}"]"#, "/?a=".repeat(100_000));
    for (content_type, body) in [
        ("text/xml", elements.as_bytes()),
        ("application/json", urls.as_bytes()),
        ("application/cbor", &[0x81; 100_000]),
    ] {
        let error = Tree::of_body(body, Media::parse(content_type))
            .err()
            .unwrap();
        assert_eq!(error.kind(), ErrorKind::Limit);
    }
}
