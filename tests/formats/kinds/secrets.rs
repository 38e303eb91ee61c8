//! Scripts with a secret in each place that a request has.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use replay_runtime::Request;
use serde_json::json;

use super::session::{Case, Session, text};
use crate::support::messages::{FORM, get, header, multipart, ok, plain, post, upload};
use crate::support::rows::rows;
use crate::support::tokens::{Encoding, awkward, github, jwt, opaque, shaped};

pub const CASES: &[Case] = &[
    Case {
        name: "detected",
        settings: "",
        script: detected,
    },
    Case {
        name: "credentials",
        settings: "",
        script: credentials,
    },
    Case {
        name: "issued",
        settings: "",
        script: issued,
    },
    Case {
        name: "named_later",
        settings: "",
        script: named_later,
    },
    Case {
        name: "variables",
        settings: "",
        script: variables,
    },
    Case {
        name: "selected",
        settings: r#"
            redact = ["$..pin", "query:pin", "header:x-pin", "$.card"]
            public = ["$.api_key", "query:token"]
            drop = ["$.debug"]
            version = "2026-01"
        "#,
        script: selected,
    },
    Case {
        name: "tables",
        settings: "",
        script: tables,
    },
];

fn detected(s: &Session) {
    let key = |change, seed| opaque(s.vary(change, seed, seed + 100));
    s.ask(get(&format!(
        "/query?api_key={}&q={}",
        key("a key in a query", 1),
        s.vary("a value beside it", 1, 2)
    )));
    let login = json!({
        "user": s.vary("a name beside a password", "ada", "bob"),
        "password": s.vary("a password in JSON", "hunter2!x", "other-9-Pass"),
    });
    s.ask(post("/json", login));
    s.ask(post(
        "/dummy",
        json!({"client_secret": s.vary("a dummy for a secret", &*opaque(2), "test")}),
    ));
    s.ask(get(&format!(
        "/dummy?token={}",
        s.vary("a dummy for a token", &*opaque(3), "test")
    )));
    let full = json!({"n": 1, "password": opaque(4)});
    s.ask(post(
        "/absent",
        s.vary("a password is left out", full, json!({"n": 1})),
    ));
    s.ask(post(
        "/empty",
        json!({"password": s.vary("an empty password", &*opaque(5), "")}),
    ));
    s.ask(post(
        "/number",
        json!({"password": s.vary("a number as a password", 48_213_907, 59_324_018)}),
    ));
    s.ask(post(
        "/list",
        json!({"api_keys": [key("a key in a list", 6), opaque(7)]}),
    ));
    s.ask(upload(
        "/form",
        FORM,
        format!(
            "grant_type=password&client_secret={}",
            key("a secret in a form", 8)
        ),
    ));
    s.ask(multipart(
        "b",
        &[
            ("password", &key("a password in a part", 9)),
            ("user", "ada"),
        ],
    ));
    let xml = format!(
        "<login apiKey=\"{}\"><password>{}</password></login>",
        key("an XML attribute", 10),
        key("an XML element", 11)
    );
    s.ask(upload("/xml", "text/xml", xml));
    s.ask(upload(
        "/text",
        "text/plain",
        format!("user=ada\npassword={}\n", key("a password in text", 12)),
    ));
    s.ask(post(
        "/nested",
        json!({"config": json!({"password": key("a password in a string", 13)}).to_string()}),
    ));
    s.ask(post(
        "/url",
        json!({"dsn": format!("postgres://ada:{}@db.test/shop", key("a password in a URL", 14))}),
    ));
    s.ask(post(
        "/beside",
        json!({"name": "DB_PASSWORD", "value": key("a value beside its name", 15)}),
    ));
    s.ask(post(
        "/above",
        json!({"password": {"S": key("a value below its name", 16)}}),
    ));
    s.ask(post(
        "/vendor",
        json!({"token": github(s.vary("a vendor's token", 17, 117))}),
    ));
    let uuid = shaped(
        "<hex:8>-<hex:4>-4<hex:3>-8<hex:3>-<hex:12>",
        s.vary("a UUID as a key", 18, 118),
    );
    s.ask(post("/uuid", json!({"api_key": uuid})));
    s.ask(post(
        "/jwt",
        json!({"id_token": jwt(s.vary("a JWT", r#"{"sub":"1"}"#, r#"{"sub":"2"}"#))}),
    ));
    let url = format!(
        "https://ada:{}@api.test/userinfo",
        key("a password in the target", 19)
    );
    s.ask(Request::new("http", "GET", url));
    let statement = format!(
        "ALTER ROLE ada PASSWORD '{}'",
        key("a password in a statement", 20)
    );
    s.ask(Request::new("sql", "execute", statement));

    let repeated = key("a key that is also sent with no name", 21);
    s.ask(post(
        &format!("/same/{repeated}"),
        json!({"api_key": repeated, "note": format!("use {repeated} now")}),
    ));
    s.ask(post("/after", json!({"note": repeated})));
    let escaped = awkward(s.vary("a key with escapes", 22, 122));
    s.ask(post(
        &format!("/escaped?k={}", Encoding::Percent.text(&escaped)),
        json!({"api_key": escaped}),
    ));

    s.ask(get(s.vary(
        "a word under `token`",
        "/price?token=ethereum",
        "/price?token=bitcoin",
    )));
    s.ask(get(&format!(
        "/pages?page_token={}",
        key("a page token", 23)
    )));
    s.ask(post("/cache", json!({"cache_key": key("a cache key", 24)})));
    s.ask(post(
        "/label",
        json!({"token_type": s.vary("a token's type", "bearer", "mac")}),
    ));
}

fn credentials(s: &Session) {
    let with = |path, name, value: String| get(path).with_header(name, value);
    let bearer = |path, seed| with(path, "authorization", format!("Bearer {}", opaque(seed)));
    s.ask(bearer("/value", s.vary("a bearer token", 1, 101)));
    s.ask(s.vary(
        "authorization is left out",
        bearer("/gone", 2),
        get("/gone"),
    ));
    s.ask(s.vary("authorization is added", get("/added"), bearer("/added", 3)));
    s.ask(s.vary(
        "only a scheme",
        bearer("/bare", 4),
        with("/bare", "authorization", "Bearer ".into()),
    ));
    let scheme = s.vary("the scheme", "Bearer", "Token");
    s.ask(with(
        "/scheme",
        "authorization",
        format!("{scheme} {}", opaque(5)),
    ));
    let basic = STANDARD.encode(format!(
        "ada:{}",
        opaque(s.vary("a basic password", 6, 106))
    ));
    s.ask(with("/basic", "authorization", format!("Basic {basic}")));
    s.ask(with(
        "/key",
        "x-api-key",
        s.vary("a dummy API key", opaque(7), "test".into()),
    ));
    s.ask(with(
        "/empty",
        "x-api-key",
        s.vary("an empty API key", opaque(8), String::new()),
    ));
    s.ask(s.vary(
        "an API key is left out",
        with("/no-key", "x-api-key", opaque(9)),
        get("/no-key"),
    ));
    s.ask(with(
        "/own",
        "x-shop-secret",
        opaque(s.vary("a header with a secret's name", 10, 110)),
    ));
    s.ask(with(
        "/bound",
        "x-amz-security-token",
        opaque(s.vary("a secret in a bound header", 11, 111)),
    ));
    let [session, theme] = [
        format!("sid={}", opaque(s.vary("a cookie's value", 12, 112))),
        "theme=dark".into(),
    ];
    s.ask(with(
        "/cookies",
        "cookie",
        s.vary(
            "the order of cookies",
            format!("{session}; {theme}"),
            format!("{theme}; {session}"),
        ),
    ));
    s.ask(with(
        "/fewer",
        "cookie",
        s.vary(
            "a cookie is left out",
            format!("{session}; {theme}"),
            theme.clone(),
        ),
    ));
    s.ask(with(
        "/more",
        "cookie",
        s.vary(
            "a cookie is added",
            session.clone(),
            format!("{session}; {theme}"),
        ),
    ));
}

fn issued(s: &Session) {
    let log_in = |user: &str, seed| {
        let tokens = json!({"access_token": opaque(seed), "refresh_token": opaque(seed + 1)});
        s.call_and_note(post("/login", json!({"user": user})), ok(tokens))
    };
    let bearer =
        |path, token: &str| get(path).with_header("authorization", format!("Bearer {token}"));
    let [ada, bob] = [log_in("ada", 1), log_in("bob", 3)];
    let token = text(&ada["access_token"]);
    let other = text(&bob["access_token"]);
    let users = [("ada", token), ("bob", other)];
    for (user, token) in s.vary("the order of two users' calls", users, [users[1], users[0]]) {
        s.call(bearer("/me", token), plain(user));
    }
    s.ask(bearer(
        "/orders",
        s.vary("another user's token in a header", token, other),
    ));
    s.ask(bearer(
        "/cart",
        s.vary("a token that nobody issued", token, &opaque(9)),
    ));
    s.ask(get(&format!(
        "/path/{}",
        s.vary("another user's token in a path", token, other)
    )));
    s.ask(get(&format!(
        "/query?access_token={}",
        s.vary("another user's token in a query", token, other)
    )));
    let refresh = text(&s.vary("another user's token in a form", &ada, &bob)["refresh_token"]);
    s.ask(upload(
        "/refresh",
        FORM,
        format!("grant_type=refresh_token&refresh_token={refresh}"),
    ));

    let shapes = json!({
        "id_token": jwt(r#"{"sub":"ada","exp":4102444800}"#),
        "api_key": shaped("<hex:8>-<hex:4>-4<hex:3>-8<hex:3>-<hex:12>", 5),
        "password": 48_213_907,
        "secret_key": STANDARD.encode(shaped("<alnum:32>", 6)),
    });
    let shapes = s.call_and_note(get("/shapes"), ok(shapes));
    s.ask(bearer("/jwt", text(&shapes["id_token"])));
    s.ask(post("/shapes", &shapes));
    s.ask(get(&format!("/keys/{}", text(&shapes["api_key"]))));

    let set = plain("").with_header("set-cookie", format!("sid={}; Path=/; HttpOnly", opaque(7)));
    let answer = s.send(get("/cookie"), set);
    let cookie = header(&answer, "set-cookie").unwrap_or_default();
    s.note(cookie);
    s.ask(get("/inside").with_header("cookie", cookie.split(';').next().unwrap()));
}

/// Values that only a later call shows to be secrets. They can't be recorded under `sealed`.
fn named_later(s: &Session) {
    let key = opaque(s.vary("a value that a request names later", 1, 101));
    s.ask(get(&format!(
        "/before/{key}/{}",
        s.vary("the text after it", "a", "b")
    )));
    s.ask(post("/before", json!({"note": format!("use {key} now")})));
    s.ask(post("/login", json!({"api_key": key})));
    let early = opaque(s.vary("a value that an answer names later", 2, 102));
    s.ask(get(&format!("/early/{early}")));
    s.call_and_note(get("/later"), ok(json!({"api_key": early})));
}

fn variables(s: &Session) {
    let [key, other] = ["SHOP_KEY", "OTHER_KEY"].map(|name| s.broker.secret(name).unwrap());
    s.note(&key);
    let which = |change| s.vary(change, &key, &other);
    s.ask(get("/header").with_header(
        "authorization",
        format!("Bearer {}", which("another variable in a header")),
    ));
    s.ask(get(&format!(
        "/bot{}/send",
        which("another variable in a path")
    )));
    s.ask(get(&format!(
        "/query?k={}",
        which("another variable in a query")
    )));
    s.ask(get(&format!(
        "/named?api_key={}",
        which("another variable under a secret's name")
    )));
    s.ask(get(&format!(
        "/literal?k={}",
        s.vary("a literal for a variable", &*key, "test")
    )));
    s.ask(post("/json", json!({"note": format!("with {} inside", which("another variable in JSON")), "other": other})));
    s.ask(upload(
        "/form",
        FORM,
        format!("k={}", which("another variable in a form")),
    ));
    s.ask(multipart(
        "b",
        &[("k", which("another variable in a part"))],
    ));
    s.ask(upload(
        "/xml",
        "text/xml",
        format!("<k>{}</k>", which("another variable in XML")),
    ));
    s.ask(upload(
        "/text",
        "text/plain",
        format!("say {}", which("another variable in text")),
    ));
    let basic = STANDARD.encode(format!("{}:", which("another variable in a basic login")));
    s.ask(get("/basic").with_header("authorization", format!("Basic {basic}")));
    s.call(get("/echo"), ok(json!({"seen": key})));
}

fn selected(s: &Session) {
    let pin = |change, pin: u32| s.vary(change, pin, pin + 1).to_string();
    s.ask(post("/json", json!({"user": {"pin": pin("a string", 4821), "name": s.vary("a field beside it", "ada", "bob")}})));
    s.ask(post(
        "/number",
        json!({"pin": s.vary("a number", 5932, 5933)}),
    ));
    s.ask(post("/object", json!({"card": {"holder": s.vary("a field of an object", "Ada Byron", "Bob Marsh"), "cvc": "737"}})));
    s.ask(post(
        "/gone",
        s.vary(
            "a selected field is left out",
            json!({"pin": "6043"}),
            json!({}),
        ),
    ));
    s.ask(get(&format!("/query?pin={}", pin("a query value", 7154))));
    s.ask(upload(
        "/form",
        FORM,
        format!("pin={}", pin("a form value", 8265)),
    ));
    s.ask(multipart("b", &[("pin", &pin("a part", 9376))]));
    s.ask(upload(
        "/xml",
        "text/xml",
        format!("<a><pin>{}</pin></a>", pin("an XML element", 1487)),
    ));
    s.ask(get("/header").with_header("x-pin", pin("a header", 2598)));
    s.ask(post(
        "/public",
        json!({"api_key": opaque(s.vary("a public field", 1, 101))}),
    ));
    s.ask(get(&format!(
        "/public?token={}",
        opaque(s.vary("a public query value", 2, 102))
    )));

    let account = json!({"pin": "two-blue-kettles", "debug": "trace", "api_key": opaque(3)});
    let account = s.call_and_note(get("/account"), ok(account));
    s.ask(get(&format!("/unlock/{}", text(&account["pin"]))));
}

/// Requests in the shapes of well-known APIs, with secrets and with values that only look like them.
fn tables(s: &Session) {
    let ordinary = include_str!("../../frozen/kinds/tables/ordinary.jsonl");
    let secrets = include_str!("../../frozen/kinds/tables/secrets.jsonl");
    let secrets = rows(secrets, s.vary("every secret", 2, 3));
    for row in rows(ordinary, 1).into_iter().chain(secrets) {
        let wrong = s.log.borrow().wrong_answers.len();
        s.ask(row.request);
        let log = &mut *s.log.borrow_mut();
        if log.wrong_answers.len() > wrong {
            log.missed_rows.push(row.name);
        }
    }
}
