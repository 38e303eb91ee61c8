//! Builds nested bodies: forms, multipart batches and framed messages.

use replay_runtime::{ErrorKind, Request};

use crate::support::messages::{FORM, plain, upload};
use crate::support::tape::Tape;

pub const XML: &str = "text/xml";
pub const CONNECT_JSON: &str = "application/connect+json";

/// The report of replaying `sent` against a recording of `recorded`.
#[track_caller]
pub fn miss(tape: &Tape, recorded: Request, sent: Request) -> String {
    let tape = tape.blank();
    tape.record([(recorded, plain("recorded"))]);
    tape.replay([sent]).failed(ErrorKind::Miss)
}

pub fn form(fields: &[(&str, &str)]) -> Request {
    let url = reqwest::Url::parse_with_params("x:", fields).unwrap();
    upload("/", FORM, url.query().unwrap())
}

/// A multipart body. Each part has its own header lines.
pub fn joined_parts(boundary: &str, parts: &[String]) -> String {
    let delimited = parts
        .iter()
        .map(|part| format!("--{boundary}\r\n{part}\r\n"));
    delimited.collect::<String>() + &format!("--{boundary}--\r\n")
}

/// A part of a batch, with an HTTP message in it.
pub fn http_part(head: &str, json: &str) -> String {
    format!(
        "Content-Type: application/http\r\n\r\n{head}\r\nContent-Type: application/json\r\n\
         Content-Length: {}\r\n\r\n{json}",
        json.len()
    )
}

pub fn mixed(boundary: &str) -> String {
    format!("multipart/mixed; boundary={boundary}")
}

/// An OData batch: a read, and then a change set with a boundary of its own.
pub fn batch([outer, inner]: [&str; 2], write: &str, json: &str) -> Request {
    let changes = joined_parts(inner, &[http_part(&format!("{write} HTTP/1.1"), json)]);
    let parts = [
        http_part("GET /people(1) HTTP/1.1", ""),
        format!("Content-Type: {}\r\n\r\n{changes}", mixed(inner)),
    ];
    upload("/$batch", &mixed(outer), joined_parts(outer, &parts))
}

/// One message of a gRPC or Connect stream.
pub fn envelope(flags: u8, content: impl AsRef<[u8]>) -> Vec<u8> {
    let content = content.as_ref();
    [&[flags][..], &(content.len() as u32).to_be_bytes(), content].concat()
}

/// The flags and the content of each message. Panics if a length is wrong.
pub fn messages(mut stream: &[u8]) -> Vec<(u8, Vec<u8>)> {
    let mut found = Vec::new();
    while !stream.is_empty() {
        let length = u32::from_be_bytes(stream[1..5].try_into().unwrap()) as usize;
        found.push((stream[0], stream[5..5 + length].to_vec()));
        stream = &stream[5 + length..];
    }
    found
}
