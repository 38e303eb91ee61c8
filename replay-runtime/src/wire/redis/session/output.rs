//! What is written to a client.

use tokio::io::{AsyncWrite, AsyncWriteExt, BufWriter};
use tokio::sync::mpsc;

use crate::broker::Broker;
use crate::exchange::{Error, Request, TransportErrorKind};
use crate::host::durations::SILENCE;
use crate::host::sleep;
use crate::wire::redis::resp::frame::{Frame, Version};

/// A queue for one client. It has no bound, as a client may write any amount before it reads.
#[derive(Clone)]
pub(super) struct Output(mpsc::UnboundedSender<Item>);

/// One step of the writer.
enum Item {
    Bytes(Vec<u8>),
    /// Says nothing until the client's own timer has had time to fire.
    Silence,
    Close,
}

impl Output {
    /// The future does the writing, and ends when the connection has closed.
    pub(super) fn new(mut socket: impl AsyncWrite + Unpin) -> (Self, impl Future<Output = ()>) {
        let (sender, mut items) = mpsc::unbounded_channel();
        let writing = async move {
            let mut socket = BufWriter::new(&mut socket);
            while let Some(item) = items.recv().await {
                if !matches!(item, Item::Bytes(_)) {
                    let _ = socket.flush().await;
                }
                match item {
                    // The commands of a client that has left are still carried out.
                    Item::Bytes(bytes) => {
                        let _ = socket.write_all(&bytes).await;
                        if items.is_empty() {
                            let _ = socket.flush().await;
                        }
                    }
                    Item::Silence => sleep(SILENCE).await,
                    Item::Close => break,
                }
            }
            let _ = socket.shutdown().await;
        };
        (Self(sender), writing)
    }

    pub(super) fn send(&self, frame: &Frame, version: Version) {
        let mut bytes = Vec::new();
        frame.write(version, &mut bytes);
        let _ = self.0.send(Item::Bytes(bytes));
    }

    /// Gives the client a fault's report, as the reply to its command.
    pub(super) fn report(&self, fault: &Error) {
        self.send(&Frame::error(&format!("ERR {fault}")), Version::Resp2);
    }

    /// Passes on the server's failure as a broken connection, and a fault as an error reply.
    pub(super) fn fail(&self, broker: &Broker, call: &Request, error: &Error) {
        let Some(failure) = error.transport() else {
            return self.report(&broker.fault_in(call, error));
        };
        if failure.kind() == TransportErrorKind::TimedOut {
            let _ = self.0.send(Item::Silence);
        }
        self.close();
    }

    /// Ends the connection, after what is queued.
    pub(super) fn close(&self) {
        let _ = self.0.send(Item::Close);
    }
}
