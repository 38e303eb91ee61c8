//! Exchanges as HAR. What HAR has no field for goes in extensions, which `import` reads back.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use replay_runtime::{Headers, Request, Response};
use serde_json::{Value, json};

pub(crate) fn log(entries: Vec<Value>) -> Value {
    let creator = json!({ "name": "cargo-cassette", "version": env!("CARGO_PKG_VERSION") });
    let mut har = json!({ "log": { "version": "1.2", "creator": creator } });
    har["log"]["entries"] = entries.into();
    har
}

/// HAR requires times, and a cassette has none.
pub(crate) fn entry(sent: &Request, received: &Response) -> Value {
    let mut entry = json!({
        "startedDateTime": "1970-01-01T00:00:00.000Z",
        "time": 0,
        "cache": {},
        "timings": { "send": 0, "wait": 0, "receive": 0 },
    });
    entry["request"] = request(sent);
    entry["response"] = response(received);
    entry
}

fn request(request: &Request) -> Value {
    let query = request
        .target()
        .split_once('?')
        .map_or("", |(_, query)| query);
    let query = form_urlencoded::parse(query.as_bytes())
        .map(|(name, value)| json!({ "name": name, "value": value }));
    let mut har = message(request.headers(), request.body());
    har["method"] = request.action().into();
    har["url"] = request.target().into();
    har["queryString"] = query.collect();
    if !request.body().is_empty() {
        har["postData"] = content(request.headers(), request.body(), "_encoding");
    }
    har
}

fn response(response: &Response) -> Value {
    let status = response.status().unwrap_or(0);
    let body = response.body();
    let reason = http::StatusCode::from_u16(status)
        .ok()
        .and_then(|status| status.canonical_reason());
    let mut har = message(response.headers(), &body);
    har["status"] = status.into();
    har["statusText"] = reason.unwrap_or_default().into();
    har["redirectURL"] = header_text(response.headers(), "location");
    har["content"] = content(response.headers(), &body, "encoding");
    har["content"]["size"] = body.len().into();
    har["_chunks"] = response.chunks().iter().map(|chunk| chunk.len()).collect();
    if !response.trailers().is_empty() {
        har["_trailers"] = headers(response.trailers());
    }
    if let Some(error) = response.error() {
        har["_errorKind"] = error.kind().as_str().into();
        har["_error"] = error.message().into();
    }
    har
}

fn message(fields: &Headers, body: &[u8]) -> Value {
    json!({
        "httpVersion": "HTTP/1.1",
        "cookies": [],
        "headers": headers(fields),
        "headersSize": -1,
        "bodySize": body.len(),
    })
}

fn headers(headers: &Headers) -> Value {
    headers
        .iter()
        .map(|(name, value)| with_bytes(json!({ "name": name }), "value", value, "_encoding"))
        .collect()
}

fn content(headers: &Headers, body: &[u8], encoding_key: &str) -> Value {
    with_bytes(
        json!({ "mimeType": header_text(headers, "content-type") }),
        "text",
        body,
        encoding_key,
    )
}

fn with_bytes(mut object: Value, key: &str, bytes: &[u8], encoding_key: &str) -> Value {
    match str::from_utf8(bytes) {
        Ok(text) => object[key] = text.into(),
        Err(_) => {
            object[key] = STANDARD.encode(bytes).into();
            object[encoding_key] = "base64".into();
        }
    }
    object
}

fn header_text(headers: &Headers, name: &str) -> Value {
    String::from_utf8_lossy(headers.get(name).unwrap_or_default()).into()
}
