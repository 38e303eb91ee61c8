//! Writing multipart bodies, their parts, and the HTTP messages inside those.

use super::node::Node;
use crate::syntax::action::Spelling;
use crate::syntax::head::{HeaderBlock, is_checksum};
use crate::syntax::media::with_boundary;
use crate::syntax::search::{find, length_before};

/// Writes parts as a body, and gives its boundary, which depends on nothing else.
pub(super) fn multipart(parts: &[&[u8]], out: &mut Vec<u8>) -> String {
    let mut boundary = String::from("cassette-boundary");
    while parts
        .iter()
        .any(|part| find(part, format!("--{boundary}").as_bytes()).is_some())
    {
        boundary = format!("{boundary}-{}", boundary.len());
    }
    for part in parts {
        out.extend(format!("--{boundary}\r\n").bytes());
        out.extend_from_slice(part);
        out.extend_from_slice(b"\r\n");
    }
    out.extend(format!("--{boundary}--\r\n").bytes());
    boundary
}

/// Writes a part, with its headers in order. `boundary` is that of its content.
pub(super) fn part(node: Node<'_>, content: &[u8], boundary: Option<String>, out: &mut Vec<u8>) {
    let mut lines = header_lines(node.lead(), boundary.as_deref());
    lines.sort();
    out.extend(lines.concat());
    out.extend_from_slice(b"\r\n");
    out.extend_from_slice(content);
}

/// Writes an HTTP message from its fields. `boundary` is that of its body.
pub(super) fn message(
    node: Node<'_>,
    [url, headers, body]: [&[u8]; 3],
    boundary: Option<String>,
    spelling: Spelling,
    out: &mut Vec<u8>,
) {
    let mut start_line = node.raw()[..length_before(node.raw(), b'\n')].to_vec();
    if let Some(old) = node.child(b"url") {
        let start = old.extent().start - node.extent().start;
        start_line.splice(start..start + old.raw().len(), url.iter().copied());
    }
    out.extend_from_slice(start_line.trim_ascii_end());
    out.extend_from_slice(b"\r\n");
    out.extend(header_lines(headers, boundary.as_deref()).concat());
    let had_length = node
        .child(b"headers")
        .and_then(|old| old.child(b"content-length"))
        .is_some();
    if had_length && spelling == Spelling::AsWritten {
        header(b"content-length", body.len().to_string().as_bytes(), out);
    }
    out.extend_from_slice(b"\r\n");
    out.extend_from_slice(body);
}

pub(super) fn header(name: &[u8], value: &[u8], out: &mut Vec<u8>) {
    out.extend(name.to_ascii_lowercase());
    out.push(b':');
    for line in value.split(|byte| *byte == b'\n') {
        out.push(b' ');
        out.extend_from_slice(line.trim_ascii());
    }
    out.extend_from_slice(b"\r\n");
}

/// Each header of `head` as a line, without a length or a checksum, which may no longer be true.
fn header_lines(head: &[u8], boundary: Option<&str>) -> Vec<Vec<u8>> {
    let mut lines = Vec::new();
    for line in HeaderBlock::read(head, 0).lines {
        let name = head[line.name].to_ascii_lowercase();
        let value = head[line.value].trim_ascii();
        let mut written = Vec::new();
        match (&name[..], boundary) {
            (b"content-length", _) => continue,
            _ if is_checksum(&String::from_utf8_lossy(&name)) => continue,
            (b"content-type", Some(boundary)) => {
                let retyped = with_boundary(&String::from_utf8_lossy(value), boundary);
                header(&name, retyped.as_bytes(), &mut written);
            }
            _ => header(&name, value, &mut written),
        }
        lines.push(written);
    }
    lines
}
