//! The bytes behind a HAR `content` or `postData` object.

use bytes::Bytes;
use replay_runtime::Headers;

use crate::document::{Node, NodeValue, Remark, from_base64};
use crate::formats::fields;
use crate::formats::http::StoredMessage;
use crate::formats::reader::Context;
use crate::stored_body::{self, Undecodable};

pub(super) fn read(
    content: &Node,
    headers: &mut Headers,
    context: &mut Context<'_>,
) -> Result<Bytes, Remark> {
    if let Some(text) = content
        .get("text")
        .filter(|text| text.scalar().is_none_or(|text| !text.is_empty()))
    {
        return from_text(content, text, headers);
    }
    if let params @ [_, ..] = content.list_of("params")? {
        return from_params(params, headers);
    }
    if let Some(attached) = content
        .text_of("_file")
        .and_then(|name| context.document.attachment(name))
    {
        return Ok(attached);
    }
    let size = content.get("size").and_then(|size| size.integer().ok());
    if content.get("_file").is_some() || size.is_some_and(|size| size > 0) {
        context.warn(
            content,
            "this body was not saved with the file; it is imported as empty",
        );
    }
    Ok(Bytes::new())
}

fn from_text(content: &Node, text: &Node, headers: &Headers) -> Result<Bytes, Remark> {
    if matches!(text.value, NodeValue::Map(_) | NodeValue::List(_)) {
        return Ok(text.to_json().into());
    }
    let stored = text.bytes()?;
    let from_hex = |text: &[u8]| hex::decode(text).ok().map(Bytes::from);
    if encoding(content) == Some("base64") {
        // Firefox marks some text as base64 and does not encode it.
        return Ok(polly_chunks(&stored, from_base64)
            .or_else(|| from_base64(&stored))
            .unwrap_or(stored));
    }
    // Before version 6, Polly.js used hex, and left compressed chunks unmarked.
    if content.text_of("_isBinary") == Some("true") {
        let bytes = polly_chunks(&stored, from_hex).or_else(|| from_hex(&stored));
        return bytes.ok_or_else(|| text.remark("expected hex here"));
    }
    let is_compressed = |bytes: &Bytes| {
        matches!(
            stored_body::decompress(headers, bytes),
            Ok(Some(_)) | Err(Undecodable::TooLarge)
        )
    };
    Ok(polly_chunks(&stored, from_hex)
        .filter(is_compressed)
        .unwrap_or(stored))
}

/// HAR has no encoding for a request's body, so browsers write each byte of a binary one as the
/// character of that number.
pub(super) fn undo_latin1(request: &Node, message: &mut StoredMessage) {
    let is_text = request
        .get("postData")
        .is_some_and(|data| data.text_of("text").is_some() && encoding(data).is_none());
    let text = str::from_utf8(&message.body).ok().filter(|_| is_text);
    let Some(bytes) = text.and_then(fields::latin1) else {
        return;
    };
    let size = request
        .get("bodySize")
        .and_then(|size| size.text().ok()?.parse().ok());
    let was_latin1 = match fields::content_length(&message.headers).or(size) {
        Some(length) if length == bytes.len() => true,
        Some(length) if length == message.body.len() => false,
        _ => stored_body::as_text(&message.body).is_none() || fields::is_binary(&message.headers),
    };
    if was_latin1 {
        message.body = bytes;
    }
}

fn encoding(content: &Node) -> Option<&str> {
    content.text_of("encoding").or(content.text_of("_encoding"))
}

/// Polly.js stores a compressed body as a JSON list of encoded chunks.
fn polly_chunks(text: &[u8], decode: impl Fn(&[u8]) -> Option<Bytes>) -> Option<Bytes> {
    let chunks: Vec<String> = serde_json::from_slice(text).ok()?;
    let chunks: Option<Vec<_>> = chunks
        .iter()
        .map(|chunk| decode(chunk.as_bytes()))
        .collect();
    Some(chunks?.concat().into())
}

pub(super) fn params(items: &[Node]) -> Result<Vec<(String, Bytes)>, Remark> {
    let field = |param: &Node| {
        let value = param.bytes_of("value")?;
        Ok((param.require("name")?.text()?.to_owned(), value))
    };
    items.iter().map(field).collect()
}

fn from_params(items: &[Node], headers: &mut Headers) -> Result<Bytes, Remark> {
    let pairs = params(items)?;
    if !fields::has_media_type(headers, "multipart/") {
        return Ok(fields::form(&pairs));
    }
    // Multipart bodies match by their parts, so any boundary will do.
    const BOUNDARY: &str = "cassette-import-5f0c1e7a";
    headers.remove("content-type");
    headers.append(
        "content-type",
        format!("multipart/form-data; boundary={BOUNDARY}"),
    );
    let escape = |text: &str| {
        text.replace('"', "%22")
            .replace('\r', "%0D")
            .replace('\n', "%0A")
    };
    let mut body = Vec::new();
    for (param, (name, value)) in items.iter().zip(pairs) {
        let mut head = format!(
            "--{BOUNDARY}\r\nContent-Disposition: form-data; name=\"{}\"",
            escape(&name)
        );
        if let Some(file) = param.text_of("fileName") {
            head += &format!("; filename=\"{}\"", escape(file));
        }
        if let Some(media_type) = param.text_of("contentType") {
            head += &format!("\r\nContent-Type: {}", escape(media_type));
        }
        body.extend([head.as_bytes(), b"\r\n\r\n", &value, b"\r\n"].concat());
    }
    body.extend(format!("--{BOUNDARY}--\r\n").bytes());
    Ok(body.into())
}

/// HAR holds text as UTF-8, whatever it came in, so the header has to say so.
pub(super) fn declare_utf8(content: &Node, StoredMessage { headers, body }: &mut StoredMessage) {
    let is_transcoded =
        content.text_of("encoding").is_none() && !body.is_ascii() && str::from_utf8(body).is_ok();
    if is_transcoded && stored_body::charset(headers).is_some() {
        let old = String::from_utf8_lossy(headers.get("content-type").unwrap_or_default());
        let media_type = old.split(';').next().unwrap_or_default();
        let new = format!("{media_type}; charset=utf-8");
        headers.remove("content-type");
        headers.append("content-type", new);
    }
}
