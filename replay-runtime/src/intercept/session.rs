//! Interception while it lasts.

use std::io;
use std::sync::{Arc, OnceLock, mpsc};

use tokio::runtime::Handle;

use super::scopes::Scopes;
use super::traffic::Dispatcher;
use super::tree;
use crate::broker::Broker;
use crate::exchange::Error;
use crate::harness::announce;
use crate::http::live_mark;
use crate::net::Listener;

/// More turns of a listener's runtime than it takes a connection to get from the kernel's queue to
/// an adapter or a report.
const TURNS_TO_SETTLE: usize = 16;

/// How connections are caught.
pub(super) enum Method {
    Filter,
    /// The proxy variables name this listener, and this process is hooked if it can be.
    Proxy(Listener),
    /// The same with no hooks, for a process that only starts the program.
    ProxyOnly(Listener),
}

/// When it is dropped, all that the test has sent is looked at, so that the verdict has it.
pub(super) struct Session {
    dispatcher: Arc<Dispatcher>,
    runtimes: Vec<Handle>,
}

/// Whether the filter can be used. If not, this says once what that leaves open.
pub(super) fn has_filter() -> bool {
    static HAS_FILTER: OnceLock<bool> = OnceLock::new();
    *HAS_FILTER.get_or_init(|| {
        let warn = |error: &io::Error| {
            let unseen = if has_hooks() {
                "child process"
            } else {
                "client"
            };
            announce(&format_args!(
                "cassette: `intercept` can't use its filter here ({error}). A {unseen} that \
                 ignores the proxy variables is neither recorded nor blocked."
            ));
        };
        probe_filter().inspect_err(warn).is_ok()
    })
}

fn probe_filter() -> io::Result<()> {
    #[cfg(target_os = "linux")]
    return super::filter::probe();
    #[cfg(not(target_os = "linux"))]
    Err(io::Error::other("it needs Linux"))
}

fn has_hooks() -> bool {
    #[cfg(unix)]
    return super::hooks::are_reached();
    #[cfg(not(unix))]
    false
}

impl Session {
    /// The filter goes on the calling thread, and stays there. So do the hooks on the process.
    pub(super) fn start(broker: &Broker, method: Method) -> Result<Self, Error> {
        let dispatcher = Dispatcher::new(Scopes::new(broker));
        tree::adopt_orphans();
        live_mark::require();
        let mut runtimes = Vec::new();
        #[cfg(unix)]
        let mut start_network = || {
            let network = super::network::Network::start(broker, &dispatcher);
            network.inspect(|network| runtimes.push(network.runtime.clone()))
        };
        match &method {
            #[cfg(target_os = "linux")]
            Method::Filter => super::filter::install(start_network()?)?,
            #[cfg(unix)]
            Method::Proxy(proxy) if has_hooks() => {
                super::hooks::install(start_network()?, proxy.address());
            }
            _ => {}
        }
        if let Method::Proxy(listener) | Method::ProxyOnly(listener) = method {
            let serving = dispatcher.clone();
            let serve = move |stream| serving.clone().serve_as_proxy(Box::new(stream));
            runtimes.push(listener.serve(broker, serve)?);
        }
        Ok(Self {
            dispatcher,
            runtimes,
        })
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        for runtime in &self.runtimes {
            // Loopback has no delay, so the bytes are in the kernel, and each turn polls the sockets.
            let (settled, wait) = mpsc::channel();
            runtime.spawn(async move {
                for _ in 0..TURNS_TO_SETTLE {
                    tokio::task::yield_now().await;
                }
                settled.send(())
            });
            // It fails if the test has finished its broker itself, which stops the listener.
            let _ = wait.recv();
        }
        self.dispatcher.finish();
    }
}
