//! When a listener passes on each part of a reply. Its client can tell only what a socket shows.

use std::time::Duration;

use futures_util::stream::{self, StreamExt};
use http_body::Body as _;

use crate::exchange::{Error, ErrorKind, TransportErrorKind};
use crate::host::durations::{FLUSH, INJECTED_SILENCE, LINGER, LOOKAHEAD, SILENCE};
use crate::host::listener_time::{sleep, timeout};
use crate::http::body::Body;
use crate::http::live::failure::transport_error;

pub(super) fn paced(body: Body, is_live: bool) -> Body {
    if body.as_whole().is_some() {
        return body;
    }
    let length = body.size_hint().exact();
    let frames = stream::unfold(
        Box::pin(body.into_frames().peekable()),
        move |mut frames| async move {
            let item = frames.next().await?;
            match &item {
                Ok(_) if is_live => drop(timeout(LOOKAHEAD, frames.as_mut().peek()).await),
                Ok(_) => {}
                Err(error) => sleep(pause_before(&**error).unwrap_or(FLUSH)).await,
            }
            Some((item, frames))
        },
    );
    Body::streamed(frames).with_length(length)
}

/// How long the connection stays open before this error closes it, if the client should leave
/// first.
pub(super) fn pause_before(error: &(dyn std::error::Error + 'static)) -> Option<Duration> {
    if error.downcast_ref().map(Error::kind) == Some(ErrorKind::Incomplete) {
        return Some(LINGER);
    }
    let failure = transport_error(error)?;
    let silence = if failure.is_injected {
        INJECTED_SILENCE
    } else {
        SILENCE
    };
    (failure.kind() == TransportErrorKind::TimedOut).then_some(silence)
}
