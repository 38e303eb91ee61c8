//! Ending a client's idle connection when the real server ends its twin. The client then connects
//! again for its next call, and finds out as it would without us whether the server is still there.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use http_body_util::BodyExt;
use tokio::io::{AsyncRead, AsyncReadExt, ReadBuf};
use tokio::sync::Notify;

use crate::http::body::Body;
use crate::net::Stream;

/// What is known of one client's connection.
#[derive(Default)]
pub(super) struct Twin {
    /// Each call in progress holds a clone.
    calls: Arc<()>,
    has_ended: Arc<Notify>,
}

/// A call in progress.
pub(super) struct Busy(#[allow(dead_code, reason = "it is counted")] Arc<()>);

/// Is read when the real connection has no more to give.
struct End {
    calls: std::sync::Weak<()>,
    has_ended: Arc<Notify>,
}

impl Twin {
    pub(super) fn watch(&self, real: Stream) -> Stream {
        let (reader, writer) = tokio::io::split(real);
        let end = End {
            calls: Arc::downgrade(&self.calls),
            has_ended: self.has_ended.clone(),
        };
        Box::new(tokio::io::join(reader.chain(end), writer))
    }

    pub(super) fn begin_call(&self) -> Busy {
        Busy(self.calls.clone())
    }

    /// Completes if the real server has closed the connection between two calls.
    pub(super) async fn ended(&self) {
        loop {
            self.has_ended.notified().await;
            if Arc::strong_count(&self.calls) == 1 {
                return;
            }
        }
    }
}

impl Busy {
    /// The call lasts as long as its response's body.
    pub(super) fn until_end_of(self, body: Body) -> Body {
        Body::wrap(body.map_err(move |error| {
            let _busy = &self;
            error
        }))
    }
}

impl AsyncRead for End {
    fn poll_read(
        self: Pin<&mut Self>,
        _: &mut Context<'_>,
        _: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        if self.calls.strong_count() == 1 {
            self.has_ended.notify_one();
        }
        Poll::Ready(Ok(()))
    }
}
