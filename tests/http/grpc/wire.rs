//! Hand-framed gRPC over HTTP/2: a small service, and a call to it through the `Layer`.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use bytes::{Bytes, BytesMut};
use http::{HeaderMap, Request, Response};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, StreamBody};
use hyper::body::{Frame, Incoming};
use hyper_util::client::legacy::Client;
use hyper_util::rt::{TokioExecutor, TokioIo};
use replay_runtime::Broker;
use replay_runtime::http::Layer;
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tower::{BoxError, Layer as _, ServiceExt};

type Body = UnsyncBoxBody<Bytes, BoxError>;

pub struct Outbox(UnboundedSender<Frame<Bytes>>);

impl Outbox {
    fn open() -> (Self, Body) {
        let (sender, mut receiver) = unbounded_channel();
        let frames = futures_util::stream::poll_fn(move |context| receiver.poll_recv(context).map(|f| f.map(Ok)));
        (Self(sender), StreamBody::new(frames).boxed_unsync())
    }

    /// Sends a message in two frames, so that only its length prefix says where it ends.
    pub fn send(&self, message: &str) {
        let mut framed = Bytes::from([&[0], &(message.len() as u32).to_be_bytes()[..], message.as_bytes()].concat());
        for piece in [framed.split_to(3), framed] {
            self.0.send(Frame::data(piece)).ok();
        }
    }

    fn finish(self, status: &str) {
        self.0
            .send(Frame::trailers(HeaderMap::from_iter([("grpc-status".parse().unwrap(), status.parse().unwrap())])))
            .ok();
    }
}

pub struct Inbox {
    body: Body,
    pending: BytesMut,
    /// The headers, and the trailers once they have come.
    pub metadata: HeaderMap,
}

impl Inbox {
    fn new(body: Body, metadata: HeaderMap) -> Self {
        Self { body, pending: BytesMut::new(), metadata }
    }

    pub async fn next(&mut self) -> Option<String> {
        loop {
            let end = self.pending.get(1..5).map(|length| 5 + u32::from_be_bytes(length.try_into().unwrap()) as usize);
            if let Some(end) = end.filter(|end| *end <= self.pending.len()) {
                return Some(String::from_utf8(self.pending.split_to(end)[5..].to_vec()).unwrap());
            }
            match self.body.frame().await?.ok()?.into_data() {
                Ok(data) => self.pending.extend_from_slice(&data),
                Err(frame) => self.metadata.extend(frame.into_trailers().unwrap()),
            }
        }
    }

    pub async fn rest(&mut self) -> Vec<String> {
        let mut messages = Vec::new();
        while let Some(message) = self.next().await {
            messages.push(message);
        }
        messages
    }

    pub fn status(&self) -> Option<&str> {
        self.metadata.get("grpc-status").map(|status| status.to_str().unwrap())
    }
}

pub struct Service {
    origin: String,
    connections: Arc<AtomicUsize>,
}

impl Service {
    pub async fn start() -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let service =
            Self { origin: format!("http://{}", listener.local_addr().unwrap()), connections: Arc::default() };
        let connections = service.connections.clone();
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                connections.fetch_add(1, SeqCst);
                stream.set_nodelay(true).unwrap();
                let server = hyper::server::conn::http2::Builder::new(TokioExecutor::new());
                tokio::spawn(server.serve_connection(TokioIo::new(stream), hyper::service::service_fn(answer)));
            }
        });
        service
    }

    pub fn connections(&self) -> usize {
        self.connections.load(SeqCst)
    }

    /// The request's messages, and the response once its head has come.
    pub fn call(&self, broker: &Broker, method: &str) -> (Outbox, impl Future<Output = Inbox> + use<>) {
        let (outbox, body) = Outbox::open();
        let request = Request::post(format!("{}/words.Words/{method}", self.origin));
        let request = request.header("content-type", "application/grpc").header("te", "trailers").body(body).unwrap();
        let transport = Client::builder(TokioExecutor::new()).http2_only(true).build_http();
        let response = Layer::new().with_broker(broker.clone()).layer(transport).oneshot(request);
        (outbox, async {
            let (head, body) = response.await.unwrap().into_parts();
            Inbox::new(body.map_err(BoxError::from).boxed_unsync(), head.headers)
        })
    }
}

async fn answer(request: Request<Incoming>) -> Result<Response<Body>, Infallible> {
    let method = request.uri().path().rsplit('/').next().unwrap().to_owned();
    let mut inbox = Inbox::new(request.into_body().map_err(BoxError::from).boxed_unsync(), HeaderMap::new());
    let response = Response::builder().header("content-type", "application/grpc");
    if method == "Missing" {
        inbox.rest().await;
        return Ok(response.header("grpc-status", "12").body(Body::default()).unwrap());
    }
    let (outbox, body) = Outbox::open();
    tokio::spawn(async move {
        match &*method {
            "Join" => outbox.send(&inbox.rest().await.join(" ")),
            "Split" | "Fail" => inbox.rest().await[0].split(' ').for_each(|word| outbox.send(word)),
            _ => {
                outbox.send("ready");
                while let Some(word) = inbox.next().await {
                    outbox.send(&word.to_uppercase());
                }
            }
        }
        outbox.finish(if method == "Fail" { "5" } else { "0" });
    });
    Ok(response.body(body).unwrap())
}
