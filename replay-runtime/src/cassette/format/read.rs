//! Reading a cassette in one pass.

use super::diagnose::Flaw;
use super::limits::{MAX_FILE, VERSION, file_too_large};
use super::read_values::{Read, body, flag, headers, members, named, number, text, texts};
use crate::cassette::entry::{Entry, StoredRequest};
use crate::cassette::model::Cassette;
use crate::exchange::{Error, Headers, Request, Response, TransportError, TransportErrorKind};
use crate::settings::Summary;
use crate::syntax::MAX_BODY;
use crate::syntax::json::Cursor;

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// `location` names the file in errors.
pub(in crate::cassette) fn read(file: &[u8], location: &str) -> Result<Cassette, Error> {
    if file.len() > MAX_FILE {
        return Err(file_too_large(location));
    }
    let file = file.strip_prefix(BYTE_ORDER_MARK).unwrap_or(file);
    cassette(file).map_err(|flaw| flaw.explain(file, location))
}

fn cassette(file: &[u8]) -> Read<Cassette> {
    if let Err(error) = str::from_utf8(file) {
        let is_cut_short = error.error_len().is_none();
        let at = if is_cut_short {
            file.len()
        } else {
            error.valid_up_to()
        };
        return Err(Flaw::new(at, "the file is not in UTF-8"));
    }
    let mut cursor = Cursor::new(file);
    let mut cassette = Cassette::default();
    let mut has_format = false;
    let mut has_entries = false;
    members(
        &mut cursor,
        &["format", "policy", "entries"],
        &mut |cursor, key| {
            match key {
                "format" if file[cursor.value()?] == *VERSION.as_bytes() => has_format = true,
                "format" => {
                    let problem = format!("`format` must be the number {VERSION}");
                    return Err(Flaw::new(cursor.position(), problem));
                }
                "policy" => cassette.policy = policy(cursor)?,
                _ => {
                    cursor.array(|cursor, _| {
                        entry(cursor, file).map(|read| cassette.entries.push(read))
                    })?;
                    has_entries = true;
                }
            }
            Ok(())
        },
    )?;
    if !has_format || !has_entries {
        return Err(Flaw::new(0, "a cassette has `format` and `entries`"));
    }
    if !cursor.at_end() {
        return Err(cursor.expected("the end of the file").into());
    }
    Ok(cassette)
}

fn policy(cursor: &mut Cursor<'_>) -> Read<Summary> {
    let mut policy = Summary::default();
    members(
        cursor,
        &["rules", "public", "allow_opaque"],
        &mut |cursor, key| {
            match key {
                "rules" => policy.rules = texts(cursor)?,
                "public" => policy.public = texts(cursor)?,
                _ => policy.allow_opaque = flag(cursor)?,
            }
            Ok(())
        },
    )?;
    Ok(policy)
}

fn entry(cursor: &mut Cursor<'_>, file: &[u8]) -> Read<Entry> {
    const KEYS: &[&str] = &[
        "match_digest",
        "policy_digest",
        "provider_version",
        "request",
        "sealed",
        "response",
    ];
    cursor.peek()?;
    let start = cursor.position();
    let line = Some(cursor.line());
    let mut match_digest = String::new();
    let mut policy_digest = None;
    let mut provider_version = None;
    let mut open = None;
    let mut sealed = None;
    let mut answer = None;
    members(cursor, KEYS, &mut |cursor, key| {
        match key {
            "match_digest" => match_digest = text(cursor)?,
            "request" => open = Some(request(cursor)?),
            "response" => answer = Some(response(cursor, file)?),
            "policy_digest" => policy_digest = Some(text(cursor)?),
            "provider_version" => provider_version = Some(text(cursor)?),
            _ => sealed = Some(sealed_request(cursor)?),
        }
        Ok(())
    })?;

    let request = match (open, sealed) {
        (Some(request), None) => StoredRequest::Open(request),
        (None, Some(sealed)) if !match_digest.is_empty() => sealed,
        _ => {
            let problem = "an entry has either `request`, or `sealed` and `match_digest`";
            return Err(Flaw::new(start, problem));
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
    let start = cursor.position();
    let mut protocol = None;
    let mut action = None;
    let mut target = None;
    let mut own_headers = Headers::new();
    let mut own_body = bytes::Bytes::new();
    members(
        cursor,
        &["protocol", "action", "target", "headers", "body"],
        &mut |cursor, key| {
            match key {
                "protocol" => protocol = Some(text(cursor)?),
                "action" => action = Some(text(cursor)?),
                "target" => target = Some(text(cursor)?),
                "headers" => own_headers = headers(cursor)?,
                _ => own_body = body(cursor)?,
            }
            Ok(())
        },
    )?;
    let (Some(protocol), Some(action), Some(target)) = (protocol, action, target) else {
        return Err(Flaw::new(
            start,
            "a request has `protocol`, `action` and `target`",
        ));
    };
    Ok(Request {
        protocol,
        action,
        target,
        headers: own_headers,
        body: own_body,
    })
}

fn sealed_request(cursor: &mut Cursor<'_>) -> Read<StoredRequest> {
    let mut action = String::new();
    let mut credentials = Vec::new();
    members(
        cursor,
        &["action", "credential_digests"],
        &mut |cursor, key| {
            match key {
                "action" => action = text(cursor)?,
                _ => credentials = texts(cursor)?,
            }
            Ok(())
        },
    )?;
    Ok(StoredRequest::Sealed {
        action,
        credentials,
    })
}

fn response(cursor: &mut Cursor<'_>, file: &[u8]) -> Read<Response> {
    let mut response = Response::new();
    members(
        cursor,
        &["status", "headers", "chunks", "trailers", "error"],
        &mut |cursor, key| {
            match key {
                "status" => {
                    let problem = "a status is a number from 0 to 65535";
                    response.status = Some(number(cursor, file, problem)?);
                }
                "headers" => response.headers = headers(cursor)?,
                "chunks" => response.chunks = chunks(cursor)?,
                "trailers" => response.trailers = headers(cursor)?,
                _ => response.error = Some(error(cursor)?),
            }
            Ok(())
        },
    )?;
    Ok(response)
}

fn chunks(cursor: &mut Cursor<'_>) -> Read<Vec<bytes::Bytes>> {
    let mut chunks = Vec::new();
    let mut size = 0;
    cursor.array(|cursor, _| {
        let chunk = body(cursor)?;
        size += chunk.len();
        if size > MAX_BODY {
            return Err(Flaw::body_too_large(cursor.position()));
        }
        chunks.push(chunk);
        Ok(())
    })?;
    Ok(chunks)
}

fn error(cursor: &mut Cursor<'_>) -> Read<TransportError> {
    let mut kind = TransportErrorKind::Other;
    let mut message = String::new();
    members(cursor, &["kind", "message"], &mut |cursor, key| {
        match key {
            "kind" => {
                kind = named(
                    cursor,
                    "kind",
                    &TransportErrorKind::ALL,
                    TransportErrorKind::as_str,
                )?
            }
            _ => message = text(cursor)?,
        }
        Ok(())
    })?;
    Ok(TransportError::new(kind, message))
}
