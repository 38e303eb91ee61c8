//! A port at which a connection stays in progress, as it does to a server that is slow to answer.
//!
//! The system ignores a new connection while a listener's queue is full. The client's side asks
//! again after a second or more, and then finds the listener open, or gone.

use std::io;
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};

use socket2::{Domain, Socket, Type};

use crate::host::durations::FULL_QUEUE;

/// No system lets more connections wait at a listener that has asked for one.
const LONGEST_QUEUE: usize = 16;

/// Once it is dropped, its client is refused.
pub(super) struct Stall {
    listener: TcpListener,
    pub(super) address: SocketAddr,
    queued: Vec<TcpStream>,
}

impl Stall {
    pub(super) fn new() -> io::Result<Self> {
        let socket = Socket::new(Domain::IPV4, Type::STREAM, None)?;
        socket.bind(&SocketAddr::from((Ipv4Addr::LOCALHOST, 0)).into())?;
        socket.listen(1)?;
        let listener = TcpListener::from(socket);
        let address = listener.local_addr()?;
        let queued = (0..LONGEST_QUEUE).map(|_| TcpStream::connect_timeout(&address, FULL_QUEUE));
        Ok(Self {
            listener,
            address,
            queued: queued.map_while(Result::ok).collect(),
        })
    }

    /// Lets the client in. It never completes if the client has given up.
    pub(super) async fn accept(self) -> io::Result<tokio::net::TcpStream> {
        self.listener.set_nonblocking(true)?;
        let listener = tokio::net::TcpListener::from_std(self.listener)?;
        for _ in &self.queued {
            listener.accept().await?;
        }
        let (stream, _) = listener.accept().await?;
        stream.set_nodelay(true)?;
        Ok(stream)
    }
}
