//! Putting other values in a message. `verify` sends today's where a client has recorded ones.

use std::collections::HashMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;

use super::encodings::{header_value, to_base64_lines};
use super::read::{BASE64, Content, ENCODING, HEADERS, LATIN1, MESSAGE, PARTS, Part};
use crate::exchange::{Error, ErrorKind};

/// The message with the values of `json`, which has the shape of its own fields. What has not
/// changed keeps its bytes.
pub(in crate::wire::smtp) fn with_fields(message: &[u8], json: &[u8]) -> Result<Vec<u8>, Error> {
    let (fields, mut out) = (serde_json::from_slice(json).ok(), Vec::new());
    let written = fields.and_then(|fields| rewrite(&Part::new(message), &fields, &mut out));
    let report = "mail not sent: it holds a recorded value, and today's can't be put there";
    written
        .map(|()| out)
        .ok_or_else(|| Error::new(ErrorKind::Drift, report))
}

fn rewrite(part: &Part<'_>, fields: &Value, out: &mut Vec<u8>) -> Option<()> {
    match part.content() {
        Content::Parts(spans) => {
            write_head(part, &fields[HEADERS], false, out);
            let mut end = part.head.end;
            for (index, span) in spans.into_iter().enumerate() {
                out.extend_from_slice(&part.text[end..span.start]);
                end = span.end;
                rewrite(&Part::new(&part.text[span]), fields[PARTS].get(index)?, out)?;
            }
            out.extend_from_slice(&part.text[end..]);
        }
        Content::Message => {
            write_head(part, &fields[HEADERS], false, out);
            rewrite(&Part::new(part.body()), fields.get(MESSAGE)?, out)?;
        }
        Content::Leaf(key, value) if fields[key] == value => {
            write_head(part, &fields[HEADERS], false, out);
            out.extend_from_slice(part.body());
        }
        Content::Leaf(key, _) => {
            write_head(part, &fields[HEADERS], true, out);
            out.extend(to_base64_lines(&bytes_of(key, &fields[key])?));
        }
    }
    Some(())
}

/// `is_reencoded` says that the content will be in base64.
fn write_head(part: &Part<'_>, headers: &Value, is_reencoded: bool, out: &mut Vec<u8>) {
    let mut counts = HashMap::<String, usize>::new();
    let mut end = 0;
    for (line, (name, old)) in part.head.lines.iter().zip(part.headers()) {
        let (values, count) = (&headers[&name], counts.entry(name.clone()).or_default());
        let new = values.as_str().or(values[*count].as_str());
        *count += 1;
        match new.filter(|new| old.as_deref() != Some(new)) {
            _ if is_reencoded && name == ENCODING => {}
            Some(new) => {
                out.extend_from_slice(&part.text[line.name.clone()]);
                out.extend(format!(": {}\r\n", header_value(new)).bytes());
            }
            None => out.extend_from_slice(&part.text[line.name.start..line.end]),
        }
        end = line.end;
    }
    match is_reencoded {
        true => out.extend_from_slice(b"Content-Transfer-Encoding: base64\r\n\r\n"),
        false => out.extend_from_slice(&part.text[end..part.head.end]),
    }
}

fn bytes_of(key: &str, value: &Value) -> Option<Vec<u8>> {
    let line = |line: &Value| Some(line.as_str()?.to_owned() + "\r\n");
    let text: String = match value {
        Value::Array(lines) => lines.iter().map(line).collect::<Option<_>>()?,
        _ => value.as_str()?.to_owned(),
    };
    match key {
        BASE64 => STANDARD.decode(text).ok(),
        LATIN1 => text.chars().map(|own| u8::try_from(own).ok()).collect(),
        _ => Some(text.into_bytes()),
    }
}
