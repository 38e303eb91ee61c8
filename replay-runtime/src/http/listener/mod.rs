//! The adapters that listen on loopback, for clients that have no hook.

pub(crate) mod connection;
#[cfg(feature = "proxy")]
mod gateway;
#[cfg(feature = "server")]
mod links;
#[cfg(all(feature = "intercept", unix))]
pub(crate) mod own_server;
#[cfg(feature = "proxy")]
mod paused;
#[cfg(feature = "proxy")]
mod proxy;
pub(crate) mod relay;
#[cfg(feature = "server")]
mod server;
pub(crate) mod upstream;

#[cfg(feature = "proxy")]
pub use self::proxy::Proxy;
use self::relay::Relay;
#[cfg(feature = "server")]
pub use self::server::Server;
use self::upstream::Upstream;
use crate::broker::Broker;
use crate::exchange::Error;
pub use crate::net::Listen;
use crate::net::Listener;

fn bind(listen: Listen) -> Result<(Broker, Listener, Relay), Error> {
    let listening = listen.bind()?;
    let broker = listening.broker;
    let upstream = Upstream::new(&broker, &listening.extra_roots)?;
    let relay = Relay::new(broker.downgrade(), upstream, listening.observer);
    Ok((broker, listening.listener, relay))
}
