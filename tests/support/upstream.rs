//! A scripted HTTP/1.1 server on 127.0.0.1, on a thread of its own, that counts its connections.

use std::io;
use std::net::SocketAddr;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::runtime::{Builder, Handle};
use tokio_rustls::TlsAcceptor;

use super::reply::{Gate, Reply, Step};
use super::seen::Seen;

pub trait Script: Fn(&Seen) -> Reply + Send + Sync + 'static {}
impl<F: Fn(&Seen) -> Reply + Send + Sync + 'static> Script for F {}

struct Shared {
    script: Box<dyn Script>,
    tls: Option<TlsAcceptor>,
    connections: AtomicUsize,
    seen: Mutex<Vec<Seen>>,
}

pub struct Upstream {
    address: SocketAddr,
    shared: Arc<Shared>,
    socket: Mutex<Option<TcpSocket>>,
    runtime: Handle,
    stop: Gate,
    thread: Option<JoinHandle<()>>,
}

impl Upstream {
    pub fn start(script: impl Fn(&Seen) -> Reply + Send + Sync + 'static) -> Self {
        Self::bind(0, None, Box::new(script)).unwrap().opened()
    }

    /// Answers each request with its body.
    pub fn echo() -> Self {
        Self::start(|seen| Reply::text(&seen.body))
    }

    /// Answers `1`, `2`, `3`, so that a replayed answer can be told from a live one.
    pub fn counter() -> Self {
        Self::start(|seen| Reply::text((seen.index + 1).to_string()))
    }

    pub fn https(
        tls: TlsAcceptor,
        script: impl Fn(&Seen) -> Reply + Send + Sync + 'static,
    ) -> Self {
        Self::bind(0, Some(tls), Box::new(script)).unwrap().opened()
    }

    /// Listens below the range of ports that count as random.
    pub fn on_a_fixed_port() -> Self {
        let free = |port| Self::bind(port, None, Box::new(|_: &Seen| Reply::text("fixed"))).ok();
        std::iter::repeat_with(|| fastrand::u16(20_000..30_000))
            .find_map(free)
            .unwrap()
            .opened()
    }

    /// Holds its port, so that nobody else gets it, but refuses connections until
    /// [`Upstream::open`].
    pub fn refusing(script: impl Fn(&Seen) -> Reply + Send + Sync + 'static) -> Self {
        Self::bind(0, None, Box::new(script)).unwrap()
    }

    fn bind(port: u16, tls: Option<TlsAcceptor>, script: Box<dyn Script>) -> io::Result<Self> {
        let socket = TcpSocket::new_v4()?;
        socket.bind(([127, 0, 0, 1], port).into())?;
        let (runtime, stop) = (
            Builder::new_current_thread().enable_all().build()?,
            Gate::new(),
        );
        Ok(Self {
            address: socket.local_addr()?,
            shared: Arc::new(Shared {
                script,
                tls,
                connections: AtomicUsize::new(0),
                seen: Mutex::default(),
            }),
            socket: Mutex::new(Some(socket)),
            runtime: runtime.handle().clone(),
            stop: stop.clone(),
            thread: Some(thread::spawn(move || runtime.block_on(stop.pass()))),
        })
    }

    fn opened(self) -> Self {
        self.open();
        self
    }

    pub fn open(&self) {
        if let Some(socket) = self.socket.lock().unwrap().take() {
            let _context = self.runtime.enter();
            self.runtime
                .spawn(accept(socket.listen(256).unwrap(), self.shared.clone()));
        }
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    pub fn url(&self, path: &str) -> String {
        let scheme = if self.shared.tls.is_some() {
            "https"
        } else {
            "http"
        };
        format!("{scheme}://{}{path}", self.address)
    }

    pub fn connections(&self) -> usize {
        self.shared.connections.load(SeqCst)
    }

    pub fn seen(&self) -> Vec<Seen> {
        self.shared.seen.lock().unwrap().clone()
    }
}

impl Drop for Upstream {
    fn drop(&mut self) {
        self.stop.open();
        self.thread.take().unwrap().join().unwrap();
    }
}

async fn accept(listener: TcpListener, shared: Arc<Shared>) {
    while let Ok((mut stream, _)) = listener.accept().await {
        shared.connections.fetch_add(1, SeqCst);
        let shared = shared.clone();
        tokio::spawn(async move {
            stream.set_nodelay(true)?;
            let ending = match &shared.tls {
                Some(tls) => serve(tls.accept(&mut stream).await?, &shared).await?,
                None => serve(&mut stream, &shared).await?,
            };
            if matches!(ending, Step::Reset) {
                stream.set_zero_linger()
            } else {
                Ok(())
            }
        });
    }
}

/// Answers requests until a step ends the connection, and returns that step.
async fn serve(wire: impl AsyncRead + AsyncWrite + Unpin, shared: &Shared) -> io::Result<Step> {
    let mut wire = BufReader::new(wire);
    loop {
        let mut seen = Seen::read(&mut wire).await?;
        {
            let mut all = shared.seen.lock().unwrap();
            seen.index = all.len();
            all.push(seen.clone());
        }
        for step in (shared.script)(&seen).0 {
            match step {
                Step::Write(bytes) => wire.write_all(&bytes).await?,
                Step::Wait(gate) => gate.pass().await,
                Step::Sleep(duration) => tokio::time::sleep(duration).await,
                Step::Repeat(bytes) => loop {
                    wire.write_all(&bytes).await?;
                    tokio::time::sleep(Duration::from_millis(1)).await;
                },
                Step::Tunnel(to) => {
                    tokio::io::copy_bidirectional(&mut wire, &mut TcpStream::connect(to).await?)
                        .await?;
                }
                Step::Close | Step::Reset => return Ok(step),
            }
            wire.flush().await?;
        }
    }
}
