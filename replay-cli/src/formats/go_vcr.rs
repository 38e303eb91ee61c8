//! go-vcr, cassette versions 1 and 2.

use std::collections::HashSet;

use bytes::Bytes;

use super::fields;
use super::http::{StoredCall, StoredMessage};
use super::reader::{Context, Exchange};
use crate::document::{Node, Remark};

pub(super) fn read(item: &Node, context: &mut Context<'_>) -> Exchange {
    let request = item.require("request")?;
    let response = item.require("response")?;
    let url = request.require("url")?.text()?;
    let mut sent = message(request)?;
    if sent.body.is_empty() && fields::has_media_type(&sent.headers, fields::FORM) {
        sent.body = posted_form(request, url)?;
    }
    let status = match response.get("code") {
        Some(code) => code,
        None => response.require("status")?,
    };
    let call = StoredCall {
        // To Go, no method means GET.
        method: request.text_of("method").unwrap_or("GET"),
        url,
        request: sent,
        status: fields::status(status)?,
        response: message(response)?,
        trailers: fields::headers(response.get("trailer"))?,
        ..StoredCall::default()
    };
    call.into_exchange(item, context)
}

fn message(node: &Node) -> Result<StoredMessage, Remark> {
    let body = node.bytes_of("body")?;
    Ok(StoredMessage {
        headers: fields::headers(node.get("headers"))?,
        body,
    })
}

/// Early versions stored only `form`, in which Go mixes the body's fields with the query's.
fn posted_form(request: &Node, url: &str) -> Result<Bytes, Remark> {
    let query = url.split_once('?').map_or("", |(_, query)| query);
    let in_query: HashSet<_> = form_urlencoded::parse(query.as_bytes())
        .map(|(name, _)| name)
        .collect();
    let mut pairs = fields::pairs(request.get("form"))?;
    pairs.retain(|(name, _)| !in_query.contains(name.as_str()));
    Ok(fields::form(&pairs))
}
