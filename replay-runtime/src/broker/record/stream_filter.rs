//! Applying `drop`, `keep` and filter closures to a live response on its way to the caller.

use crate::broker::hooks::Hooks;
use crate::exchange::{Error, Headers, Request, Response, ResponseChunk, TransportError};
use crate::protocol::names::remove_checksums;
use crate::settings::Policy;
use crate::syntax::Media;
use crate::syntax::events::is_whole;

/// Filters one response, holding back no more of it than the filters need.
#[derive(Default)]
pub(super) struct StreamFilter {
    /// The head, and what has not been passed on.
    held: Response,
    is_head_passed: bool,
}

impl StreamFilter {
    /// What the caller may have now.
    pub(crate) fn push(
        &mut self,
        chunk: ResponseChunk,
        request: &Request,
        policy: &Policy,
        hooks: &Hooks,
    ) -> Result<Option<ResponseChunk>, Error> {
        // A closure takes a whole response, and no chunk may overtake one that is held.
        if !hooks.filters.is_empty() || !self.held.chunks.is_empty() {
            self.held.push(chunk);
            return Ok(None);
        }
        let protocol = request.rules();
        let can_stream =
            |headers: &Headers| !policy.filters_bodies() || protocol.chunks_are_messages(headers);
        let media = Media::of(&self.held.headers);
        Ok(match chunk {
            ResponseChunk::Head { status, headers } if can_stream(&headers) => {
                self.held.headers = headers.clone();
                self.is_head_passed = true;
                let headers = filter_head(headers, request, policy);
                Some(ResponseChunk::Head { status, headers })
            }
            ResponseChunk::Data(_) if !policy.filters_bodies() => Some(chunk),
            ResponseChunk::Data(bytes)
                if can_stream(&self.held.headers) && is_whole(&bytes, media) =>
            {
                Some(ResponseChunk::Data(
                    policy.filter_body(&bytes, media)?.bytes,
                ))
            }
            chunk => {
                self.held.push(chunk);
                None
            }
        })
    }

    /// What was held back, and how it ends.
    pub(crate) fn end(
        self,
        failure: Option<TransportError>,
        request: &Request,
        policy: &Policy,
        hooks: &Hooks,
    ) -> Result<Response, Error> {
        let mut rest = self.held;
        rest.error = failure;
        for (_, filter) in &hooks.filters {
            let body = rest.body();
            rest = filter(request, rest);
            if rest.body() != body {
                remove_checksums(&mut rest);
                request.rules().repair_length(request, &mut rest);
            }
        }
        policy.filter(request, &mut rest)?;
        if self.is_head_passed {
            rest.status = None;
            rest.headers = Headers::new();
        }
        Ok(rest)
    }
}

/// Headers that are passed on before the body can't describe a body that is yet to be filtered.
fn filter_head(headers: Headers, request: &Request, policy: &Policy) -> Headers {
    let mut head = Response {
        headers,
        ..Response::new()
    };
    policy.filter_headers(request.rules(), &mut head.headers);
    if policy.filters_bodies() {
        head.headers.remove("content-length");
        remove_checksums(&mut head);
    }
    head.headers
}
