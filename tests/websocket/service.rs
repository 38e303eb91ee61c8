//! A real WebSocket server, which does what its test says.

use std::sync::{Arc, Mutex};

use http::{HeaderMap, StatusCode};
use tokio::net::TcpListener;
use tokio_rustls::TlsAcceptor;
use tokio_tungstenite::tungstenite::handshake::server::{
    Callback, ErrorResponse, Request, Response,
};

use crate::socket::{Socket, Stream};

pub struct Service {
    /// `ws://127.0.0.1:PORT`, or `wss://…`.
    pub origin: String,
    handshakes: Handshakes,
}

/// Notes each handshake. It agrees to the last subprotocol offered, and rejects `/private`.
#[derive(Clone, Default)]
struct Handshakes(Arc<Mutex<Vec<HeaderMap>>>);

impl Service {
    pub async fn start<F: Future<Output = ()> + Send>(
        tls: Option<TlsAcceptor>,
        script: impl Fn(Socket) -> F + Clone + Send + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let scheme = if tls.is_some() { "wss" } else { "ws" };
        let service = Self {
            origin: format!("{scheme}://{}", listener.local_addr().unwrap()),
            handshakes: Handshakes::default(),
        };
        let handshakes = service.handshakes.clone();
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                let (tls, script, handshakes) = (tls.clone(), script.clone(), handshakes.clone());
                stream.set_nodelay(true).unwrap();
                tokio::spawn(async move {
                    let stream: Box<dyn Stream> = match tls {
                        Some(tls) => Box::new(tls.accept(stream).await.unwrap()),
                        None => Box::new(stream),
                    };
                    let accepting = tokio_tungstenite::accept_hdr_async(stream, handshakes);
                    if let Ok(socket) = accepting.await {
                        script(Socket(socket)).await;
                    }
                });
            }
        });
        service
    }

    pub fn handshakes(&self) -> Vec<HeaderMap> {
        self.handshakes.0.lock().unwrap().clone()
    }
}

impl Callback for Handshakes {
    fn on_request(
        self,
        request: &Request,
        mut response: Response,
    ) -> Result<Response, ErrorResponse> {
        self.0.lock().unwrap().push(request.headers().clone());
        if request.uri().path() == "/private" {
            let rejection = http::Response::builder().status(StatusCode::FORBIDDEN);
            let rejection = rejection.header("content-length", 12);
            return Err(rejection.body(Some("members only".into())).unwrap());
        }
        if let Some(offered) = request.headers().get("sec-websocket-protocol") {
            let last = offered.to_str().unwrap().rsplit(", ").next().unwrap();
            let headers = response.headers_mut();
            headers.insert("sec-websocket-protocol", last.parse().unwrap());
        }
        Ok(response)
    }
}

/// Sends each message back.
pub async fn echo(mut socket: Socket) {
    while let Some(message) = socket.next().await {
        if !message.is_close() {
            socket.say(message).await;
        }
    }
}
