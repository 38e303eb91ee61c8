//! object_store's own test of multipart uploads, which moves about 80 MB.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use object_store::aws::AmazonS3Builder;
use object_store::integration;
use replay_runtime::http::Listen;
use replay_runtime::{Broker, FileStore, Mode};

const BUCKET: &str = "bench";

/// An S3 server on loopback with one empty bucket. It stops when it is dropped.
pub struct Moto {
    process: Child,
    endpoint: String,
}

impl Moto {
    pub fn start() -> Result<Self> {
        let address = TcpListener::bind("127.0.0.1:0")?.local_addr()?;
        let process = Command::new("moto_server")
            .args(["--host", "127.0.0.1", "--port", &address.port().to_string()])
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .context("can't run moto_server: pip install 'moto[server]'")?;
        let endpoint = format!("http://{address}");
        let mut server = Self { process, endpoint };
        while TcpStream::connect(address).is_err() {
            ensure!(server.process.try_wait()?.is_none(), "moto_server ended");
            thread::sleep(Duration::from_millis(100));
        }
        create_bucket(address)?;
        Ok(server)
    }

    pub fn endpoint(&self) -> &str {
        &self.endpoint
    }
}

impl Drop for Moto {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

fn create_bucket(address: SocketAddr) -> Result<()> {
    let mut stream = TcpStream::connect(address)?;
    write!(stream, "PUT /{BUCKET} HTTP/1.0\r\nhost: {address}\r\n\r\n")?;
    let mut answer = String::new();
    stream.read_to_string(&mut answer)?;
    ensure!(answer.contains(" 200 "), "no bucket was made: {answer}");
    Ok(())
}

/// Runs the test, through `http::Proxy` if there is a cassette to record.
pub async fn stream_get(endpoint: &str, cassette: Option<&Path>) -> Result<()> {
    let store = AmazonS3Builder::new()
        .with_endpoint(endpoint)
        .with_allow_http(true)
        .with_region("us-east-1")
        .with_bucket_name(BUCKET)
        .with_access_key_id("k7Qm2Xw9Lp4Zr8Tn")
        .with_secret_access_key("unchecked");
    let Some(cassette) = cassette else {
        integration::stream_get(&store.build()?).await;
        return Ok(());
    };
    let broker = Broker::builder(FileStore::new(cassette))
        .mode(Mode::Record)
        .build()?;
    let proxy = Listen::new().with_broker(broker.clone()).proxy()?;
    integration::stream_get(&store.with_proxy_url(proxy.url()).build()?).await;
    broker.finish()?;
    Ok(())
}
