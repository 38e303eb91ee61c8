//! Scripts for each form that an answer is stored in.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use replay_runtime::http::Layer;
use replay_runtime::{InCassette, call, call_async};
use serde_json::json;
use tower::{Layer as _, ServiceExt};

use super::session::{Case, Session, text};
use crate::support::messages::{EVENTS, chunked, get, plain, post, typed, upload};
use crate::support::runtime::block_on;
use crate::support::tokens::{jwt, jwt_claims, opaque};

pub const CASES: &[Case] = &[
    Case {
        name: "streams",
        settings: "",
        script: streams,
    },
    Case {
        name: "side_files",
        settings: "",
        script: side_files,
    },
    Case {
        name: "functions",
        settings: "",
        script: functions,
    },
    Case {
        name: "overlapping",
        settings: "",
        script: overlapping,
    },
    Case {
        name: "expiry",
        settings: "",
        script: expiry,
    },
];

fn streams(s: &Session) {
    let events = [
        "event: delta\ndata: {\"text\":\"Hel\"}\n\n",
        ": ping\n\n",
        "data: {\"text\": \"lo\"}\n\n",
        "data: [DONE]\n\n",
    ];
    s.call(
        post("/chat", json!({"prompt": s.vary("a prompt", "Hi", "Ho")})),
        chunked(EVENTS, events),
    );
    s.call(
        get("/lines"),
        chunked("application/x-ndjson", ["{\"n\":1}\n", "{\"n\":2}\n"]),
    );
    s.call(
        get("/bytes"),
        chunked("application/octet-stream", [[0, 255], [254, 1]]),
    );
    let event = format!("data: {}\n\n", json!({"access_token": opaque(1)}));
    let (start, end) = event.split_at(30);
    s.call_and_note(get("/split"), chunked(EVENTS, [start, end]));
}

fn side_files(s: &Session) {
    // One body serves as a request and as an answer, so that there is one side file.
    let export = |last: &str| format!("{}{last}\n", format!("{}\n", "-".repeat(1023)).repeat(1024));
    let sent = export(s.vary("the end of a large text", "end", "END"));
    s.ask(upload("/import", "text/plain", sent));
    s.call(get("/export"), typed("text/plain", export("end")));
    let mut part = vec![0xff; (1 << 20) + 1];
    part[9] = s.vary("a byte of a large upload", 0, 1);
    s.call(
        upload("/part", "application/octet-stream", part),
        plain("stored"),
    );
}

fn functions(s: &Session) {
    let _entered = s.broker.enter();
    // A miss in `call` is a panic, after it has failed the run.
    let _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
        s.expect(call("now", &(), || 17), 17);
        let arguments = (s.vary("an argument", "tea", "milk"), 2);
        let price: Result<f64, String> = call("price", &arguments, || Ok(1.5));
        s.expect(price, Ok(1.5));
        let login = json!({"user": "ada", "password": opaque(s.vary("a password", 1, 2))});
        let session = call("log_in", &login, || json!({"access_token": opaque(3)}));
        s.note(&session);
        let token = s.vary(
            "a token that nobody issued",
            text(&session["access_token"]),
            "other",
        );
        s.expect(call("profile", &token, || "Ada".to_owned()), "Ada");
        let key = json!({"idempotency_key": s.vary("an idempotency key", "a", "b")});
        s.expect(call("charge", &key, || true), true);
    }));
}

fn overlapping(s: &Session) {
    let lookup = async |name: &'static str, milliseconds| {
        let real = async move {
            tokio::time::sleep(Duration::from_millis(milliseconds)).await;
            name.to_owned()
        };
        call_async("lookup", name, real).await
    };
    let _entered = s.broker.enter();
    block_on(async {
        let mut tasks = tokio::task::JoinSet::new();
        tasks.spawn(lookup("slow", 900).in_cassette());
        tasks.spawn(lookup("quick", 100).in_cassette());
        tasks.spawn(lookup("medium", 500).in_cassette());
        for _ in 0..s.vary("an abandoned call is left out", 1, 0) {
            tasks.spawn(lookup("never", 3_600_000).in_cassette());
        }
        for name in ["quick", "medium", "slow"] {
            let next = tasks.join_next().await.unwrap();
            s.expect(next.unwrap_or_default(), name);
        }
    });
}

/// The cookie and the token had five minutes to live when they were recorded.
fn expiry(s: &Session) {
    let start = SystemTime::now();
    let life = Duration::from_secs(300);
    let service = tower::service_fn(move |_| async move {
        let expiry = start + life;
        let seconds = expiry.duration_since(UNIX_EPOCH).unwrap().as_secs();
        let cookie = format!(
            "sid={}; Expires={}",
            opaque(1),
            httpdate::fmt_http_date(expiry)
        );
        let body = json!({"access_token": jwt(&json!({"exp": seconds}).to_string())});
        http::Response::builder()
            .header("date", httpdate::fmt_http_date(start))
            .header("set-cookie", cookie)
            .header("content-type", "application/json")
            .body(body.to_string())
    });
    let layer = Layer::new().with_broker(s.broker.clone());
    let send = async |request: http::request::Builder| {
        let request = request.body(String::new()).unwrap();
        let answer = layer.layer(service).oneshot(request).await.ok()?;
        let (head, body) = answer.into_parts();
        let body = http_body_util::BodyExt::collect(body).await.ok()?;
        let body: serde_json::Value = serde_json::from_slice(&body.to_bytes()).ok()?;
        Some((head.headers, text(&body["access_token"]).to_owned()))
    };
    block_on(async {
        let path = s.vary(
            "the path",
            "https://api.test/login",
            "https://api.test/logon",
        );
        let Some((headers, token)) = send(http::Request::post(path)).await else {
            return;
        };
        let cookie = headers["set-cookie"].to_str().unwrap();
        let cookie = httpdate::parse_http_date(cookie.split_once("Expires=").unwrap().1).unwrap();
        let claim = UNIX_EPOCH + Duration::from_secs(jwt_claims(&token)["exp"].as_u64().unwrap());
        let earliest = start + life - Duration::from_secs(2);
        s.expect([cookie, claim].map(|end| end >= earliest), [true; 2]);
        s.expect(headers.contains_key("x-cassette-valid-at"), false);
        let again = http::Request::get(format!("https://api.test/me?session={token}"));
        send(again.header("authorization", format!("Bearer {token}"))).await;
    });
}
