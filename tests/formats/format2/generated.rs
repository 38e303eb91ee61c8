//! Format 2's placeholders for generated values, and the headers that its sealed digests cover.

use std::time::UNIX_EPOCH;

use replay_runtime::{BrokerBuilder, Request};
use serde_json::json;
use uuid::Uuid;

use crate::support::messages::{get, header, ok, post, text_of};
use crate::support::play::Call;
use crate::support::tape::Tape;

const OPEN: &str = include_str!("../../frozen/format2/generated.json");
const SEALED: &str = include_str!("../../frozen/format2/sealed.json");

const HEADERS: &str = "accept accept-language content-range depth if-range prefer stripe-version \
                       openai-beta x-tenantid x-on-behalf-of x-amz-acl x-goog-meta-a x-ms-range \
                       x-sdk-version x-ms-client-name x-colour x-varied x-signature x-trace-id";

fn generated(builder: BrokerBuilder) -> BrokerBuilder {
    builder.generated(["uuid", "time", "$.code", "$.serial"])
}

/// Their values are new each time.
fn calls() -> Vec<Call> {
    let id = Uuid::new_v4();
    let order = json!({
        "id": id.to_string(),
        "at": UNIX_EPOCH.elapsed().unwrap().as_millis() as u64,
        "code": format!("code-{}", fastrand::u64(..)),
        "serial": fastrand::u32(100_000..900_000_000),
    });
    let spellings = json!([id.simple().to_string(), id.to_string().to_uppercase()]);
    let request_id = Uuid::new_v4().to_string();
    let rpc_id = fastrand::u16(..);
    let with_header = |request: Request, name| request.with_header(name, "1");
    let port = fastrand::u16(40_000..60_000);
    let server = |port: u16| {
        let url = format!("http://127.0.0.1:{port}/health");
        (Request::new("http", "GET", &url), ok(json!(url)))
    };
    vec![
        (post("/orders", &order), ok(&order)),
        (get(&format!("/orders/{id}")), ok(spellings)),
        (
            post(
                "/rpc",
                json!({"jsonrpc": "2.0", "id": rpc_id, "method": "height"}),
            ),
            ok(json!({"id": rpc_id, "result": 7})),
        ),
        (
            get("/traced").with_header("x-request-id", &request_id),
            ok("{}").with_header("x-request-id", &request_id),
        ),
        (
            HEADERS
                .split_whitespace()
                .fold(get("/headers"), with_header),
            ok("{}").with_header("vary", "x-varied"),
        ),
        server(port),
        server(port + 1),
    ]
}

#[test]
fn each_placeholder_is_given_todays_value() {
    for (file, is_sealed) in [(OPEN, false), (SEALED, true)] {
        let tape = Tape::new().with(move |b| generated(b).sealed(is_sealed));
        let (requests, expected): (Vec<_>, Vec<_>) = calls().into_iter().unzip();
        let replayed = tape.holding(file).replay(requests);
        assert_eq!(
            replayed.texts(),
            Vec::from_iter(expected.iter().map(text_of))
        );
        let echo = |response| header(response, "x-request-id");
        assert_eq!(echo(replayed.answer(3)), echo(&expected[3]));
    }
}

/// Format 3 binds these values, but format 2 kept them neither in a request nor in a digest.
#[test]
fn a_call_with_a_timestamp_that_selects_data_still_replays() {
    let open = include_str!("../../frozen/format2/timestamps.json");
    let sealed = include_str!("../../frozen/format2/sealed_timestamps.json");
    for (file, is_sealed) in [(open, false), (sealed, true)] {
        let tape = Tape::new().with(move |b| b.sealed(is_sealed).match_headers(["*"]));
        let replayed = tape.holding(file).replay([
            get("/0").with_header("x-as-of-timestamp", "1577836800"),
            get("/1").with_header("x-include-timestamp", "true"),
        ]);
        assert_eq!(replayed.texts(), ["answer 0", "answer 1"]);
    }
}
