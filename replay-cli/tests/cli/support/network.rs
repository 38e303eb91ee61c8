//! A service on loopback, and a client that shows exactly what came back.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

/// Gives every request the same answer.
pub(crate) struct Upstream {
    pub(crate) url: String,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    status: u16,
    body: String,
    calls: usize,
}

impl Upstream {
    pub(crate) fn start(body: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let upstream = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            state: Arc::default(),
        };
        upstream.answer(200, body);
        let state = upstream.state.clone();
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                BufReader::new(&stream)
                    .lines()
                    .map_while(Result::ok)
                    .find(String::is_empty);
                let State {
                    status,
                    body,
                    calls,
                } = &mut *state.lock().unwrap();
                *calls += 1;
                let headers = format!(
                    "content-type: application/json\r\ncontent-length: {}",
                    body.len()
                );
                write!(
                    &stream,
                    "HTTP/1.1 {status} X\r\nconnection: close\r\n{headers}\r\n\r\n{body}"
                )
                .unwrap();
            }
        });
        upstream
    }

    pub(crate) fn answer(&self, status: u16, body: &str) {
        let mut state = self.state.lock().unwrap();
        (state.status, state.body) = (status, body.to_owned());
    }

    pub(crate) fn calls(&self) -> usize {
        self.state.lock().unwrap().calls
    }
}

/// The whole response to a GET. For a proxy, `target` is a URL.
pub(crate) fn fetch(listener: &str, target: &str) -> String {
    let address = listener.trim_start_matches("http://").trim_end_matches('/');
    let mut stream = TcpStream::connect(address).unwrap();
    write!(
        stream,
        "GET {target} HTTP/1.1\r\nhost: {address}\r\nconnection: close\r\n\r\n"
    )
    .unwrap();
    let mut response = String::new();
    stream.read_to_string(&mut response).unwrap();
    response
}
