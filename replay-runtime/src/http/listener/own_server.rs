//! Standing between a client and a server that the test has started, so that a sweep can fail its calls.

use std::sync::{Arc, Mutex};

use bytes::Bytes;
use futures_util::future::{BoxFuture, FutureExt};
use http_body::Body as _;
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::client::conn::{http1, http2};
use hyper_util::rt::{TokioExecutor, TokioIo};

use super::connection::{self, Handled};
use super::relay::paced;
use crate::broker::{WeakBroker, ready_answer};
use crate::exchange::{Response, TransportErrorKind};
use crate::host::listener_time::sleep;
use crate::host::lock;
use crate::http::body::Body;
use crate::http::{BoxError, message, respond};
use crate::net::{Dialer, Endpoint, Stream};
use crate::protocol::http::reply::remove_hop_by_hop;

/// A longer body, or one of unknown length, is passed on as it comes and is not looked at.
const LONGEST_READ: u64 = 1 << 20;

/// One client's connection to the test's own server.
struct OwnServer {
    broker: WeakBroker,
    endpoint: Endpoint,
    port: u16,
    /// Kept between calls, since a server that was written for one test may accept only once.
    link: Mutex<Option<Link>>,
}

enum Link {
    Unused(Stream),
    Http1(http1::SendRequest<Body>),
    Http2(http2::SendRequest<Body>),
}

/// Passes the HTTP calls of `client` to `server`, but for the one that the sweep fails.
pub(crate) fn serve(
    broker: WeakBroker,
    client: Stream,
    server: Stream,
    (endpoint, port): (Endpoint, u16),
) -> BoxFuture<'static, ()> {
    let link = Mutex::new(Some(Link::Unused(server)));
    let own = Arc::new(OwnServer {
        broker,
        endpoint,
        port,
        link,
    });
    connection::serve(client, move |request| own.clone().handle(request))
}

impl OwnServer {
    async fn handle(self: Arc<Self>, request: http::Request<Incoming>) -> Handled {
        let (head, body) = request.into_parts();
        let mut body = Body::wrap(body);
        let mut content = Bytes::new();
        if body
            .size_hint()
            .exact()
            .is_some_and(|length| length <= LONGEST_READ)
        {
            content = body.gather().await?;
            body = Body::whole(content.clone());
        }
        let path = head.uri.path_and_query().map_or("/", |own| own.as_str());
        let described = message::request(
            &head.method,
            format!("http://localhost{path}"),
            &head.headers,
            content,
        );
        let request = http::Request::from_parts(head, body);
        let Some(broker) = self.broker.upgrade() else {
            return self.send(request).await;
        };

        let mut call = broker.begin_own_call(described, self.port);
        let mut answer = Response::new().with_status(200);
        if call.reaches_server() {
            call.hand_over(sleep).await;
            let mut real = self.send(request).await?;
            answer = Response::new().with_status(real.status().as_u16());
            answer.headers = message::from_map(real.headers());
            if !call.is_failed() {
                // Only whether there is a body matters here.
                answer
                    .chunks
                    .extend((!real.body().is_end_stream()).then(|| Bytes::from("{}")));
                call.end(&answer);
                return Ok(real);
            }
            // The body may have no end, and its start is enough to cut short.
            let first = real.body_mut().frame().await.transpose()?;
            answer
                .chunks
                .extend(first.and_then(|frame| frame.into_data().ok()));
            remove_hop_by_hop(&mut answer.headers);
        }
        let failure = call.end(&answer).unwrap_or(answer);
        if failure.failed_as(TransportErrorKind::TimedOut) {
            broker.keep_silent(sleep).await;
        }
        let response = respond::streamed(ready_answer(failure)).await?;
        Ok(response.map(|body| paced(body, false)))
    }

    async fn send(&self, request: http::Request<Body>) -> Handled {
        let kept = lock(&self.link).take();
        let mut link = match kept {
            Some(link) if !link.is_closed() => link,
            _ => Link::Unused(Dialer::default().open(&self.endpoint).await?),
        };
        let response = loop {
            match link {
                Link::Unused(stream) => link = Link::start(stream, request.version()).await?,
                Link::Http1(ref mut sender) => {
                    sender.ready().await?;
                    break sender.send_request(request).boxed();
                }
                Link::Http2(ref mut sender) => break sender.send_request(request).boxed(),
            }
        };
        *lock(&self.link) = Some(link);
        Ok(response.await?.map(Body::wrap))
    }
}

impl Link {
    async fn start(stream: Stream, version: http::Version) -> Result<Self, BoxError> {
        let io = TokioIo::new(stream);
        if version == http::Version::HTTP_2 {
            let (sender, connection) = http2::handshake(TokioExecutor::new(), io).await?;
            tokio::spawn(connection);
            return Ok(Self::Http2(sender));
        }
        let (sender, connection) = http1::handshake(io).await?;
        tokio::spawn(connection);
        Ok(Self::Http1(sender))
    }

    fn is_closed(&self) -> bool {
        match self {
            Self::Unused(_) => false,
            Self::Http1(sender) => sender.is_closed(),
            Self::Http2(sender) => sender.is_closed(),
        }
    }
}
