//! Filtering a live response on its way to the caller, holding back no more than the filters need.

use super::Run;
use crate::exchange::{Error, Headers, Request, Response, ResponseChunk, TransportError};
use crate::protocol::names::remove_checksums;
use crate::syntax::Media;
use crate::syntax::documents::is_whole;

#[derive(Default)]
pub(super) struct StreamFilter {
    /// The head, and what has not been passed on.
    held: Response,
    is_head_passed: bool,
}

impl StreamFilter {
    /// What the caller may have now.
    pub(super) fn push(
        &mut self,
        chunk: ResponseChunk,
        request: &Request,
        run: &Run,
    ) -> Result<Option<ResponseChunk>, Error> {
        let policy = &run.policy;
        let streams = |headers: &Headers| {
            !policy.filters_bodies() || request.rules().chunks_are_messages(headers)
        };
        let may_pass = run.hooks.filters.is_empty() && self.held.chunks.is_empty();
        match chunk {
            ResponseChunk::Head { status, headers } if may_pass && streams(&headers) => {
                (self.held.headers, self.is_head_passed) = (headers.clone(), true);
                let mut head = Response {
                    status,
                    headers,
                    ..Response::new()
                };
                policy.filter_headers(request.rules(), &mut head.headers);
                if policy.filters_bodies() {
                    head.headers.remove("content-length");
                    remove_checksums(&mut head);
                }
                Ok(Some(ResponseChunk::Head {
                    status,
                    headers: head.headers,
                }))
            }
            ResponseChunk::Data(bytes) if may_pass && !policy.filters_bodies() => {
                Ok(Some(ResponseChunk::Data(bytes)))
            }
            ResponseChunk::Data(bytes)
                if may_pass
                    && streams(&self.held.headers)
                    && is_whole(&bytes, Media::of(&self.held.headers)) =>
            {
                Ok(Some(ResponseChunk::Data(
                    policy.filter_body(&bytes, Media::of(&self.held.headers))?.0,
                )))
            }
            chunk => {
                self.held.push(chunk);
                Ok(None)
            }
        }
    }

    /// What was held back, and how it ends.
    pub(super) fn end(
        &mut self,
        error: Option<TransportError>,
        request: &Request,
        run: &Run,
    ) -> Result<Response, Error> {
        let mut rest = Response {
            error,
            ..std::mem::take(&mut self.held)
        };
        for (_, filter) in &run.hooks.filters {
            let body = rest.body();
            rest = filter(request, rest);
            if rest.body() != body {
                remove_checksums(&mut rest);
                request.rules().repair_length(request, &mut rest);
            }
        }
        run.policy.filter(request, &mut rest)?;
        Ok(if self.is_head_passed {
            Response {
                status: None,
                headers: Headers::new(),
                ..rest
            }
        } else {
            rest
        })
    }
}
