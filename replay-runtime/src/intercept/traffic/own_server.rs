//! A connection to a server that the test has started, in a sweep. Only plain HTTP is looked into.

use memchr::memmem;
use tokio::time::timeout;

use super::arrival::{Arrival, Heard};
use super::direct;
use super::sniff::Speech;
use crate::broker::WeakBroker;
use crate::host::durations::{FIRST_BYTES, FIRST_BYTES_OF_A_FUNCTION};
use crate::http::listener::own_server;
use crate::intercept::endpoint::Endpoint;
use crate::net::Stream;

pub(super) async fn serve(broker: WeakBroker, client: Stream, endpoint: Endpoint) {
    let Ok(server) = direct::dial(&endpoint).await else {
        return;
    };
    let mut arrival = Arrival::new(client, Some(server));
    // A message of another protocol may look like the start of a request, and have no more to it.
    let is_http = loop {
        match timeout(FIRST_BYTES_OF_A_FUNCTION, arrival.listen(FIRST_BYTES)).await {
            Err(_) if arrival.first_bytes.is_empty() => {}
            heard => break matches!(heard, Ok(Heard::Speech(Speech::Http))),
        }
    };
    let start = arrival.first_bytes.to_ascii_lowercase();
    let becomes_other =
        start.starts_with(b"connect ") || memmem::find(&start, b"\nupgrade:").is_some();
    let (client, Some(server)) = arrival.into_streams() else {
        return;
    };
    if is_http && !becomes_other {
        own_server::serve(broker, client, server, (endpoint.real(), endpoint.port)).await;
    } else {
        direct::splice(client, server).await;
    }
}
