//! What an upstream does on the wire, step by step, so that a test can split, stall, cut and reset
//! a response.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Semaphore;

pub enum Step {
    Write(Vec<u8>),
    Wait(Gate),
    Sleep(Duration),
    /// Writes these bytes until the peer hangs up.
    Repeat(Vec<u8>),
    Tunnel(SocketAddr),
    Close,
    Reset,
}

/// Holds a reply back until the test, or another request, opens it.
#[derive(Clone)]
pub struct Gate(Arc<Semaphore>);

impl Gate {
    pub fn new() -> Self {
        Self(Arc::new(Semaphore::new(0)))
    }

    pub fn open(&self) {
        self.0.add_permits(1);
    }

    pub async fn pass(&self) {
        self.0.acquire().await.unwrap().forget();
    }
}

/// A status line and headers, still open for more.
pub struct Head(String);

impl Head {
    pub fn header(self, name: &str, value: impl std::fmt::Display) -> Self {
        Self(format!("{}{name}: {value}\r\n", self.0))
    }

    pub fn body(self, body: impl AsRef<[u8]>) -> Reply {
        self.header("Content-Length", body.as_ref().len())
            .unframed()
            .write(body)
    }

    pub fn json(self, body: impl AsRef<[u8]>) -> Reply {
        self.header("Content-Type", "application/json").body(body)
    }

    pub fn chunked(self) -> Reply {
        self.header("Transfer-Encoding", "chunked").unframed()
    }

    /// Ends the head without saying how long the body is.
    pub fn unframed(self) -> Reply {
        Reply::nothing().write(self.0 + "\r\n")
    }
}

pub struct Reply(pub Vec<Step>);

impl Reply {
    pub fn nothing() -> Self {
        Self(Vec::new())
    }

    pub fn status(status: u16) -> Head {
        let reason = http::StatusCode::from_u16(status)
            .unwrap()
            .canonical_reason()
            .unwrap_or("Unknown");
        Head(format!("HTTP/1.1 {status} {reason}\r\n"))
    }

    pub fn ok() -> Head {
        Self::status(200)
    }

    pub fn text(body: impl AsRef<[u8]>) -> Self {
        Self::ok().header("Content-Type", "text/plain").body(body)
    }

    pub fn json(body: impl AsRef<[u8]>) -> Self {
        Self::ok().json(body)
    }

    pub fn stream(content_type: &str) -> Self {
        Self::ok().header("Content-Type", content_type).chunked()
    }

    pub fn then(mut self, step: Step) -> Self {
        self.0.push(step);
        self
    }

    pub fn write(self, bytes: impl AsRef<[u8]>) -> Self {
        self.then(Step::Write(bytes.as_ref().to_vec()))
    }

    pub fn chunk(self, bytes: impl AsRef<[u8]>) -> Self {
        self.write(framed(bytes.as_ref()))
    }

    pub fn chunks_of(self, size: usize, bytes: impl AsRef<[u8]>) -> Self {
        bytes.as_ref().chunks(size).fold(self, Self::chunk)
    }

    pub fn chunk_forever(self, bytes: impl AsRef<[u8]>) -> Self {
        self.then(Step::Repeat(framed(bytes.as_ref())))
    }

    pub fn end(self) -> Self {
        self.write("0\r\n\r\n")
    }

    pub fn wait(self, gate: &Gate) -> Self {
        self.then(Step::Wait(gate.clone()))
    }

    /// The same reply, this many milliseconds later.
    pub fn after(mut self, milliseconds: u64) -> Self {
        self.0
            .insert(0, Step::Sleep(Duration::from_millis(milliseconds)));
        self
    }

    /// The same reply, once the gate has opened.
    pub fn behind(mut self, gate: &Gate) -> Self {
        self.0.insert(0, Step::Wait(gate.clone()));
        self
    }

    pub fn pause(self, duration: Duration) -> Self {
        self.then(Step::Sleep(duration))
    }

    pub fn hang(self) -> Self {
        self.wait(&Gate::new())
    }
}

fn framed(chunk: &[u8]) -> Vec<u8> {
    [format!("{:x}\r\n", chunk.len()).as_bytes(), chunk, b"\r\n"].concat()
}
