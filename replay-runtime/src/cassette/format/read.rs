//! Reading a cassette in one pass.

use super::diagnose::Flaw;
use super::read_values::{Read, body, flag, headers, members, named, text, texts};
use super::{MAX_FILE, VERSION, too_large};
use crate::cassette::{Cassette, Entry, Stored};
use crate::exchange::{Error, Request, Response, TransportError, TransportErrorKind};
use crate::settings::Summary;
use crate::syntax::MAX_BODY;
use crate::syntax::json::Cursor;

pub(in crate::cassette) fn read(file: &[u8], location: &str) -> Result<Cassette, Error> {
    if file.len() > MAX_FILE {
        return Err(too_large(location));
    }
    let file = file.strip_prefix(b"\xef\xbb\xbf").unwrap_or(file);
    cassette(file).map_err(|flaw| flaw.explain(file, location))
}

fn cassette(file: &[u8]) -> Read<Cassette> {
    if let Err(error) = str::from_utf8(file) {
        let at = if error.error_len().is_some() {
            error.valid_up_to()
        } else {
            file.len()
        };
        return Err(Flaw::new(at, "the file is not in UTF-8"));
    }
    let (mut cursor, mut cassette, mut needed) = (Cursor::new(file), Cassette::default(), 2);
    members(
        &mut cursor,
        &["format", "policy", "entries"],
        &mut |cursor, key| {
            needed -= usize::from(key != 1);
            match key {
                0 if file[cursor.value()?] == *VERSION.as_bytes() => Ok(()),
                0 => Err(Flaw::new(
                    cursor.position(),
                    format!("`format` must be the number {VERSION}"),
                )),
                1 => policy(cursor).map(|policy| cassette.policy = policy),
                _ => cursor.array(|cursor, _| {
                    entry(cursor, file).map(|entry| cassette.entries.push(entry))
                }),
            }
        },
    )?;
    match (needed, cursor.at_end()) {
        (0, true) => Ok(cassette),
        (0, false) => Err(cursor.expected("the end of the file").into()),
        _ => Err(Flaw::new(0, "a cassette has `format` and `entries`")),
    }
}

fn policy(cursor: &mut Cursor<'_>) -> Read<Summary> {
    let mut policy = Summary::default();
    members(
        cursor,
        &["rules", "public", "allow_opaque"],
        &mut |cursor, key| match key {
            0 => texts(cursor).map(|rules| policy.rules = rules),
            1 => texts(cursor).map(|public| policy.public = public),
            _ => flag(cursor).map(|allowed| policy.allow_opaque = allowed),
        },
    )?;
    Ok(policy)
}

fn entry(cursor: &mut Cursor<'_>, file: &[u8]) -> Read<Entry> {
    cursor.peek()?;
    let (start, line) = (cursor.position(), Some(cursor.line()));
    let (mut match_digest, mut policy_digest, mut provider_version) = (String::new(), None, None);
    let (mut open, mut closed, mut answer) = (None, None, None);
    let keys = [
        "match_digest",
        "policy_digest",
        "provider_version",
        "request",
        "sealed",
        "response",
    ];
    members(cursor, &keys, &mut |cursor, key| {
        match key {
            0 => match_digest = text(cursor)?,
            1 => policy_digest = Some(text(cursor)?),
            2 => provider_version = Some(text(cursor)?),
            3 => open = Some(request(cursor)?),
            4 => closed = Some(sealed(cursor)?),
            _ => answer = Some(response(cursor, file)?),
        }
        Ok(())
    })?;
    let request = match (open, closed) {
        (Some(request), None) => Stored::Open(request),
        (None, Some(sealed)) if !match_digest.is_empty() => sealed,
        _ => {
            return Err(Flaw::new(
                start,
                "an entry has either `request`, or `sealed` and `match_digest`",
            ));
        }
    };
    let Some(response) = answer else {
        return Err(Flaw::new(start, "this entry has no `response`"));
    };
    Ok(Entry {
        match_digest,
        policy_digest,
        provider_version,
        request,
        response,
        line,
    })
}

fn request(cursor: &mut Cursor<'_>) -> Read<Request> {
    let (start, mut request, mut needed) = (
        cursor.position(),
        Request::new(String::new(), String::new(), String::new()),
        3,
    );
    members(
        cursor,
        &["protocol", "action", "target", "headers", "body"],
        &mut |cursor, key| {
            needed -= usize::from(key < 3);
            match key {
                0 => request.protocol = text(cursor)?,
                1 => request.action = text(cursor)?,
                2 => request.target = text(cursor)?,
                3 => request.headers = headers(cursor)?,
                _ => request.body = body(cursor)?,
            }
            Ok(())
        },
    )?;
    if needed == 0 {
        Ok(request)
    } else {
        Err(Flaw::new(
            start,
            "a request has `protocol`, `action` and `target`",
        ))
    }
}

fn sealed(cursor: &mut Cursor<'_>) -> Read<Stored> {
    let (mut action, mut credentials) = (String::new(), Vec::new());
    members(
        cursor,
        &["action", "credential_digests"],
        &mut |cursor, key| match key {
            0 => text(cursor).map(|read| action = read),
            _ => texts(cursor).map(|read| credentials = read),
        },
    )?;
    Ok(Stored::Sealed {
        action,
        credentials,
    })
}

fn response(cursor: &mut Cursor<'_>, file: &[u8]) -> Read<Response> {
    let (mut response, mut size) = (Response::new(), 0);
    members(
        cursor,
        &["status", "headers", "chunks", "trailers", "error"],
        &mut |cursor, key| {
            match key {
                0 => {
                    let status = str::from_utf8(&file[cursor.value()?]).unwrap_or("").parse();
                    response.status = Some(status.map_err(|_| {
                        Flaw::new(cursor.position(), "a status is a number from 0 to 65535")
                    })?);
                }
                1 => response.headers = headers(cursor)?,
                2 => cursor.array(|cursor, _| {
                    let chunk = body(cursor)?;
                    size += chunk.len();
                    response.chunks.push(chunk);
                    if size > MAX_BODY {
                        Err(Flaw::body_too_large(cursor.position()))
                    } else {
                        Ok(())
                    }
                })?,
                3 => response.trailers = headers(cursor)?,
                _ => response.error = Some(error(cursor)?),
            }
            Ok(())
        },
    )?;
    Ok(response)
}

fn error(cursor: &mut Cursor<'_>) -> Read<TransportError> {
    let (mut kind, mut message) = (TransportErrorKind::Other, String::new());
    members(cursor, &["kind", "message"], &mut |cursor, key| match key {
        0 => named(
            cursor,
            "kind",
            &TransportErrorKind::ALL,
            TransportErrorKind::as_str,
        )
        .map(|read| kind = read),
        _ => text(cursor).map(|read| message = read),
    })?;
    Ok(TransportError::new(kind, message))
}
