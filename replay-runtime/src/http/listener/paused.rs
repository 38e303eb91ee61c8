//! Serving a client whose tokio clock is paused, and letting that clock run again afterwards.

use std::net::SocketAddr;
use std::sync::Arc;

use bytes::Bytes;
use futures_util::stream::{self, StreamExt};
use http_body::{Body as _, Frame};
use hyper::body::Incoming;
use tokio::task::JoinSet;

use super::connection::Handled;
use super::relay::Relay;
use crate::host::durations::PAUSED_IDLE;
use crate::host::paused_clock::ClockHold;
use crate::host::sleep;
use crate::http::body::{Body, Frames};

/// hyper takes a frame only once it has written most of those before, so with frames of this size
/// the end of a body means that nearly all of it has been sent.
const FRAME_SIZE: usize = 64 << 10;

/// The client at the other end of a connection. Its clock is released when the connection ends.
pub(super) struct Peer(SocketAddr);

impl Peer {
    pub(super) fn new(address: SocketAddr) -> Arc<Self> {
        Arc::new(Self(address))
    }

    /// Passes a request on. The client's clock is held for as long as there is more to give it.
    pub(super) async fn pass(
        self: Arc<Self>,
        relay: &Relay,
        request: http::Request<Incoming>,
        target: String,
    ) -> Handled {
        if !ClockHold::is_held_for(self.0) {
            return relay.pass(request, target, |_| {}).await;
        }
        // A live service may be slow. Replay is silent only so that the client gives up.
        let silence_ends_hold = !relay.goes_live();
        let mut timer = None;
        let on_whole = |_: &mut _| timer = silence_ends_hold.then(|| self.release_when_idle(relay));
        let (head, body) = relay.pass(request, target, on_whole).await?.into_parts();
        drop(timer);

        let length = body.size_hint().exact();
        let sending = Sending {
            peer: self,
            relay: relay.clone(),
        };
        let frames = stream::unfold(in_frames(body), move |mut body| {
            let peer = sending.peer.clone();
            let relay = sending.relay.clone();
            async move {
                let _timer = silence_ends_hold.then(|| peer.release_when_idle(&relay));
                Some((body.next().await?, body))
            }
        });
        let body = Body::streamed(frames).with_length(length);
        Ok(http::Response::from_parts(head, body))
    }

    /// Releases the clock once replay has stood still for a moment, unless the timer is dropped
    /// first. While it goes on, this answer may only be waiting for its turn.
    fn release_when_idle(self: &Arc<Self>, relay: &Relay) -> JoinSet<()> {
        let mut timer = JoinSet::new();
        let peer = Arc::downgrade(self);
        let relay = relay.clone();
        timer.spawn(async move {
            loop {
                // The scheduler's pauses use this timer too, so a shorter one always ends first.
                sleep(PAUSED_IDLE).await;
                tokio::task::yield_now().await;
                if relay.is_quiet_for(PAUSED_IDLE) {
                    break;
                }
            }
            if let Some(peer) = peer.upgrade() {
                ClockHold::release(peer.0);
            }
        });
        timer
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        ClockHold::release(self.0);
    }
}

/// Releases a client's clock shortly after its response has been sent. A client that does not read
/// the response keeps its connection open.
struct Sending {
    peer: Arc<Peer>,
    relay: Relay,
}

impl Drop for Sending {
    fn drop(&mut self) {
        self.peer.release_when_idle(&self.relay).detach_all();
    }
}

fn in_frames(body: Body) -> Frames {
    let Some(whole) = body.as_whole().cloned() else {
        return body.into_frames().boxed();
    };
    let pieces = whole.chunks(FRAME_SIZE).map(|piece| whole.slice_ref(piece));
    let pieces: Vec<Bytes> = pieces.collect();
    stream::iter(pieces).map(Frame::data).map(Ok).boxed()
}
