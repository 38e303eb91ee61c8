//! Media types.

use crate::exchange::Headers;

/// What a `content-type` says about a body's structure.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Media<'a> {
    Unstated,
    Json,
    JsonLines,
    EventStream,
    Grpc,
    Form,
    Multipart { boundary: &'a str },
    Text,
    Other,
}

impl<'a> Media<'a> {
    pub(crate) fn of(headers: &'a Headers) -> Self {
        Self::parse(headers.text("content-type"))
    }

    pub(crate) fn parse(content_type: &'a str) -> Self {
        match content_type {
            "" => return Self::Unstated,
            "application/json" | "application/json; charset=utf-8" => return Self::Json,
            _ => {}
        }
        let essence = content_type
            .split(';')
            .next()
            .unwrap_or("")
            .trim()
            .to_ascii_lowercase();
        let (kind, subtype) = essence.split_once('/').unwrap_or((&essence, ""));
        match (kind, subtype.strip_prefix("x-").unwrap_or(subtype)) {
            ("text", "event-stream") => Self::EventStream,
            (_, "ndjson" | "jsonl" | "jsonlines" | "json-seq" | "stream+json" | "json-stream") => {
                Self::JsonLines
            }
            ("application", "www-form-urlencoded") => Self::Form,
            ("application", "grpc-web-text" | "grpc-web-text+proto") => Self::Other,
            ("application", grpc) if grpc.starts_with("grpc") => Self::Grpc,
            ("multipart", _) => parameter(content_type, "boundary")
                .filter(|boundary| !boundary.is_empty())
                .map_or(Self::Other, |boundary| Self::Multipart { boundary }),
            (_, json) if json.contains("json") => Self::Json,
            ("text", _) => Self::Text,
            (_, text) if text.ends_with("xml") || text.ends_with("javascript") => Self::Text,
            _ => Self::Other,
        }
    }
}

/// The value of `name` in a header such as `form-data; name="a"`.
pub(crate) fn parameter<'a>(header: &'a str, name: &str) -> Option<&'a str> {
    let mut rest = header.split_once(';')?.1;
    loop {
        let (own, after) = rest.split_once('=')?;
        let after = after.trim_start();
        let (value, others) = match after.strip_prefix('"') {
            Some(quoted) => quoted.split_once('"')?,
            None => after
                .split_once(';')
                .map_or((after.trim(), ""), |(value, others)| (value.trim(), others)),
        };
        if own.rsplit(';').next()?.trim().eq_ignore_ascii_case(name) {
            return Some(value);
        }
        rest = others;
    }
}
