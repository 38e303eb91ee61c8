//! Turning the URLs of one origin into those of another.

use std::sync::Arc;

use bytes::{Bytes, BytesMut};
use futures_util::stream::{self, StreamExt};
use http::header::{ACCEPT_RANGES, CONTENT_ENCODING, CONTENT_LENGTH, CONTENT_RANGE, CONTENT_TYPE};
use http::{HeaderMap, HeaderValue};
use http_body::Frame;

use crate::exchange::Request;
use crate::http::BoxError;
use crate::http::body::Body;
use crate::http::message::remove_headers;
use crate::http::respond::FAULT;
use crate::protocol::names::is_checksum;
use crate::protocol::parts::{self, Role};
use crate::syntax::Media;
use crate::syntax::edit::{self, replace_address};
use crate::values::origins::SPELLINGS;

/// How many bytes after an origin tell whether its host name or port goes on.
const CONTEXT: usize = 2;

/// Each spelling of the old origin, with that of the new one.
#[derive(Clone)]
pub(super) struct Links(Arc<[(String, String)]>);

impl Links {
    pub(super) fn new(from: &str, to: &str) -> Self {
        let spellings = SPELLINGS
            .iter()
            .filter(|_| !from.is_empty() && !to.is_empty());
        Self(spellings.map(|spell| (spell(from), spell(to))).collect())
    }

    pub(super) fn in_request(&self, request: &mut Request) {
        let edited = parts::edit_request(request, &mut |part| {
            let is_kept =
                part.is_binary() || matches!(part.role, Role::Body { is_coded: true, .. });
            Ok(if is_kept {
                Vec::new()
            } else {
                self.edits(part.text)
            })
        });
        // A request that can't be read is refused by the broker.
        if let Ok(std::borrow::Cow::Owned(edited)) = edited {
            *request = edited;
        }
    }

    pub(super) fn in_response(
        &self,
        response: http::Response<Body>,
        is_head: bool,
    ) -> http::Response<Body> {
        if response.headers().contains_key(FAULT) {
            return response;
        }
        let (mut head, mut body) = response.into_parts();
        for value in head.headers.values_mut() {
            if let Some(Ok(edited)) = self
                .apply(value.as_bytes())
                .map(HeaderValue::from_maybe_shared)
            {
                *value = edited;
            }
        }
        if !is_head && may_hold_links(&head.headers) {
            let edited = match body.as_whole() {
                Some(bytes) => self.apply(bytes).map(Body::whole),
                // A file's client may need its length, which a later link would change.
                None if is_sized_file(&head.headers) => None,
                None => Some(self.in_stream(std::mem::take(&mut body))),
            };
            if let Some(edited) = edited {
                remove_headers(&mut head.headers, |name| {
                    is_checksum(name) || name == CONTENT_LENGTH
                });
                body = edited;
            }
        }
        http::Response::from_parts(head, body)
    }

    /// Holds back the end of a chunk as long as it may be the start of a URL.
    fn in_stream(&self, body: Body) -> Body {
        let links = self.clone();
        let mut held = BytesMut::new();
        let items = body.into_frames().map(Some).chain(stream::iter([None]));
        let frames = items.flat_map(move |item: Option<Result<Frame<Bytes>, BoxError>>| {
            let (settled, ending) = match item {
                Some(Ok(frame)) if frame.is_data() => {
                    held.extend_from_slice(&frame.into_data().unwrap_or_default());
                    (links.settled(&held), None)
                }
                ending => (held.len(), ending),
            };
            let ready = held.split_to(settled).freeze();
            let ready = Some(links.apply(&ready).unwrap_or(ready));
            let ready = ready.filter(|bytes| !bytes.is_empty()).map(Frame::data);
            let ending = stream::iter(ending).then(async |ending| {
                // Lets hyper write what was held before a failure closes the connection.
                tokio::task::yield_now().await;
                ending
            });
            stream::iter(ready.map(Ok)).chain(ending)
        });
        Body::streamed(frames)
    }

    /// How much of `text` no later byte can change.
    fn settled(&self, text: &[u8]) -> usize {
        let undecided = self.0.iter().filter_map(|(from, _)| {
            let earliest = text.len().saturating_sub(from.len() + CONTEXT - 1);
            (earliest..text.len()).find(|&at| may_become(&text[at..], from.as_bytes()))
        });
        undecided.min().unwrap_or(text.len())
    }

    fn apply(&self, text: &[u8]) -> Option<Bytes> {
        let edits = self.edits(text);
        (!edits.is_empty() && !text.contains(&0)).then(|| edit::apply(text, edits).into())
    }

    fn edits(&self, text: &[u8]) -> Vec<edit::Edit> {
        let mut edits = Vec::new();
        for (from, to) in self.0.iter() {
            replace_address(text, from.as_bytes(), to.as_bytes(), &mut edits);
        }
        edits
    }
}

/// Whether it depends on the bytes after `tail` if it starts with `origin`.
fn may_become(tail: &[u8], origin: &[u8]) -> bool {
    match tail.strip_prefix(origin) {
        Some(after) => matches!(after, [] | [b'.' | b'-' | b':']),
        None => origin.starts_with(tail),
    }
}

fn is_sized_file(headers: &HeaderMap) -> bool {
    headers.contains_key(CONTENT_LENGTH) && headers.contains_key(ACCEPT_RANGES)
}

fn may_hold_links(headers: &HeaderMap) -> bool {
    let media = Media::parse(
        headers
            .get(CONTENT_TYPE)
            .and_then(|value| value.to_str().ok())
            .unwrap_or(""),
    );
    let is_exact = headers.contains_key(CONTENT_ENCODING) || headers.contains_key(CONTENT_RANGE);
    let is_binary = matches!(
        media,
        Media::Grpc { .. } | Media::Protobuf | Media::Binary(_) | Media::Other
    );
    !is_exact && !is_binary && !media.states_lengths()
}
