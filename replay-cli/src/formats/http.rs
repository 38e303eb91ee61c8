//! Turns an HTTP call as some tool stored it into the call that a client would make and see.

use bytes::Bytes;
use http::{HeaderName, HeaderValue, Method};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use replay_runtime::{Headers, Request, Response, TransportError, TransportErrorKind};

use super::{Context, Exchange, Rejection, fields};
use crate::coding::{self, BODY_LIMIT, MIB, Undecodable};
use crate::document::Node;

/// What clients escape before sending, such as the brackets of Ruby VCR's `<PLACEHOLDER>`.
const ESCAPED: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>');

#[derive(Default)]
pub(super) struct Message {
    pub(super) headers: Headers,
    pub(super) body: Bytes,
}

#[derive(Default)]
pub(super) struct Call<'a> {
    pub(super) method: &'a str,
    pub(super) url: &'a str,
    pub(super) request: Message,
    /// 0 if no response came.
    pub(super) status: u16,
    pub(super) response: Message,
    pub(super) trailers: Headers,
    pub(super) error: Option<TransportError>,
    /// The lengths of the response's chunks. Only `export` records them, and its bodies are exactly as served.
    pub(super) exact_chunks: Option<Vec<usize>>,
}

impl Call<'_> {
    pub(super) fn finish(mut self, item: &Node, context: &mut Context<'_>) -> Exchange {
        let method = self.method.to_ascii_uppercase();
        if Method::from_bytes(method.as_bytes()).is_err() {
            return Err(item
                .remark("this request's method is not an HTTP method")
                .into());
        }
        if method == "CONNECT" || (100..200).contains(&self.status) {
            return Err(Rejection::Skipped(
                "a tunnel or a protocol upgrade can't be replayed",
            ));
        }
        // A request's coding is kept, since the client will send it again, unless the recorder has undone it.
        match coding::decode(&coding::declared(&self.request.headers), &self.request.body) {
            Ok(None) if is_compression(&self.request.headers) => {
                self.request.headers.remove("content-encoding")
            }
            Err(Undecodable::TooLarge) => return Err(too_large(item)),
            _ => {}
        }
        if self.request.body.is_empty() && promises_a_body(&self.request.headers) {
            let advice =
                "so the call will miss; record it again, or give its test `ignore = [\"$\"]`";
            context.warnings.push(item.remark(format!(
                "this request's body was not saved with the file, {advice}"
            )));
        }
        let request = Request::new("http", &method, target(self.url)?)
            .with_headers(sendable(&self.request.headers, item, context))
            .with_body(self.request.body);

        if self.status == 0 {
            let unexplained =
                || TransportError::new(TransportErrorKind::Other, "the request failed");
            return Ok((
                request,
                Response::new().with_error(self.error.unwrap_or_else(unexplained)),
            ));
        }
        if has_no_body(&method, self.status) {
            self.response.body.clear();
        } else if self.exact_chunks.is_none() {
            self.response.decode(item)?;
        }
        if request.body().len().max(self.response.body.len()) > BODY_LIMIT {
            return Err(too_large(item));
        }

        let mut response = Response::new().with_status(self.status);
        for (name, value) in sendable(&self.response.headers, item, context).iter() {
            response = response.with_header(name, value);
        }
        let mut body = self.response.body;
        for length in self
            .exact_chunks
            .unwrap_or_default()
            .into_iter()
            .chain([usize::MAX])
        {
            let chunk = body.split_to(length.min(body.len()));
            if !chunk.is_empty() {
                response = response.with_chunk(chunk);
            }
        }
        for (name, value) in sendable(&self.trailers, item, context).iter() {
            response = response.with_trailer(name, value);
        }
        Ok((
            request,
            self.error.into_iter().fold(response, Response::with_error),
        ))
    }
}

/// Whatever was stored: browsers attach the cached body to a 304.
pub(super) fn has_no_body(method: &str, status: u16) -> bool {
    method.eq_ignore_ascii_case("HEAD") || matches!(status, 204 | 304)
}

impl Message {
    fn decode(&mut self, item: &Node) -> Result<(), Rejection> {
        match coding::decode(&coding::declared(&self.headers), &self.body) {
            Ok(Some(decoded)) => self.body = decoded.into(),
            Ok(None) => {}
            // With its header kept, the body is refused unless `allow_opaque` is set.
            Err(Undecodable::UnknownCoding) => return Ok(()),
            Err(Undecodable::Damaged) => {
                return Err(Rejection::Skipped(
                    "its compressed body is damaged or cut short",
                ));
            }
            Err(Undecodable::TooLarge) => return Err(too_large(item)),
        }
        if is_compression(&self.headers) {
            // These describe the compressed bytes.
            for name in [
                "content-encoding",
                "content-md5",
                "content-digest",
                "repr-digest",
                "digest",
                "x-goog-hash",
            ] {
                self.headers.remove(name);
            }
        }
        Ok(())
    }
}

/// Most recorders drop a request body that is streamed or binary.
fn promises_a_body(headers: &Headers) -> bool {
    let uploads = [
        "multipart/",
        "image/",
        "audio/",
        "video/",
        "application/octet-stream",
    ];
    match headers.get("content-length") {
        Some(length) => length.iter().any(|digit| matches!(digit, b'1'..=b'9')),
        None => uploads
            .iter()
            .any(|prefix| fields::has_media_type(headers, prefix)),
    }
}

fn is_compression(headers: &Headers) -> bool {
    coding::declared(headers)
        .iter()
        .any(|name| matches!(&**name, "gzip" | "x-gzip" | "deflate" | "br" | "zstd"))
}

fn too_large(item: &Node) -> Rejection {
    let limit = BODY_LIMIT / MIB;
    item.remark(format!(
        "this call has a body larger than the limit of {limit} MiB; take the call out"
    ))
    .into()
}

fn target(url: &str) -> Result<String, Rejection> {
    let url = url.trim().split('#').next().unwrap_or_default();
    let scheme = url
        .split_once("://")
        .map(|(scheme, _)| scheme.to_ascii_lowercase());
    if !url.starts_with('/') && !matches!(scheme.as_deref(), Some("http" | "https")) {
        return Err(Rejection::Skipped(
            "its URL does not start with http:// or https://",
        ));
    }
    Ok(utf8_percent_encode(url, ESCAPED).to_string())
}

/// Without HTTP/2's pseudo-headers, and with a header for each line of a value: browsers join cookies that way.
fn sendable(headers: &Headers, item: &Node, context: &mut Context<'_>) -> Headers {
    let mut sendable = Headers::new();
    for (name, value) in headers.iter().filter(|(name, _)| !name.starts_with(':')) {
        for line in value
            .trim_ascii()
            .split(|byte| *byte == b'\n')
            .map(<[u8]>::trim_ascii)
        {
            match (
                HeaderName::from_bytes(name.trim().as_bytes()),
                HeaderValue::from_bytes(line),
            ) {
                (Ok(name), Ok(_)) => sendable.append(name.as_str(), line),
                _ => context
                    .warnings
                    .push(item.remark("left out a header that HTTP does not allow")),
            }
        }
    }
    sendable
}
