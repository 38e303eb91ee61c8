//! Reading the values of a cassette: objects with known keys, strings, headers and bodies.

use std::collections::BTreeSet;
use std::str::FromStr;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bytes::Bytes;

use super::diagnose::Flaw;
use crate::exchange::Headers;
use crate::syntax::MAX_BODY;
use crate::syntax::json::{self, Cursor, JsonType, RawString, Style};
use crate::syntax::protobuf::{self, NAMES_HEADER, wire};

pub(super) type Read<T> = Result<T, Flaw>;

/// Reads an object whose keys are among `known`, each at most once. `member` reads each value.
pub(super) fn members<'a>(
    cursor: &mut Cursor<'a>,
    known: &[&str],
    member: &mut dyn FnMut(&mut Cursor<'a>, &str) -> Read<()>,
) -> Read<()> {
    // A bit for each known key.
    let mut seen = 0_u32;
    let mut index = 0;
    cursor.object(|cursor, key| {
        let Some(found) = find_key(key, known, index) else {
            return Err(Flaw::unknown(cursor.position(), "key", key.raw, known));
        };
        index = found;
        if seen & (1 << index) != 0 {
            return Err(Flaw::new(
                cursor.position(),
                format!("`{}` appears twice", known[index]),
            ));
        }
        seen |= 1 << index;
        member(cursor, known[index])
    })
}

/// Keys nearly always come in the order of `known`, so the search starts at the last one found.
fn find_key(key: RawString<'_>, known: &[&str], mut index: usize) -> Option<usize> {
    while index < known.len() {
        if known[index].len() == key.raw.len() && known[index].as_bytes() == key.raw {
            return Some(index);
        }
        index += 1;
    }
    let decoded = key.decoded();
    known.iter().position(|name| *name.as_bytes() == *decoded)
}

fn bytes(string: RawString<'_>) -> Vec<u8> {
    if string.has_escapes {
        json::unescape(string.raw)
    } else {
        string.raw.to_vec()
    }
}

pub(super) fn text(cursor: &mut Cursor<'_>) -> Read<String> {
    match String::from_utf8(bytes(cursor.string()?)) {
        Ok(text) => Ok(text),
        Err(_) => Err(Flaw::new(
            cursor.position(),
            "this string is not valid Unicode",
        )),
    }
}

pub(super) fn texts(cursor: &mut Cursor<'_>) -> Read<Vec<String>> {
    let mut all = Vec::new();
    cursor.array(|cursor, _| text(cursor).map(|one| all.push(one)))?;
    Ok(all)
}

pub(super) fn flag(cursor: &mut Cursor<'_>) -> Read<bool> {
    match cursor.peek()? {
        JsonType::Boolean => Ok(cursor.value()?.len() == "true".len()),
        _ => Err(cursor.expected("`true` or `false`").into()),
    }
}

/// `problem` says what the number should be.
pub(super) fn number<T: FromStr>(cursor: &mut Cursor<'_>, file: &[u8], problem: &str) -> Read<T> {
    let written = str::from_utf8(&file[cursor.value()?]).unwrap_or("");
    written
        .parse()
        .map_err(|_| Flaw::new(cursor.position(), problem))
}

/// One of `all`, by its name.
pub(super) fn named<T: Copy>(
    cursor: &mut Cursor<'_>,
    noun: &str,
    all: &[T],
    name: fn(T) -> &'static str,
) -> Read<T> {
    let written = cursor.string()?.decoded();
    if let Some(found) = all.iter().find(|one| *name(**one).as_bytes() == *written) {
        return Ok(*found);
    }
    let names: Vec<_> = all.iter().copied().map(name).collect();
    Err(Flaw::unknown(cursor.position(), noun, &written, &names))
}

/// An object with any keys. `member` reads each value, and gives the pair.
pub(super) fn map<K: Ord, V>(
    cursor: &mut Cursor<'_>,
    member: &mut impl FnMut(&mut Cursor<'_>, String) -> Read<(K, V)>,
) -> Read<std::collections::BTreeMap<K, V>> {
    let mut all = std::collections::BTreeMap::new();
    cursor.object(|cursor, key| {
        let at = cursor.position();
        let (key, value) = member(cursor, String::from_utf8_lossy(&bytes(key)).into_owned())?;
        match all.insert(key, value) {
            Some(_) => Err(Flaw::new(at, "this key is given twice")),
            None => Ok(()),
        }
    })?;
    Ok(all)
}

pub(super) fn headers(cursor: &mut Cursor<'_>) -> Read<Headers> {
    let mut all = Vec::with_capacity(8);
    cursor.object(|cursor, key| {
        let name = header_name(key);
        if let Ok(JsonType::Array) = cursor.peek() {
            return cursor.array(|cursor, _| {
                all.push((name.clone(), header_value(cursor)?));
                Ok(())
            });
        }
        all.push((name, header_value(cursor)?));
        Ok::<_, Flaw>(())
    })?;
    Ok(Headers(all))
}

fn header_name(key: RawString<'_>) -> String {
    let mut name = bytes(key);
    name.make_ascii_lowercase();
    String::from_utf8(name).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into())
}

