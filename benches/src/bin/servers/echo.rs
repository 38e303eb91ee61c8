//! Servers that give back what they get, until the process ends. They are built in the same profile
//! as the clients, as a server that a test starts is.

use std::net::SocketAddr;
use std::thread;

use anyhow::Result;
use futures_util::{StreamExt, TryStreamExt, future};
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::server::conn::http2;
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo};
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::Builder;

pub fn websocket() -> Result<String> {
    let address = start(|stream| async {
        let (sink, messages) = tokio_tungstenite::accept_async(stream).await?.split();
        let texts = messages.try_filter(|message| future::ready(message.is_text()));
        Ok(texts.forward(sink).await?)
    })?;
    Ok(format!("ws://{address}"))
}

pub fn grpc() -> Result<String> {
    let answer = |request: http::Request<Incoming>| async {
        let body = Full::new(request.into_body().collect().await?.to_bytes());
        let status = http::HeaderMap::from_iter([("grpc-status".parse()?, 0.into())]);
        let response = http::Response::builder().header("content-type", "application/grpc");
        anyhow::Ok(response.body(body.with_trailers(future::ready(Some(Ok(status)))))?)
    };
    let address = start(move |stream| async move {
        let server = http2::Builder::new(TokioExecutor::new());
        let serving = server.serve_connection(TokioIo::new(stream), service_fn(answer));
        Ok(serving.await?)
    })?;
    Ok(format!("http://{address}"))
}

fn start<F>(serve: impl Fn(TcpStream) -> F + Send + 'static) -> Result<SocketAddr>
where
    F: Future<Output = Result<()>> + Send + 'static,
{
    let runtime = Builder::new_current_thread().enable_all().build()?;
    let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0"))?;
    let address = listener.local_addr()?;
    let accept = async move {
        while let Ok((stream, _)) = listener.accept().await {
            let _ = stream.set_nodelay(true);
            tokio::spawn(serve(stream));
        }
    };
    thread::spawn(move || runtime.block_on(accept));
    Ok(address)
}
