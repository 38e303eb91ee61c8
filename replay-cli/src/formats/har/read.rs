//! One entry of a HAR file.

use replay_runtime::TransportErrorKind::{
    Cancelled, CutShort, Incomplete, Other, Refused, Reset, TimedOut,
};
use replay_runtime::{Headers, TransportError};

use super::body;
use crate::document::{Node, Remark, Value};
use crate::formats::http::{Call, Message, has_no_body};
use crate::formats::{Context, Exchange, Rejection, fields};

pub(in crate::formats) fn read(item: &Node, context: &mut Context<'_>) -> Exchange {
    let request = item.require("request")?;
    let (method, url) = (request.require("method")?.text()?, url(request)?);
    let Some((response, status)) = item
        .get("response")
        .and_then(|node| Some((node, node.get("status")?)))
    else {
        return Err(Rejection::Skipped(
            "the file was saved before its response came",
        ));
    };
    // Playwright marks a failed request with -1, and the others with 0.
    let status = if status.integer().is_ok_and(|code| code < 0) {
        0
    } else {
        fields::status(status)?
    };
    let exact_chunks = response.get("_chunks").map(lengths).transpose()?;
    let content = response
        .get("content")
        .filter(|_| !has_no_body(method, status));
    let mut received = message(response, content, context)?;
    if let (Some(content), None) = (content, &exact_chunks) {
        body::declare_utf8(content, &mut received);
    }
    Call {
        method,
        url: &url,
        request: message(request, request.get("postData"), context)?,
        status,
        response: received,
        trailers: headers(response.list_of("_trailers")?)?,
        error: error(response, status),
        exact_chunks,
    }
    .finish(item, context)
}

/// Some tools, such as Insomnia, leave the query out of the URL.
fn url(request: &Node) -> Result<String, Remark> {
    let url = request.require("url")?.text()?;
    match request.list_of("queryString") {
        Ok(query @ [_, ..]) if !url.contains(['?', '#']) => Ok(format!(
            "{url}?{}",
            String::from_utf8_lossy(&fields::form(&body::params(query)?))
        )),
        _ => Ok(url.to_owned()),
    }
}

fn message(
    node: &Node,
    content: Option<&Node>,
    context: &mut Context<'_>,
) -> Result<Message, Remark> {
    let mut headers = headers(node.list_of("headers")?)?;
    let Some(content) = content else {
        return Ok(Message {
            headers,
            ..Message::default()
        });
    };
    if let (None, Some(media_type)) = (headers.get("content-type"), content.text_of("mimeType"))
        && media_type.contains('/')
    {
        headers.append("content-type", media_type);
    }
    let body = body::read(content, &mut headers, context)?;
    Ok(Message { headers, body })
}

fn headers(items: &[Node]) -> Result<Headers, Remark> {
    let mut headers = Headers::new();
    for item in items {
        let (name, value) = match item.list() {
            // Slack's form.
            Ok([name, value]) => (name.text()?, Some(value)),
            _ => (item.require("name")?.text()?, item.get("value")),
        };
        match value {
            None => headers.append(name, ""),
            Some(value) if item.text_of("_encoding") == Some("base64") => {
                headers.append(name, value.base64()?)
            }
            // Early Polly.js stored repeated headers as a list.
            Some(Node {
                value: Value::List(values),
                ..
            }) if name.len() <= 1024 => {
                values
                    .iter()
                    .try_for_each(|value| value.bytes().map(|value| headers.append(name, value)))?;
            }
            Some(value) => headers.append(name, value.bytes()?),
        }
    }
    Ok(headers)
}

fn error(response: &Node, status: u16) -> Option<TransportError> {
    let keys = ["_error", "_failureText", "_errorMessage"];
    let message = keys.into_iter().find_map(|key| response.text_of(key));
    if let Some(name) = response.text_of("_errorKind") {
        let mut kinds = [Refused, Reset, CutShort, TimedOut, Cancelled, Incomplete].into_iter();
        let kind = kinds.find(|kind| kind.as_str() == name).unwrap_or(Other);
        return Some(TransportError::new(kind, message.unwrap_or_default()));
    }
    // Browsers also note an error beside a whole response, such as one that a page was not allowed to read.
    let message = message.filter(|_| status == 0)?;
    let words = message.to_ascii_lowercase().replace('_', " ");
    let has = |clues: &[&str]| clues.iter().any(|clue| words.contains(clue));
    let kind = if has(&["timed out", "timeout"]) {
        TimedOut
    } else if has(&["reset", "closed", "empty response"]) {
        Reset
    } else if has(&[
        "refused",
        "connect",
        "resolve",
        "unreachable",
        "unknown host",
    ]) {
        Refused
    } else {
        Other
    };
    Some(TransportError::new(kind, message))
}

fn lengths(list: &Node) -> Result<Vec<usize>, Remark> {
    let length = |node: &Node| {
        usize::try_from(node.integer()?).map_err(|_| node.remark("expected a length here"))
    };
    list.list()?.iter().map(length).collect()
}
