//! The values that a database's entry of format 2 holds with no name, and that have one today.

use serde_json::{Value, json};

use super::versions::Provenance;
use crate::cassette::entry::Entry;
use crate::exchange::{Request, Response};
use crate::protocol::telling::telling_segment;
use crate::protocol::{postgres, redis};

/// A call for each such entry that holds those values under their names. It is not stored, but
/// `check` and `scrub` learn secrets from it, and then find them where they are.
pub(in crate::cassette) fn with_names(entries: &[Entry]) -> Vec<(Request, Response)> {
    let mut tables = postgres::KnownTables::default();
    let call = |entry: &Entry| {
        let request = entry
            .request()
            .filter(|_| entry.provenance != Provenance::Recorded)?;
        let [sent, received] = match &request.protocol[..] {
            postgres::NAME => tables.named_values(request, &entry.response),
            redis::NAME => members(request, &entry.response)?,
            _ => return None,
        };
        let request = Request::new("", "", "").with_body(json!(sent).to_string());
        Some((
            request,
            Response::new().with_chunk(json!(received).to_string()),
        ))
    };
    entries.iter().filter_map(call).collect()
}

/// The strings of a command and of its reply, under the name of its key.
fn members(request: &Request, response: &Response) -> Option<[Vec<Value>; 2]> {
    telling_segment(request.target.as_bytes())?;
    let named = |body: &[u8]| {
        let mut body: Value = serde_json::from_slice(body).unwrap_or_default();
        let list = [redis::SET, redis::UNORDERED, "value"]
            .into_iter()
            .find(|own| body.get(own).is_some());
        let items = match list.map_or(body.clone(), |own| body[own].take()) {
            Value::Array(items) => items,
            one => vec![one],
        };
        // A number may be a score, a time or a count.
        let is_member = |item: &Value| {
            item.as_str()
                .is_some_and(|text| text.parse::<f64>().is_err())
        };
        let label = |item| json!({ "name": request.target, "value": item });
        items.into_iter().filter(is_member).map(label).collect()
    };
    Some([named(&request.body), named(&response.body())])
}
