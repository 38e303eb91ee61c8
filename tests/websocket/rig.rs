//! One way in and one cassette, and the runs that a test makes with them.

use std::fmt::Debug;
use std::sync::Arc;

use http::header::HeaderName;
use replay_runtime::http::{Proxy, Server};
use replay_runtime::{Broker, BrokerBuilder, Error, ErrorKind, Mode, Outcome};
use tempfile::NamedTempFile;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_rustls::rustls::crypto::aws_lc_rs;
use tokio_rustls::rustls::pki_types::CertificateDer;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::{ClientConfig, RootCertStore};
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::protocol::Role;
use tokio_tungstenite::{WebSocketStream, tungstenite};

use crate::service::Service;
use crate::socket::{Socket, Stream};
use crate::support::authority::Authority;
use crate::support::tape::Tape;

#[derive(Clone, Copy)]
pub enum Way {
    Server,
    Proxy,
    Client,
}

pub enum Security {
    Plain,
    Tls,
}

#[derive(Clone)]
pub struct Rig {
    way: Way,
    /// What certifies the service, and the file with its root.
    authority: Option<Arc<(Authority, NamedTempFile)>>,
    pub tape: Tape,
}

/// Opens sockets to one service, during one run.
pub struct Dialer {
    way: Way,
    origin: String,
    pub broker: Broker,
}

impl Rig {
    pub fn new(way: Way, security: Security) -> Self {
        let authority = matches!(security, Security::Tls).then(|| {
            let (authority, root) = (Authority::new(), NamedTempFile::new().unwrap());
            std::fs::write(&root, authority.pem()).unwrap();
            Arc::new((authority, root))
        });
        let tape = Tape::new();
        Self {
            way,
            authority,
            tape,
        }
    }

    /// For what does not depend on the way in.
    pub fn plain() -> Self {
        Self::new(Way::Server, Security::Plain)
    }

    pub fn with(
        mut self,
        configure: impl Fn(BrokerBuilder) -> BrokerBuilder + Send + Sync + 'static,
    ) -> Self {
        self.tape = self.tape.with(configure);
        self
    }

    pub async fn service<F: Future<Output = ()> + Send>(
        &self,
        script: impl Fn(Socket) -> F + Clone + Send + 'static,
    ) -> Service {
        let authority = self.authority.as_deref();
        let tls = authority.map(|(authority, _)| authority.certify("127.0.0.1"));
        Service::start(tls, script).await
    }

    pub async fn run<T>(
        &self,
        mode: Mode,
        service: &Service,
        calls: impl AsyncFnOnce(&Dialer) -> T,
    ) -> (T, Result<Outcome, Error>) {
        let roots = self.authority.iter();
        let roots = roots.map(|authority| authority.1.path().to_str().unwrap());
        let dialer = Dialer {
            way: self.way,
            origin: service.origin.clone(),
            broker: self.tape.builder(mode).extra_roots(roots).build().unwrap(),
        };
        let seen = calls(&dialer).await;
        (seen, dialer.broker.finish())
    }

    pub async fn passes<T>(
        &self,
        mode: Mode,
        service: &Service,
        calls: impl AsyncFnOnce(&Dialer) -> T,
    ) -> T {
        let (seen, verdict) = self.run(mode, service, calls).await;
        verdict.unwrap_or_else(|error| panic!("failed in {mode:?}:\n{error}"));
        seen
    }

    /// Gives what the calls saw, and the report of the fault that failed the run.
    pub async fn fails<T>(
        &self,
        (mode, kind): (Mode, ErrorKind),
        service: &Service,
        calls: impl AsyncFnOnce(&Dialer) -> T,
    ) -> (T, String) {
        let (seen, verdict) = self.run(mode, service, calls).await;
        let error = verdict.expect_err("the run passed");
        assert_eq!(error.kind(), kind, "{error}");
        (seen, error.to_string())
    }

