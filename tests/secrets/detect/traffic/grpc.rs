//! A row's `request` and `response` as protobuf, with the names that reflection would give.
//!
//! An object is a message, a list is a repeated field, and `{"$hex": …}` is bytes.

use std::collections::BTreeMap;

use replay_runtime::Mode;
use serde_json::Value;

use crate::support::messages::{typed, upload};
use crate::support::protobuf::{bytes, framed, message, number};
use crate::support::tape::Tape;
use crate::support::traffic::{Recording, from_hex, text};

const GRPC: &str = "application/grpc";

pub fn record(row: &Value) -> Recording {
    let (body, names) = encode(&row["request"]);
    let request = upload(text(&row["method"]), GRPC, body).with_header("protobuf-names", names);
    let (body, names) = encode(&row["response"]);
    let response = typed(GRPC, body).with_header("protobuf-names", names);
    let tape = Tape::new();
    let verdict = tape.play(Mode::Record, [(request, response)]).verdict;
    Recording {
        tape,
        verdict,
        joined: String::new(),
    }
}

/// The body, and the header that names its fields.
fn encode(root: &Value) -> (Vec<u8>, String) {
    let mut types = Vec::new();
    let fields = describe(&[root], &mut types).remove(0);
    (framed(fields), types.join(";"))
}

/// Adds one type that fits all these messages, and gives the encoded fields of each.
fn describe(messages: &[&Value], types: &mut Vec<String>) -> Vec<Vec<Vec<u8>>> {
    let position = types.len();
    types.push(String::new());
    // By name: whether it is repeated, and each value with the message that has it.
    let mut fields = BTreeMap::<_, (bool, Vec<_>)>::new();
    for (owner, own) in messages.iter().enumerate() {
        for (name, value) in own.as_object().unwrap() {
            let (is_repeated, values) = fields.entry(name).or_default();
            *is_repeated = value.is_array();
            let each = value
                .as_array()
                .map_or(std::slice::from_ref(value), |all| all);
            values.extend(each.iter().map(|value| (owner, value)));
        }
    }
    let (mut encoded, mut names) = (vec![Vec::new(); messages.len()], Vec::new());
    for ((name, (is_repeated, values)), field) in fields.into_iter().zip(1..) {
        let (owners, values): (Vec<_>, Vec<_>) = values.into_iter().unzip();
        let mut name = format!("{field}={name}{}", if is_repeated { "*" } else { "" });
        let is_message = |value: &&Value| value.is_object() && value["$hex"].is_null();
        let written = if values.iter().any(is_message) {
            name += &format!(">{}", types.len());
            let inner = describe(&values, types).into_iter();
            Vec::from_iter(inner.map(|own| message(field, own)))
        } else {
            Vec::from_iter(values.iter().map(|value| scalar(field, value)))
        };
        for (owner, bytes) in owners.into_iter().zip(written) {
            encoded[owner].push(bytes);
        }
        names.push(name);
    }
    types[position] = names.join(",");
    encoded
}

fn scalar(field: u64, value: &Value) -> Vec<u8> {
    match value {
        Value::String(own) => bytes(field, own),
        Value::Bool(own) => number(field, u64::from(*own)),
        Value::Number(own) => number(field, own.as_u64().unwrap()),
        _ => bytes(field, from_hex(text(&value["$hex"])).unwrap()),
    }
}
