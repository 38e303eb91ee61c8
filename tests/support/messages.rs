//! Short ways to write requests and responses.

use replay_runtime::{Headers, Request, Response, ResponseChunk, TransportError};

pub const ORIGIN: &str = "https://api.test";
pub const JSON: &str = "application/json";
pub const FORM: &str = "application/x-www-form-urlencoded";
pub const EVENTS: &str = "text/event-stream";

pub fn request(method: &str, path: &str) -> Request {
    Request::new("http", method, format!("{ORIGIN}{path}"))
}

pub fn get(path: &str) -> Request {
    request("GET", path)
}

pub fn post(path: &str, json: impl ToString) -> Request {
    upload(path, JSON, json.to_string())
}

pub fn upload(path: &str, content_type: &str, body: impl Into<Vec<u8>>) -> Request {
    request("POST", path)
        .with_header("content-type", content_type)
        .with_body(body.into())
}

/// A `multipart/form-data` request with these text fields.
pub fn multipart(boundary: &str, fields: &[(&str, &str)]) -> Request {
    let part = |(name, value): &(&str, &str)| {
        format!(
            "--{boundary}\r\nContent-Disposition: form-data; name=\"{name}\"\r\n\r\n{value}\r\n"
        )
    };
    let body = format!(
        "{}--{boundary}--\r\n",
        fields.iter().map(part).collect::<String>()
    );
    upload(
        "/",
        &format!("multipart/form-data; boundary={boundary}"),
        body,
    )
}

pub fn ok(json: impl ToString) -> Response {
    typed(JSON, json.to_string())
}

pub fn plain(text: impl ToString) -> Response {
    typed("text/plain", text.to_string())
}

pub fn typed(content_type: &str, body: impl Into<Vec<u8>>) -> Response {
    chunked(content_type, [body])
}

pub fn chunked(content_type: &str, chunks: impl IntoIterator<Item: Into<Vec<u8>>>) -> Response {
    let head = Response::new()
        .with_status(200)
        .with_header("content-type", content_type);
    chunks
        .into_iter()
        .fold(head, |response, chunk| response.with_chunk(chunk.into()))
}

pub fn text_of(response: &Response) -> String {
    String::from_utf8(response.body().to_vec()).unwrap()
}

pub fn json_of(response: &Response) -> serde_json::Value {
    serde_json::from_slice(&response.body())
        .unwrap_or_else(|error| panic!("{error}: {}", text_of(response)))
}

pub fn header<'a>(response: &'a Response, name: &str) -> Option<&'a str> {
    response
        .headers()
        .get(name)
        .map(|value| str::from_utf8(value).unwrap())
}

/// What a live responder yields to give this response.
pub fn pieces(response: &Response) -> Vec<Result<ResponseChunk, TransportError>> {
    let has_head = response.status().is_some() || !response.headers().is_empty();
    let head = has_head.then(|| ResponseChunk::Head {
        status: response.status(),
        headers: response.headers().clone(),
    });
    let data = response.chunks().iter().cloned().map(ResponseChunk::Data);
    let trailers = Some(response.trailers().clone()).filter(|all: &Headers| !all.is_empty());
    let chunks = head
        .into_iter()
        .chain(data)
        .chain(trailers.map(ResponseChunk::Trailers));
    chunks
        .map(Ok)
        .chain(response.error().cloned().map(Err))
        .collect()
}
