//! Scripts for the parts of a request that are matched.

use replay_runtime::Request;
use serde_json::json;

use super::session::{Case, Session};
use crate::support::codings::encode;
use crate::support::messages::{FORM, JSON, get, multipart, plain, post, request, upload};
use crate::support::tokens::shaped;

pub const CASES: &[Case] = &[
    Case {
        name: "bodies",
        settings: "",
        script: bodies,
    },
    Case {
        name: "headers",
        settings: r#"match_headers = ["x-matched"]"#,
        script: headers,
    },
    Case {
        name: "volatile",
        settings: "",
        script: volatile,
    },
    Case {
        name: "ignored",
        settings: r#"ignore = ["$.nonce", "$..ts", "$.list[0]", "query:ts", "header:if-match"]"#,
        script: ignored,
    },
    Case {
        name: "origins",
        settings: r#"origin_names = { search = "http://localhost:9200" }"#,
        script: origins,
    },
];

fn bodies(s: &Session) {
    s.ask(request(s.vary("the method", "PUT", "PATCH"), "/method"));
    s.ask(get(s.vary("the path", "/items/1", "/items/2")));
    s.ask(get(s.vary("the case of an escape", "/a%2fb", "/a%2Fb")));
    s.ask(get(s.vary("a query value", "/find?q=tea", "/find?q=milk")));
    s.ask(get(s.vary(
        "the order of query names",
        "/q?a=1&b=2",
        "/q?b=2&a=1",
    )));
    s.ask(get(s.vary(
        "the order of query values",
        "/r?a=1&a=2",
        "/r?a=2&a=1",
    )));

    let name = s.vary("a JSON string", "Zoë", "Zoe");
    s.ask(post(
        "/json",
        json!({"user": {"name": name, "tags": [null, true]}}),
    ));
    s.ask(post(
        "/spelling",
        s.vary(
            "JSON spelling",
            r#"{"a":1,"b":"/"}"#,
            r#"{ "b": "\/", "a": 1 }"#,
        ),
    ));
    s.ask(post(
        "/number",
        s.vary("a JSON number's form", "[1]", "[1.0]"),
    ));
    s.ask(post(
        "/items",
        s.vary("the order of JSON items", "[1,2]", "[2,1]"),
    ));
    let inner = s.vary(
        "the spelling of JSON in a string",
        r#"{"a":1,"b":2}"#,
        r#"{"b":2, "a":1}"#,
    );
    let city = s.vary(
        "a field of JSON in a string",
        r#"{"city":"Oslo"}"#,
        r#"{"city":"Rome"}"#,
    );
    s.ask(post("/nested", json!({"first": inner, "arguments": city})));
    let lines = s.vary(
        "a JSON line",
        "{\"a\":1}\n{\"a\":2}\n",
        "{\"a\":1}\n{\"a\":3}\n",
    );
    s.ask(upload("/lines", "application/x-ndjson", lines));

    s.ask(upload(
        "/form",
        FORM,
        s.vary("a form value", "item=tea&n=1", "item=tea&n=2"),
    ));
    s.ask(upload(
        "/form2",
        FORM,
        s.vary("form spelling", "a=x+y&b=2", "b=2&a=x%20y"),
    ));
    let boundary = s.vary("a boundary", "first", "second");
    s.ask(multipart(
        boundary,
        &[
            ("title", s.vary("a part", "Tea", "Milk")),
            ("meta", r#"{"a": 1}"#),
        ],
    ));
    let file = format!(
        "--b\r\nContent-Disposition: form-data; name=\"f\"; filename=\"a.json\"\r\n\r\n{}\r\n--b--\r\n",
        s.vary("a space in a file", r#"{"a":1}"#, r#"{"a": 1}"#)
    );
    s.ask(upload("/file", "multipart/form-data; boundary=b", file));
    let batch = format!(
        "--{0}\r\nContent-Type: application/http\r\n\r\nGET {1} HTTP/1.1\r\n\r\n\r\n--{0}--\r\n",
        "batch",
        s.vary("a URL in a batch", "/people(1)", "/people(2)")
    );
    s.ask(upload("/$batch", "multipart/mixed; boundary=batch", batch));

    s.ask(upload(
        "/xml",
        "text/xml",
        s.vary("XML text", "<a><b>1</b></a>", "<a><b>2</b></a>"),
    ));
    let xml = s.vary(
        "XML spelling",
        "<a x=\"1\" y=\"2\"><b/></a>",
        "<a y='2' x='1'>\n <b/></a>",
    );
    s.ask(upload("/xml2", "application/xml", xml));
    s.ask(upload(
        "/text",
        "text/plain",
        s.vary("a word of text", "one\ntwo\n", "one\ntoo\n"),
    ));
    s.ask(upload(
        "/bytes",
        "application/octet-stream",
        [0, 255, s.vary("a byte", 7, 8)],
    ));
    s.ask(upload(
        "/cbor",
        "application/cbor",
        [0xa1, 0x61, b'n', s.vary("a CBOR value", 1, 2)],
    ));
    let message = [0, 0, 0, 0, 2, 0x08, s.vary("a protobuf field", 1, 2)];
    s.ask(upload("/shop.Shop/Get", "application/grpc", message));
    let packed = encode(
        "gzip",
        s.vary("a field under gzip", b"{\"n\":1}", b"{\"n\":2}"),
    );
    s.ask(upload("/gzip", JSON, packed).with_header("content-encoding", "gzip"));
    s.ask(Request::new(
        "sql",
        "query",
        s.vary("a statement", "SELECT 1", "SELECT 2"),
    ));
    let unknown = Request::new("queue", "publish", "orders").with_body("tea");
    s.ask(unknown.with_header("priority", s.vary("a header of another protocol", "1", "2")));

    s.ask(get("/again"));
    s.ask(get("/again"));
    for _ in 0..s.vary("one more call", 1, 2) * s.vary("one call fewer", 1, 0) {
        s.call(get("/last"), plain("last"));
    }
}

fn headers(s: &Session) {
    for (name, recorded, changed) in [
        ("accept", "application/json", "text/csv"),
        ("accept-language", "en", "fr"),
        ("range", "bytes=0-9", "bytes=0-8"),
        ("if-match", "\"a\"", "\"b\""),
        (
            "if-modified-since",
            "Tue, 01 Dec 2026 00:00:00 GMT",
            "Wed, 02 Dec 2026 00:00:00 GMT",
        ),
        ("x-amz-target", "Db.GetItem", "Db.PutItem"),
        ("soapaction", "Get", "Put"),
        ("stripe-version", "2026-01-01", "2026-02-01"),
        ("x-tenant", "north", "south"),
        ("x-amz-acl", "private", "public-read"),
        ("x-matched", "1", "2"),
        ("x-colour", "red", "blue"),
        ("x-sdk-version", "1.0", "1.1"),
        ("user-agent", "shop/1", "shop/2"),
        ("host", "api.test", "other.test"),
    ] {
        s.ask(get(&format!("/{name}")).with_header(name, s.vary(name, recorded, changed)));
    }
    let media = s.vary("a media type", "text/plain", "text/csv");
    s.ask(upload("/media", media, "a"));
    let spelling = s.vary(
        "a media type's spelling",
        "text/plain; charset=utf-8",
        "Text/Plain;charset=UTF-8",
    );
    s.ask(upload("/spelling", spelling, "a"));

    let with = |path, name| get(path).with_header(name, "1");
    s.ask(s.vary(
        "a bound header is left out",
        with("/a", "prefer"),
        get("/a"),
    ));
    s.ask(s.vary("a bound header is added", get("/b"), with("/b", "prefer")));
    s.ask(s.vary(
        "another header is left out",
        with("/c", "x-colour"),
        get("/c"),
    ));
    s.ask(s.vary("another header is added", get("/d"), with("/d", "x-colour")));
    s.ask(s.vary(
        "accept: */* is added",
        get("/e"),
        get("/e").with_header("accept", "*/*"),
    ));

    let varied = get("/varied").with_header("x-shade", s.vary("a header in Vary", "dark", "light"));
    s.call(varied, plain("dark").with_header("vary", "X-Shade, Origin"));
    for language in s.vary(
        "the order of calls that differ in a bound header",
        ["en", "fr"],
        ["fr", "en"],
    ) {
        s.call(
            get("/page").with_header("accept-language", language),
            plain(language),
        );
    }
    for colour in s.vary(
        "the order of calls that differ in another header",
        ["red", "blue"],
        ["blue", "red"],
    ) {
        s.call(get("/paint").with_header("x-colour", colour), plain(colour));
    }
    for path in s.vary(
        "the order of two writes",
        ["/first", "/second"],
        ["/second", "/first"],
    ) {
        s.call(post(path, "{}"), plain(path));
    }
}

fn volatile(s: &Session) {
    let fresh = |shape| shaped(shape, fastrand::u64(..));
    let id = || fresh("<hex:8>-<hex:4>-4<hex:3>-8<hex:3>-<hex:12>");

    let charge = post("/charges", "{}");
    let keyed = charge.clone().with_header("idempotency-key", id());
    s.ask(s.vary("an idempotency header is left out", keyed, charge));
    let keyed = json!({"n": 1, "idempotency_key": id(), "ClientToken": id()});
    s.ask(post(
        "/orders",
        s.vary("an idempotency field is left out", keyed, json!({"n": 1})),
    ));
    let keyed = json!({"n": 1, "idempotency_key": id()});
    s.ask(post(
        "/plain",
        s.vary("an idempotency field is added", json!({"n": 1}), keyed),
    ));
    let traced = get("/traced")
        .with_header("x-request-id", id())
        .with_header("traceparent", fresh("00-<hex:32>-<hex:16>-01"));
    s.ask(s.vary("a trace header is left out", traced, get("/traced")));

    let presigned = fresh(
        "X-Amz-Algorithm=AWS4-HMAC-SHA256&X-Amz-Credential=AKIA<base32:16>%2F20260101%2Feu%2Fs3%2Faws4_request\
         &X-Amz-Date=2026010<digit:1>T000000Z&X-Amz-Expires=60&X-Amz-SignedHeaders=host&X-Amz-Signature=<hex:64>",
    );
    let token = s.vary(
        "a security token is added",
        String::new(),
        fresh("&X-Amz-Security-Token=<alnum:60>"),
    );
    s.ask(get(&format!(
        "/{}?{presigned}{token}",
        s.vary("a presigned path", "a.txt", "b.txt")
    )));
    let signed = fresh("timestamp=17<digit:8>&nonce=<hex:16>&signature=<hex:64>");
    s.ask(get(&format!(
        "/signed?side={}&{signed}",
        s.vary("a field beside a signature", "buy", "sell")
    )));
    let oauth = fresh(
        "oauth_consumer_key=shop&oauth_nonce=<alnum:20>&oauth_timestamp=17<digit:8>&oauth_signature=<alnum:28>",
    );
    s.ask(upload("/oauth", FORM, oauth));
    s.ask(
        get("/webhook")
            .with_header("x-signature", fresh("<hex:40>"))
            .with_header("x-nonce", fresh("<hex:16>")),
    );
    s.ask(get(s.vary(
        "a timestamp with no signature",
        "/at?timestamp=1700000000",
        "/at?timestamp=1700000001",
    )));
    s.ask(post(
        "/rpc",
        json!({"jsonrpc": "2.0", "id": s.vary("a JSON-RPC id", 1, 2), "method": "height"}),
    ));
}

fn ignored(s: &Session) {
    let fresh = || fastrand::u32(..);
    let order = json!({
        "item": s.vary("a field beside an ignored one", "tea", "milk"),
        "nonce": fresh(),
        "meta": {"ts": fresh()},
        "list": [fresh(), s.vary("an item after an ignored one", 1, 2)],
    });
    s.ask(post("/json", order));
    s.ask(post(
        "/gone",
        s.vary(
            "an ignored field is left out",
            json!({"nonce": fresh()}),
            json!({}),
        ),
    ));
    s.ask(post(
        "/new",
        s.vary(
            "an ignored field is added",
            json!({}),
            json!({"nonce": fresh()}),
        ),
    ));
    s.ask(get(&format!(
        "/query?ts={}&page={}",
        fresh(),
        s.vary("a query value", 1, 2)
    )));
    s.ask(upload(
        "/form",
        FORM,
        format!("nonce={}&n={}", fresh(), s.vary("a form value", 1, 2)),
    ));
    s.ask(multipart(
        "b",
        &[
            ("nonce", &fresh().to_string()),
            ("n", s.vary("a part", "1", "2")),
        ],
    ));
    s.ask(upload(
        "/xml",
        "text/xml",
        format!("<a><ts>{}</ts></a>", s.vary("an ignored XML element", 1, 2)),
    ));
    let inner = format!(
        "{{\"ts\":{}}}",
        s.vary("an ignored field in a string", 1, 2)
    );
    s.ask(post("/nested", json!({"payload": inner})));
    s.ask(get("/header").with_header("if-match", fresh().to_string()));
}

fn origins(s: &Session) {
    let at = |url: &str| Request::new("http", "GET", url);
    let port = fastrand::u16(40_000..60_000);
    let [first, second] = [port, port + 1].map(|port| format!("http://127.0.0.1:{port}"));
    s.call(
        at(&format!("{first}/health")),
        plain(format!("{first}/next")),
    );
    s.call(
        at(&format!("{second}/health")),
        plain(format!("{second}/next")),
    );
    s.ask(at(&format!(
        "{}/next",
        s.vary("the other random port", &first, &second)
    )));
    s.ask(post("/hooks", json!({"callback": format!("{first}/hook")})));
    s.ask(at(&format!("http://localhost:{}/name", port + 2)));
    s.ask(at(&format!("http://[::1]:{}/six", port + 3)));
    s.ask(at(s.vary(
        "a fixed port",
        "http://127.0.0.1:8080/",
        "http://127.0.0.1:8081/",
    )));
    s.ask(at(s.vary(
        "a named origin",
        "http://localhost:9200/a",
        "http://localhost:9201/a",
    )));
    s.ask(at(s.vary(
        "the host",
        "https://one.test/",
        "https://two.test/",
    )));
    s.ask(at(s.vary(
        "the scheme",
        "https://three.test/",
        "http://three.test/",
    )));
    s.ask(at(s.vary(
        "an origin's spelling",
        "https://four.test/",
        "https://FOUR.test:443/",
    )));
}
