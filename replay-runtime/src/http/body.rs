//! The one body type that every adapter is translated to.

use std::fmt;
use std::pin::Pin;
use std::sync::{Mutex, PoisonError};
use std::task::{Context, Poll, ready};

use bytes::{Buf, Bytes};
use futures_util::stream::{BoxStream, Stream, StreamExt};
use http_body::{Frame, SizeHint};
use http_body_util::{BodyExt, BodyStream};

use super::BoxError;
use crate::syntax::MAX_BODY;

/// A body as a stream.
pub(super) type Frames = BoxStream<'static, Result<Frame<Bytes>, BoxError>>;

/// The body of the requests that a `Layer` passes on, and of the responses that it returns.
///
/// ```
/// use replay_runtime::http::Body;
///
/// /// What a `Layer` gives the service inside it.
/// fn is_upload(request: &http::Request<Body>) -> bool {
///     !http_body::Body::is_end_stream(request.body())
/// }
/// assert!(!is_upload(&http::Request::new(Body::default())));
/// ```
#[derive(Default)]
#[cfg_attr(not(feature = "tower"), allow(unreachable_pub))]
pub struct Body {
    /// Empty once it has been read, and if the body is streamed.
    whole: Bytes,
    /// Never locked: the mutex only makes the body `Sync`.
    frames: Option<Mutex<Frames>>,
    /// The bytes that `frames` has still to give, if that is known.
    remaining: Option<u64>,
}

impl Body {
    pub(super) fn whole(bytes: Bytes) -> Self {
        Self {
            whole: bytes,
            frames: None,
            remaining: None,
        }
    }

    pub(super) fn streamed(
        frames: impl Stream<Item = Result<Frame<Bytes>, BoxError>> + Send + 'static,
    ) -> Self {
        Self {
            frames: Some(Mutex::new(frames.boxed())),
            ..Self::default()
        }
    }

    pub(crate) fn wrap(body: impl http_body::Body<Error: Into<BoxError>> + Send + 'static) -> Self {
        if body.is_end_stream() {
            return Self::default();
        }
        let length = body.size_hint().exact();
        let body =
            body.map_frame(|frame| frame.map_data(|mut data| data.copy_to_bytes(data.remaining())));
        Self::streamed(BodyStream::new(body.map_err(Into::into))).with_length(length)
    }

    pub(super) fn with_length(self, remaining: Option<u64>) -> Self {
        Self { remaining, ..self }
    }

    /// The bytes, unless they are streamed.
    pub(super) fn as_whole(&self) -> Option<&Bytes> {
        if self.frames.is_none() {
            Some(&self.whole)
        } else {
            None
        }
    }

    #[cfg_attr(not(feature = "_grpc"), allow(dead_code))]
    pub(super) fn into_frames(self) -> BodyStream<Self> {
        BodyStream::new(self)
    }

    /// Reads to the end, or to just past the limit, where the broker refuses it.
    pub(super) async fn read_into(&mut self, bytes: &mut Vec<u8>) -> Result<(), BoxError> {
        while bytes.len() <= MAX_BODY
            && let Some(frame) = self.frame().await
        {
            bytes.extend_from_slice(frame?.data_ref().map_or(&[], |data| data));
        }
        Ok(())
    }

    pub(super) async fn gather(&mut self) -> Result<Bytes, BoxError> {
        let mut bytes = Vec::new();
        self.read_into(&mut bytes).await.map(|()| bytes.into())
    }
}

impl http_body::Body for Body {
    type Data = Bytes;
    type Error = BoxError;

    fn poll_frame(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, BoxError>>> {
        let this = self.get_mut();
        let Some(frames) = &mut this.frames else {
            return Poll::Ready(
                (!this.whole.is_empty()).then(|| Ok(Frame::data(std::mem::take(&mut this.whole)))),
            );
        };
        let item = ready!(
            frames
                .get_mut()
                .unwrap_or_else(PoisonError::into_inner)
                .poll_next_unpin(context)
        );
        match &item {
            Some(Ok(frame)) => {
                let length = frame.data_ref().map_or(0, Bytes::len) as u64;
                this.remaining = this
                    .remaining
                    .map(|remaining| remaining.saturating_sub(length));
            }
            _ => this.frames = None,
        }
        Poll::Ready(item)
    }

    fn is_end_stream(&self) -> bool {
        self.as_whole().is_some_and(Bytes::is_empty)
    }

    fn size_hint(&self) -> SizeHint {
        let length = self
            .as_whole()
            .map(|bytes| bytes.len() as u64)
            .or(self.remaining);
        length.map_or_else(SizeHint::new, SizeHint::with_exact)
    }
}

impl fmt::Debug for Body {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Body").finish_non_exhaustive()
    }
}
