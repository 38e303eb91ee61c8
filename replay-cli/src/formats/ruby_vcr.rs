//! Ruby VCR, in YAML or JSON, and the tools that took its format: rvcr and reqwest-vcr.

use bytes::Bytes;
use encoding_rs::Encoding;

use super::fields;
use super::http::{StoredCall, StoredMessage};
use super::reader::{Context, Exchange};
use crate::document::{Node, NodeValue, Remark};

pub(super) fn read(item: &Node, context: &mut Context<'_>) -> Exchange {
    let request = item.require("request")?;
    let response = item.require("response")?;
    let method = request.require("method")?;
    let call = StoredCall {
        // rvcr writes an unusual method as `{"other": …}`, and VCR 1 wrote a Ruby symbol.
        method: method
            .get("other")
            .unwrap_or(method)
            .text()?
            .trim_start_matches(':'),
        url: request.require("uri")?.text()?,
        request: message(request)?,
        status: fields::status_of(response)?,
        response: message(response)?,
        ..StoredCall::default()
    };
    call.into_exchange(item, context)
}

fn message(node: &Node) -> Result<StoredMessage, Remark> {
    let body = node.get("body").map(body).transpose()?.unwrap_or_default();
    Ok(StoredMessage {
        headers: fields::headers(node.get("headers"))?,
        body,
    })
}

fn body(node: &Node) -> Result<Bytes, Remark> {
    let NodeValue::Map(pairs) = &node.value else {
        return node.bytes();
    };
    if let Some(encoded) = node
        .get("base64_string")
        .filter(|_| node.text_of("string").is_none())
    {
        return encoded.base64();
    }
    let Some(string) = node.get("string") else {
        let is_known =
            |key: &Node| matches!(key.text(), Ok("encoding" | "string" | "base64_string"));
        if pairs.iter().all(|(key, _)| is_known(key)) {
            return Ok(Bytes::new());
        }
        return Err(node.remark("expected a body with `string` or `base64_string` here"));
    };
    match (node.text_of("encoding"), &string.value) {
        (Some("base64"), _) => string.base64(),
        (None | Some("US-ASCII"), _) | (_, NodeValue::Binary(_)) => string.bytes(),
        (Some(label), _) => transcoded(string.text()?, label).map_or_else(|| string.bytes(), Ok),
    }
}

/// The file holds text as UTF-8. VCR serves it in the encoding that it came in, or unchanged if
/// that can't be done.
fn transcoded(text: &str, label: &str) -> Option<Bytes> {
    // To the web, and so to encoding_rs, this label means Windows-1252. Ruby means what it says.
    if label.eq_ignore_ascii_case("ISO-8859-1") {
        return fields::latin1(text);
    }
    let (bytes, _, unmappable) = Encoding::for_label(label.as_bytes())?.encode(text);
    (!unmappable).then(|| bytes.into_owned().into())
}
