//! A server that takes any password, notes what it is sent, and answers simple queries.

use std::io;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};
use std::thread;

use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::net::TcpListener;
use tokio_rustls::TlsAcceptor;

pub const TLS_REQUEST: [u8; 8] = [0, 0, 0, 8, 4, 210, 22, 47];
const TLS_HANDSHAKE: u8 = 22;
/// The name `v`, no table, and the type `text`.
const ONE_COLUMN: &[u8] = b"\0\x01v\0\0\0\0\0\0\0\0\0\0\x19\xff\xff\xff\xff\xff\xff\0\0";

/// Takes a query, and gives the rows of its one column.
type Script = dyn FnMut(&str) -> Vec<String> + Send;

#[derive(Clone)]
pub struct Fake {
    pub address: SocketAddr,
    script: Arc<Mutex<Script>>,
    seen: Arc<Mutex<Vec<String>>>,
}

impl Fake {
    pub fn start(script: impl FnMut(&str) -> Vec<String> + Send + 'static) -> Self {
        Self::new(None, script)
    }

    /// One that gives no rows.
    pub fn with_tls(tls: Option<TlsAcceptor>) -> Self {
        Self::new(tls, |_| Vec::new())
    }

    fn new(
        tls: Option<TlsAcceptor>,
        script: impl FnMut(&str) -> Vec<String> + Send + 'static,
    ) -> Self {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let fake = Self {
            address: listener.local_addr().unwrap(),
            script: Arc::new(Mutex::new(script)),
            seen: Arc::default(),
        };
        let own = fake.clone();
        in_background(async move {
            let listener = TcpListener::from_std(listener).unwrap();
            while let Ok((stream, _)) = listener.accept().await {
                stream.set_nodelay(true).unwrap();
                tokio::spawn(own.clone().accept(stream, tls.clone()));
            }
        });
        fake
    }

    /// Listens on a Unix socket too.
    #[cfg(unix)]
    pub fn also_at(&self, path: &std::path::Path) {
        let listener = std::os::unix::net::UnixListener::bind(path).unwrap();
        listener.set_nonblocking(true).unwrap();
        let own = self.clone();
        in_background(async move {
            let listener = tokio::net::UnixListener::from_std(listener).unwrap();
            while let Ok((stream, _)) = listener.accept().await {
                tokio::spawn(own.clone().accept(stream, None));
            }
        });
    }

    pub fn url(&self) -> String {
        format!("postgres://app:open-sesame@{}/shop", self.address)
    }

    /// Each login, as `plain user:password/database`, `tls …` or `direct …`, and each statement.
    pub fn seen(&self) -> Vec<String> {
        self.seen.lock().unwrap().clone()
    }

    async fn accept(self, stream: impl Io, tls: Option<TlsAcceptor>) -> io::Result<()> {
        let mut stream = BufReader::new(stream);
        if let (Some(tls), [TLS_HANDSHAKE, ..]) = (&tls, stream.fill_buf().await?) {
            let mut stream = tls.accept(stream).await?;
            let opening = read_body(&mut stream).await?;
            return self.serve(stream, &opening, "direct").await;
        }
        let mut opening = read_body(&mut stream).await?;
        if opening == TLS_REQUEST[4..] {
            if let Some(tls) = tls {
                stream.write_all(b"S").await?;
                let mut stream = tls.accept(stream).await?;
                let opening = read_body(&mut stream).await?;
                return self.serve(stream, &opening, "tls").await;
            }
            stream.write_all(b"N").await?;
            opening = read_body(&mut stream).await?;
        }
        self.serve(stream, &opening, "plain").await
    }

    async fn serve(&self, mut stream: impl Io, opening: &[u8], way: &str) -> io::Result<()> {
        let parameters = strings(&opening[4..]);
        let parameter = |name: &str| {
            let pair = parameters.chunks(2).find(|pair| pair[0] == name);
            pair.map_or("", |pair| &pair[1])
        };
        let note = |line: &str| self.seen.lock().unwrap().push(line.to_owned());
        let mut reply = message(b'R', &[0, 0, 0, 3]);
        let mut status = b"I";
        loop {
            stream.write_all(&reply).await?;
            stream.flush().await?;
            let tag = stream.read_u8().await?;
            let texts = strings(&read_body(&mut stream).await?);
            status = match (tag, &*texts[0]) {
                (b'Q', "BEGIN") => b"T",
                (b'Q', "COMMIT" | "ROLLBACK") => b"I",
                _ => status,
            };
            let ready = message(b'Z', status);
            reply = match tag {
                b'p' => {
                    let [user, database] = ["user", "database"].map(parameter);
                    note(&format!("{way} {user}:{}/{database}", texts[0]));
                    [message(b'R', &[0; 4]), ready].concat()
                }
                b'Q' => {
                    note(&texts[0]);
                    [self.result_of(&texts[0]), ready].concat()
                }
                // What the library prepares for itself is no statement of the client's.
                b'P' if texts[0] == "replay-runtime" => {
                    message(b'E', b"SERROR\0C42501\0Mno catalog\0\0")
                }
                b'P' => {
                    note(&texts[1]);
                    message(b'E', b"SERROR\0C0A000\0Monly simple queries\0\0")
                }
                b'S' => ready,
                _ => Vec::new(),
            };
        }
    }

    fn result_of(&self, sql: &str) -> Vec<u8> {
        let mut result = message(b'T', ONE_COLUMN);
        for row in self.script.lock().unwrap()(sql) {
            let length = (row.len() as u32).to_be_bytes();
            let values = [&[0, 1], &length[..], row.as_bytes()].concat();
            result.append(&mut message(b'D', &values));
        }
        result.append(&mut message(b'C', b"SELECT\0"));
        result
    }
}

trait Io: AsyncRead + AsyncWrite + Unpin {}

impl<T: AsyncRead + AsyncWrite + Unpin> Io for T {}

fn in_background(future: impl Future<Output = ()> + Send + 'static) {
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    let runtime = runtime.enable_io().build().unwrap();
    thread::spawn(move || runtime.block_on(future));
}

pub fn message(tag: u8, body: &[u8]) -> Vec<u8> {
    let length = body.len() as u32 + 4;
    [&[tag][..], &length.to_be_bytes(), body].concat()
}

async fn read_body(stream: &mut impl Io) -> io::Result<Vec<u8>> {
    let mut body = vec![0; stream.read_u32().await? as usize - 4];
    stream.read_exact(&mut body).await?;
    Ok(body)
}

fn strings(body: &[u8]) -> Vec<String> {
    let text = String::from_utf8_lossy(body);
    text.split('\0').map(str::to_owned).collect()
}
