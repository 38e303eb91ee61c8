//! go-vcr, cassette versions 1 and 2.

use std::collections::HashSet;

use bytes::Bytes;

use super::http::{Call, Message};
use super::{Context, Exchange, fields};
use crate::document::{Node, Remark};

pub(super) fn read(item: &Node, context: &mut Context<'_>) -> Exchange {
    let (request, response) = (item.require("request")?, item.require("response")?);
    let url = request.require("url")?.text()?;
    let mut sent = message(request)?;
    if sent.body.is_empty() && fields::has_media_type(&sent.headers, fields::FORM) {
        sent.body = posted_form(request, url)?;
    }
    Call {
        // To Go, no method means GET.
        method: request.text_of("method").unwrap_or("GET"),
        url,
        request: sent,
        status: fields::status(
            response
                .get("code")
                .map_or_else(|| response.require("status"), Ok)?,
        )?,
        response: message(response)?,
        trailers: fields::headers(response.get("trailer"))?,
        ..Call::default()
    }
    .finish(item, context)
}

fn message(node: &Node) -> Result<Message, Remark> {
    let body = node
        .get("body")
        .map(Node::bytes)
        .transpose()?
        .unwrap_or_default();
    Ok(Message {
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