fn header_value(cursor: &mut Cursor<'_>) -> Read<Vec<u8>> {
    if let Ok(JsonType::Object) = cursor.peek() {
        return Ok(body(cursor, &mut FieldNames::default())?.into());
    }
    Ok(bytes(cursor.string()?))
}

/// The names that the protobuf messages of one request or response show.
#[derive(Default)]
pub(super) struct FieldNames(BTreeSet<String>);

impl FieldNames {
    pub(super) fn add_to(mut self, headers: &mut Headers) {
        self.0.remove("");
        if !self.0.is_empty() {
            headers.append(NAMES_HEADER, Vec::from_iter(self.0).join("|"));
        }
    }

    fn message(&mut self, cursor: &mut Cursor<'_>) -> Read<Vec<u8>> {
        let start = cursor.position();
        let Some((bytes, names)) = protobuf::from_json_with_names(&cursor.compact()?) else {
            let problem = "a protobuf message is an object. Each key starts with a field's number, \
                           and each value is a whole number, a string, a message or a list of those";
            return Err(Flaw::new(start, problem));
        };
        self.0.insert(names.to_string());
        Ok(bytes)
    }

    /// One message or a list of them, each in its envelope.
    fn enveloped(&mut self, cursor: &mut Cursor<'_>) -> Read<Vec<u8>> {
        let mut body = Vec::new();
        let mut add = |cursor: &mut Cursor<'_>| {
            self.message(cursor)
                .map(|own| body.extend(wire::in_envelope(&own)))
        };
        match cursor.peek()? {
            JsonType::Array => cursor.array(|cursor, _| add(cursor))?,
            _ => add(cursor)?,
        }
        Ok(body)
    }
}

pub(super) fn body(cursor: &mut Cursor<'_>, names: &mut FieldNames) -> Read<Bytes> {
    let start = cursor.position();
    let mut content = Vec::new();
    let mut forms = 0;
    let mut is_json = false;
    let mut style = Style::Compact;
    let mut has_newline = false;
    let mut is_event = false;
    let mut event_name = None;
    members(
        cursor,
        &[
            "json", "style", "newline", "text", "base64", "event", "data", "grpc", "protobuf",
        ],
        &mut |cursor, key| {
            match key {
                "json" | "data" => {
                    content = cursor.compact()?;
                    is_json = true;
                    is_event = key == "data";
                    forms += 1;
                }
                "text" => {
                    content = lines(cursor)?;
                    forms += 1;
                }
                "base64" => {
                    content = base64(cursor)?;
                    forms += 1;
                }
                "grpc" | "protobuf" => {
                    content = if key == "grpc" {
                        names.enveloped(cursor)?
                    } else {
                        names.message(cursor)?
                    };
                    forms += 1;
                }
                "style" => style = named(cursor, "style", &Style::ALL, Style::name)?,
                "event" => event_name = Some(text(cursor)?),
                _ => has_newline = flag(cursor)?,
            }
            Ok(())
        },
    )?;
    if forms != 1 || (event_name.is_some() && !is_event) {
        return Err(Flaw::new(
            start,
            "a body has exactly one of `json`, `text`, `base64`, `grpc` and `protobuf`, or an event's `data`",
        ));
    }
    if is_json && style != Style::Compact {
        let compact = std::mem::take(&mut content);
        json::lay_out(&compact, style, 0, &mut content);
    }
    if is_event {
        let first_line = event_name.map_or_else(String::new, |name| format!("event: {name}\n"));
        content = [first_line.as_bytes(), b"data: ", &content, b"\n\n"].concat();
    }
    if has_newline {
        content.push(b'\n');
    }
    if content.len() > MAX_BODY {
        return Err(Flaw::body_too_large(start));
    }
    Ok(content.into())
}

/// A string, or a list of strings joined.
fn lines(cursor: &mut Cursor<'_>) -> Read<Vec<u8>> {
    let mut joined = Vec::new();
    match cursor.peek()? {
        JsonType::Array => cursor.array(|cursor, _| cursor.decode_string(&mut joined))?,
        _ => cursor.decode_string(&mut joined)?,
    }
    Ok(joined)
}

fn base64(cursor: &mut Cursor<'_>) -> Read<Vec<u8>> {
    let decoded = STANDARD.decode(cursor.string()?.decoded());
    decoded.map_err(|_| Flaw::new(cursor.position(), "this is not valid base64"))
}
