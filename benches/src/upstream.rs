//! The API on loopback. It uses only std, which is always optimised, so that it adds little to a
//! dev measurement.

use std::fmt::Write as _;
use std::io::{self, BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use crate::api::{self, Shape};

/// Gives the nth request the nth answer, until the process ends.
pub fn start(shape: Shape) -> io::Result<SocketAddr> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let address = listener.local_addr()?;
    let calls = Arc::new(AtomicUsize::new(0));
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let calls = Arc::clone(&calls);
            thread::spawn(move || serve(&stream, shape, &calls));
        }
    });
    Ok(address)
}

fn serve(mut stream: &TcpStream, shape: Shape, calls: &AtomicUsize) -> io::Result<()> {
    stream.set_nodelay(true)?;
    for line in BufReader::new(stream).lines() {
        // No body has a line end, so an empty line comes once in each request.
        if line?.is_empty() {
            stream.write_all(response(shape, calls.fetch_add(1, Ordering::Relaxed)).as_bytes())?;
        }
    }
    Ok(())
}

fn response(shape: Shape, call: usize) -> String {
    let body = shape.body(call);
    let mut text = format!("HTTP/1.1 200 OK\r\ncontent-length: {}\r\n", body.len());
    for (name, value) in api::response_headers(call) {
        write!(text, "{name}: {value}\r\n").expect("a String takes any write");
    }
    text + "\r\n" + &body
}
