//! A setting that a miss suggests frees what differs, and nothing else.

use replay_runtime::Request;
use serde_json::json;

use crate::support::bodies::{XML, batch, form, joined_parts, miss, mixed};
use crate::support::messages::{get, multipart, post, upload};
use crate::support::tape::Tape;

fn suggestion(report: &str) -> Option<Vec<String>> {
    let (_, rest) = report.split_once("generated = ")?;
    Some(serde_json::from_str(rest.lines().next().unwrap()).unwrap())
}

#[test]
fn a_suggested_setting_never_lets_another_call_pass() {
    // Each takes a value that changes, and one that says which call it is.
    let requests: [fn(&str, &str) -> Request; 10] = [
        |noise, id| post("/", json!([{"v": noise}, {"v": id}])),
        |noise, id| post("/", json!({"list": [noise, id]})),
        |noise, id| post("/", json!({"": noise, "id": id})),
        |noise, id| post("/", json!({"a'\"b": noise, "id": id})),
        |noise, id| get(&format!("/?v={noise}&v={id}")),
        |noise, id| form(&[("p", &json!({"at": noise, "id": id}).to_string())]),
        |noise, id| multipart("B", &[("v", noise), ("v", id)]),
        |noise, id| upload("/", XML, format!("<a><v>{noise}</v><v>{id}</v></a>")),
        |noise, id| {
            let parts = [format!("\r\n{noise}"), format!("\r\n{id}")];
            upload("/", &mixed("B"), joined_parts("B", &parts))
        },
        |noise, id| {
            let json = json!({"at": noise, "id": id}).to_string();
            batch(["A", "B"], "PUT /people(2)", &json)
        },
    ];
    let mut suggested = 0;
    for (index, request) in requests.iter().enumerate() {
        let report = miss(
            &Tape::new(),
            request("73a91c07", "ann"),
            request("0be47d52", "ann"),
        );
        assert!(!report.contains("ignore ="), "{report}");
        let Some(selectors) = suggestion(&report) else {
            continue;
        };
        suggested += 1;
        let tape = Tape::new().with(move |b| b.generated(selectors.clone()));
        let matches = |id| tape.matches(request("73a91c07", "ann"), request("0be47d52", id));
        assert!(matches("ann") && !matches("bob"), "{index}: {report}");
    }
    assert!(suggested >= 5, "only {suggested} suggestions");
}

#[test]
fn no_setting_is_suggested_for_what_a_call_is_about() {
    let requests: [fn(&str) -> Request; 4] = [
        |id| upload("/", "text/plain", id),
        |id| post("/", json!(id)),
        |id| batch(["A", "B"], &format!("PUT /{id}"), "{}"),
        |id| upload("/", XML, format!("<{id}>1</{id}>")),
    ];
    for request in requests {
        let report = miss(&Tape::new(), request("ann"), request("bob"));
        assert_eq!(suggestion(&report), None, "{report}");
    }
}
