//! A server that reads Redis commands, and answers as its test says.

use std::io;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};
use std::thread;

use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::net::TcpListener;
use tokio_rustls::TlsAcceptor;

/// In place of a reply, closes the connection.
pub const HANG_UP: &str = "hang up";
pub const OK: &str = "+OK\r\n";

/// Takes a command, as its words with spaces between, and gives the reply in RESP.
type Script = dyn FnMut(&str) -> String + Send;

#[derive(Clone)]
pub struct Fake {
    pub address: SocketAddr,
    script: Arc<Mutex<Script>>,
    seen: Arc<Mutex<Vec<String>>>,
}

impl Fake {
    pub fn start(script: impl FnMut(&str) -> String + Send + 'static) -> Self {
        Self::with_tls(None, script)
    }

    /// One that gives every command the same reply.
    pub fn answering(reply: impl Into<String>) -> Self {
        let reply = reply.into();
        Self::start(move |_| reply.clone())
    }

    pub fn with_tls(
        tls: Option<TlsAcceptor>,
        script: impl FnMut(&str) -> String + Send + 'static,
    ) -> Self {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let fake = Self {
            address: listener.local_addr().unwrap(),
            script: Arc::new(Mutex::new(script)),
            seen: Arc::default(),
        };
        let accepting = fake.clone().accept(listener, tls);
        let mut runtime = tokio::runtime::Builder::new_current_thread();
        let runtime = runtime.enable_io().build().unwrap();
        thread::spawn(move || runtime.block_on(accepting));
        fake
    }

    pub fn url(&self) -> String {
        format!("redis://{}", self.address)
    }

    pub fn seen(&self) -> Vec<String> {
        self.seen.lock().unwrap().clone()
    }

    async fn accept(self, listener: std::net::TcpListener, tls: Option<TlsAcceptor>) {
        let listener = TcpListener::from_std(listener).unwrap();
        while let Ok((stream, _)) = listener.accept().await {
            stream.set_nodelay(true).unwrap();
            let fake = self.clone();
            let tls = tls.clone();
            tokio::spawn(async move {
                match tls {
                    Some(tls) => fake.serve(tls.accept(stream).await?).await,
                    None => fake.serve(stream).await,
                }
            });
        }
    }

    async fn serve(&self, stream: impl AsyncRead + AsyncWrite + Unpin) -> io::Result<()> {
        let mut stream = BufReader::new(stream);
        loop {
            let mut words = Vec::new();
            for _ in 0..read_length(&mut stream).await? {
                let mut word = vec![0; read_length(&mut stream).await? + 2];
                stream.read_exact(&mut word).await?;
                words.push(String::from_utf8_lossy(&word[..word.len() - 2]).into_owned());
            }
            let command = words.join(" ");
            let reply = self.script.lock().unwrap()(&command);
            self.seen.lock().unwrap().push(command);
            if reply == HANG_UP {
                return Ok(());
            }
            stream.write_all(reply.as_bytes()).await?;
            stream.flush().await?;
        }
    }
}

async fn read_length(stream: &mut BufReader<impl AsyncRead + Unpin>) -> io::Result<usize> {
    let mut line = String::new();
    stream.read_line(&mut line).await?;
    let digits = line.trim_start_matches(['*', '$']).trim_end();
    digits.parse().map_err(io::Error::other)
}

pub fn bulk(text: &str) -> String {
    format!("${}\r\n{text}\r\n", text.len())
}

pub fn array(items: &[&str]) -> String {
    let encoded: String = items.iter().copied().map(bulk).collect();
    format!("*{}\r\n{encoded}", items.len())
}
