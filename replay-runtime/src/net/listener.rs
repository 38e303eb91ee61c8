//! A loopback listener on a thread of its own, which serves blocking clients and any runtime's
//! alike.

use std::collections::BTreeSet;
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::pin::pin;
use std::sync::{Mutex, MutexGuard, PoisonError, mpsc};
use std::thread::{self, JoinHandle};

use futures_util::future::select;
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::{Handle, Runtime};
use tokio::sync::oneshot;

use crate::broker::Broker;
use crate::exchange::{Error, ErrorKind};
use crate::host::durations::ACCEPT_BACKOFF;
use crate::host::tasks::LISTENER_THREAD;
use crate::host::threads;

/// The port of each listener that this process has had.
static OWN_PORTS: Mutex<BTreeSet<u16>> = Mutex::new(BTreeSet::new());

fn own_ports() -> MutexGuard<'static, BTreeSet<u16>> {
    OWN_PORTS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Whether a listener of this process has, or once had, this address.
#[cfg(feature = "_listener")]
pub(crate) fn is_own(host: &str, port: u16) -> bool {
    host == "127.0.0.1" && own_ports().contains(&port)
}

/// A socket that has its port, and does not accept yet.
pub(crate) struct Listener {
    socket: std::net::TcpListener,
    address: SocketAddr,
}

impl Listener {
    /// Binds this port of 127.0.0.1, or any free one for `0`.
    pub(crate) fn bind(port: u16) -> Result<Self, Error> {
        let failed = |error: io::Error| {
            let report = format!("can't listen on 127.0.0.1:{port}: {error}. Choose another port.");
            Error::new(ErrorKind::Io, report)
        };
        let socket = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(failed)?;
        let address = socket.local_addr().map_err(failed)?;
        own_ports().insert(address.port());
        Ok(Self { socket, address })
    }

    pub(crate) fn address(&self) -> SocketAddr {
        self.address
    }

    /// Runs `handle` as a task for each connection, until the broker's run ends.
    ///
    /// Gives the listener's runtime. The broker owns the listener, so `handle` must hold only a
    /// weak handle to it.
    pub(crate) fn serve<F>(
        self,
        broker: &Broker,
        handle: impl Fn(TcpStream) -> F + Send + 'static,
    ) -> Result<Handle, Error>
    where
        F: Future<Output = ()> + Send + 'static,
    {
        let owner = broker.downgrade();
        let handle = move |connection| {
            if let Some(broker) = owner.upgrade() {
                broker.expect_call();
            }
            let (serving, owner) = (handle(connection), owner.clone());
            async move {
                serving.await;
                if let Some(broker) = owner.upgrade() {
                    broker.note_closed_connection();
                }
            }
        };
        let (thread, runtime) = ListenerThread::spawn(self.socket, handle).map_err(|error| {
            Error::new(ErrorKind::Io, format!("can't start a listener: {error}"))
        })?;
        broker.hold(thread);
        Ok(runtime)
    }
}

/// Stops a listener and closes its connections when it is dropped.
struct ListenerThread {
    stop: Option<oneshot::Sender<()>>,
    thread: Option<JoinHandle<()>>,
}

impl ListenerThread {
    fn spawn<F>(
        socket: std::net::TcpListener,
        handle: impl Fn(TcpStream) -> F + Send + 'static,
    ) -> io::Result<(Self, Handle)>
    where
        F: Future<Output = ()> + Send + 'static,
    {
        let (stop, stopped) = oneshot::channel();
        let (report, started) = mpsc::channel();
        let run = move || match start_runtime(socket) {
            Err(error) => drop(report.send(Err(error))),
            Ok((runtime, socket)) => {
                let _ = report.send(Ok(runtime.handle().clone()));
                runtime.block_on(select(stopped, pin!(accept(socket, handle))));
                // A name lookup can't be cancelled, and must not hold up the test.
                runtime.shutdown_background();
            }
        };
        let thread = threads::spawn(LISTENER_THREAD, run)?;
        let runtime = started.recv().map_err(io::Error::other)??;
        let thread = Self {
            stop: Some(stop),
            thread: Some(thread),
        };
        Ok((thread, runtime))
    }
}

impl Drop for ListenerThread {
    fn drop(&mut self) {
        self.stop = None;
        // A call in flight may have held the last handle to the broker.
        if let Some(thread) = self.thread.take()
            && thread.thread().id() != thread::current().id()
        {
            let _ = thread.join();
        }
    }
}

fn start_runtime(socket: std::net::TcpListener) -> io::Result<(Runtime, TcpListener)> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .thread_name("cassette-blocking")
        .enable_all()
        .build()?;
    socket.set_nonblocking(true)?;
    let socket = runtime.block_on(async { TcpListener::from_std(socket) })?;
    Ok((runtime, socket))
}

async fn accept<F>(socket: TcpListener, handle: impl Fn(TcpStream) -> F)
where
    F: Future<Output = ()> + Send + 'static,
{
    loop {
        match socket.accept().await {
            Ok((stream, _)) => {
                // It fails only for a connection that has closed, which `handle` then finds out.
                let _ = stream.set_nodelay(true);
                tokio::spawn(handle(stream));
            }
            Err(_) => tokio::time::sleep(ACCEPT_BACKOFF).await,
        }
    }
}