    /// Records, replays, and records again. The calls must see the same each time, the replay
    /// must leave the service alone, and the second recording the file.
    pub async fn round_trip<T: Debug + PartialEq>(
        &self,
        service: &Service,
        calls: impl AsyncFn(&Dialer) -> T,
    ) -> T {
        let live = self.passes(Mode::Record, service, &calls).await;
        let file = self.tape.text();
        let handshakes = service.handshakes().len();
        let replayed = self.passes(Mode::Replay, service, &calls).await;
        assert_eq!(replayed, live, "replayed, and live, with {file}");
        assert_eq!(service.handshakes().len(), handshakes);
        assert_eq!(self.passes(Mode::Record, service, &calls).await, live);
        assert_eq!(self.tape.text(), file);
        live
    }
}

impl Dialer {
    pub async fn open(&self, path: &str) -> Socket {
        self.try_open(path, &[]).await.unwrap()
    }

    /// The error is the status of a rejection.
    pub async fn try_open(&self, path: &str, headers: &[(&str, &str)]) -> Result<Socket, u16> {
        let url = format!("{}{path}", self.origin);
        let mut request = url.as_str().into_client_request().unwrap();
        for (name, value) in headers {
            let name: HeaderName = name.parse().unwrap();
            request.headers_mut().insert(name, value.parse().unwrap());
        }
        let stream: Box<dyn Stream> = match self.way {
            Way::Server => {
                let server = self.within(|| Server::start(&self.origin)).unwrap();
                Box::new(connect(server.url().strip_prefix("ws://").unwrap()).await)
            }
            Way::Proxy => self.tunnel(self.within(Proxy::start).unwrap()).await,
            Way::Client => {
                let client = self.within(replay_runtime::http::client);
                let request = (client.get(url.replacen("ws", "http", 1)))
                    .version(http::Version::HTTP_11)
                    .headers(request.headers().clone());
                let response = request.send().await.unwrap();
                if response.status() != 101 {
                    return Err(response.status().into());
                }
                let stream: Box<dyn Stream> = Box::new(response.upgrade().await.unwrap());
                let socket = WebSocketStream::from_raw_socket(stream, Role::Client, None);
                return Ok(Socket(socket.await));
            }
        };
        match tokio_tungstenite::client_async(request, stream).await {
            Ok((socket, _)) => Ok(Socket(socket)),
            Err(tungstenite::Error::Http(rejection)) => Err(rejection.status().into()),
            Err(error) => panic!("{error}"),
        }
    }

    pub fn within<T>(&self, start: impl FnOnce() -> T) -> T {
        let _entered = self.broker.enter();
        start()
    }

    async fn tunnel(&self, proxy: Proxy) -> Box<dyn Stream> {
        let (scheme, host) = self.origin.split_once("://").unwrap();
        let mut stream = connect(proxy.url().strip_prefix("http://").unwrap()).await;
        let request = format!("CONNECT {host} HTTP/1.1\r\nhost: {host}\r\n\r\n");
        stream.write_all(request.as_bytes()).await.unwrap();
        let mut head = Vec::new();
        while !head.ends_with(b"\r\n\r\n") {
            head.push(stream.read_u8().await.unwrap());
        }
        if scheme == "ws" {
            return Box::new(stream);
        }
        let mut roots = RootCertStore::empty();
        let root = CertificateDer::from_pem_slice(proxy.ca_pem().as_bytes());
        roots.add(root.unwrap()).unwrap();
        let config = ClientConfig::builder_with_provider(aws_lc_rs::default_provider().into())
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_root_certificates(roots)
            .with_no_client_auth();
        let name = "127.0.0.1".try_into().unwrap();
        let connecting = TlsConnector::from(Arc::new(config)).connect(name, stream);
        Box::new(connecting.await.unwrap())
    }
}

async fn connect(address: &str) -> TcpStream {
    let stream = TcpStream::connect(address).await.unwrap();
    stream.set_nodelay(true).unwrap();
    stream
}
