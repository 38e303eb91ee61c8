//! A service's answer, whole or in pieces.

use std::fmt;

use bytes::Bytes;

use super::headers::Headers;
use super::transport::{TransportError, TransportErrorKind};

/// A whole answer: the head, the chunks, and the trailers or the failure that ended it.
///
/// ```
/// let response = replay_runtime::Response::new().with_status(200).with_chunk("25").with_chunk("0");
/// assert_eq!(response.body(), "250");
/// ```
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Response {
    pub(crate) status: Option<u16>,
    pub(crate) headers: Headers,
    pub(crate) chunks: Vec<Bytes>,
    pub(crate) trailers: Headers,
    pub(crate) error: Option<TransportError>,
}

/// One piece of an answer, as a live responder yields it and a caller receives it.
///
/// ```
/// use replay_runtime::{Client, Headers, ResponseChunk};
///
/// let client = Client::new(|_request| {
///     let head = ResponseChunk::Head { status: Some(200), headers: Headers::new() };
///     Ok([head, ResponseChunk::data("250")])
/// });
/// ```
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum ResponseChunk {
    /// Comes first, if the protocol has one.
    Head {
        /// The status code, if the protocol has one.
        status: Option<u16>,
        /// The headers.
        headers: Headers,
    },
    /// Bytes of the body: one event, message or row.
    Data(Bytes),
    /// Comes last, if the protocol has them.
    Trailers(Headers),
}

impl ResponseChunk {
    /// A [`Data`](Self::Data) chunk.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// assert_eq!(ResponseChunk::data("250"), ResponseChunk::Data("250".into()));
    /// ```
    pub fn data(bytes: impl Into<Bytes>) -> Self {
        Self::Data(bytes.into())
    }
}

/// Lets a responder that can't fail midway yield bare chunks.
impl From<ResponseChunk> for Result<ResponseChunk, TransportError> {
    fn from(chunk: ResponseChunk) -> Self {
        Ok(chunk)
    }
}

impl Response {
    /// An empty answer.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// let response = Response::new();
    /// assert_eq!((response.status(), response.chunks().len()), (None, 0));
    /// ```
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the status code.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// assert_eq!(Response::new().with_status(404).status(), Some(404));
    /// ```
    #[must_use]
    pub fn with_status(self, status: u16) -> Self {
        Self {
            status: Some(status),
            ..self
        }
    }

    /// Adds a header.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// let response = Response::new().with_status(429).with_header("Retry-After", "2");
    /// assert_eq!(response.headers().get("retry-after"), Some(&b"2"[..]));
    /// ```
    #[must_use]
    pub fn with_header(mut self, name: impl Into<String>, value: impl AsRef<[u8]>) -> Self {
        self.headers.append(name, value);
        self
    }

    /// Adds a chunk to the body.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// let response = Response::new().with_chunk("data: 1\n\n").with_chunk("data: 2\n\n");
    /// assert_eq!(response.chunks().len(), 2);
    /// ```
    #[must_use]
    pub fn with_chunk(mut self, chunk: impl Into<Bytes>) -> Self {
        self.chunks.push(chunk.into());
        self
    }

    /// Adds a trailer.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// let response = Response::new().with_trailer("grpc-status", "14");
    /// assert_eq!(response.trailers().get("grpc-status"), Some(&b"14"[..]));
    /// ```
    #[must_use]
    pub fn with_trailer(mut self, name: impl Into<String>, value: impl AsRef<[u8]>) -> Self {
        self.trailers.append(name, value);
        self
    }

    /// Ends the answer with a failure, after whatever else it holds.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// let failure = TransportError::new(TransportErrorKind::CutShort, "the peer left");
    /// let response = Response::new().with_chunk("half of a").with_error(failure.clone());
    /// assert_eq!(response.error(), Some(&failure));
    /// ```
    #[must_use]
    pub fn with_error(self, error: TransportError) -> Self {
        Self {
            error: Some(error),
            ..self
        }
    }

    /// The status code, if the protocol has one and it arrived.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// let is_server_error = |response: Response| matches!(response.status(), Some(500..));
    /// assert!(is_server_error(Response::new().with_status(503)));
    /// ```
    pub fn status(&self) -> Option<u16> {
        self.status
    }

