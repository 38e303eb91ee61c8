//! Scripts with values that are new on every run.

use std::time::UNIX_EPOCH;

use replay_runtime::Request;
use serde_json::json;
use uuid::Uuid;

use super::session::{Case, Session};
use crate::support::messages::{FORM, get, header, multipart, ok, plain, post, upload};
use crate::support::tokens::{opaque, shaped};

pub const CASES: &[Case] = &[
    Case {
        name: "generated",
        settings: r#"generated = ["uuid", "time", "port", "$.code", "$.serial", "$.pin", "header:x-batch"]"#,
        script: generated,
    },
    Case {
        name: "echoes",
        settings: "",
        script: echoes,
    },
    Case {
        name: "unordered",
        settings: r#"unordered = ["$.roles", "$.users[*].tags", "query:id", "$.set"]"#,
        script: unordered,
    },
];

fn generated(s: &Session) {
    let fresh = |shape| shaped(shape, fastrand::u64(..));
    let [first, second, unknown] = [(); 3].map(|()| Uuid::new_v4());
    let id = |change| s.vary(change, first, second);
    let orders = [(first, "tea"), (second, "milk")];
    for (id, item) in s.vary(
        "the order in which two ids appear",
        orders,
        [orders[1], orders[0]],
    ) {
        let order = json!({"id": id.to_string(), "item": item});
        s.call(post("/orders", &order), ok(&order));
    }
    s.call(
        get(&format!("/orders/{}", id("the other id in a path"))),
        plain(first),
    );
    s.ask(get(&format!(
        "/find?id={}",
        s.vary("a new id for a known one", first, unknown)
    )));
    s.ask(upload(
        "/form",
        FORM,
        format!("id={}", id("the other id in a form")),
    ));
    s.ask(multipart(
        "b",
        &[("id", &id("the other id in a part").to_string())],
    ));
    s.ask(upload(
        "/xml",
        "text/xml",
        format!("<id>{}</id>", id("the other id in XML")),
    ));
    s.ask(upload(
        "/text",
        "text/plain",
        format!("order {} is late", id("the other id in text")),
    ));
    s.ask(post(
        "/names",
        json!({id("the other id as a name").to_string(): 1}),
    ));
    s.ask(get("/header").with_header("if-match", id("the other id in a header").to_string()));
    s.ask(get(&format!(
        "/simple/{}",
        id("the other id without hyphens").simple()
    )));
    s.ask(get(&format!(
        "/upper/{}",
        id("the other id in capitals").to_string().to_uppercase()
    )));
    s.ask(Request::new(
        "sql",
        "query",
        format!("SELECT '{}'", id("the other id in a statement")),
    ));
    s.ask(post(
        "/word",
        json!({"id": s.vary("a word for a UUID", &*Uuid::new_v4().to_string(), "first")}),
    ));
    s.ask(post("/both", json!({"id": Uuid::new_v4().to_string(), "password": opaque(s.vary("a password beside an id", 1, 2))})));

    let theirs = "0b7e6f0c-1f55-4c56-9a0e-3d2f6c1b8a77";
    s.call(get("/theirs"), ok(json!({"id": theirs})));
    s.ask(get(&format!(
        "/theirs/{}",
        s.vary("an id that the service gave", theirs, &unknown.to_string())
    )));

    let now = UNIX_EPOCH.elapsed().unwrap();
    let times = json!({"s": now.as_secs() - s.vary("a time of yesterday", 0, 86_400), "ms": now.as_millis() as u64});
    s.call(post("/times", &times), ok(&times));

    let (code, serial) = (
        fresh("code-<alnum:10>"),
        fastrand::u32(100_000..900_000_000),
    );
    let coupon = json!({"code": code, "serial": serial, "pin": fresh("x<digit:3>")});
    s.call(post("/coupons", &coupon), ok(&coupon));
    s.ask(get(&format!(
        "/coupons/{}",
        s.vary("another selected text", &*code, "code-unknown")
    )));
    s.ask(get(&format!(
        "/serials/{}",
        s.vary("another selected number", serial, serial + 1)
    )));
    let batch = fresh("b<alnum:12>");
    s.call(get("/batch").with_header("x-batch", &batch), plain(&batch));

    let server = format!("http://127.0.0.1:{}/health", fastrand::u16(15_000..25_000));
    s.call(Request::new("http", "GET", &server), plain(&server));
}

fn echoes(s: &Session) {
    let rpc = |id: u32, method| json!({"jsonrpc": "2.0", "id": id, "method": method});
    let result = |id: u32, result| json!({"jsonrpc": "2.0", "id": id, "result": result});
    let id = fastrand::u32(1_000..1_000_000);
    s.call(
        post("/rpc", rpc(id, s.vary("a method", "height", "width"))),
        ok(result(id, 7)),
    );
    let batch = json!([rpc(id + 1, "a"), rpc(id + 2, "b")]);
    s.call(
        post("/rpc", batch),
        ok(json!([result(id + 2, 2), result(id + 1, 1)])),
    );
    s.ask(post("/rpc", rpc(id + 3, "silent")));

    let key = Uuid::new_v4().to_string();
    let charge = post("/charges", json!({"amount": s.vary("an amount", 5, 6)}));
    s.call(
        charge.with_header("idempotency-key", &key),
        ok(json!({"key": key})),
    );
    let key = Uuid::new_v4().to_string();
    let order = json!({"idempotency_key": key});
    s.call(post("/orders", &order), ok(&order));

    let (name, trace) = ("x-ms-client-request-id", Uuid::new_v4().to_string());
    let answer = s.send(
        get("/blob").with_header(name, &trace),
        plain("").with_header(name, &trace),
    );
    s.expect(header(&answer, name), Some(&*trace));
}

fn unordered(s: &Session) {
    let roles = s.vary("the order of items", ["a", "b", "c"], ["c", "a", "b"]);
    s.ask(post("/roles", json!({"roles": roles})));
    s.ask(post(
        "/fewer",
        json!({"roles": s.vary("an item is left out", &[1, 2][..], &[1])}),
    ));
    let tags = s.vary("the order in a nested array", ["y", "x"], ["x", "y"]);
    s.ask(post("/users", json!({"users": [{"tags": tags}], "steps": s.vary("the order in another array", [1, 2], [2, 1])})));
    s.ask(get(s.vary(
        "the order in a query",
        "/q?id=2&id=1",
        "/q?id=1&id=2",
    )));
    let xml = s.vary(
        "the order in XML",
        "<set><b/><a/></set>",
        "<set><a/><b/></set>",
    );
    s.ask(upload("/xml", "text/xml", xml));
    let keys =
        [("a", 1), ("b", 2)].map(|(user, seed)| json!({"password": opaque(seed), "user": user}));
    let swapped = [keys[1].clone(), keys[0].clone()];
    s.ask(post(
        "/keys",
        json!({"roles": s.vary("the order of items with secrets", keys, swapped)}),
    ));
}
