//! Shapes that several formats share.

use bytes::Bytes;
use replay_runtime::Headers;

use crate::document::{Node, NodeValue, Remark};

/// Each value copies its name, so a long one would multiply the file's size.
pub(super) const LONGEST_NAME: usize = 1024;

/// Names with their values, from a map, a list of pairs or a list of `Name: value` lines. A value
/// may be a list.
pub(super) fn pairs(node: Option<&Node>) -> Result<Vec<(String, Bytes)>, Remark> {
    let mut pairs = Vec::new();
    if let Some(node) = node {
        collect(node, &mut pairs)?;
    }
    Ok(pairs)
}

pub(super) fn headers(node: Option<&Node>) -> Result<Headers, Remark> {
    Ok(pairs(node)?.into_iter().collect())
}

fn collect(node: &Node, pairs: &mut Vec<(String, Bytes)>) -> Result<(), Remark> {
    match &node.value {
        NodeValue::Map(members) => members
            .iter()
            .try_for_each(|(key, value)| values(name(key)?, value, pairs)),
        NodeValue::List(items) => items.iter().try_for_each(|item| match item.list() {
            Ok([key, value]) if key.text().is_ok_and(|key| !key.contains(": ")) => {
                values(name(key)?, value, pairs)
            }
            _ => collect(item, pairs),
        }),
        NodeValue::Null => Ok(()),
        _ => {
            let (name, value) = node
                .text()?
                .split_once(':')
                .ok_or_else(|| node.remark("expected headers here"))?;
            pairs.push((name.to_owned(), value.trim().to_owned().into()));
            Ok(())
        }
    }
}

/// aiohttp's case-insensitive strings are pickled as objects, with the text as their first
/// argument.
fn name(key: &Node) -> Result<&str, Remark> {
    match key.get("args").unwrap_or(key).list() {
        Ok([first, ..]) => first.text(),
        _ => key.text(),
    }
}

fn values(name: &str, node: &Node, pairs: &mut Vec<(String, Bytes)>) -> Result<(), Remark> {
    if name.len() > LONGEST_NAME {
        let message = format!("this field's name is longer than the limit of {LONGEST_NAME} bytes");
        return Err(node.remark(message));
    }
    match &node.value {
        NodeValue::Null => {}
        NodeValue::List(items) => {
            for item in items.iter() {
                values(name, item, pairs)?;
            }
        }
        // A pickled string.
        NodeValue::Map(_) => match node.get("args").or(node.get("str")) {
            Some(text) => values(name, text, pairs)?,
            None => return Err(node.remark("expected a string or a list of strings here")),
        },
        _ => pairs.push((name.to_owned(), node.bytes()?)),
    }
    Ok(())
}

pub(super) fn has_media_type(headers: &Headers, prefix: &str) -> bool {
    headers
        .get("content-type")
        .is_some_and(|value| value.to_ascii_lowercase().starts_with(prefix.as_bytes()))
}

pub(super) fn is_binary(headers: &Headers) -> bool {
    let prefixes = ["image/", "audio/", "video/", "application/octet-stream"];
    prefixes
        .iter()
        .any(|prefix| has_media_type(headers, prefix))
}

/// A byte for each character, if they all fit one.
pub(super) fn latin1(text: &str) -> Option<Bytes> {
    text.chars()
        .map(|character| u8::try_from(character).ok())
        .collect()
}

pub(super) const FORM: &str = "application/x-www-form-urlencoded";

pub(super) fn form(pairs: &[(String, Bytes)]) -> Bytes {
    let encode = |bytes: &[u8]| form_urlencoded::byte_serialize(bytes).collect::<String>();
    let pairs: Vec<_> = pairs
        .iter()
        .map(|(name, value)| encode(name.as_bytes()) + "=" + &encode(value))
        .collect();
    pairs.join("&").into()
}

/// A response's `status`. Early Betamax, and vcrpy for httpx until version 6, wrote `status_code`.
pub(super) fn status_of(response: &Node) -> Result<u16, Remark> {
    match response.get("status_code") {
        Some(code) => status(code),
        None => status(response.require("status")?),
    }
}

/// The length that `Content-Length` gives.
pub(super) fn content_length(headers: &Headers) -> Option<usize> {
    str::from_utf8(headers.get("content-length")?)
        .ok()?
        .trim()
        .parse()
        .ok()
}

/// A status written as `200`, as `200 OK` or as `{code: 200}`.
pub(super) fn status(node: &Node) -> Result<u16, Remark> {
    let node = node.get("code").unwrap_or(node);
    let code = node
        .text()
        .ok()
        .and_then(|text| text.split_whitespace().next()?.parse().ok());
    code.filter(|code| matches!(code, 0 | 100..=999))
        .ok_or_else(|| node.remark("expected an HTTP status here"))
}
