//! A server on 127.0.0.1 that takes any login, and keeps the commands that it gets.

use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use crate::client::{counted, read_packet, write_packet};

pub const OK: &[u8] = b"\0\0\0\x02\0\0\0";
pub const END: &[u8] = b"\xfe\0\0\x02\0";

const GREETING: &[u8] =
    b"\x0a8.4.0\0\x07\0\0\x0012345678\0\xff\xf7\x2d\x02\0\xff\0\x15\0\0\0\0\0\0\0\0\0\0\
    abcdefghijkl\0mysql_native_password\0";

pub struct Fake {
    pub url: String,
    seen: Arc<Mutex<Vec<Vec<u8>>>>,
}

/// The definition of a column of this type.
pub fn column(name: &str, ty: u8) -> Vec<u8> {
    [
        &counted(&["def", "", "", "", name, ""])[..],
        &[12, 45, 0, 9, 0, 0, 0, ty, 0, 0, 0, 0, 0],
    ]
    .concat()
}

impl Fake {
    /// It answers each SELECT with these packets, and any other statement with success.
    pub fn selecting(packets: Vec<Vec<u8>>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("mysql://app:pw@{}/shop", listener.local_addr().unwrap());
        let seen = Arc::new(Mutex::new(Vec::new()));
        let shared = seen.clone();
        thread::spawn(move || {
            for stream in listener.incoming() {
                serve(stream.unwrap(), &packets, &shared);
            }
        });
        Self { url, seen }
    }

    /// Its login, and then each command.
    pub fn seen(&self) -> Vec<u8> {
        self.seen.lock().unwrap().join(&b'\n')
    }
}

fn serve(mut stream: TcpStream, selected: &[Vec<u8>], seen: &Mutex<Vec<Vec<u8>>>) -> Option<()> {
    stream.set_nodelay(true).unwrap();
    write_packet(&mut stream, 0, GREETING);
    loop {
        let command = read_packet(&mut stream)?;
        seen.lock().unwrap().push(command.clone());
        let packets = match &command[..] {
            [1] => return None,
            [25, _, _, _, _] => Vec::new(),
            [3, sql @ ..] if sql.starts_with(b"SELECT") => selected.to_vec(),
            [22, sql @ ..] if sql.contains(&b'?') => {
                vec![
                    vec![0, 1, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0],
                    column("?", 253),
                    END.into(),
                ]
            }
            _ => vec![OK.into()],
        };
        for (number, packet) in (0..=u8::MAX).cycle().skip(1).zip(packets) {
            write_packet(&mut stream, number, &packet);
        }
    }
}
