//! One Postgres server, for connections that come from a listener or from `intercept`.

use std::fs;
use std::sync::Arc;

use super::database::{Cluster, Defaults};
use super::messages::Io;
use super::session;
use super::upstream::Endpoint;
use super::url::Url;
use crate::broker::Broker;
use crate::exchange::{Error, ErrorKind};
use crate::net::{Dialer, Observer};

/// Serves connections for one server.
#[derive(Clone)]
pub(crate) struct Service {
    cluster: Arc<Cluster>,
    /// The name that clients know it by.
    host: Arc<str>,
}

impl Service {
    /// For clients that are given a loopback URL in place of `url`.
    pub(super) fn listening(
        broker: &Broker,
        url: Option<Url>,
        defaults: Defaults,
        extra_roots: &[String],
        observer: Option<Observer>,
    ) -> Result<Self, Error> {
        let url = url.filter(|_| broker.goes_live());
        let endpoint = url
            .map(|url| endpoint(broker, url, extra_roots))
            .transpose()?;
        Ok(Self {
            cluster: Cluster::new(broker, endpoint, defaults, observer),
            host: "127.0.0.1".into(),
        })
    }

    /// For clients that believe that they have reached `host`, and log in as they would there.
    #[cfg(feature = "intercept")]
    pub(crate) fn intercepted(broker: &Broker, host: &str, port: u16) -> Result<Self, Error> {
        let url = broker.goes_live().then(|| Url::at(host, port));
        let endpoint = url.map(|url| endpoint(broker, url, &[])).transpose()?;
        Ok(Self {
            cluster: Cluster::new(broker, endpoint, Defaults::Unknown, None),
            host: host.into(),
        })
    }

    pub(crate) async fn serve(self, stream: impl Io + 'static) {
        session::serve(stream, self.cluster, &self.host).await;
    }
}

fn endpoint(broker: &Broker, url: Url, extra_roots: &[String]) -> Result<Endpoint, Error> {
    let mut roots = extra_roots.to_vec();
    if let Some(path) = url.root_file.as_ref().filter(|path| *path != "system") {
        roots.push(fs::read_to_string(path).map_err(|error| {
            let report = format!("can't read {path}, from `sslrootcert`: {error}");
            Error::new(ErrorKind::Settings, report)
        })?);
    }
    let dialer = Arc::new(Dialer::new(broker, &roots)?);
    Ok(Endpoint { url, dialer })
}
