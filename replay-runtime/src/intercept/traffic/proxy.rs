//! A request from a client that takes us for its HTTP proxy.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::sync::Arc;
use std::time::Instant;

use futures_util::future::BoxFuture;
use hyper::body::Incoming;
use hyper_util::rt::TokioIo;

use super::arrival::Connection;
use super::direct;
use crate::http::listener::connection::Handled;
use crate::intercept::endpoint::Endpoint;
use crate::intercept::failure::Failure;
use crate::intercept::owner;
use crate::intercept::rules::{Admission, Owner};
use crate::intercept::scopes::Scopes;
use crate::net::Stream;

/// Takes the connection inside a tunnel.
pub(super) type ServeTunnel =
    Arc<dyn Fn(Stream, Connection) -> BoxFuture<'static, ()> + Send + Sync>;

/// Gives `None` for an endpoint that is left alone. An error closes the client's connection, which
/// is all that a proxy can do.
pub(super) async fn admit(scopes: &Scopes, endpoint: Endpoint) -> io::Result<Option<Connection>> {
    if scopes.passes_through(&endpoint) {
        return Ok(None);
    }
    let rules = scopes.current();
    let asked = endpoint.clone();
    let owner = tokio::task::spawn_blocking(move || owner_of(&asked)).await?;
    match rules.admit(&endpoint, owner) {
        Admission::Pass => Ok(None),
        Admission::Refuse(failure) => Err(failure.kind.into()),
        Admission::Serve(expectation) => Ok(Some(Connection::new(endpoint, expectation))),
        Admission::Dial => {
            let (calls, start) = (rules.count_calls(), Instant::now());
            let real = direct::dial(&endpoint).await;
            let failure = real
                .as_ref()
                .err()
                .map(|error| Failure::new(error, start.elapsed()));
            rules.note(&endpoint, calls, failure);
            Ok(Some(Connection::to(endpoint, real?)))
        }
    }
}

fn owner_of(endpoint: &Endpoint) -> Owner {
    if !endpoint.is_loopback() {
        return Owner::Outsider;
    }
    let both = || {
        vec![
            IpAddr::from(Ipv4Addr::LOCALHOST),
            Ipv6Addr::LOCALHOST.into(),
        ]
    };
    let addresses = endpoint.ip().map_or_else(both, |ip| vec![ip]);
    let mut owners = addresses
        .into_iter()
        .map(|ip| owner::find((ip, endpoint.port).into()));
    owners
        .find(|owner| *owner != Owner::Nobody)
        .unwrap_or(Owner::Nobody)
}

/// Answers `CONNECT`.
pub(super) async fn open_tunnel(
    scopes: &Scopes,
    serve: ServeTunnel,
    request: http::Request<Incoming>,
    endpoint: Endpoint,
) -> Handled {
    let upgrade = hyper::upgrade::on(request);
    let client = async { Some(Box::new(TokioIo::new(upgrade.await.ok()?))) };
    match admit(scopes, endpoint.clone()).await? {
        Some(connection) => tokio::spawn(async move {
            if let Some(client) = client.await {
                serve(client, connection).await;
            }
        }),
        None => {
            let server = direct::dial(&endpoint).await?;
            tokio::spawn(async move {
                if let Some(client) = client.await {
                    direct::splice(client, server).await;
                }
            })
        }
    };
    Ok(http::Response::default())
}
