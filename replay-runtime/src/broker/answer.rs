//! The streams in which answers travel.

use futures_util::stream::{self, BoxStream, StreamExt};

use crate::exchange::{
    Error, ErrorKind, Response, ResponseChunk, TransportError, TransportErrorKind,
};

/// What a service sends. One that is made from an iterator is always ready.
pub(crate) type Source = BoxStream<'static, Result<ResponseChunk, TransportError>>;

/// What a caller receives. An error is its last item.
pub(crate) type Answer = BoxStream<'static, Result<ResponseChunk, Error>>;

/// A whole response as an answer that is always ready.
pub(crate) fn ready_answer(response: Response) -> Answer {
    stream::iter(answer_items(response)).boxed()
}

/// What the caller of a whole response receives, in order.
pub(super) fn answer_items(
    mut response: Response,
) -> impl Iterator<Item = Result<ResponseChunk, Error>> {
    let failure = response
        .error
        .take()
        .map(|error| Err(replayed_failure(error)));
    let chunks = response.into_chunks().into_iter().map(Ok);
    chunks.chain(failure)
}

/// The error that a caller gets where a recorded response ends in this failure.
pub(super) fn replayed_failure(failure: TransportError) -> Error {
    if failure.kind() != TransportErrorKind::Incomplete {
        return failure.into();
    }
    let report = "the recording of this response is incomplete: when it was made, the caller read \
                  no further. To read more, record again with RECORD=1.";
    Error::new(ErrorKind::Incomplete, report)
}
