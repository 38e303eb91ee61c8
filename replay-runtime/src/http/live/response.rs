//! From a live response to chunks that do not depend on how the network delivered it.

use std::pin::pin;
use std::time::Duration;

use futures_util::future::{Either, FutureExt, select};
use futures_util::stream::{self, StreamExt};
use http_body::{Body as _, Frame};
use http_body_util::BodyExt;

use super::failure::classify;
use super::reshaper::Reshaper;
use crate::broker::Answer;
use crate::exchange::{
    Error, Request, Response, ResponseChunk, TransportError, TransportErrorKind,
};
use crate::http::body::Body;
use crate::http::message::from_map;
use crate::net::time::sleep;
use crate::protocol::http::reply;
use crate::syntax::events::Framing;
use crate::syntax::{MAX_BODY, Media};

/// How long, and how far, a body of unknown length is read ahead of the caller. It may be endless.
const OPEN_ENDED: (Duration, usize) = (Duration::from_millis(250), 16 << 20);
/// How long a body of known length may stall while it is read ahead. It may be waiting for the caller's next call.
const STALL: Duration = Duration::from_secs(1);

/// A live response: what has been read of it, and the rest if it has not ended.
pub(in crate::http) struct LiveResponse {
    response: Response,
    rest: Option<Body>,
}

impl LiveResponse {
    pub(in crate::http) fn new(response: http::Response<Body>) -> Self {
        let (head, body) = response.into_parts();
        let mut headers = from_map(&head.headers);
        reply::remove_hop_by_hop(&mut headers);
        let response = Response {
            status: Some(head.status.as_u16()),
            headers,
            ..Response::new()
        };
        Self {
            response,
            rest: (!body.is_end_stream()).then_some(body),
        }
    }

    pub(in crate::http) fn has_ended(&self) -> bool {
        self.rest.is_none()
    }

    pub(in crate::http) fn is_events(&self) -> bool {
        Framing::of(Media::of(&self.response.headers)).is_some()
    }

    /// Reads a body that is about to end anyway, so that the recording is whole whether or not the caller reads it.
    pub(in crate::http) async fn read_ahead(&mut self, request: &Request) {
        let declared = self
            .response
            .headers
            .text("content-length")
            .parse::<usize>()
            .ok();
        let (patience, most) = match declared {
            _ if reply::is_bodiless(request, self.response.status) => OPEN_ENDED,
            Some(length) if length <= MAX_BODY => (STALL, length),
            None if !self.is_events() => OPEN_ENDED,
            _ => return,
        };
        loop {
            let before = self.response.chunks.len();
            // The timer costs a thread, and most bodies need only a turn for their connection's task.
            let timer = tokio::task::yield_now().then(|()| sleep(patience));
            let has_timed_out = matches!(
                select(pin!(self.read(most)), pin!(timer)).await,
                Either::Right(_)
            );
            if !(has_timed_out && declared.is_some() && self.response.chunks.len() > before) {
                return;
            }
        }
    }

    async fn read(&mut self, most: usize) {
        let mut length = self.response.body_len();
        while length <= most
            && let Some(body) = &mut self.rest
        {
            match next_chunk(body).await {
                Some(Ok(chunk)) => {
                    length += if let ResponseChunk::Data(bytes) = &chunk {
                        bytes.len()
                    } else {
                        0
                    };
                    self.response.push(chunk);
                }
                ending => (self.rest, self.response.error) = (None, ending.and_then(Result::err)),
            }
        }
    }

    /// The head, the body, and how it ends. A coding that the request asked for is undone.
    pub(in crate::http) fn into_chunks(self, request: &Request) -> Result<Answer, Error> {
        let Self { mut response, rest } = self;
        if rest.is_none() && response.error.is_none() {
            reply::settle(request, &mut response)?;
            if reply::framing(&response.headers).is_none()
                && !reply::is_bodiless(request, response.status)
            {
                reply::join(&mut response);
            }
            return Ok(stream::iter(response.into_chunks()).map(Ok).boxed());
        }
        let mut reshaper = Reshaper::new(request, &mut response);
        let error = response.error.take().map(Err);
        let read = stream::iter(response.into_chunks().into_iter().map(Ok).chain(error));
        let unread = stream::unfold(rest, async |mut rest| {
            Some((next_chunk(rest.as_mut()?).await?, rest))
        });
        let items = read.chain(unread).map(Some).chain(stream::iter([None]));
        Ok(items
            .flat_map(move |item| stream::iter(reshaper.push(item)))
            .boxed())
    }
}

async fn next_chunk(body: &mut Body) -> Option<Result<ResponseChunk, TransportError>> {
    Some(match body.frame().await?.map(Frame::into_data) {
        Ok(Ok(bytes)) => Ok(ResponseChunk::Data(bytes)),
        Ok(Err(frame)) => Ok(ResponseChunk::Trailers(
            frame.trailers_ref().map(from_map).unwrap_or_default(),
        )),
        Err(error) => Err(classify(&*error, TransportErrorKind::CutShort)),
    })
}
