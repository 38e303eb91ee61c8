//! One response of 100 MiB, which its caller reads a piece at a time.

use std::io::{self, BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::Path;
use std::thread;

use anyhow::{Result, ensure};
use replay_runtime::http::Middleware;
use replay_runtime::{Broker, FileStore, Mode};
use reqwest_middleware::ClientBuilder;

pub const SIZE: usize = 100 << 20;
const LINE: &str = "{\"row\":1234567}\n";
const LINES_PER_WRITE: usize = 4096;

pub async fn run(media_type: &str, mode: Mode, cassette: &Path) -> Result<()> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let url = format!("http://{}/export", listener.local_addr()?);
    let media_type = media_type.to_owned();
    thread::spawn(move || serve_once(&listener, &media_type));

    let broker = Broker::builder(FileStore::new(cassette))
        .mode(mode)
        .build()?;
    let client = reqwest::Client::builder().tls_certs_only([]).no_proxy();
    let client = ClientBuilder::new(client.build()?)
        .with(Middleware::new().with_broker(broker.clone()))
        .build();
    let mut response = client.get(url).send().await?;
    let mut size = 0;
    while let Some(piece) = response.chunk().await? {
        size += piece.len();
    }
    drop(response);
    broker.finish()?;
    ensure!(size == SIZE, "the body had {size} bytes");
    Ok(())
}

fn serve_once(listener: &TcpListener, media_type: &str) -> io::Result<()> {
    let (mut stream, _) = listener.accept()?;
    let lines = BufReader::new(&stream).lines();
    lines.map_while(Result::ok).find(String::is_empty);
    write!(stream, "HTTP/1.1 200 OK\r\ncontent-type: {media_type}\r\n")?;
    write!(stream, "content-length: {SIZE}\r\n\r\n")?;
    let block = LINE.repeat(LINES_PER_WRITE);
    for _ in 0..SIZE / block.len() {
        stream.write_all(block.as_bytes())?;
    }
    Ok(())
}
