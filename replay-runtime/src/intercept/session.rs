//! Interception while it lasts, by the filter or by a proxy.

use std::sync::{Arc, OnceLock, mpsc};

use tokio::runtime::Handle;

use super::rules::Rules;
use super::traffic::Dispatcher;
use super::{filter, tree};
use crate::broker::Broker;
use crate::exchange::Error;
use crate::harness::announce;
use crate::http::live_mark;
use crate::net::Listener;

/// More turns of the listener's runtime than it takes a connection to get from the kernel's queue
/// to an adapter or a report.
const TURNS_TO_SETTLE: usize = 16;

/// How connections are caught.
pub(super) enum Method {
    Filter,
    /// The proxy variables name this listener.
    Proxy(Listener),
}

/// When it is dropped, all that the test has sent is looked at, so that the verdict has it.
pub(super) struct Session {
    dispatcher: Arc<Dispatcher>,
    runtime: Handle,
}

/// Whether the filter can be used. If not, this says so, once.
pub(super) fn has_filter() -> bool {
    static HAS_FILTER: OnceLock<bool> = OnceLock::new();
    *HAS_FILTER.get_or_init(|| {
        let warn = |error: &std::io::Error| {
            announce(&format_args!(
                "cassette: `intercept` can't use its filter here ({error}), so it sets proxy \
                 variables. A client that ignores them is neither recorded nor blocked."
            ));
        };
        filter::probe().inspect_err(warn).is_ok()
    })
}

impl Session {
    /// The filter goes on the calling thread, and stays there.
    pub(super) fn start(broker: &Broker, method: Method) -> Result<Self, Error> {
        let dispatcher = Dispatcher::new(Rules::new(broker));
        let serving = dispatcher.clone();
        tree::adopt_orphans();
        live_mark::require();
        let runtime = match method {
            Method::Filter => filter::install(broker, serving)?,
            Method::Proxy(listener) => listener.serve(broker, move |stream| {
                serving.serve_as_proxy(Box::new(stream))
            })?,
        };
        Ok(Self {
            dispatcher,
            runtime,
        })
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        // Loopback has no delay, so the bytes are in the kernel, and each turn polls the sockets.
        let (settled, wait) = mpsc::channel();
        self.runtime.spawn(async move {
            for _ in 0..TURNS_TO_SETTLE {
                tokio::task::yield_now().await;
            }
            settled.send(())
        });
        // It fails if the test has finished its broker itself, which stops the listener.
        let _ = wait.recv();
        self.dispatcher.report_failed_attempts();
    }
}
