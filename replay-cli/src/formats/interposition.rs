//! interposition, which records any protocol as a request and numbered chunks.

use bytes::Bytes;
use replay_runtime::{Request, Response};

use super::http::{Call, Message};
use super::{Context, Exchange, fields};
use crate::document::{Node, Remark};

pub(super) fn read(item: &Node, context: &mut Context<'_>) -> Exchange {
    let request = item.require("request")?;
    let text = |key| request.require(key)?.text();
    let (protocol, action, target) = (text("protocol")?, text("action")?, text("target")?);
    let sent = Message {
        headers: fields::headers(request.get("headers"))?,
        body: bytes_of(request, "body")?,
    };

    let mut chunks: Vec<_> = item.require("response_chunks")?.list()?.iter().collect();
    chunks.sort_by_key(|chunk| {
        chunk
            .get("sequence")
            .and_then(|sequence| sequence.integer().ok())
    });
    let data = chunks
        .iter()
        .map(|chunk| bytes_of(chunk, "data"))
        .collect::<Result<Vec<_>, _>>()?;
    let mut headers = fields::headers(chunks.first().and_then(|first| first.get("metadata")))?;
    if chunks.iter().skip(1).any(|chunk| {
        chunk
            .list_of("metadata")
            .is_ok_and(|pairs| !pairs.is_empty())
    }) {
        context
            .warnings
            .push(item.remark("left out the metadata of the chunks after the first"));
    }

    if !protocol.eq_ignore_ascii_case("http") && !protocol.eq_ignore_ascii_case("https") {
        let request = Request::new(protocol, action, target)
            .with_headers(sent.headers)
            .with_body(sent.body);
        let head = headers
            .iter()
            .fold(Response::new(), |response, (name, value)| {
                response.with_header(name, value)
            });
        return Ok((request, data.into_iter().fold(head, Response::with_chunk)));
    }
    let status = match headers.get("status_code") {
        Some(code) => http::StatusCode::from_bytes(code)
            .map_err(|_| item.remark("`status_code` is not a status"))?,
        None => http::StatusCode::OK,
    };
    headers.remove("status_code");
    let response = Message {
        headers,
        body: data.concat().into(),
    };
    Call {
        method: action,
        url: target,
        request: sent,
        status: status.as_u16(),
        response,
        ..Call::default()
    }
    .finish(item, context)
}

fn bytes_of(node: &Node, key: &str) -> Result<Bytes, Remark> {
    Ok(node
        .get(key)
        .map(Node::bytes)
        .transpose()?
        .unwrap_or_default())
}
