//! Bodies are matched by structure, at every depth.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use replay_runtime::Request;
use serde_json::json;

use crate::support::bodies::{CONNECT_JSON, XML, batch, envelope, form, joined_parts, miss, mixed};
use crate::support::codings::encode;
use crate::support::messages::{get, multipart, plain, post, upload};
use crate::support::tape::Tape;
use crate::support::text::{assert_mentions, assert_omits};

fn xml(body: &str) -> Request {
    upload("/", XML, body)
}

#[test]
fn the_spelling_of_xml_does_not_count() {
    let recorded = r#"<a x="1" y="&lt;"><b>t &amp; u</b><c/></a>"#;
    for sent in [
        r#"<a y='&#60;'  x='1'><b>t &amp; u</b><c></c></a>"#,
        "<?xml version='1.0'?>\n<a x='1' y='&lt;'>\n  <b>t &amp; u</b>\n  <c />\n</a>\n",
        r#"<a x="1" y="&lt;"><!-- note --><b><![CDATA[t & u]]></b><c/></a>"#,
    ] {
        assert!(Tape::new().matches(xml(recorded), xml(sent)), "{sent}");
    }
}

#[test]
fn the_meaning_of_xml_counts() {
    for [recorded, sent] in [
        ["<a><b/><c/></a>", "<a><c/><b/></a>"],
        ["<a>x y</a>", "<a>x  y</a>"],
        ["<a> </a>", "<a/>"],
        ["<a b='1'/>", "<a><b>1</b></a>"],
        ["<a xmlns='urn:one'/>", "<a xmlns='urn:two'/>"],
        ["<a>&lt;b/&gt;</a>", "<a><b/></a>"],
        ["<a>x&#13;y</a>", "<a>xy</a>"],
        ["<a b='x &amp; y'/>", "<a b='x & y'/>"],
        ["<a>&nbsp;</a>", "<a>&amp;nbsp;</a>"],
        ["<a><b></a>", "<a><b> </a>"],
    ] {
        assert!(!Tape::new().matches(xml(recorded), xml(sent)), "{sent}");
    }
}

#[test]
fn ignore_reaches_into_a_soap_envelope() {
    let soap = |nonce: &str, city: &str| {
        xml(&format!(
            "<s:Envelope xmlns:s='urn:soap' xmlns:w='urn:wsse'>\
             <s:Header><w:Nonce Type='text'>{nonce}</w:Nonce></s:Header>\
             <s:Body><Weather><City>{city}</City></Weather></s:Body></s:Envelope>"
        ))
    };
    let tape = Tape::new().with(|b| b.ignore(["$..Nonce"]));
    assert!(tape.matches(soap("one", "Oslo"), soap("two", "Oslo")));
    let report = miss(&tape, soap("one", "Oslo"), soap("two", "Lima"));
    assert_mentions(&report, &["$.Envelope.Body.Weather.City: Oslo → Lima"]);
    assert_omits(&report, &["Nonce:"]);
}

#[test]
fn json_is_matched_by_structure_wherever_it_is() {
    let nestings: [fn(&str) -> Request; 9] = [
        |json| form(&[("payload", json)]),
        |json| {
            get(&format!(
                "/?{}",
                str::from_utf8(form(&[("q", json)]).body()).unwrap()
            ))
        },
        |json| post("/", json!({ "arguments": json })),
        |json| post("/", json!({ "data": STANDARD.encode(json) })),
        |json| multipart("B", &[("meta", json)]),
        |json| xml(&format!("<a><![CDATA[{json}]]></a>")),
        |json| batch(["A", "B"], "PUT /people(2)", json),
        |json| upload("/", CONNECT_JSON, envelope(0, json)),
        |json| upload("/", CONNECT_JSON, envelope(1, encode("gzip", json))),
    ];
    let tape = Tape::new().with(|b| b.ignore(["$..ts"]));
    for (index, nest) in nestings.iter().enumerate() {
        let recorded = || nest(r#"{"ts":1,"to":"ann","n":5}"#);
        let same = nest(r#"{"n": 5, "to": "ann", "ts": 2222}"#);
        assert!(tape.matches(recorded(), same), "nesting {index}");
        let report = miss(&tape, recorded(), nest(r#"{"ts":1,"to":"bob","n":5}"#));
        assert_mentions(report, &[r#".to: "ann" → "bob""#]);
    }
}

#[test]
fn multipart_is_matched_by_parts_whatever_is_around_them() {
    let body = |boundary: &str, size: &str| {
        let part = |name: &str, value: &str| {
            format!("Content-Disposition: form-data; name=\"{name}\"\r\n\r\n{value}")
        };
        joined_parts(
            boundary,
            &[part("size", size), part("password", "tall green horse")],
        )
    };
    let layouts: [fn(String) -> String; 4] = [
        |body| format!("This is a message in MIME format.\r\n{body}"),
        |body| format!("{body}An epilogue.\r\n"),
        |body| body.replace("\r\n", "\n"),
        |body| body.trim_end().to_owned(),
    ];
    for layout in layouts {
        let request = |boundary: &str, size: &str| {
            let content_type = format!("multipart/form-data; boundary=\"{boundary}\"");
            upload("/", &content_type, layout(body(boundary, size)))
        };
        let tape = Tape::new();
        tape.record([(request("one", "2"), plain(""))]);
        assert_omits(tape.contents(), &["tall green horse"]);
        tape.replay([request("another", "2")]).passed();
        assert!(!tape.matches(request("one", "2"), request("another", "3")));
    }
}

#[test]
fn a_batch_matches_with_any_boundaries_but_only_its_own_requests() {
    let tape = Tape::new();
    let recorded = || batch(["batch_1", "set_1"], "PUT /people(2)", "{}");
    let sent = |write| batch(["batch_22", "set_22"], write, "{}");
    assert!(tape.matches(recorded(), sent("PUT /people(2)")));
    let report = miss(&tape, recorded(), sent("PUT /people(3)"));
    assert_mentions(report, &["$[1][0].url: /people(2) → /people(3)"]);
    let report = miss(&tape, recorded(), sent("DELETE /people(2)"));
    assert_mentions(report, &["PUT /people(2) HTTP/1.1 → DELETE /people(2)"]);
}

#[test]
fn the_parts_of_a_batch_keep_their_order() {
    let request = |texts: [&str; 2]| {
        let parts = texts.map(|text| format!("\r\n{text}"));
        upload("/", &mixed("B"), joined_parts("B", &parts))
    };
    assert!(!Tape::new().matches(request(["a", "b"]), request(["b", "a"])));
}

#[test]
fn a_file_counts_byte_for_byte_and_so_does_its_name() {
    let request = |name: &str, content: &str| {
        let head = format!("Content-Disposition: form-data; name=\"f\"; filename=\"{name}\"");
        let body = joined_parts("B", &[format!("{head}\r\n\r\n{content}")]);
        upload("/", "multipart/form-data; boundary=B", body)
    };
    let tape = Tape::new();
    assert!(!tape.matches(request("a", "[1,2]"), request("a", "[1, 2]")));
    let report = miss(&tape, request("cat.json", "[]"), request("dog.json", "[]"));
    assert_mentions(report, &["cat.json", "dog.json"]);
}
