//! The example of each setting's method. They are not in the table of settings, since each
//! `#[cassette]` expands that.

/// A test that has the setting as an option. Its `#[test]` is shown but not compiled, or the
/// option would not be checked.
macro_rules! as_option {
    ($option:literal) => {
        concat!(
            "```no_run\n# use replay_runtime::cassette;\n#[cassette(\"checkout\", ",
            $option,
            ")]\n# /*\n#[test]\n# */\nfn checks_out() {}\n```"
        )
    };
}

/// Lines that may use `builder`, `record`, `replay`, `file`, `get` and `post`.
macro_rules! with_a_shop {
    ($($line:literal)+) => {
        concat!(
            r##"```
# use replay_runtime::*;
# let store = MemoryStore::new();
# let builder = || Broker::builder(store.clone());
# let file = || String::from_utf8(store.bytes().unwrap().into()).unwrap();
# let get = |path: &str| Request::new("http", "GET", format!("https://shop.test{path}"));
# let post = |path: &str, body: &'static str| {
#     Request::new("http", "POST", format!("https://shop.test{path}")).with_body(body)
# };
# let stock = std::sync::Arc::new(std::sync::atomic::AtomicU8::new(9));
# let run = |builder: BrokerBuilder, requests: &[Request]| {
#     let stock = stock.clone();
#     let broker = builder.responder(move |_| {
#         let stock = stock.fetch_sub(1, std::sync::atomic::Ordering::Relaxed);
#         let headers = Headers::from_iter([("date", "Fri, 01 May 2026 12:00:00 GMT")]);
#         let body = format!(r#"{{"seller":"Ada","stock":{stock}}}"#);
#         Ok([ResponseChunk::Head { status: Some(200), headers }, ResponseChunk::data(body)])
#     }).build()?;
#     for request in requests { broker.client().send(request.clone())?; }
#     broker.finish()
# };
# let record = |builder: BrokerBuilder, requests: &[Request]| run(builder.mode(Mode::Record), requests);
# let replay = run;
"##,
            $($line, "\n",)+
            "# Ok::<(), Error>(())\n```"
        )
    };
}

