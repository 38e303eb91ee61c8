//! One entry of a HAR file.

use replay_runtime::TransportErrorKind::{
    Cancelled, CutShort, Incomplete, Other, Refused, Reset, TimedOut,
};
use replay_runtime::{Headers, TransportError, TransportErrorKind};

use super::{body, socket};
use crate::document::{Node, NodeValue, Remark};
use crate::formats::http::{StoredCall, StoredMessage, has_no_body};
use crate::formats::reader::{Context, Exchange, Rejection};
use crate::formats::{fields, losses};

/// Words in browsers' error messages, and the failure that each shows. The first that fits counts.
const CLUES: [(&str, TransportErrorKind); 10] = [
    ("timed out", TimedOut),
    ("timeout", TimedOut),
    ("reset", Reset),
    ("closed", Reset),
    ("empty response", Reset),
    ("refused", Refused),
    ("connect", Refused),
    ("resolve", Refused),
    ("unreachable", Refused),
    ("unknown host", Refused),
];

pub(in crate::formats) fn read(item: &Node, context: &mut Context<'_>) -> Exchange {
    let request = item.require("request")?;
    let method = request.require("method")?.text()?;
    let opens_socket = socket::list(item).is_some();
    let url = url(request)?;
    let url = match url.strip_prefix("ws").filter(|_| opens_socket) {
        Some(rest) => format!("http{rest}"),
        None => url,
    };
    let unanswered = || Rejection::Skipped("the file was saved before its response came");
    let response = item.get("response").ok_or_else(unanswered)?;
    let status = response.get("status").ok_or_else(unanswered)?;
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
    let mut sent = message(request, request.get("postData"), context)?;
    // What `export` wrote is exact already.
    if exact_chunks.is_none() {
        body::undo_latin1(request, &mut sent);
        warn_if_cut_short(item, "request", &sent, context);
        warn_if_cut_short(item, "response", &received, context);
        if let Some(content) = content {
            body::declare_utf8(content, &mut received);
        }
    }
    let call = StoredCall {
        method,
        url: &url,
        request: sent,
        status,
        response: received,
        trailers: headers(response.list_of("_trailers")?)?,
        error: error(response, status),
        opens_socket,
        exact_chunks,
    };
    call.into_exchange(item, context)
}

/// Browsers keep only the start of a long body.
fn warn_if_cut_short(item: &Node, side: &str, message: &StoredMessage, context: &mut Context<'_>) {
    if let Some(declared) = losses::cut_short(&message.headers, &message.body) {
        let saved = message.body.len();
        let warning = format!(
            "this {side}'s body has {saved} of the {declared} bytes that its Content-Length \
             gives; it is imported as it was saved"
        );
        context.warn(item, &warning);
    }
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
) -> Result<StoredMessage, Remark> {
    let mut headers = headers(node.list_of("headers")?)?;
    let Some(content) = content else {
        return Ok(StoredMessage {
            headers,
            ..StoredMessage::default()
        });
    };
    if let (None, Some(media_type)) = (headers.get("content-type"), content.text_of("mimeType"))
        && media_type.contains('/')
    {
        headers.append("content-type", media_type);
    }
    let body = body::read(content, &mut headers, context)?;
    Ok(StoredMessage { headers, body })
}

fn headers(items: &[Node]) -> Result<Headers, Remark> {
    let mut headers = Headers::new();
    for item in items {
        let (name, value) = match item.list() {
            // Slack's form.
            Ok([name, value]) => (name.text()?, Some(value)),
            _ => (item.require("name")?.text()?, item.get("value")),
        };
        let Some(value) = value else {
            headers.append(name, "");
            continue;
        };
        match &value.value {
            _ if item.text_of("_encoding") == Some("base64") => {
                headers.append(name, value.base64()?)
            }
            // Early Polly.js stored repeated headers as a list.
            NodeValue::List(values) if name.len() <= fields::LONGEST_NAME => {
                for value in values.iter() {
                    headers.append(name, value.bytes()?);
                }
            }
            _ => headers.append(name, value.bytes()?),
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
    // Browsers also note an error beside a whole response, such as one that a page was not allowed
    // to read.
    let message = message.filter(|_| status == 0)?;
    let words = message.to_ascii_lowercase().replace('_', " ");
    let kind = CLUES
        .iter()
        .find(|(clue, _)| words.contains(clue))
        .map_or(Other, |(_, kind)| *kind);
    Some(TransportError::new(kind, message))
}

fn lengths(list: &Node) -> Result<Vec<usize>, Remark> {
    let length = |node: &Node| {
        usize::try_from(node.integer()?).map_err(|_| node.remark("expected a length here"))
    };
    list.list()?.iter().map(length).collect()
}
