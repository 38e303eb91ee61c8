//! Turns an HTTP call as some tool stored it into the call that a client would make and see.

use bytes::Bytes;
use http::{HeaderName, HeaderValue, Method};
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};
use replay_runtime::__cli::is_checksum;
use replay_runtime::{Headers, Request, Response, TransportError, TransportErrorKind};

use super::reader::{Context, Exchange, Rejection};
use super::{losses, origin};
use crate::document::Node;
use crate::limits::{BODY_LIMIT, MIB};
use crate::stored_body::{self, Undecodable};

/// What clients escape before sending, such as the brackets of Ruby VCR's `<PLACEHOLDER>`.
const ESCAPED: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>');

/// A request or a response, as its recorder stored it.
#[derive(Default)]
pub(super) struct StoredMessage {
    pub(super) headers: Headers,
    pub(super) body: Bytes,
}

/// An HTTP call, as its recorder stored it.
#[derive(Default)]
pub(super) struct StoredCall<'a> {
    pub(super) method: &'a str,
    pub(super) url: &'a str,
    pub(super) request: StoredMessage,
    /// 0 if no response came.
    pub(super) status: u16,
    pub(super) response: StoredMessage,
    pub(super) trailers: Headers,
    pub(super) error: Option<TransportError>,
    /// It is the handshake of a WebSocket whose messages the file has.
    pub(super) opens_socket: bool,
    /// The lengths of the response's chunks. Only `export` records them, and its bodies are exactly
    /// as served.
    pub(super) exact_chunks: Option<Vec<usize>>,
}

impl StoredCall<'_> {
    pub(super) fn into_exchange(mut self, item: &Node, context: &mut Context<'_>) -> Exchange {
        let request = self.request(item, context)?;
        if self.status == 0 {
            let unexplained = TransportError::new(TransportErrorKind::Other, "the request failed");
            let error = self.error.unwrap_or(unexplained);
            return Ok((request, Response::new().with_error(error)));
        }
        if has_no_body(self.method, self.status) {
            self.response.body.clear();
        } else if self.exact_chunks.is_none() {
            self.response.decompress(item)?;
        }
        if request.body().len() > BODY_LIMIT || self.response.body.len() > BODY_LIMIT {
            return Err(too_large(item));
        }
        Ok((request, self.into_response(item, context)))
    }

    fn request(&mut self, item: &Node, context: &mut Context<'_>) -> Result<Request, Rejection> {
        let method = self.method.to_ascii_uppercase();
        if Method::from_bytes(method.as_bytes()).is_err() {
            let remark = item.remark("this request's method is not an HTTP method");
            return Err(remark.into());
        }
        if method == "CONNECT" || ((100..200).contains(&self.status) && !self.opens_socket) {
            let reason = "a tunnel or a protocol upgrade can't be replayed";
            return Err(Rejection::Skipped(reason));
        }
        let StoredMessage { headers, body } = &mut self.request;
        // A request's coding is kept, since the client will send it again, unless the recorder has
        // undone it.
        match stored_body::decompress(headers, body) {
            Ok(None) if stored_body::declares_compression(headers) => {
                headers.remove("content-encoding")
            }
            Err(Undecodable::TooLarge) => return Err(too_large(item)),
            _ => {}
        }
        if let Some(loss) = losses::of_request(headers, body) {
            let advice = "record it again, or give its test `ignore = [\"$\"]`";
            context.warn(item, &format!("{loss}, so the call will miss; {advice}"));
        }
        let named = origin::named(self.url);
        if let Some(name) = named.as_ref().map(|own| &own.name)
            && context.named_origins.insert(name.clone())
        {
            let warning = format!(
                "this URL's origin is a placeholder, and is stored as http://{name}.invalid; give \
                 the real one in cassette.toml: origin_names = {{ {name} = \"https://…\" }}"
            );
            context.warn(item, &warning);
        }
        let url = named.as_ref().map_or(self.url, |own| &own.url);
        Ok(Request::new("http", &method, target(url)?)
            .with_headers(sendable(headers, item, context))
            .with_body(body.clone()))
    }

    fn into_response(self, item: &Node, context: &mut Context<'_>) -> Response {
        let mut response = Response::new().with_status(self.status);
        for (name, value) in sendable(&self.response.headers, item, context).iter() {
            response = response.with_header(name, value);
        }
        for chunk in split(self.response.body, &self.exact_chunks.unwrap_or_default()) {
            response = response.with_chunk(chunk);
        }
        for (name, value) in sendable(&self.trailers, item, context).iter() {
            response = response.with_trailer(name, value);
        }
        match self.error {
            Some(error) => response.with_error(error),
            None => response,
        }
    }
}

/// Chunks of these lengths, and then one with whatever is left.
fn split(mut body: Bytes, lengths: &[usize]) -> Vec<Bytes> {
    let mut chunks = Vec::new();
    for length in lengths {
        chunks.push(body.split_to(body.len().min(*length)));
    }
    chunks.push(body);
    chunks.retain(|chunk| !chunk.is_empty());
    chunks
}

/// Whatever was stored: browsers attach the cached body to a 304.
pub(super) fn has_no_body(method: &str, status: u16) -> bool {
    method.eq_ignore_ascii_case("HEAD") || matches!(status, 204 | 304)
}

impl StoredMessage {
    fn decompress(&mut self, item: &Node) -> Result<(), Rejection> {
        match stored_body::decompress(&self.headers, &self.body) {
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
        if stored_body::declares_compression(&self.headers) {
            // These describe the compressed bytes.
            let is_stale = |name: &str| name == "content-encoding" || is_checksum(name);
            let kept = self
                .headers
                .iter()
                .filter(|(name, _)| !is_stale(&name.to_ascii_lowercase()));
            self.headers = kept.collect();
        }
        Ok(())
    }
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
    let url = with_ascii_host(url).unwrap_or_else(|| url.to_owned());
    Ok(utf8_percent_encode(&url, ESCAPED).to_string())
}

/// The URL with its host in Punycode, as clients send it. `None` if there is nothing to convert.
fn with_ascii_host(url: &str) -> Option<String> {
    let (scheme, rest) = url.split_once("://").filter(|_| !url.starts_with('/'))?;
    let (authority, path) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
    let (user, address) = authority.split_at(authority.rfind('@').map_or(0, |at| at + 1));
    let (host, port) = address.split_at(address.find(':').unwrap_or(address.len()));
    let host = percent_decode_str(host).decode_utf8().ok()?;
    if host.is_ascii() {
        return None;
    }
    let host = idna::domain_to_ascii(&host).ok()?;
    Some(format!("{scheme}://{user}{host}{port}{path}"))
}

/// Without HTTP/2's pseudo-headers, and with a header for each line of a value: browsers join
/// cookies that way.
fn sendable(headers: &Headers, item: &Node, context: &mut Context<'_>) -> Headers {
    let mut sendable = Headers::new();
    for (name, value) in headers.iter().filter(|(name, _)| !name.starts_with(':')) {
        let name = HeaderName::from_bytes(name.trim().as_bytes());
        for line in value.trim_ascii().split(|byte| *byte == b'\n') {
            let line = line.trim_ascii();
            match &name {
                Ok(name) if HeaderValue::from_bytes(line).is_ok() => {
                    sendable.append(name.as_str(), line)
                }
                _ => context.warn(item, "left out a header that HTTP does not allow"),
            }
        }
    }
    sendable
}
