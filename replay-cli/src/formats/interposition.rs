//! interposition, which records any protocol as a request and numbered chunks.

use bytes::Bytes;
use replay_runtime::{Headers, Request, Response};

use super::fields;
use super::http::{StoredCall, StoredMessage};
use super::reader::{Context, Exchange};
use crate::document::{Node, Remark};

pub(super) fn read(item: &Node, context: &mut Context<'_>) -> Exchange {
    let request = item.require("request")?;
    let protocol = request.require("protocol")?.text()?;
    let action = request.require("action")?.text()?;
    let target = request.require("target")?.text()?;
    let sent = StoredMessage {
        headers: fields::headers(request.get("headers"))?,
        body: request.bytes_of("body")?,
    };
    let (mut headers, chunks) = response(item, context)?;

    if !protocol.eq_ignore_ascii_case("http") && !protocol.eq_ignore_ascii_case("https") {
        let request = Request::new(protocol, action, target)
            .with_headers(sent.headers)
            .with_body(sent.body);
        let mut response = Response::new();
        for (name, value) in headers.iter() {
            response = response.with_header(name, value);
        }
        return Ok((
            request,
            chunks.into_iter().fold(response, Response::with_chunk),
        ));
    }
    let status = match headers.get("status_code") {
        Some(code) => http::StatusCode::from_bytes(code)
            .map_err(|_| item.remark("`status_code` is not a status"))?,
        None => http::StatusCode::OK,
    };
    headers.remove("status_code");
    let call = StoredCall {
        method: action,
        url: target,
        request: sent,
        status: status.as_u16(),
        response: StoredMessage {
            headers,
            body: chunks.concat().into(),
        },
        ..StoredCall::default()
    };
    call.into_exchange(item, context)
}

/// The first chunk's metadata, and the data of every chunk in order.
fn response(item: &Node, context: &mut Context<'_>) -> Result<(Headers, Vec<Bytes>), Remark> {
    let mut chunks: Vec<_> = item.require("response_chunks")?.list()?.iter().collect();
    chunks.sort_by_key(|chunk| chunk.get("sequence")?.integer().ok());
    let data = chunks.iter().map(|chunk| chunk.bytes_of("data"));
    let data = data.collect::<Result<_, _>>()?;
    let headers = fields::headers(chunks.first().and_then(|first| first.get("metadata")))?;
    let has_metadata = |chunk: &&Node| matches!(chunk.list_of("metadata"), Ok([_, ..]));
    if chunks.iter().skip(1).any(has_metadata) {
        context.warn(item, "left out the metadata of the chunks after the first");
    }
    Ok((headers, data))
}
