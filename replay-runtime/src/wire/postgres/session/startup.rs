//! From a new connection to a session: TLS, cancel requests and the login.

use std::sync::Arc;

use bytes::Bytes;
use tokio_rustls::TlsAcceptor;

use super::client::End;
use crate::net::Authority;
use crate::wire::postgres::database::{Cluster, Connecting, Database};
use crate::wire::postgres::messages::{
    Backend, Connection, FieldReader, Frontend, Opening, Startup, WireError,
};

/// What options of the protocol itself start with.
const PROTOCOL_OPTION: &str = "_pq_.";

const ACCEPTED: u32 = 0;
const CLEARTEXT_PASSWORD: u32 = 3;

/// Reads up to the start-up message. `host` is the name that the client knows the server by.
pub(super) async fn negotiate(
    connection: &mut Connection,
    cluster: &Cluster,
    host: &str,
) -> Result<Startup, End> {
    loop {
        match connection.opening().await? {
            Opening::Startup(startup) => return Ok(startup),
            Opening::Cancel(key) => {
                cluster.cancel(&key).await;
                return Err(End::Closed);
            }
            Opening::TlsRequest => secure(connection, host).await?,
            Opening::GssRequest => connection.output.extend(b"N"),
        }
    }
}

/// Without a TLS provider there is no certificate, and the client is told that there is no TLS.
async fn secure(connection: &mut Connection, host: &str) -> Result<(), WireError> {
    let Ok(config) = Authority::get().and_then(|authority| authority.impersonate(host)) else {
        connection.output.extend(b"N");
        return Ok(());
    };
    let mut config = Arc::unwrap_or_clone(config);
    config.alpn_protocols = vec![b"postgresql".to_vec()];
    connection.output.extend(b"S");
    let plain = std::mem::replace(connection, Connection::new(tokio::io::empty()));
    let accepted = TlsAcceptor::from(Arc::new(config)).accept(plain.into_io().await?);
    *connection = Connection::new(accepted.await?);
    Ok(())
}

/// The client is asked for a password only if the real server wants one that no URL gives.
pub(super) async fn log_in(
    connection: &mut Connection,
    cluster: Arc<Cluster>,
    mut startup: Startup,
) -> Result<Database, End> {
    let names = startup.parameters.keys();
    let options: Vec<_> = names
        .filter(|name| name.starts_with(PROTOCOL_OPTION))
        .cloned()
        .collect();
    startup.parameters.retain(|name, _| !options.contains(name));
    if startup.minor_version > 0 || !options.is_empty() {
        Backend::NegotiateVersion(options).write(&mut connection.output);
    }
    if startup.parameters.contains_key("replication") {
        let message = "replication connections can't be recorded";
        return Err(End::Refused(Backend::fatal("0A000", message)));
    }
    let step = |code| Backend::Authentication {
        code,
        data: Bytes::new(),
    };
    let mut connecting = Connecting::start(cluster, startup)
        .await
        .map_err(End::Refused)?;
    while connecting.needs_password().await {
        step(CLEARTEXT_PASSWORD).write(&mut connection.output);
        let Frontend::Password(password) = connection.message(Frontend::parse).await? else {
            return Err(End::Closed);
        };
        let password = FieldReader(password).string().map_err(WireError::from)?;
        connecting.give_password(password).map_err(End::Refused)?;
    }
    let (database, greeting) = connecting.finish().await.map_err(End::Refused)?;
    for message in [step(ACCEPTED)].iter().chain(&greeting) {
        message.write(&mut connection.output);
    }
    Ok(database)
}
