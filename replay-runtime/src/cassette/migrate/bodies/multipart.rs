//! Multipart bodies.

use std::ops::Range;

use crate::syntax::find;
use crate::syntax::parameter;

/// One part, as it is written.
pub(crate) struct BodyPart<'a> {
    pub(crate) name: &'a str,
    pub(crate) content_type: &'a str,
    /// The part's header lines, without the blank line that ends them.
    pub(crate) head: &'a str,
    pub(crate) content: Range<usize>,
}

/// The parts of a body, if it is wholly made of parts.
pub(crate) fn parts<'a>(body: &'a [u8], boundary: &str) -> Option<Vec<BodyPart<'a>>> {
    let delimiter = format!("\r\n--{boundary}").into_bytes();
    let opening = body.len() - body.trim_ascii_start().len();
    let mut at = opening + delimiter.len() - 2;
    body[opening..].strip_prefix(&delimiter[2..])?;
    let mut found = Vec::new();
    loop {
        if let Some(epilogue) = body[at..].strip_prefix(b"--") {
            return epilogue.trim_ascii().is_empty().then_some(found);
        }
        body[at..].strip_prefix(b"\r\n")?;
        let end = at + find(&body[at..], &delimiter)?;
        let head_end = at + find(&body[at..end], b"\r\n\r\n")?;
        let head = str::from_utf8(&body[at..head_end]).ok()?.trim_start();
        let header = |name: &str| {
            let mut lines = head.lines().filter_map(|line| line.split_once(':'));
            lines
                .find(|(own, _)| own.eq_ignore_ascii_case(name))
                .map_or("", |(_, value)| value.trim())
        };
        let name = parameter(header("content-disposition"), "name").unwrap_or("");
        found.push(BodyPart {
            name,
            content_type: header("content-type"),
            head,
            content: head_end + 4..end,
        });
        at = end + delimiter.len();
    }
}

/// Writes heads and contents as a body, and returns it with a boundary that depends on nothing
/// else.
pub(crate) fn join(parts: &[(String, Vec<u8>)]) -> (Vec<u8>, String) {
    let mut boundary = String::from("cassette-boundary");
    while parts
        .iter()
        .any(|(_, content)| find(content, boundary.as_bytes()).is_some())
    {
        boundary = format!("{boundary}-{}", boundary.len());
    }
    let mut body = Vec::new();
    for (head, content) in parts {
        let line_end = if head.is_empty() { "" } else { "\r\n" };
        body.extend_from_slice(format!("--{boundary}\r\n{head}{line_end}\r\n").as_bytes());
        body.extend_from_slice(content);
        body.extend_from_slice(b"\r\n");
    }
    body.extend_from_slice(format!("--{boundary}--\r\n").as_bytes());
    (body, boundary)
}
