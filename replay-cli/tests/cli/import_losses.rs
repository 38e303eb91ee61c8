//! Recorders that changed or lost something on the way to their file.

use replay_runtime::{Entry, Request};
use serde_json::{Value, json};

use crate::support::{Project, Ran, base64_content, gzip, har, har_get};

const URL: &str = "https://api.test/";

/// The first entry, and what `import` said. Whatever it writes must pass `check`.
fn import(recording: impl AsRef<[u8]>) -> (Entry, Ran) {
    let project = Project::new();
    let ran = project.import(recording).exits(0);
    project.run("check out.json").exits(0);
    (project.cassette("out.json").entries()[0].clone(), ran)
}

fn request(recording: impl AsRef<[u8]>) -> Request {
    import(recording).0.request().unwrap().clone()
}

fn har_post(length: Option<usize>, data: Value) -> String {
    let mut entry = har_get(URL, &[], json!({}));
    entry["request"]["method"] = "POST".into();
    entry["request"]["postData"] = data;
    if let Some(length) = length {
        entry["request"]["headers"] = json!([{"name": "Content-Length", "value": length}]);
    }
    har(&[entry])
}

#[test]
fn early_betamax_has_a_status_code() {
    let call = json!({
        "request": {"method": "GET", "uri": URL, "body": "", "headers": {}},
        "response": {"status_code": 201, "body": {"string": "made"}, "headers": {}},
    });
    let (entry, _) =
        import(json!({"http_interactions": [call], "recorded_with": "betamax"}).to_string());
    assert_eq!(entry.response().status(), Some(201));
    assert_eq!(entry.response().body(), "made");
}

#[test]
fn a_decompressed_body_has_no_checksum_of_the_compressed_one() {
    for checksum in [
        "X-Amz-Crc32",
        "x-amz-checksum-sha256",
        "x-ms-content-crc64",
        "Content-MD5",
    ] {
        let headers = [("Content-Encoding", "gzip"), (checksum, "12345")];
        let (entry, _) = import(har(&[har_get(URL, &headers, base64_content(&gzip(b"{}")))]));
        assert_eq!(entry.response().body(), "{}");
        assert_eq!(
            entry.response().headers().get(&checksum.to_lowercase()),
            None
        );

        let (entry, _) = import(har(&[har_get(URL, &headers[1..], json!({"text": "{}"}))]));
        assert!(
            entry
                .response()
                .headers()
                .get(&checksum.to_lowercase())
                .is_some()
        );
    }
}

#[test]
fn a_body_shorter_than_its_content_length_gets_a_warning() {
    let said = |headers: &[(&str, &str)]| {
        import(har(&[har_get(URL, headers, json!({"text": "start"}))])).1
    };
    said(&[("Content-Length", "5000")]).says("in:2: this response's body has 5 of the 5000 bytes");
    said(&[("Content-Length", "5")]).never_says("warning");
    said(&[("Content-Length", "25"), ("Content-Encoding", "gzip")]).never_says("warning");

    let (_, ran) = import(har_post(
        Some(90),
        json!({"mimeType": "text/plain", "text": "start"}),
    ));
    ran.says("this request's body has 5 of the 90 bytes");
}

#[test]
fn an_upload_whose_file_was_emptied_gets_a_warning() {
    const WARNING: &str = "a file that this request uploads was not saved";
    let media_type = "multipart/form-data; boundary=b";
    let form = |file: &str, content: &str| {
        let head = format!("Content-Disposition: form-data; name=\"f\"; filename=\"{file}\"");
        format!("--b\r\n{head}\r\n\r\n{content}\r\n--b--\r\n")
    };
    let said = |length, text| {
        import(har_post(
            length,
            json!({"mimeType": media_type, "text": text}),
        ))
        .1
    };
    said(None, form("a.png", "")).says(WARNING);
    said(Some(9000), form("a.png", "")).says(WARNING);
    said(None, form("a.txt", "hello")).never_says(WARNING);
    said(None, form("", "")).never_says(WARNING);
    said(Some(form("empty", "").len()), form("empty", "")).never_says(WARNING);

    for value in ["", "(binary)"] {
        let params = json!([{"name": "f", "fileName": "a.png", "value": value}]);
        let (_, ran) = import(har_post(
            None,
            json!({"mimeType": media_type, "params": params}),
        ));
        ran.says(WARNING);
    }
}

#[test]
fn a_binary_request_that_was_saved_as_latin_1_gets_its_bytes_back() {
    let cases: [(_, _, _, &[u8]); 6] = [
        (
            Some(3),
            "application/x-thing",
            "a\u{e9}\u{ff}",
            b"a\xe9\xff",
        ),
        (
            None,
            "application/x-protobuf",
            "\u{8}\u{96}\u{1}",
            b"\x08\x96\x01",
        ),
        (None, "image/png", "\u{89}PNG", b"\x89PNG"),
        (
            Some(5),
            "application/octet-stream",
            "café",
            "café".as_bytes(),
        ),
        (None, "text/plain", "café", "café".as_bytes()),
        (None, "application/octet-stream", "5 €", "5 €".as_bytes()),
    ];
    for (length, media_type, text, bytes) in cases {
        let sent = request(har_post(
            length,
            json!({"mimeType": media_type, "text": text}),
        ));
        assert_eq!(sent.body(), bytes, "{media_type}");
    }
}

#[test]
fn a_host_is_imported_as_punycode() {
    for (saved, sent) in [
        ("https://bücher.test/ü", "https://xn--bcher-kva.test/%C3%BC"),
        (
            "http://B%C3%BCcher.test:8080/?q=1",
            "http://xn--bcher-kva.test:8080/?q=1",
        ),
    ] {
        assert_eq!(
            request(har(&[har_get(saved, &[], json!({}))])).target(),
            sent
        );
    }
}

#[test]
fn numbers_in_an_aiohttp_body_are_imported_as_they_were_sent() {
    let yaml = "interactions:
- request: {method: POST, uri: 'https://api.test/', body: {a: 1.0e-07, b: 1.5e+20, c: 2.0}}
  response: {status: {code: 200}}";
    let json = r#"{"interactions": [{
        "request": {"method": "POST", "uri": "https://api.test/",
                    "body": {"a": 1e-07, "b":1.5e+20 , "c": 2.0}},
        "response": {"status": {"code": 200}}}]}"#;
    for recording in [yaml, json] {
        assert_eq!(
            request(recording).body(),
            r#"{"a":1e-07,"b":1.5e+20,"c":2.0}"#
        );
    }
}
