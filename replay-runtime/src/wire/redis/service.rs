//! A stand-in for one Redis server, whatever the way by which its clients arrive.

use std::sync::Arc;

use tokio::io::{AsyncRead, AsyncWrite};
use tokio::runtime::Handle;

use super::context::Context;
use super::session::connection;
use super::session::scripts::Scripts;
use super::upstream::RealServer;
use crate::broker::Broker;
use crate::net::{Backlog, Observer};

/// Serves any number of connections, each with its own task.
#[derive(Clone)]
pub(crate) struct Service(Arc<Context>);

impl Service {
    /// In replay there is no `real_server`.
    pub(crate) fn new(
        broker: &Broker,
        real_server: Option<RealServer>,
        observer: Option<Observer>,
    ) -> Self {
        // In this order, since a command of the backlog may load a script.
        let backlog = Backlog::of(broker);
        let scripts = Scripts::of(broker);
        Self(Arc::new(Context {
            broker: broker.downgrade(),
            real_server: real_server.map(Arc::new),
            scripts,
            backlog,
            observer,
        }))
    }

    /// Has the end of the run wait for this runtime, which may have a connection to accept.
    pub(super) fn runs_on(&self, runtime: Handle) {
        self.0.backlog.runs_on(runtime);
    }

    pub(crate) async fn serve(self, stream: impl AsyncRead + AsyncWrite + Send) {
        self.runs_on(Handle::current());
        connection::serve(self.0, stream).await;
    }
}
