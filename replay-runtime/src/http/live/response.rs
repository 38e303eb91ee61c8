//! From a live response to chunks that do not depend on how the network delivered it.

use bytes::Bytes;
use futures_util::stream::{self, StreamExt};
use http_body::{Body as _, Frame};
use http_body_util::BodyExt;
use hyper::ext::ReasonPhrase;

use super::failure::classify;
use crate::broker::Answer;
use crate::exchange::{
    Error, Request, Response, ResponseChunk, TransportError, TransportErrorKind,
};
use crate::host::{durations, timeout};
use crate::http::body::Body;
use crate::http::message::from_map;
use crate::protocol::http::headers::REASON;
use crate::protocol::http::reply;
use crate::protocol::http::reshaper::{Piece, Reshaper};
use crate::syntax::coding::DecodeError;
use crate::syntax::events::Framing;
use crate::syntax::{MAX_BODY, Media, too_large};

/// How far a body of unknown length is read ahead of the caller. It may be endless.
const MAX_READ_AHEAD: usize = 16 << 20;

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
        // hyper reports only a phrase that is not the usual one.
        if let Some(reason) = head.extensions.get::<ReasonPhrase>()
            && !reason.as_bytes().is_empty()
        {
            headers.append(REASON, &*String::from_utf8_lossy(reason.as_bytes()));
        }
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

    /// Reads a body that is about to end anyway, so that the recording is whole whether or not the
    /// caller reads it.
    pub(in crate::http) async fn read_ahead(&mut self, request: &Request) {
        let declared = self.response.headers.text("content-length").parse();
        let most = match declared {
            _ if reply::is_bodiless(request, self.response.status) => MAX_READ_AHEAD,
            Ok(length) if length <= MAX_BODY => length,
            Err(_) if !self.is_events() => MAX_READ_AHEAD,
            _ => return,
        };
        timeout(durations::READ_AHEAD, self.read(most)).await;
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
                ending => {
                    self.rest = None;
                    self.response.error = ending.and_then(Result::err);
                }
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
        let codings = reply::requested_codings(request, response.status, &response.headers);
        if !codings.is_empty() {
            response.headers.remove("content-length");
        }
        let mut reshaper = Reshaper::new(&codings, &mut response);
        let error = response.error.take().map(Err);
        let read = stream::iter(response.into_chunks().into_iter().map(Ok).chain(error));
        let unread = stream::unfold(rest, async |mut rest| {
            Some((next_chunk(rest.as_mut()?).await?, rest))
        });
        let items = read.chain(unread).map(Some).chain(stream::iter([None]));
        Ok(items
            .flat_map(move |item| stream::iter(reshape(&mut reshaper, item)))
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

/// What can be given once this item, or the end, has arrived.
fn reshape(
    reshaper: &mut Reshaper,
    item: Option<Result<ResponseChunk, TransportError>>,
) -> Vec<Result<ResponseChunk, Error>> {
    let mut chunks = Vec::new();
    let (result, ending) = match item {
        Some(Ok(head @ ResponseChunk::Head { .. })) => return vec![Ok(head)],
        Some(Ok(ResponseChunk::Data(bytes))) => {
            (reshaper.push(bytes, Piece::Middle, &mut chunks), None)
        }
        ending => (
            reshaper.push(Bytes::new(), Piece::Last, &mut chunks),
            ending,
        ),
    };
    let ending = match (result, ending) {
        (Err(DecodeError::TooLarge), _) => return vec![Err(too_large())],
        (Err(DecodeError::Corrupt), None | Some(Ok(_))) => {
            let message = "the body is not in the coding that its content-encoding names";
            Some(Err(TransportError::new(TransportErrorKind::Other, message)))
        }
        (_, ending) => ending,
    };
    let chunks = chunks.into_iter().map(ResponseChunk::Data).map(Ok);
    let items = chunks.chain(ending);
    items.map(|item| item.map_err(Error::from)).collect()
}