    /// The headers.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// let response = Response::new().with_header("ETag", "v7");
    /// assert_eq!(response.headers().get("etag"), Some(&b"v7"[..]));
    /// ```
    pub fn headers(&self) -> &Headers {
        &self.headers
    }

    /// The body, a chunk at a time.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// let response = Response::new().with_chunk("1:0").with_chunk("1:1");
    /// assert_eq!(response.chunks(), ["1:0", "1:1"]);
    /// ```
    pub fn chunks(&self) -> &[Bytes] {
        &self.chunks
    }

    /// The chunks, joined.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// assert_eq!(Response::new().with_chunk("Sen").with_chunk("cha").body(), "Sencha");
    /// ```
    pub fn body(&self) -> Bytes {
        match &self.chunks[..] {
            [only] => only.clone(),
            chunks => chunks.concat().into(),
        }
    }

    /// The trailers.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// let succeeded = |response: Response| response.trailers().get("grpc-status") == Some(b"0");
    /// assert!(succeeded(Response::new().with_trailer("grpc-status", "0")));
    /// ```
    pub fn trailers(&self) -> &Headers {
        &self.trailers
    }

    /// The failure that ended the answer.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// assert!(Response::new().with_status(500).error().is_none());
    /// ```
    pub fn error(&self) -> Option<&TransportError> {
        self.error.as_ref()
    }

    /// Whether it ends in a failure of this kind.
    pub(crate) fn failed_as(&self, kind: TransportErrorKind) -> bool {
        self.error
            .as_ref()
            .is_some_and(|error| error.kind() == kind)
    }

    /// Whether its caller stopped waiting or reading before the end.
    pub(crate) fn was_given_up(&self) -> bool {
        self.failed_as(TransportErrorKind::Cancelled)
            || self.failed_as(TransportErrorKind::Incomplete)
    }

    /// Whether it has no head, no chunk and no trailers.
    pub(crate) fn is_blank(&self) -> bool {
        self.status.is_none()
            && self.headers.is_empty()
            && self.chunks.is_empty()
            && self.trailers.is_empty()
    }

    pub(crate) fn body_len(&self) -> usize {
        self.chunks.iter().map(Bytes::len).sum()
    }

    pub(crate) fn with(mut self, chunk: ResponseChunk) -> Self {
        self.push(chunk);
        self
    }

    pub(crate) fn push(&mut self, chunk: ResponseChunk) {
        match chunk {
            ResponseChunk::Head { status, headers } => {
                self.status = status.or(self.status);
                self.headers.0.extend(headers.0);
            }
            ResponseChunk::Data(bytes) => self.chunks.push(bytes),
            ResponseChunk::Trailers(trailers) => self.trailers.0.extend(trailers.0),
        }
    }

    /// Everything but the error, in the order a caller receives it.
    pub(crate) fn into_chunks(self) -> Vec<ResponseChunk> {
        let mut pieces = Vec::with_capacity(self.chunks.len() + 2);
        if self.status.is_some() || !self.headers.is_empty() {
            pieces.push(ResponseChunk::Head {
                status: self.status,
                headers: self.headers,
            });
        }
        for chunk in self.chunks {
            pieces.push(ResponseChunk::Data(chunk));
        }
        if !self.trailers.is_empty() {
            pieces.push(ResponseChunk::Trailers(self.trailers));
        }
        pieces
    }
}

/// Leaves out header values and the body: any of them may hold a secret.
impl fmt::Debug for Response {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Response")
            .field("status", &self.status)
            .field("headers", &self.headers)
            .field("body_len", &self.body_len())
            .field("trailers", &self.trailers)
            .field("error", &self.error)
            .finish()
    }
}

impl fmt::Debug for ResponseChunk {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Head { status, headers } => f
                .debug_struct("Head")
                .field("status", status)
                .field("headers", headers)
                .finish(),
            Self::Data(bytes) => write!(f, "Data({} bytes)", bytes.len()),
            Self::Trailers(trailers) => f.debug_tuple("Trailers").field(trailers).finish(),
        }
    }
}
