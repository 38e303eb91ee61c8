//! From a client's request for a WebSocket to its session.

use futures_util::stream::{self, StreamExt};
use http::request::Parts;
use http::{Method, StatusCode};
use hyper::upgrade::OnUpgrade;
use tokio::runtime::Handle;
use tokio_tungstenite::tungstenite::handshake::derive_accept_key;

use super::link::ToServer;
use super::session::Session;
use crate::broker::Broker;
use crate::broker::conversation::duplex::Duplex;
use crate::exchange::{Error, Headers, Request, ResponseChunk};
use crate::http::body::Body;
use crate::http::received::ReceivedCall;
use crate::http::{Reply, call, message, respond};
use crate::net::Backlog;
use crate::protocol::http::reply::remove_hop_by_hop;
use crate::protocol::names::SUBPROTOCOLS;
use crate::protocol::websocket::{NAME, OPEN};
use crate::values::placeholder;

const KEY: &str = "sec-websocket-key";
const SWITCHING_PROTOCOLS: u16 = 101;

/// The connection of a request that opens a WebSocket as RFC 6455 describes, once it is answered.
pub(in crate::http) fn upgrade_of(head: &Parts) -> Option<OnUpgrade> {
    let header = |name| head.headers.get(name).map(|value| value.as_bytes());
    let is_handshake = head.method == Method::GET
        && header("upgrade").is_some_and(|value| value.eq_ignore_ascii_case(b"websocket"))
        && header("sec-websocket-version") == Some(b"13")
        && header(KEY).is_some();
    head.extensions.get().filter(|_| is_handshake).cloned()
}

/// Answers a handshake. If it is accepted, a task serves the connection that `upgrade` gives.
///
/// `tell` gets a line about what ends that connection early.
pub(in crate::http) async fn serve(
    received: ReceivedCall,
    broker: Broker,
    adapt: impl FnOnce(&mut Request),
    upgrade: OnUpgrade,
    tell: impl Fn(&str) + Send + Sync + 'static,
) -> Reply {
    let ReceivedCall {
        mut request,
        transport,
        ..
    } = received;
    let accept = derive_accept_key(request.headers.text(KEY).as_bytes());
    reduce(&mut request);
    adapt(&mut request);
    let opening = async {
        let (to_server, queue) = ToServer::new();
        let connect = |request: &Request| {
            to_server
                .clone()
                .connect(queue, &broker, transport, request)
        };
        let mut duplex = Duplex::open(&broker, &request, connect)?;
        let mut headers = match duplex.next().await.transpose()? {
            Some(ResponseChunk::Head {
                status: Some(SWITCHING_PROTOCOLS),
                headers,
            }) => headers,
            head => {
                duplex.end();
                return respond::streamed(stream::iter(head.map(Ok)).chain(duplex).boxed()).await;
            }
        };
        let url = request.target.split('?').next().unwrap_or_default();
        let opening = Request::new(NAME, OPEN, url);
        duplex.send(&opening);
        let backlog = Backlog::of(&broker);
        backlog.runs_on(Handle::current());
        let session = Session {
            broker: broker.clone(),
            opening,
            duplex,
            to_server,
            backlog,
            tell: Box::new(tell),
        };
        tokio::spawn(session.run(upgrade));
        choose_among_offered(&mut headers, request.headers.text(SUBPROTOCOLS));
        switch(headers, &accept)
    };
    call::conclude(&broker, &request, opening.await)
}

/// Leaves what a handshake asks of the service, without what is only about this connection.
pub(super) fn reduce(handshake: &mut Request) {
    remove_hop_by_hop(&mut handshake.headers);
    handshake.headers.remove(KEY);
    // No extension is agreed on, so messages are never compressed.
    handshake.headers.remove("sec-websocket-extensions");
    // A proxy may be given the socket's own URL.
    if let Some(rest) = handshake.target.strip_prefix("ws") {
        handshake.target = format!("http{rest}");
    }
}

/// A client refuses a subprotocol that it did not offer. If the server chose one that held a key,
/// the cassette has a placeholder there, so the client gets the one that holds today's key.
fn choose_among_offered(answer: &mut Headers, offered: &str) {
    let chosen = answer.text(SUBPROTOCOLS).as_bytes();
    let offered = offered.split(',').map(str::trim);
    let Some(secret) = placeholder::secrets(chosen).into_iter().next() else {
        return;
    };
    if offered.clone().any(|own| own.as_bytes() == chosen) {
        return;
    }
    let alike = offered.filter(|own| own.as_bytes().starts_with(&chosen[..secret.span.start]));
    let is_unlike_name = |byte: &u8| byte.is_ascii_digit() || byte.is_ascii_uppercase();
    if let Some(today) = alike.max_by_key(|own| own.bytes().filter(is_unlike_name).count()) {
        answer.remove(SUBPROTOCOLS);
        answer.append(SUBPROTOCOLS, today);
    }
}

fn switch(mut headers: Headers, accept: &str) -> Result<http::Response<Body>, Error> {
    headers.append("connection", "Upgrade");
    headers.append("upgrade", "websocket");
    headers.append("sec-websocket-accept", accept);
    let mut response = message::response_head(Body::whole("".into()), None, headers)?;
    *response.status_mut() = StatusCode::SWITCHING_PROTOCOLS;
    Ok(response)
}
