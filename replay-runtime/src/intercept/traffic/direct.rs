//! Traffic that goes to its real destination, in any mode, and is not recorded.

use std::io;

use hyper::body::Incoming;
use hyper_util::rt::TokioIo;

use crate::http::body::Body;
use crate::http::listener::connection::Handled;
use crate::intercept::endpoint::Endpoint;
use crate::net::{Dialer, Stream};

pub(super) async fn dial(endpoint: &Endpoint) -> io::Result<Stream> {
    Dialer::default().open(&endpoint.real()).await
}

/// Copies bytes both ways. Each side learns of the other's failure by being closed.
pub(super) async fn splice(mut client: Stream, mut server: Stream) {
    let _ = tokio::io::copy_bidirectional(&mut client, &mut server).await;
}

/// Passes on a plain HTTP request that was written for a proxy.
pub(super) async fn forward(mut request: http::Request<Incoming>, endpoint: &Endpoint) -> Handled {
    let server = TokioIo::new(dial(endpoint).await?);
    let (mut sender, connection) = hyper::client::conn::http1::handshake(server).await?;
    tokio::spawn(connection);
    let path = request.uri().path_and_query().cloned();
    *request.uri_mut() = path.map_or_else(http::Uri::default, Into::into);
    request.headers_mut().remove("proxy-connection");
    Ok(sender.send_request(request).await?.map(Body::wrap))
}
