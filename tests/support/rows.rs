//! Tables of calls, one JSON object a line.
//!
//! A row has a `name`, a `url`, and the `side` that its `headers` and `body` are on. In any text,
//! `{{shape}}` is a random value, `{SECRET}` is one of the row's `shape`, and `{BASE64:text:END}`
//! is base64.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use replay_runtime::{Headers, Request, Response};
use serde_json::Value;

use crate::support::tokens::shaped;

pub struct Row {
    pub name: String,
    pub request: Request,
    pub response: Response,
    pub secret: Option<String>,
}

pub fn rows(table: &str, seed: u64) -> Vec<Row> {
    let lines = table.lines().zip(seed * 1_000_000..);
    let parse = |(line, number)| row(&serde_json::from_str(line).unwrap(), number * 100);
    lines.map(parse).collect()
}

fn row(fields: &Value, mut seed: u64) -> Row {
    let secret = fields["shape"].as_str().map(|shape| shaped(shape, seed));
    let mut text = |value: &Value| {
        let marked = value.as_str().unwrap_or("");
        expand(marked, secret.as_deref().unwrap_or(""), &mut seed)
    };
    let protocol = fields["protocol"].as_str().unwrap_or("http");
    let method = fields["method"].as_str().unwrap_or("GET");
    let mut request = Request::new(protocol, method, text(&fields["url"]));
    let mut response = Response::new().with_status(200);
    let headers = fields["headers"].as_object().into_iter().flatten();
    let headers: Headers = headers.map(|(name, value)| (name, text(value))).collect();
    let body = text(&fields["body"]);
    if fields["side"] == "response" {
        for (name, value) in headers.iter() {
            response = response.with_header(name, value);
        }
        response = response.with_chunk(body);
    } else {
        request = request.with_headers(headers).with_body(body);
    }
    Row {
        name: fields["name"].as_str().unwrap().to_owned(),
        request,
        response,
        secret,
    }
}

fn expand(marked: &str, secret: &str, seed: &mut u64) -> String {
    let mut text = marked.replace("{SECRET}", secret);
    let mut from = 0;
    while let Some(start) = text[from..].find("{{").map(|at| from + at) {
        let end = text[start..].find("}}").map_or(start + 2, |at| start + at);
        let shape = &text[start + 2..end];
        from = start + 1;
        // Other braces are a template's, or JSON's.
        if shape.contains('<') && shape.contains(':') && !shape.contains(['{', '"']) {
            *seed += 1;
            text.replace_range(start..end + 2, &shaped(shape, *seed));
        }
    }
    while let Some(start) = text.rfind("{BASE64:") {
        let end = start + text[start..].find(":END}").unwrap();
        let encoded = STANDARD.encode(&text[start + "{BASE64:".len()..end]);
        text.replace_range(start..end + ":END}".len(), &encoded);
    }
    text
}
