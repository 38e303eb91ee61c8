//! Which requests count as the same.

use replay_runtime::Request;

use crate::support::messages::{FORM, get, multipart, plain, post, request, upload};
use crate::support::tape::Tape;

#[track_caller]
fn assert_pairs<T: Copy + std::fmt::Debug>(
    build: impl Fn(T) -> Request,
    same: &[[T; 2]],
    different: &[[T; 2]],
) {
    let wrong = |pairs: &[[T; 2]], expected| {
        let is_wrong = |[a, b]: &&[T; 2]| Tape::new().matches(build(*a), build(*b)) != expected;
        pairs.iter().filter(is_wrong).copied().collect::<Vec<_>>()
    };
    let (missed, matched) = (wrong(same, true), wrong(different, false));
    assert!(
        missed.is_empty() && matched.is_empty(),
        "should match: {missed:?}\nshould miss: {matched:?}"
    );
}

#[test]
fn json_is_compared_by_structure_with_numbers_as_written() {
    let same = [
        [
            r#"{"w":3,"h":{"a":1,"b":2}}"#,
            "{ \"h\": {\"b\":2,\"a\":1},\r\n \"w\": 3 }\n",
        ],
        [r#"{"é":"/😀"}"#, r#"{"\u00E9":"\/\ud83d\ude00"}"#],
    ];
    let different = [
        ["[3,4]", "[4,3]"],
        ["[1]", "[1.0]"],
        ["[1]", r#"["1"]"#],
        ["[9007199254740993]", "[9007199254740992]"],
        ["[0.10000000000000000001]", "[0.1]"],
        [r#"{"a":null}"#, "{}"],
        ["{}", "[]"],
        ["{}", ""],
        [r#"{"a":1,"a":2}"#, r#"{"a":2,"a":1}"#],
        [r#"{"a":1,"a":2}"#, r#"{"a":2}"#],
        [r#"["\ud800"]"#, r#"["\ud801"]"#],
        [r#"{"a":1} x"#, r#"{"a":1} y"#],
        [r#"["a b"]"#, r#"["a  b"]"#],
    ];
    assert_pairs(|body| post("/", body), &same, &different);
}

#[test]
fn pairs_are_compared_decoded_and_in_any_order_of_names() {
    let same = [
        ["size=5&page=2", "page=2&size=5"],
        ["q=a+b", "q=a%20b"],
        ["q=%c3%a9", "%71=%C3%A9"],
    ];
    let different = [
        ["t=a&t=b", "t=b&t=a"],
        ["x=1", "x=1&page=2"],
        ["x=1", "x=1&x=1"],
        ["q=a%2Bb", "q=a+b"],
        ["a=1%26b%3D2", "a=1&b=2"],
        ["a%3Db=c", "a=b%3Dc"],
        ["q=%FF", "q=%FE"],
        ["q=a", "Q=a"],
    ];
    assert_pairs(|pairs| get(&format!("/?{pairs}")), &same, &different);
    assert_pairs(|pairs| upload("/", FORM, pairs), &same, &different);
}

#[test]
fn the_origin_and_the_path_are_bound() {
    let same = [
        ["https://API.test:443/a", "https://api.test/a"],
        ["https://api.test", "https://api.test/"],
        ["https://api.test/a%2fb", "https://api.test/a%2Fb"],
        ["https://api.test/a#one", "https://api.test/a#two"],
        ["http://127.0.0.1:41001/a", "http://127.0.0.1:52002/a"],
        ["http://localhost:32768/a", "http://localhost:65535/a"],
        ["http://[::1]:41001/a", "http://[::1]:52002/a"],
    ];
    let different = [
        ["https://api.test/a", "https://other.test/a"],
        ["https://api.test/a", "http://api.test/a"],
        ["https://api.test:41001/a", "https://api.test:52002/a"],
        ["http://127.0.0.1:8080/a", "http://127.0.0.1:32767/a"],
        ["https://api.test/a%2Fb", "https://api.test/a/b"],
        ["https://api.test/a", "https://api.test/A"],
        ["https://api.test/a", "https://api.test/a/"],
    ];
    assert_pairs(|url| Request::new("http", "GET", url), &same, &different);
    assert_pairs(
        |method| request(method, "/"),
        &[["PUT", "PUT"]],
        &[["PUT", "POST"]],
    );
}

#[test]
fn every_http_header_is_bound_that_says_something_of_the_call() {
    let pair = |name| [(name, "a"), (name, "b")];
    let unbound = ["user-agent", "idempotency-key", "traceparent", "x-amz-date"];
    let bound = [
        "accept",
        "x-colour",
        "x-tenant",
        "Range",
        "if-match",
        "if-none-match",
        "x-amz-target",
        "SOAPAction",
        "x-http-method-override",
    ];
    assert_pairs(
        |(name, value)| get("/").with_header(name, value),
        &unbound.map(pair),
        &bound.map(pair),
    );
}

#[test]
fn another_protocol_binds_every_header_that_is_not_volatile() {
    let pair = |name| [(name, "a"), (name, "b")];
    let publish =
        |(name, value)| Request::new("amqp", "publish", "orders").with_header(name, value);
    assert_pairs(
        publish,
        &["x-request-id", "idempotency-key", "traceparent"].map(pair),
        &["priority"].map(pair),
    );
    let parts = [
        [["a", "b", "c"], ["z", "b", "c"]],
        [["a", "bc", ""], ["a", "b", "c"]],
        [["a", "b", "c?x"], ["a", "b", "c?y"]],
    ];
    assert_pairs(
        |[protocol, action, target]| Request::new(protocol, action, target),
        &[],
        &parts,
    );
}

#[test]
fn idempotency_keys_and_signatures_are_volatile_but_other_ids_are_not() {
    let pair = |name| [(name, "1111"), (name, "2222")];
    let signing = [
        "idempotency_key",
        "X-Amz-Signature",
        "X-Amz-Date",
        "oauth_nonce",
        "oauth_timestamp",
    ];
    let resources = ["id", "request_id", "timestamp", "date", "nonce"].map(pair);
    assert_pairs(
        |(name, value)| get(&format!("/?{name}={value}")),
        &signing.map(pair),
        &resources,
    );
    let keys = ["idempotency_key", "idempotencyKey"].map(pair);
    assert_pairs(
        |(name, value)| post("/", format!(r#"{{"{name}":"{value}"}}"#)),
        &keys,
        &resources,
    );
}

#[test]
fn multipart_is_compared_by_its_parts() {
    let form = |(boundary, name, value)| multipart(boundary, &[("title", "Cat"), (name, value)]);
    let cat = ("AAA111", "size", "2");
    assert_pairs(
        form,
        &[[cat, ("BB22", "size", "2")]],
        &[[cat, ("BB22", "size", "3")], [cat, ("BB22", "age", "2")]],
    );
}

#[test]
fn ignore_reaches_nested_fields_forms_and_parts() {
    let tape = Tape::new().with(|b| b.ignore(["$.items[*].id", "$..at", "$['a b']", "$.nonce"]));
    let order = |n, sum| {
        post(
            "/",
            format!(r#"{{"items":[{{"id":{n},"sum":{sum}}}],"x":{{"at":[{n}]}},"a b":{n}}}"#),
        )
    };
    let form = |n, sum| upload("/", FORM, format!("nonce={n}&sum={sum}"));
    let parts =
        |n: u8, sum: u8| multipart("B", &[("nonce", &n.to_string()), ("sum", &sum.to_string())]);
    for build in [order, form, parts] {
        assert!(tape.matches(build(1, 5), build(2, 5)));
        assert!(!tape.matches(build(1, 5), build(2, 6)));
    }
}

#[test]
fn a_normaliser_shapes_the_key_but_not_the_live_call() {
    let without_date = |request: Request| {
        let target = request
            .target()
            .split_inclusive("/reports/")
            .next()
            .unwrap()
            .to_owned();
        request.with_target(target)
    };
    let tape = Tape::new().with(move |b| b.normalize(without_date));
    assert_eq!(
        tape.record([(get("/reports/monday"), Default::default())])
            .sent,
        [get("/reports/monday")]
    );
    tape.replay([get("/reports/friday")]).passed();
}

#[test]
fn a_server_that_is_reached_only_by_a_link_keeps_its_number() {
    let health = |origin: &str| Request::new("http", "GET", format!("http://{origin}/health"));
    let tape = Tape::new();
    tape.record([
        (
            health("127.0.0.1:41001"),
            plain("http://127.0.0.1:41002/health"),
        ),
        (health("127.0.0.1:41002"), plain("second")),
        (health("127.0.0.1:41003"), plain("third")),
    ]);
    let replayed =
        tape.replay(["127.0.0.1:52001", "loopback-2.invalid", "127.0.0.1:52003"].map(health));
    assert_eq!(
        replayed.texts(),
        ["http://loopback-2.invalid/health", "second", "third"]
    );
}
