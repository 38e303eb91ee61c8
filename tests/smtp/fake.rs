//! A mail server on 127.0.0.1 that keeps what it gets.
//!
//! It refuses addresses at `unknown.test`, and at `grey.test` the first time.

use std::io;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};

use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::net::TcpListener;
use tokio::runtime::Runtime;
use tokio_rustls::TlsAcceptor;

#[derive(Clone)]
pub enum Tls {
    None,
    OnRequest(TlsAcceptor),
    AtOnce(TlsAcceptor),
}

pub struct Fake {
    pub address: SocketAddr,
    /// Each command, and each message whole.
    seen: Arc<Mutex<Vec<String>>>,
    _runtime: Runtime,
}

trait Io: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Io for T {}

impl Fake {
    pub fn start() -> Self {
        Self::with("220 mail.test ESMTP\r\n", Tls::None)
    }

    pub fn with(greeting: &'static str, tls: Tls) -> Self {
        let mut builder = tokio::runtime::Builder::new_multi_thread();
        let runtime = builder.worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let address = listener.local_addr().unwrap();
        let seen = Arc::new(Mutex::new(Vec::new()));
        let shared = seen.clone();
        runtime.spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                tokio::spawn(serve(
                    Box::new(stream),
                    greeting,
                    tls.clone(),
                    shared.clone(),
                ));
            }
        });
        Self {
            address,
            seen,
            _runtime: runtime,
        }
    }

    pub fn url(&self) -> String {
        format!("smtp://{}", self.address)
    }

    pub fn seen(&self) -> Vec<String> {
        self.seen.lock().unwrap().clone()
    }

    pub fn mails(&self) -> Vec<String> {
        self.seen()
            .into_iter()
            .filter(|own| own.contains('\n'))
            .collect()
    }
}

async fn serve(
    mut stream: Box<dyn Io>,
    greeting: &str,
    mut tls: Tls,
    seen: Arc<Mutex<Vec<String>>>,
) -> io::Result<()> {
    if let Tls::AtOnce(acceptor) = &tls {
        stream = Box::new(acceptor.accept(stream).await?);
    }
    stream.write_all(greeting.as_bytes()).await?;
    let mut stream = BufReader::new(stream);
    loop {
        let mut line = String::new();
        stream.flush().await?;
        if stream.read_line(&mut line).await? == 0 {
            return Ok(());
        }
        let line = line.trim_end().to_owned();
        let is_new = !seen.lock().unwrap().contains(&line);
        seen.lock().unwrap().push(line.clone());
        let reply = match (line.split(' ').next().unwrap(), &tls) {
            ("EHLO", Tls::OnRequest(_)) => "250-mail.test\r\n250 STARTTLS",
            ("EHLO", _) => {
                "250-mail.test\r\n250-CHUNKING\r\n250-8BITMIME\r\n250 AUTH PLAIN XOAUTH2 NTLM"
            }
            ("STARTTLS", Tls::OnRequest(acceptor)) => {
                stream.write_all(b"220 Go ahead\r\n").await?;
                stream = BufReader::new(Box::new(acceptor.accept(stream.into_inner()).await?));
                tls = Tls::None;
                continue;
            }
            ("AUTH", _) => "235 Welcome",
            ("DATA", _) => {
                stream.write_all(b"354 Go ahead\r\n").await?;
                stream.flush().await?;
                let mut mail = Vec::new();
                while !mail.ends_with(b"\r\n.\r\n")
                    && stream.read_until(b'\n', &mut mail).await? > 0
                {}
                seen.lock()
                    .unwrap()
                    .push(String::from_utf8_lossy(&mail).into());
                &format!("250 Queued as {:X}", fastrand::u32(..))
            }
            _ if line.contains("@unknown.test") => "550 No such user",
            _ if line.contains("@grey.test") && is_new => "450 Come back later",
            _ if line.contains("@noise.test") => "What?",
            _ => "250 OK",
        };
        stream.write_all(format!("{reply}\r\n").as_bytes()).await?;
    }
}
