//! What is read from a client.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Instant;

use bytes::Bytes;
use tokio::io::AsyncRead;
use tokio::sync::mpsc;

use crate::wire::queue::Queue;
use crate::wire::redis::resp::command::Command;
use crate::wire::redis::resp::reader::{ReadError, Reader};

/// One command, or the reason why no more come.
pub(super) struct Received {
    /// `None` if its first word can't be a command's name.
    pub(super) command: Result<Option<Command>, ReadError>,
    pub(super) arrival: Instant,
}

/// The commands that have come, and have not been taken.
pub(super) struct Input {
    receiver: mpsc::UnboundedReceiver<Received>,
    looked_at: VecDeque<Received>,
    pub(super) queue: Arc<Queue>,
}

impl Input {
    /// The future does the reading. It reads ahead, in order to notice a client that leaves or
    /// sends more while its command waits.
    pub(super) fn new(socket: impl AsyncRead + Send + Unpin) -> (Self, impl Future<Output = ()>) {
        let (sender, receiver) = mpsc::unbounded_channel();
        let queue = Arc::new(Queue::with_pipelines());
        let input = Self {
            receiver,
            looked_at: VecDeque::new(),
            queue: queue.clone(),
        };
        let reading = async move {
            let mut reader = Reader::new(socket);
            loop {
                let words: Result<Vec<Bytes>, _> = reader.command().await;
                if words.as_ref().is_ok_and(Vec::is_empty) {
                    continue;
                }
                let is_last = words.is_err();
                if !is_last {
                    queue.push();
                }
                let received = Received {
                    command: words.map(Command::from_words),
                    arrival: Instant::now(),
                };
                if sender.send(received).is_err() || is_last {
                    return;
                }
            }
        };
        (input, reading)
    }

    pub(super) async fn next(&mut self) -> Option<Received> {
        let received = match self.looked_at.pop_front() {
            Some(received) => received,
            None => self.receiver.recv().await?,
        };
        if received.command.is_ok() {
            self.queue.pop();
        }
        Some(received)
    }

    /// The commands that are next, as far as they have come and can be read.
    pub(super) fn upcoming(&mut self) -> impl Iterator<Item = &Command> {
        while let Ok(received) = self.receiver.try_recv() {
            self.looked_at.push_back(received);
        }
        self.looked_at
            .iter()
            .map_while(|own| own.command.as_ref().ok()?.as_ref())
    }
}
