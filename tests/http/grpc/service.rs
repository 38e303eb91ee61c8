//! A small gRPC service, and calls to it through an adapter.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use bytes::Bytes;
use http::{HeaderMap, Request, Response};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::client::conn::http2::handshake;
use hyper_util::client::legacy::Client;
use hyper_util::rt::{TokioExecutor, TokioIo};
use replay_runtime::Broker;
use replay_runtime::http::{Layer, Listen};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tower::{BoxError, Layer as _, ServiceExt};

use super::wire::{Body, Inbox, Outbox};
use crate::adapters::Adapter;

pub struct Service {
    adapter: Adapter,
    origin: String,
    connections: Arc<AtomicUsize>,
}

impl Service {
    pub async fn start(adapter: Adapter) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let service = Self {
            adapter,
            origin: format!("http://{}", listener.local_addr().unwrap()),
            connections: Arc::default(),
        };
        let connections = service.connections.clone();
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                connections.fetch_add(1, SeqCst);
                stream.set_nodelay(true).unwrap();
                let server = hyper::server::conn::http2::Builder::new(TokioExecutor::new());
                tokio::spawn(
                    server
                        .serve_connection(TokioIo::new(stream), hyper::service::service_fn(answer)),
                );
            }
        });
        service
    }

    /// Resets each stream with the code that its path ends in: `Late…` ones after their head.
    pub async fn resetting(adapter: Adapter) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let origin = format!("http://{}", listener.local_addr().unwrap());
        let serve = async |stream: TcpStream| {
            let mut connection = h2::server::handshake(stream).await.unwrap();
            while let Some(Ok((request, mut answer))) = connection.accept().await {
                tokio::spawn(async move {
                    let (head, mut body) = request.into_parts();
                    while body.data().await.is_some() {}
                    let (method, code) = head.uri.path().split_once('_').unwrap();
                    let reason = code.parse::<u32>().unwrap().into();
                    if !method.ends_with("Late") {
                        return answer.send_reset(reason);
                    }
                    let head = Response::builder().header("content-type", "application/grpc");
                    let mut stream = answer.send_response(head.body(()).unwrap(), false).unwrap();
                    tokio::time::sleep(std::time::Duration::from_millis(20)).await;
                    stream.send_reset(reason);
                });
            }
        };
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                tokio::spawn(serve(stream));
            }
        });
        Self {
            adapter,
            origin,
            connections: Arc::default(),
        }
    }

    pub fn connections(&self) -> usize {
        self.connections.load(SeqCst)
    }

    /// The request's messages, and the response once its head has come.
    pub fn call(
        &self,
        broker: &Broker,
        method: &str,
    ) -> (Outbox, impl Future<Output = Inbox> + use<>) {
        let (outbox, body) = Outbox::open();
        let adapter = self.adapter;
        let listen = Listen::new().with_broker(broker.clone());
        let origin = self.origin.clone();
        let path = format!("/words.Words/{method}");
        let layer = Layer::new().with_broker(broker.clone());
        let request = Request::post(format!("{origin}{path}"));
        let request = request
            .header("content-type", "application/grpc")
            .header("te", "trailers")
            .body(body)
            .unwrap();
        (outbox, async move {
            let stream = match adapter {
                Adapter::Server => connect(listen.server(&origin).unwrap().url()).await,
                Adapter::Proxy => tunnel(listen.proxy().unwrap().url(), &origin).await,
                _ => {
                    let transport = Client::builder(TokioExecutor::new())
                        .http2_only(true)
                        .build_http();
                    return inbox(layer.layer(transport).oneshot(request).await.unwrap());
                }
            };
            let (mut sender, connection) = handshake(TokioExecutor::new(), TokioIo::new(stream))
                .await
                .unwrap();
            tokio::spawn(connection);
            inbox(sender.send_request(request).await.unwrap())
        })
    }
}

async fn connect(url: &str) -> TcpStream {
    let stream = TcpStream::connect(url.trim_start_matches("http://"))
        .await
        .unwrap();
    stream.set_nodelay(true).unwrap();
    stream
}

async fn tunnel(proxy: &str, origin: &str) -> TcpStream {
    let mut stream = connect(proxy).await;
    let mut head = Vec::new();
    let request = format!(
        "CONNECT {} HTTP/1.1\r\n\r\n",
        origin.trim_start_matches("http://")
    );
    stream.write_all(request.as_bytes()).await.unwrap();
    while !head.ends_with(b"\r\n\r\n") {
        head.push(stream.read_u8().await.unwrap());
    }
    stream
}

fn inbox(
    response: Response<
        impl hyper::body::Body<Data = Bytes, Error: Into<BoxError>> + Send + 'static,
    >,
) -> Inbox {
    let (head, body) = response.into_parts();
    assert_eq!(head.status, 200);
    Inbox::new(body.map_err(Into::into).boxed_unsync(), head.headers)
}

async fn answer(request: Request<Incoming>) -> Result<Response<Body>, Infallible> {
    let method = request.uri().path().rsplit('/').next().unwrap().to_owned();
    let mut inbox = Inbox::new(
        request.into_body().map_err(BoxError::from).boxed_unsync(),
        HeaderMap::new(),
    );
    let response = Response::builder().header("content-type", "application/grpc");
    if method == "Missing" {
        inbox.next().await;
        return Ok(response
            .header("grpc-status", "12")
            .body(Body::default())
            .unwrap());
    }
    let (outbox, body) = Outbox::open();
    tokio::spawn(async move {
        match &*method {
            "Join" => outbox.send(&inbox.rest().await.join(" ")),
            "Split" | "Fail" => inbox.rest().await[0]
                .split(' ')
                .for_each(|word| outbox.send(word)),
            "Watch" => {
                outbox.send("first");
                std::future::pending().await
            }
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
