//! Puts one input through the library, and prints `accepted` or the kind of error and its report.
//!
//! - `limit load CASSETTE`
//! - `limit send CASSETTE FILE` records a request whose JSON body is the file
//! - `limit receive CASSETTE FILE [CODING]` records an answer whose JSON body is the file,
//!   which may be endless

use std::error::Error;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::net::TcpListener;
use std::thread;

use replay_runtime::http::Middleware;
use replay_runtime::{Broker, FileStore, Mode, Request, ResponseChunk};
use reqwest_middleware::ClientBuilder;

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let outcome = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["load", cassette] => Broker::builder(FileStore::new(cassette))
            .build()
            .map(drop)
            .map_err(Into::into),
        ["send", cassette, file] => send(cassette, file),
        ["receive", cassette, file] => receive(cassette, file, "identity"),
        ["receive", cassette, file, coding] => receive(cassette, file, coding),
        _ => return Err("unknown arguments".into()),
    };
    match outcome {
        Ok(()) => println!("accepted"),
        Err(error) => {
            let error = error.downcast::<replay_runtime::Error>()?;
            println!("{}: {error}", error.kind().as_str());
        }
    }
    Ok(())
}

fn send(cassette: &str, file: &str) -> Result {
    let builder = Broker::builder(FileStore::new(cassette)).mode(Mode::Record);
    let broker = builder
        .responder(|_: &Request| Ok([ResponseChunk::data("ok")]))
        .build()?;
    let request =
        Request::new("store", "PUT", "document").with_header("content-type", "application/json");
    // Here and below, the verdict must not depend on what the caller does with an error.
    let _ = broker.client().send(request.with_body(fs::read(file)?));
    Ok(broker.finish().map(drop)?)
}

#[tokio::main(flavor = "current_thread")]
async fn receive(cassette: &str, file: &str, coding: &str) -> Result {
    let url = serve_once(File::open(file)?, coding)?;
    let broker = Broker::builder(FileStore::new(cassette))
        .mode(Mode::Record)
        .build()?;
    let client = ClientBuilder::new(reqwest::Client::new())
        .with(Middleware::new().with_broker(broker.clone()))
        .build();
    if let Ok(mut response) = client
        .get(url)
        .header("accept-encoding", "gzip, deflate, br, zstd")
        .send()
        .await
    {
        while let Ok(Some(_)) = response.chunk().await {}
    }
    Ok(broker.finish().map(drop)?)
}

fn serve_once(mut body: File, coding: &str) -> io::Result<String> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let url = format!("http://{}/", listener.local_addr()?);
    let head = format!(
        "HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-encoding: {coding}\r\n\r\n"
    );
    thread::spawn(move || {
        let (mut stream, _) = listener.accept()?;
        BufReader::new(&stream)
            .lines()
            .map_while(io::Result::ok)
            .find(String::is_empty);
        stream.write_all(head.as_bytes())?;
        io::copy(&mut body, &mut stream)
    });
    Ok(url)
}
