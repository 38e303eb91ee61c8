//! Keeping tokio's paused clock from jumping ahead while a call is with a listener.
//!
//! A paused clock skips to the next timer whenever its runtime is idle, as it is while another
//! thread works on the answer. Any deadline would pass at once. But the clock stays still while a
//! blocking task runs, so each such call has one.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};

use tokio::task;

use super::durations::PAUSED_STEP;
use super::lock;

/// The holds of open connections, by the client's address.
static HOLDS: Mutex<BTreeMap<SocketAddr, ClockHold>> = Mutex::new(BTreeMap::new());

/// Until it is dropped, a paused clock moves no faster than real time.
pub(crate) struct ClockHold {
    _alive: Sender<()>,
}

impl ClockHold {
    /// Holds the clock of the current runtime, if it is paused.
    #[cfg_attr(not(feature = "reqwest"), allow(dead_code))]
    pub(crate) fn if_paused() -> Option<Self> {
        is_paused().then(|| {
            let (alive, dropped) = mpsc::channel();
            tokio::spawn(hold(dropped));
            Self { _alive: alive }
        })
    }

    /// Leaves this hold for the listener that serves the connection from `client`.
    #[cfg_attr(not(feature = "reqwest"), allow(dead_code))]
    pub(crate) fn hand_over(self, client: SocketAddr) {
        lock(&HOLDS).insert(client, self);
    }

    /// Whether the connection from `client` came with a hold.
    pub(crate) fn is_held_for(client: SocketAddr) -> bool {
        lock(&HOLDS).contains_key(&client)
    }

    pub(crate) fn release(client: SocketAddr) {
        lock(&HOLDS).remove(&client);
    }
}

/// tokio has no query for this. A paused clock stays where it is while the real one ticks.
pub(crate) fn is_paused() -> bool {
    let before = tokio::time::Instant::now();
    let start = std::time::Instant::now();
    while start.elapsed().is_zero() {
        std::hint::spin_loop();
    }
    tokio::time::Instant::now() == before
}

async fn hold(mut dropped: Receiver<()>) {
    loop {
        let wait = move || (dropped.recv_timeout(PAUSED_STEP), dropped);
        match task::spawn_blocking(wait).await {
            Ok((Err(RecvTimeoutError::Timeout), receiver)) => dropped = receiver,
            _ => break,
        }
        // A service may never answer, and the caller's timeout must then fire.
        tokio::time::sleep(PAUSED_STEP).await;
    }
    // The runtime looks at its sockets before it resumes a task that has yielded.
    task::yield_now().await;
}
