//! Recordings as browsers and old tools really leave them.

use replay_runtime::{Broker, FileStore, Request, Response, TransportErrorKind};
use serde_json::{Value, json};

use crate::support::{Project, base64_content, gzip, har, har_get, vendor_token, zip};

const URL: &str = "https://api.test/";

fn imported(entry: Value) -> Response {
    let project = Project::new();
    project.import(har(&[entry])).exits(0);
    project.cassette("out.json").entries()[0].response().clone()
}

#[test]
fn credentials_are_replaced_and_their_places_named() {
    let project = Project::new();
    let token = vendor_token();
    let cookies = [(
        "Set-Cookie",
        "sid=s3ss10n-0f-us3r; Path=/\ntheme=c00kie-numb3r-2",
    )];
    let mut entry = har_get(
        "https://bot:pa55w0rd-x@api.test/?api_key=k3y-0f-the-us3r",
        &cookies,
        json!({"text": token}),
    );
    entry["request"]["headers"] =
        json!([{"name": "Authorization", "value": format!("Bearer {token}")}]);
    let mut ran = project
        .import(har(&[entry.clone(), entry]))
        .exits(0)
        .says("in:2: replaced")
        .says(r#"2 times; to keep it: public = ["query:api_key"]"#);
    for (place, secret) in [
        ("authorization", &*token),
        ("set-cookie", "s3ss10n"),
        ("api_key", "k3y-0f"),
    ] {
        ran = ran.says(place).never_says(secret);
    }
    let cassette = project.read("out.json");
    assert!(
        [&*token, "s3ss10n", "c00kie", "k3y-0f", "pa55w0rd"]
            .iter()
            .all(|secret| !cassette.contains(secret))
    );
    project.run("check out.json").exits(0);
}

#[test]
fn each_kind_of_replaced_credential_passes_check() {
    for credential in [
        "Basic dTpwdzEyMzQ1Njc4",
        "Basic",
        "token 0123456789abcdef",
        r#"Digest username="u", response="0a1b2c3d4e""#,
    ] {
        let project = Project::new();
        let mut entry = har_get(URL, &[], json!({}));
        entry["request"]["headers"] = json!([{"name": "Authorization", "value": credential}]);
        project.import(har(&[entry])).exits(0);
        project.run("check out.json").exits(0);
    }
}

#[test]
fn a_token_that_no_rule_names_stops_the_import_until_one_does() {
    let project = Project::new();
    let token = vendor_token();
    let headers = [
        ("content-type", "application/json"),
        ("content-encoding", "gzip"),
    ];
    let recording = har(&[har_get(
        URL,
        &headers,
        base64_content(&gzip(json!({"note": token}).to_string().as_bytes())),
    )]);
    project
        .import(&recording)
        .exits(1)
        .says("$.note")
        .says("redact")
        .never_says(&token);
    assert!(!project.has("out.json"));
    project.write("cassette.toml", "redact = ['$.note']");
    project
        .import(&recording)
        .exits(0)
        .says("replaced response $.note");
}

#[test]
fn a_body_is_decoded_whether_or_not_the_recorder_did_so() {
    let zstd = b"\x28\xb5\x2f\xfd\x20\x02\x11\x00\x00hi";
    for (coding, stored) in [
        ("gzip", &b"hi"[..]),
        ("GZIP", &gzip(b"hi")),
        ("gzip, gzip", &gzip(&gzip(b"hi"))),
        ("deflate", b"\x78\x9c\xcb\xc8\x04\x00\x01\x3b\x00\xd2"),
        ("deflate", b"\xcb\xc8\x04\x00"),
        ("br", b"\x8b\x00\x80hi\x03"),
        ("zstd", zstd),
    ] {
        let response = imported(har_get(
            URL,
            &[("content-encoding", coding), ("content-length", "77")],
            base64_content(stored),
        ));
        let header = |name| response.headers().get(name);
        assert_eq!(
            (&response.body()[..], header("content-encoding")),
            (&b"hi"[..], None),
            "{coding}"
        );
        assert_eq!(header("content-length"), Some(&b"2"[..]));
    }
}

#[test]
fn a_compressed_download_stays_as_it_is() {
    assert_eq!(
        imported(har_get(URL, &[], base64_content(&gzip(b"hi")))).body(),
        gzip(b"hi")
    );
}

#[test]
fn text_that_har_transcoded_is_declared_as_utf8() {
    let response = imported(har_get(
        URL,
        &[("content-type", "text/html; charset=ISO-8859-1")],
        json!({"text": "é"}),
    ));
    assert_eq!(
        response.headers().get("content-type").unwrap(),
        b"text/html; charset=utf-8"
    );
}

#[test]
fn text_that_is_wrongly_marked_as_base64_and_headers_as_pairs_are_read() {
    let mut entry = har_get(URL, &[], json!({"encoding": "base64", "text": "<plain/>"}));
    entry["response"]["headers"] = json!([["X-Colour", "red"]]);
    let response = imported(entry);
    assert_eq!(
        (&response.body()[..], response.headers().get("x-colour")),
        (&b"<plain/>"[..], Some(&b"red"[..]))
    );
}

#[test]
fn a_request_body_that_was_not_saved_gets_a_warning_whose_advice_works() {
    let project = Project::new();
    let upload = |name: &str, value: &str| {
        let request =
            json!({"method": "PUT", "url": URL, "headers": [{"name": name, "value": value}]});
        har(&[json!({"request": request, "response": {"status": 201}})])
    };
    project
        .import(upload("content-length", "0"))
        .exits(0)
        .never_says("warning");
    for (name, value) in [
        ("content-length", "10"),
        ("content-type", "multipart/form-data; boundary=x"),
    ] {
        project
            .import(upload(name, value))
            .exits(0)
            .says("in:2: this request's body")
            .says(r#"ignore = ["$"]"#);
    }
    let broker = Broker::builder(FileStore::new(project.path("out.json")))
        .ignore(["$"])
        .build()
        .unwrap();
    assert_eq!(
        broker
            .client()
            .send(Request::new("http", "PUT", URL).with_body("photo"))
            .unwrap()
            .status(),
        Some(201)
    );
}

#[test]
fn a_failed_request_becomes_a_transport_failure() {
    let entry = json!({
        "request": {"method": "GET", "url": URL},
        "response": {"status": 0, "_error": "net::ERR_TIMED_OUT"},
    });
    assert_eq!(
        imported(entry).error().unwrap().kind(),
        TransportErrorKind::TimedOut
    );
}

#[test]
fn a_query_outside_the_url_and_half_a_surrogate_pair_are_read() {
    let project = Project::new();
    let mut entry = har_get(URL, &[], json!({"text": "HALF \\ud83d"}));
    entry["request"]["queryString"] = json!([{"name": "q", "value": "a&b"}]);
    project
        .import(har(&[entry]).replace("HALF", r"\ud83d\ude00\ud83d"))
        .exits(0);
    let cassette = project.cassette("out.json");
    assert_eq!(
        cassette.entries()[0].request().unwrap().target(),
        "https://api.test/?q=a%26b"
    );
    assert_eq!(
        cassette.entries()[0].response().body(),
        "😀\u{fffd} \\ud83d"
    );
}

#[test]
fn what_cannot_be_replayed_is_skipped_by_line() {
    let project = Project::new();
    let mut upgrade = har_get(URL, &[], json!({}));
    upgrade["response"]["status"] = 101.into();
    let cut = har_get(
        URL,
        &[("content-encoding", "gzip")],
        base64_content(&gzip(b"hello")[..14]),
    );
    let unsaved = har_get(URL, &[("bad name", "x")], json!({"size": 9}));
    let ran = project
        .import(har(&[
            har_get("data:text/plain,x", &[], json!({})),
            upgrade.clone(),
            cut,
            unsaved,
        ]))
        .exits(0);
    let ran = ran
        .says("in:2: skipped")
        .says("in:3: skipped")
        .says("in:4: skipped")
        .says("1 call from");
    ran.says("in:5: this body was not saved")
        .says("in:5: left out a header");
    project
        .import(har(&[upgrade]))
        .exits(1)
        .says("no call can be imported");
}

#[test]
fn only_playwrights_own_attachments_are_read() {
    let project = Project::new();
    let name = format!("{}.txt", "ab".repeat(20));
    let recording = |file: &str| har(&[har_get(URL, &[], json!({"_file": file}))]);
    project.write(&name, "beside");
    project.write("notes.txt", "private");
    let archive = zip(
        zip::CompressionMethod::Deflated,
        &[("har.har", recording(&name).as_bytes()), (&name, b"inside")],
    );
    for (file, body) in [
        (recording(&name).into(), "beside"),
        (archive, "inside"),
        (recording("notes.txt").into(), ""),
    ] {
        project.import(file).exits(0);
        assert_eq!(
            project.cassette("out.json").entries()[0].response().body(),
            body
        );
    }
}

#[test]
fn another_tools_markers_pass_check() {
    let project = Project::new();
    let marked = json!({"text": r#"{"access_key": "[SANITIZED]"}"#});
    let link = json!({"text": r#"{"url": "https://s3.test/a?AWSAccessKeyID=SANITIZED"}"#});
    let later = format!("{URL}?AWSAccessKeyID=SANITIZED");
    let entries = [har_get(URL, &[], marked), har_get(&later, &[], link)];
    project.import(har(&entries)).exits(0);
    project.run("check out.json").exits(0);
}

#[test]
fn a_long_list_of_replaced_places_is_cut_short() {
    let query: String = (0..40).map(|n| format!("password{n}=hunter{n}&")).collect();
    let entry = har_get(&format!("{URL}?{query}"), &[], json!({}));
    let project = Project::new();
    project
        .import(har(&[entry]))
        .exits(0)
        .says("replaced 28 more places")
        .never_says("hunter");
}
