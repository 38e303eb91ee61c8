//! Holding each part of a live answer until the test has acted on the other answers before it.
//! The order that is recorded is then the one that the test saw.

use std::mem;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::stream::{self, StreamExt};

use super::timeline::Timeline;
use crate::broker::answer::Source;
use crate::exchange::{ResponseChunk, TransportError};
use crate::host::timer::{Timer, Wait};

/// A live answer, as far as its caller has not received it.
struct SpacedSource {
    source: Source,
    timeline: Arc<Timeline>,
    call: usize,
    is_joined: bool,
    /// Other answers may have been given since this one last paused.
    has_waited: bool,
}

/// The same source with its pauses. `is_joined` says that the body's chunks are stored as one.
pub(in crate::broker) fn spaced(
    source: Source,
    timeline: Arc<Timeline>,
    call: usize,
    is_joined: bool,
    timer: &'static dyn Timer,
) -> Source {
    let spaced = SpacedSource {
        source,
        timeline,
        call,
        is_joined,
        has_waited: true,
    };
    let next = move |mut spaced: SpacedSource| async move {
        let item = spaced.next(timer).await?;
        Some((item, spaced))
    };
    stream::unfold(spaced, next).fuse().boxed()
}

impl SpacedSource {
    async fn next(&mut self, timer: &dyn Timer) -> Option<Result<ResponseChunk, TransportError>> {
        // Parts that arrive together are given together.
        let ready = self.source.next().now_or_never();
        self.has_waited |= ready.is_none();
        let item = match ready {
            Some(item) => item,
            None => self.source.next().await,
        };
        // The order has no place for the pieces of a joined body.
        if self.is_joined && matches!(item, Some(Ok(ResponseChunk::Data(_)))) {
            return item;
        }
        let spacing = &self.timeline.spacing;
        if mem::take(&mut self.has_waited) && !spacing.is_answering(self.call) {
            spacing.pause(self.call, Wait::LiveReaction, timer).await;
        }
        item
    }
}
