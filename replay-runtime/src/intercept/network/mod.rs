//! The network as the test's process sees it. The filter and the hooks both bring their calls here.
//!
//! | Part | Job |
//! |---|---|
//! | `names`, `dns` | Gives each host name an address of its own, and answers other queries |
//! | `tcp`, `stall` | Leads a connection to our listener, or fails it as the real server did |
//! | `unix` | The same for a Unix socket |
//! | `udp` | Takes the place of name servers, and blocks other datagrams |

mod addresses;
mod dns;
mod names;
mod stall;
mod tcp;
mod udp;
mod unix;

use std::sync::Arc;

use tokio::runtime::Handle;

#[cfg(target_os = "linux")]
pub(super) use self::addresses::local_address;
pub(super) use self::addresses::{connect, covers, reachable, resolve};
#[cfg(target_os = "linux")]
pub(super) use self::dns::{LONGEST_DATAGRAM, PORT as DNS_PORT};
pub(super) use self::names::Names;
pub(super) use self::tcp::{Connections, OwnPorts, Plan};
pub(super) use self::udp::{Stub, Way};
pub(super) use self::unix::UnixSockets;
use super::scopes::Scopes;
use super::traffic::Dispatcher;
use crate::broker::Broker;
use crate::exchange::{Error, ErrorKind};
use crate::net::Listener;

/// All that decides on a call.
#[derive(Clone)]
pub(super) struct Network {
    #[cfg_attr(not(target_os = "linux"), allow(dead_code))]
    pub(super) scopes: Arc<Scopes>,
    pub(super) names: Arc<Names>,
    pub(super) tcp: Arc<Connections>,
    pub(super) udp: Arc<Stub>,
    pub(super) unix: Arc<UnixSockets>,
    /// The runtime of our listener.
    pub(super) runtime: Handle,
}

impl Network {
    pub(super) fn start(broker: &Broker, dispatcher: &Arc<Dispatcher>) -> Result<Self, Error> {
        let names = Arc::new(Names::new(dispatcher.scopes.clone()));
        let listener = Listener::bind(0)?;
        let tcp = Connections::new(listener.address(), names.clone(), dispatcher.clone());
        let serving = tcp.clone();
        let runtime = listener.serve(broker, move |stream| serving.clone().serve(stream))?;
        tcp.runs_on(runtime.clone());
        let udp =
            Stub::start(&runtime, dispatcher.scopes.clone(), names.clone()).map_err(|error| {
                let report = format!("`intercept` can't start its name server: {error}");
                Error::new(ErrorKind::Io, report)
            })?;
        let unix = Arc::new(UnixSockets::new(dispatcher.clone(), runtime.clone()));
        Ok(Self {
            scopes: dispatcher.scopes.clone(),
            names,
            tcp,
            udp,
            unix,
            runtime,
        })
    }
}
