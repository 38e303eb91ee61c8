//! WebSocket messages as the broker's requests and chunks, and back.
//!
//! A server's message that is a JSON object or array is stored as it is, so that selectors and
//! diffs see its fields. Any other is wrapped in an object, which keeps it apart from its
//! neighbours and says what it was.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bytes::Bytes;
use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::CloseFrame;

use crate::exchange::{Error, ErrorKind, Headers, Request, ResponseChunk};
use crate::protocol::websocket::{BINARY, CLOSE, CLOSE_CODE, CLOSE_REASON, NAME, TEXT};
use crate::syntax::json::{Cursor, JsonType};

const TEXT_MESSAGE: &str = "text_message";
const BINARY_MESSAGE: &str = "binary_message";
const BASE64_MESSAGE: &str = "base64_message";

/// The code of a close frame that has none. It is never sent.
const NO_CODE: u16 = 1005;
/// A close frame holds 125 bytes, of which its code takes two.
const MAX_REASON: usize = 123;

/// The request for a client's message to `target`. Pings and pongs have none.
pub(super) fn to_request(message: Message, target: &str) -> Option<Request> {
    let request = |action| Request::new(NAME, action, target);
    match message {
        Message::Text(text) => Some(request(TEXT).with_body(text)),
        Message::Binary(bytes) => Some(request(BINARY).with_body(bytes)),
        Message::Close(frame) => Some(request(CLOSE).with_headers(close_headers(frame))),
        Message::Ping(_) | Message::Pong(_) | Message::Frame(_) => None,
    }
}

/// What to send for a request. Under `verify`, the broker has put today's values in it.
pub(super) fn from_request(request: &Request) -> Result<Message, Error> {
    match request.action.as_str() {
        TEXT => text(request.body.clone()),
        CLOSE => from_close_headers(&request.headers),
        _ => Ok(Message::Binary(request.body.clone())),
    }
}

/// The chunk for a server's message. A close frame ends the response, as its trailers.
pub(super) fn to_chunk(message: Message) -> Option<ResponseChunk> {
    let wrapper = match message {
        Message::Text(text) if is_json(text.as_bytes()) && unwrap(text.as_bytes()).is_none() => {
            return Some(ResponseChunk::data(text));
        }
        Message::Text(text) => json!({ TEXT_MESSAGE: text.as_str() }),
        Message::Binary(bytes) => match str::from_utf8(&bytes) {
            Ok(text) if !has_controls(text) => json!({ BINARY_MESSAGE: text }),
            _ => json!({ BASE64_MESSAGE: STANDARD.encode(bytes) }),
        },
        Message::Close(frame) => return Some(ResponseChunk::Trailers(close_headers(frame))),
        Message::Ping(_) | Message::Pong(_) | Message::Frame(_) => return None,
    };
    Some(ResponseChunk::data(wrapper.to_string()))
}

pub(super) fn from_data(data: Bytes) -> Result<Message, Error> {
    match unwrap(&data) {
        None => text(data),
        Some((TEXT_MESSAGE, content)) => Ok(Message::text(content)),
        Some((BINARY_MESSAGE, content)) => Ok(Message::binary(content)),
        Some((_, content)) => STANDARD
            .decode(content)
            .map(Message::binary)
            .map_err(|_| corrupt("`base64_message` must be base64")),
    }
}

pub(super) fn from_close_headers(headers: &Headers) -> Result<Message, Error> {
    match headers.text(CLOSE_CODE).parse() {
        Ok(NO_CODE) => Ok(Message::Close(None)),
        Ok(code) => Ok(close(code, headers.text(CLOSE_REASON))),
        Err(_) => Err(corrupt("`close-code` must be a number, such as 1000")),
    }
}

/// A close frame with as much of `reason` as fits.
pub(super) fn close(code: u16, reason: &str) -> Message {
    let mut ends = (0..=MAX_REASON).rev();
    let reason = ends.find_map(|end| reason.get(..end)).unwrap_or_default();
    Message::Close(Some(CloseFrame {
        code: code.into(),
        reason: reason.into(),
    }))
}

fn close_headers(frame: Option<CloseFrame>) -> Headers {
    let code = frame.as_ref().map_or(NO_CODE, |frame| frame.code.into());
    let mut headers = Headers::from_iter([(CLOSE_CODE, code.to_string())]);
    if let Some(frame) = frame.filter(|frame| !frame.reason.is_empty()) {
        headers.append(CLOSE_REASON, frame.reason);
    }
    headers
}

fn is_json(text: &[u8]) -> bool {
    let mut cursor = Cursor::new(text);
    matches!(cursor.peek(), Ok(JsonType::Object | JsonType::Array))
        && cursor.value().is_ok()
        && cursor.at_end()
}

/// Replacing a secret in what is text only by chance would break its framing.
fn has_controls(text: &str) -> bool {
    text.contains(|letter: char| letter.is_control() && !letter.is_ascii_whitespace())
}

/// The kind and the content of a wrapped message.
fn unwrap(data: &[u8]) -> Option<(&'static str, String)> {
    let name = data.trim_ascii_start().strip_prefix(b"{")?;
    let name = name.trim_ascii_start().strip_prefix(b"\"")?;
    let mut kinds = [TEXT_MESSAGE, BINARY_MESSAGE, BASE64_MESSAGE].into_iter();
    let kind = kinds.find(|kind| name.starts_with(kind.as_bytes()))?;
    let wrapper: Value = serde_json::from_slice(data).ok()?;
    Some((kind, wrapper.get(kind)?.as_str()?.to_owned()))
}

fn text(bytes: Bytes) -> Result<Message, Error> {
    let text = bytes.try_into().map(Message::Text);
    text.map_err(|_| corrupt("a text message must be UTF-8"))
}

fn corrupt(problem: &str) -> Error {
    let report = format!("this is no WebSocket message: {problem}");
    Error::new(ErrorKind::Corrupt, report)
}
