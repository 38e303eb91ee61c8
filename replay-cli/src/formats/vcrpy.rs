//! vcrpy, in YAML or JSON. What a call looks like depends on the version and on the HTTP library
//! that made it.

use bytes::Bytes;
use replay_runtime::Headers;

use super::fields;
use super::http::{StoredCall, StoredMessage};
use super::reader::{Context, Exchange, Rejection};
use crate::document::{Node, NodeValue, Remark};

pub(super) fn read(item: &Node, context: &mut Context<'_>) -> Exchange {
    let request = item.require("request")?;
    let response = item.require("response")?;
    let mut sent = message(request)?;
    // aiohttp adds the content type after vcrpy has looked.
    let is_object = request
        .get("body")
        .is_some_and(|body| matches!(body.value, NodeValue::Map(_) | NodeValue::List(_)));
    if is_object
        && sent.headers.get("content-type").is_none()
        && matches!(sent.body.first(), Some(b'{' | b'['))
    {
        sent.headers.append("content-type", "application/json");
        context.warn(
            request,
            "this body is imported as JSON; vcrpy stores a form the same way",
        );
    }
    let call = StoredCall {
        method: request.require("method")?.text()?,
        url: &url(request)?,
        request: sent,
        status: fields::status_of(response)?,
        response: message(response)?,
        ..StoredCall::default()
    };
    call.into_exchange(item, context)
}

fn url(request: &Node) -> Result<String, Remark> {
    if request.get("uri").is_some() || request.get("host").is_none() {
        return Ok(request.require("uri")?.text()?.to_owned());
    }
    let part = |key| request.require(key)?.text();
    Ok(format!(
        "{}://{}:{}{}",
        part("protocol")?,
        part("host")?,
        part("port")?,
        part("path")?
    ))
}

fn message(node: &Node) -> Result<StoredMessage, Rejection> {
    let headers = fields::headers(node.get("headers"))?;
    let body = match (
        node.get("body").or(node.get("content")),
        node.get("parsed_body"),
    ) {
        (Some(stored), _) => body(stored, &headers)?,
        // A widely copied serializer stores JSON as YAML under this key.
        (None, Some(parsed)) => parsed.to_json().into(),
        (None, None) => Bytes::new(),
    };
    Ok(StoredMessage { headers, body })
}

fn body(node: &Node, headers: &Headers) -> Result<Bytes, Rejection> {
    let first_of = |key| node.get(key)?.list().ok()?.first();
    let is_bytes = |node: &Node| matches!(node.value, NodeValue::Binary(_));
    match &node.value {
        NodeValue::Null => Ok(Bytes::new()),
        NodeValue::Map(pairs) => match &**pairs {
            [] => Ok(Bytes::new()),
            [(key, string)] if key.text().is_ok_and(|key| key == "string") => body(string, headers),
            // A pickled `BytesIO`, then an iterator over a list of chunks.
            _ if first_of("state").is_some_and(is_bytes) => Ok(node.list_of("state")?[0].bytes()?),
            _ if first_of("args").is_some() && pairs.len() <= 2 => {
                body(&node.list_of("args")?[0], headers)
            }
            _ if node.get("_fields").or(node.get("_parts")).is_some() => Err(Rejection::Skipped(
                "its body is a Python object, not the bytes that were sent",
            )),
            // aiohttp's `data=` and `json=` arguments are stored as they were passed.
            _ if fields::has_media_type(headers, fields::FORM) => {
                Ok(fields::form(&fields::pairs(Some(node))?))
            }
            _ => Ok(node.to_json().into()),
        },
        NodeValue::List(chunks) if chunks.iter().all(is_bytes) => {
            let chunks: Vec<_> = chunks.iter().map(Node::bytes).collect::<Result<_, _>>()?;
            Ok(chunks.concat().into())
        }
        NodeValue::List(_) => Ok(node.to_json().into()),
        _ => Ok(node.bytes()?),
    }
}
