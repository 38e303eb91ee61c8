use replay_runtime::{Broker, FileStore, Request};
use zip::CompressionMethod;

use crate::support::{Project, SHOP_FIXTURES, fixture, gzip, zip};

#[track_caller]
fn assert_replays_the_shop(project: &Project) {
    let broker = Broker::builder(FileStore::new(project.path("out.json")))
        .build()
        .unwrap();
    let user = broker
        .client()
        .send(Request::new(
            "http",
            "GET",
            "https://shop.test/users/7?fields=name",
        ))
        .unwrap();
    assert_eq!(
        (user.status(), &user.body()[..]),
        (Some(200), r#"{"id":7,"name":"Zoë"}"#.as_bytes())
    );
    assert_eq!(user.headers().get("content-encoding"), None);
    assert!(matches!(
        user.headers().get("content-length"),
        None | Some(b"22")
    ));

    let form =
        Request::new("http", "POST", "https://shop.test/badges").with_body("size=2&shape=round");
    let badge = broker
        .client()
        .send(form.with_header("content-type", "application/x-www-form-urlencoded"))
        .unwrap();
    assert_eq!(
        (badge.status(), &badge.body()[..]),
        (Some(201), &b"\x00\xff\xc3\x28"[..])
    );
    broker.finish().unwrap();
}

#[test]
fn each_format_is_told_by_its_content_and_replays() {
    for (name, format) in SHOP_FIXTURES {
        let project = Project::new();
        project
            .import(fixture(name))
            .exits(0)
            .says(&format!("2 calls from in ({format})"));
        assert_replays_the_shop(&project);
    }
}

#[test]
fn line_ends_and_a_byte_order_mark_change_nothing() {
    for (name, _) in SHOP_FIXTURES {
        let project = Project::new();
        let text = String::from_utf8(fixture(name)).unwrap();
        project.import(&text).exits(0);
        let expected = project.read("out.json");
        let utf16 = format!("\u{feff}{text}")
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect();
        for variant in [
            format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes(),
            format!("\n{text}\n\n").into(),
            utf16,
        ] {
            project.import(variant).exits(0);
            assert_eq!(project.read("out.json"), expected, "{name}");
        }
    }
}

#[test]
fn compressed_recordings_are_unpacked() {
    let mut zlib = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
    std::io::Write::write_all(&mut zlib, &fixture("ruby-vcr.yml")).unwrap();
    let rvcr = zip(
        CompressionMethod::Bzip2,
        &[("test.vcr.json", &fixture("rvcr.vcr.json"))],
    );
    for packed in [zlib.finish().unwrap(), gzip(&fixture("browser.har")), rvcr] {
        let project = Project::new();
        project.import(packed).exits(0);
        assert_replays_the_shop(&project);
    }
}

#[test]
fn interposition_keeps_other_protocols_and_their_chunks() {
    let project = Project::new();
    project
        .import(fixture("interposition.json"))
        .exits(0)
        .says("(interposition)");
    let broker = Broker::builder(FileStore::new(project.path("out.json")))
        .build()
        .unwrap();
    let range = Request::new("redis", "LRANGE", "queue")
        .with_header("db", "2")
        .with_body("0 -1");
    assert_eq!(
        broker.client().send(range).unwrap().chunks(),
        ["first", "second"]
    );
}

#[test]
fn each_shape_of_a_vcrpy_body_gives_the_bytes_that_were_sent() {
    for (body, expected) in [
        ("!!python/unicode 'a=1'", "a=1"),
        (
            "!!python/object/new:_io.BytesIO {state: !!python/tuple [!!binary YWI=, 0, null]}",
            "ab",
        ),
        (
            "!!python/object/apply:builtins.iter {args: [[!!binary YQ==, !!binary Yg==]], state: \
             0}",
            "ab",
        ),
        ("{b: [1, two], a: null}", r#"{"a":null,"b":[1,"two"]}"#),
        ("'one\u{2028}      two'", "one\u{2028}two"),
        ("|-\n      one\u{2028}       two", "one\u{2028} two"),
    ] {
        let project = Project::new();
        let request =
            format!("request:\n    method: POST\n    uri: http://api.test/\n    body: {body}");
        project
            .import(format!(
                "interactions:\n- {request}\n  response: {{status_code: 200, content: ok}}\n"
            ))
            .exits(0);
        let cassette = project.cassette("out.json");
        assert_eq!(cassette.entries()[0].request().unwrap().body(), expected);
        assert_eq!(cassette.entries()[0].response().body(), "ok");
    }
}

#[test]
fn ruby_vcr_text_is_served_in_its_own_encoding_and_placeholders_are_escaped() {
    let project = Project::new();
    let request = "request: {method: get, uri: 'https://api.test/<LOGIN>'}";
    let response = "response: {status: {code: 200}, body: {encoding: ISO-8859-1, string: café}}";
    project
        .import(format!("http_interactions:\n- {request}\n  {response}\n"))
        .exits(0);
    let cassette = project.cassette("out.json");
    assert_eq!(
        cassette.entries()[0].request().unwrap().target(),
        "https://api.test/%3CLOGIN%3E"
    );
    assert_eq!(cassette.entries()[0].response().body(), b"caf\xe9"[..]);
}
