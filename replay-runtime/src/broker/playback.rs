//! Giving a whole response to a caller, a chunk at a time.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use futures_util::stream::{self, BoxStream, StreamExt};

use crate::exchange::{
    Error, ErrorKind, Response, ResponseChunk, TransportError, TransportErrorKind,
};

/// What a caller receives. An error is its last item.
pub(crate) type Answer = BoxStream<'static, Result<ResponseChunk, Error>>;

/// How long replay waits for a caller to give up where it gave up when recording.
const PATIENCE: Duration = Duration::from_secs(60);

/// If the caller can't wait, the answer is always ready.
pub(crate) fn play(mut response: Response, can_wait: bool) -> Answer {
    let error = response.error.take();
    let chunks = stream::iter(response.into_chunks().into_iter().map(Ok));
    match error {
        None => chunks.boxed(),
        Some(error) => chunks
            .chain(stream::once(
                async move { Err(failure(error, can_wait).await) },
            ))
            .boxed(),
    }
}

async fn failure(error: TransportError, can_wait: bool) -> Error {
    match error.kind() {
        TransportErrorKind::Incomplete => Error::new(
            ErrorKind::Incomplete,
            "the recording of this response is incomplete: when it was made, the caller read no further. \
             To read more, record again with RECORD=1.",
        ),
        TransportErrorKind::Cancelled if can_wait => {
            wait(PATIENCE).await;
            error.into()
        }
        _ => error.into(),
    }
}

/// A timer that needs no runtime, and that tokio's paused clock does not skip. Its thread ends when it is dropped.
pub(crate) async fn wait(duration: Duration) {
    let ((_alive, dropped), (ring, rung)) =
        (mpsc::channel::<()>(), tokio::sync::oneshot::channel());
    std::thread::spawn(move || {
        if dropped.recv_timeout(duration) == Err(RecvTimeoutError::Timeout) {
            let _ = ring.send(());
        }
    });
    let _ = rung.await;
}
