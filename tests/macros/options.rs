//! Every option of `#[cassette]`, and every way to write a value.

use replay_runtime::{BrokerBuilder, Client, Request, ResponseChunk, cassette};

const NONCE: &str = "query:nonce";
const VERSION: &str = "2024-06-01";
const BUDGET: usize = 3;

fn live(builder: BrokerBuilder) -> BrokerBuilder {
    builder.responder(|_: &Request| {
        let headers = [
            ("content-type", "application/json"),
            ("x-request-id", "kept"),
        ]
        .into_iter()
        .collect();
        let body =
            r#"{"user":{"name":"Ada","pin":"4921","age":36,"password":"none"},"at":1,"other":0}"#;
        Ok([
            ResponseChunk::Head {
                status: Some(200),
                headers,
            },
            ResponseChunk::data(body),
        ])
    })
}

fn get_user() -> replay_runtime::Response {
    let request = Request::new(
        "http",
        "GET",
        format!("https://api.test/user?nonce={}", fastrand::u32(..)),
    );
    Client::default()
        .send(request.with_header("x-tenant", "a"))
        .unwrap()
}

#[cassette(
    "macros/named/every option",
    ignore = ["query:nonce", "$.ts"],
    match_headers = ["x-tenant"],
    generated = ["uuid", "time", "port", "$.id"],
    unordered = ["$.roles"],
    redact = ["$.user.pin"],
    public = ["$.user.password"],
    drop = ["$.user.age"],
    keep = ["$.user", "$.at"],
    volatile = ["$.at"],
    keep_headers = ["x-request-id"],
    sealed,
    version = "2024-06-01",
    ordered,
    allow_unused,
    allow_repeats,
    allow_opaque,
    origins = ["https://api.test"],
    origin_names = { api = "https://api.test" },
    secret_origins = { "API_TOKEN" = "https://api.test" },
    extra_roots = [],
    client_certificates = [],
    pass_through = ["localhost"],
    intercept = false,
    record_in_parallel,
    rehearse,
    accept_findings = ["ignored", "unsafe-retry POST"],
    read_only,
    max_calls = 2,
    configure = live,
)]
#[test]
fn every_option() {
    let response = get_user();
    let body: serde_json::Value = serde_json::from_slice(&response.body()).unwrap();
    assert_eq!(response.headers().get("x-request-id"), Some(&b"kept"[..]));
    assert_eq!(
        (&body["user"]["name"], &body["user"]["password"]),
        (&"Ada".into(), &"none".into())
    );
    assert!(
        body["user"]["age"].is_null() && body["other"].is_null(),
        "{body}"
    );
}

#[test]
fn every_option_leaves_out_no_setting() {
    macro_rules! names {
        ({} $($(#[$doc:meta])* $name:ident: $kind:ident),* $(,)?) => { [$(stringify!($name)),*] };
    }
    let written: Vec<_> = include_str!("options.rs")
        .lines()
        .filter_map(|line| line.trim().split([' ', ',']).next())
        .collect();
    for name in replay_runtime::__settings_table! { names! {} } {
        assert!(written.contains(&name), "{name}");
    }
}

#[test]
fn the_options_show_in_the_file() {
    let file = include_str!("../cassettes/macros/named/every option.json");
    let cassette = replay_runtime::Cassette::from_bytes(file).unwrap();
    let [entry] = cassette.entries() else {
        panic!("{file}")
    };
    assert_eq!(
        (entry.request(), entry.provider_version()),
        (None, Some(VERSION))
    );
    assert!(!file.contains("\"4921\""));
}

#[cassette(ignore = [NONCE], keep = concat!("$.", "at"), version = VERSION, max_calls = BUDGET, sealed = true, ordered = false, configure = self::live)]
#[test]
fn values_may_be_constants() {
    assert_eq!(get_user().body(), r#"{"at":1}"#);
}
