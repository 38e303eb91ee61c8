//! Reading the values of a cassette: strings, headers and bodies.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bytes::Bytes;

use super::diagnose::Flaw;
use crate::exchange::Headers;
use crate::syntax::MAX_BODY;
use crate::syntax::json::{self, Cursor, JsonType, Style};

pub(super) type Read<T> = Result<T, Flaw>;

/// Reads an object whose keys are among `known`, each at most once. `member` is given the key's index there.
pub(super) fn members<'a>(
    cursor: &mut Cursor<'a>,
    known: &[&str],
    member: &mut dyn FnMut(&mut Cursor<'a>, usize) -> Read<()>,
) -> Read<()> {
    let (mut seen, mut next) = (0_u32, 0);
    cursor.object(|cursor, key| {
        // Keys are nearly always in the order that they are written in.
        while next < known.len()
            && (known[next].len() != key.raw.len() || known[next].as_bytes() != key.raw)
        {
            next += 1;
        }
        if next == known.len() {
            let index = known
                .iter()
                .position(|name| *name.as_bytes() == *key.decoded());
            next = index.ok_or_else(|| Flaw::unknown(cursor.position(), "key", key.raw, known))?;
        }
        if seen >> next & 1 == 1 {
            return Err(Flaw::new(
                cursor.position(),
                format!("`{}` stands twice", known[next]),
            ));
        }
        seen |= 1 << next;
        member(cursor, next)
    })
}

pub(super) fn text(cursor: &mut Cursor<'_>) -> Read<String> {
    let written = cursor.string()?;
    let bytes = if written.has_escapes {
        json::unescape(written.raw)
    } else {
        written.raw.to_vec()
    };
    String::from_utf8(bytes)
        .map_err(|_| Flaw::new(cursor.position(), "this string is not valid Unicode"))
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

pub(super) fn headers(cursor: &mut Cursor<'_>) -> Read<Headers> {
    let mut all = Vec::with_capacity(8);
    cursor.object(|cursor, key| {
        let name = if key.has_escapes {
            header_name(&key.decoded())
        } else {
            header_name(key.raw)
        };
        if let Ok(JsonType::Array) = cursor.peek() {
            return cursor.array(|cursor, _| {
                header_value(cursor).map(|value| all.push((name.clone(), value)))
            });
        }
        all.push((name, header_value(cursor)?));
        Ok(())
    })?;
    Ok(Headers(all))
}

fn header_name(written: &[u8]) -> String {
    let (name, mut rest) = (String::from_utf8_lossy(written).into_owned(), written);
    while let [b'a'..=b'z' | b'-', after @ ..] = rest {
        rest = after;
    }
    if rest.is_empty() {
        name
    } else {
        name.to_ascii_lowercase()
    }
}

fn header_value(cursor: &mut Cursor<'_>) -> Read<Vec<u8>> {
    if let Ok(JsonType::Object) = cursor.peek() {
        return Ok(body(cursor)?.into());
    }
    let written = cursor.string()?;
    Ok(if written.has_escapes {
        json::unescape(written.raw)
    } else {
        written.raw.to_vec()
    })
}

pub(super) fn body(cursor: &mut Cursor<'_>) -> Read<Bytes> {
    let start = cursor.position();
    let (mut bytes, mut forms, mut is_json, mut style, mut newline) =
        (Vec::new(), 0, false, Style::Compact, false);
    members(
        cursor,
        &["json", "style", "newline", "text", "base64"],
        &mut |cursor, key| {
            match key {
                0 => (bytes, is_json) = (cursor.compact()?, true),
                1 => style = named(cursor, "style", &Style::ALL, Style::name)?,
                2 => newline = flag(cursor)?,
                3 if cursor.peek()? == JsonType::Array => {
                    cursor.array(|cursor, _| cursor.decode_string(&mut bytes))?
                }
                3 => cursor.decode_string(&mut bytes)?,
                _ => {
                    let decoded = STANDARD.decode(cursor.string()?.decoded());
                    bytes = decoded
                        .map_err(|_| Flaw::new(cursor.position(), "this is not valid base64"))?;
                }
            }
            forms += usize::from(!matches!(key, 1 | 2));
            Ok(())
        },
    )?;
    if forms != 1 {
        return Err(Flaw::new(
            start,
            "a body has exactly one of `json`, `text` and `base64`",
        ));
    }
    if is_json && style != Style::Compact {
        json::lay_out(&std::mem::take(&mut bytes), style, 0, &mut bytes);
    }
    if newline {
        bytes.push(b'\n');
    }
    if bytes.len() > MAX_BODY {
        Err(Flaw::body_too_large(start))
    } else {
        Ok(bytes.into())
    }
}

pub(super) fn named<T: Copy>(
    cursor: &mut Cursor<'_>,
    noun: &str,
    all: &[T],
    name: fn(T) -> &'static str,
) -> Read<T> {
    let written = cursor.string()?.decoded();
    let found = all
        .iter()
        .copied()
        .find(|one| *name(*one).as_bytes() == *written);
    found.ok_or_else(|| {
        Flaw::unknown(
            cursor.position(),
            noun,
            &written,
            &all.iter().copied().map(name).collect::<Vec<_>>(),
        )
    })
}
