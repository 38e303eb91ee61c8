//! Seeing inside bytes without changing them: JSON, forms, multipart, event streams and content codings.

pub(crate) mod coding;
pub(crate) mod documents;
pub(crate) mod edit;
pub(crate) mod escapes;
pub(crate) mod events;
pub(crate) mod fields;
pub(crate) mod form;
pub(crate) mod json;
mod media;
pub(crate) mod multipart;
pub(crate) mod path;
pub(crate) mod reshape;
pub(crate) mod url;

pub(crate) use media::Media;

use crate::exchange::{Error, ErrorKind};

/// The most bytes that one body may hold, once decoded.
pub const MAX_BODY: usize = 128 << 20;

pub(crate) fn too_large() -> Error {
    let advice =
        "Ask the service for less, such as a range or a page, or answer this call with a stub.";
    Error::new(
        ErrorKind::Limit,
        format!(
            "a body is over the limit of {} MiB. {advice}",
            MAX_BODY >> 20
        ),
    )
}

pub(crate) fn too_deep() -> Error {
    let advice = "Answer this call with a stub.";
    Error::new(
        ErrorKind::Limit,
        format!(
            "a JSON body is nested over the limit of {} deep. {advice}",
            json::MAX_DEPTH
        ),
    )
}

/// The first place where `needle` stands in `text`.
pub(crate) fn find(text: &[u8], needle: &[u8]) -> Option<usize> {
    // Setting up `memmem` costs more than searching a short text, in an unoptimised build.
    if text.len() > 512 {
        return memchr::memmem::find(text, needle);
    }
    let (first, mut rest) = (*needle.first()?, text);
    while let [byte, others @ ..] = rest {
        if *byte == first && rest.starts_with(needle) {
            return Some(text.len() - rest.len());
        }
        rest = others;
    }
    None
}

/// Where the run of bytes that pass `test`, from `start` on, ends.
pub(crate) fn run_end(text: &[u8], start: usize, test: impl Fn(u8) -> bool) -> usize {
    let (mut at, length) = (start, text.len());
    while at < length && test(text[at]) {
        at += 1;
    }
    at
}

/// Where the run of bytes that pass `test`, up to `end`, starts.
pub(crate) fn run_start(text: &[u8], end: usize, test: impl Fn(u8) -> bool) -> usize {
    let mut at = end;
    while at > 0 && test(text[at - 1]) {
        at -= 1;
    }
    at
}

/// How many bytes `a` and `b` share at their start.
pub(crate) fn common_prefix(a: &[u8], b: &[u8]) -> usize {
    let (mut at, length) = (0, a.len().min(b.len()));
    while at < length && a[at] == b[at] {
        at += 1;
    }
    at
}
