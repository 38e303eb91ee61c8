//! From the broker's answer to the response that a client receives.

use std::io;

use futures_util::FutureExt;
use futures_util::stream::{self, StreamExt};
use http::header::{CONTENT_TYPE, HeaderValue};
use http_body::Frame;

use super::body::Body;
use super::{BoxError, message};
use crate::broker::{Answer, ready_answer};
use crate::exchange::{Error, Headers, Response, ResponseChunk};
use crate::protocol::http::reply;
use crate::syntax::Media;

/// Names the kind of a fault, so that its 500 can't be taken for a recorded one.
pub(super) const FAULT: &str = "x-cassette-error";

pub(super) fn fault(error: &Error) -> http::Response<Body> {
    let mut response = http::Response::new(Body::whole(format!("{error}\n").into()));
    *response.status_mut() = http::StatusCode::INTERNAL_SERVER_ERROR;
    response.headers_mut().insert(
        CONTENT_TYPE,
        HeaderValue::from_static("text/plain; charset=utf-8"),
    );
    // The SDKs of OpenAI and Anthropic heed this, and would try a 500 again.
    response
        .headers_mut()
        .insert("x-should-retry", HeaderValue::from_static("false"));
    response
        .headers_mut()
        .insert(FAULT, HeaderValue::from_static(error.kind().as_str()));
    response
}

/// Whether a response is a head and at most one chunk, so that it needs no stream.
pub(super) fn is_plain(response: &Response) -> bool {
    response.error.is_none()
        && response.trailers.is_empty()
        && response.chunks.len() <= 1
        && (response.chunks.is_empty() || reply::framing(&response.headers).is_none())
}

/// The response for one that [`is_plain`].
pub(super) fn plain(mut response: Response) -> Result<http::Response<Body>, Error> {
    let body = Body::whole(response.chunks.pop().unwrap_or_default());
    message::response_head(body, response.status, response.headers)
}

/// Takes all of an answer that is ready, so that it is recorded whether or not the caller reads it.
pub(super) async fn prefetched(mut answer: Answer) -> Result<http::Response<Body>, Error> {
    let mut response = Response::new();
    let mut item = Some(answer.next().await);
    loop {
        let rest = match item {
            Some(Some(Ok(chunk))) => {
                response.push(chunk);
                item = answer.next().now_or_never();
                continue;
            }
            Some(None) if is_plain(&response) => return plain(response),
            Some(None) => stream::empty().boxed(),
            Some(Some(Err(error))) => stream::iter([Err(error)]).boxed(),
            None => answer,
        };
        return streamed(ready_answer(response).chain(rest).boxed()).await;
    }
}

/// Waits for the head. The body is read only as the caller reads it.
pub(super) async fn streamed(mut answer: Answer) -> Result<http::Response<Body>, Error> {
    let (status, headers, first) = match answer.next().await.transpose()? {
        Some(ResponseChunk::Head { status, headers }) => (status, headers, None),
        first => (None, Headers::new(), first),
    };
    // A client takes the end of a gRPC stream from its trailers.
    let length = headers
        .text("content-length")
        .parse()
        .ok()
        .filter(|_| !Media::of(&headers).is_grpc());
    let frames = stream::iter(first.map(Ok))
        .chain(answer)
        .filter_map(async |item| frame(item).transpose());
    message::response_head(Body::streamed(frames).with_length(length), status, headers)
}

fn frame(item: Result<ResponseChunk, Error>) -> Result<Option<Frame<bytes::Bytes>>, BoxError> {
    match item {
        Ok(ResponseChunk::Head { .. }) => Ok(None),
        Ok(ResponseChunk::Data(bytes)) => Ok(Some(Frame::data(bytes))),
        Ok(ResponseChunk::Trailers(trailers)) => {
            Ok(Some(Frame::trailers(message::to_map(trailers)?)))
        }
        // Clients look for an `io::Error` to tell a timeout or a reset.
        Err(error) => Err(error
            .transport()
            .cloned()
            .map_or_else(|| error.into(), |failure| io::Error::from(failure).into())),
    }
}