#[rustfmt::skip]
macro_rules! example {
    (ignore) => { with_a_shop! {
        r#"record(builder(), &[get("/tea?ts=1")])?;"#
        r#"replay(builder().ignore(["query:ts"]), &[get("/tea?ts=2")])?;"#
    } };
    (match_headers) => { with_a_shop! {
        r#"let bound = || builder().match_headers(["user-agent"]);"#
        r#"record(bound(), &[get("/tea").with_header("user-agent", "shop/1")])?;"#
        r#"let other = replay(bound(), &[get("/tea").with_header("user-agent", "shop/2")]);"#
        r#"assert_eq!(other.unwrap_err().kind(), ErrorKind::Miss);"#
    } };
    (generated) => { with_a_shop! {
        r#"let followed = || builder().generated(["query:order"]);"#
        r#"record(followed(), &[get("/new?order=A-100731"), get("/orders/A-100731")])?;"#
        r#"replay(followed(), &[get("/new?order=B-552904"), get("/orders/B-552904")])?;"#
    } };
    (unordered) => { with_a_shop! {
        r#"record(builder(), &[get("/teas?id=1&id=2")])?;"#
        r#"replay(builder().unordered(["query:id"]), &[get("/teas?id=2&id=1")])?;"#
    } };
    (redact) => { with_a_shop! {
        r#"record(builder().redact(["$.seller"]), &[get("/tea")])?;"#
        r#"assert!(!file().contains("Ada"));"#
    } };
    (public) => { with_a_shop! {
        r##"let login = post("/login", r#"{"password": "guest"}"#);"##
        r#"record(builder().public(["$.password"]), &[login])?;"#
        r#"assert!(file().contains("guest"));"#
    } };
    (drop) => { with_a_shop! {
        r#"record(builder().drop(["$.seller"]), &[get("/tea")])?;"#
        r#"assert!(!file().contains("seller"));"#
    } };
    (keep) => { with_a_shop! {
        r#"record(builder().keep(["$.stock"]), &[get("/tea")])?;"#
        r#"assert!(file().contains("stock") && !file().contains("seller"));"#
    } };
    (volatile) => { with_a_shop! {
        r#"record(builder(), &[get("/tea")])?;"#
        r#"let again = record(builder().volatile(["$.stock"]), &[get("/tea")])?;"#
        r#"assert!(!again.saved());"#
    } };
    (keep_headers) => { with_a_shop! {
        r#"record(builder().keep_headers(["date"]), &[get("/tea")])?;"#
        r#"assert!(file().contains("01 May 2026"));"#
    } };
    (sealed) => { with_a_shop! {
        r#"record(builder().sealed(true), &[get("/tea")])?;"#
        r#"assert!(!file().contains("/tea"));"#
    } };
    (version) => { with_a_shop! {
        r#"record(builder().version("2025-06"), &[get("/tea")])?;"#
        r#"let newer = replay(builder().version("2026-01"), &[get("/tea")]);"#
        r#"assert_eq!(newer.unwrap_err().kind(), ErrorKind::VersionMismatch);"#
    } };
    (ordered) => { with_a_shop! {
        r#"record(builder(), &[post("/cart", "tea"), post("/cart", "milk")])?;"#
        r#"replay(builder().ordered(false), &[post("/cart", "milk"), post("/cart", "tea")])?;"#
    } };
    (allow_unused) => { with_a_shop! {
        r#"record(builder(), &[get("/tea"), get("/milk")])?;"#
        r#"let outcome = replay(builder().allow_unused(true), &[get("/tea")])?;"#
        r#"assert_eq!(outcome.unused().len(), 1);"#
    } };
    (allow_repeats) => { with_a_shop! {
        r#"record(builder(), &[get("/tea")])?;"#
        r#"replay(builder().allow_repeats(true), &[get("/tea"), get("/tea")])?;"#
    } };
    (allow_opaque) => { with_a_shop! {
        r#"let upload = [post("/backups", "packed").with_header("content-encoding", "lz4")];"#
        r#"assert_eq!(record(builder(), &upload).unwrap_err().kind(), ErrorKind::Uninspectable);"#
        r#"record(builder().allow_opaque(true), &upload)?;"#
    } };
    (origins) => { with_a_shop! {
        r#"let refused = record(builder().origins(["https://sandbox.shop.test"]), &[get("/tea")]);"#
        r#"assert_eq!(refused.unwrap_err().kind(), ErrorKind::Admission);"#
    } };
    (pass_through) => { with_a_shop! {
        r#"let health = Request::new("http", "GET", "http://localhost:8080/health");"#
        r#"record(builder().pass_through(["localhost"]), &[health, get("/tea")])?;"#
        r#"assert!(!file().contains("/health"));"#
    } };
    (read_only) => { with_a_shop! {
        r#"let refused = record(builder().read_only(true), &[post("/cart", "tea")]);"#
        r#"assert_eq!(refused.unwrap_err().kind(), ErrorKind::Admission);"#
    } };
    (max_calls) => { with_a_shop! {
        r#"let refused = record(builder().max_calls(1), &[get("/tea"), get("/milk")]);"#
        r#"assert_eq!(refused.unwrap_err().kind(), ErrorKind::Admission);"#
    } };
    (origin_names) => { with_a_shop! {
        r#"record(builder().origin_names([("shop", "https://shop.test")]), &[get("/tea")])?;"#
        r#"let staging = Request::new("http", "GET", "https://staging.test/tea");"#
        r#"replay(builder().origin_names([("shop", "https://staging.test")]), &[staging])?;"#
    } };
    (secret_origins) => { as_option!(r#"secret_origins = { SHOP_TOKEN = "https://shop.test" }"#) };
    (extra_roots) => { as_option!(r#"extra_roots = ["tests/private-ca.pem"]"#) };
    (client_certificates) => { as_option!(r#"client_certificates = ["client.crt", "client.key"]"#) };
    (intercept) => { as_option!("intercept = false") };
    (record_in_parallel) => { as_option!("record_in_parallel") };
    (rehearse) => { as_option!("rehearse = false") };
    (accept_findings) => { as_option!(r#"accept_findings = ["unsafe-retry POST"]"#) };
}

pub(super) use {as_option, example, with_a_shop};
