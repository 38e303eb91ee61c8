//! What is compressed inside zip archives and PDFs. It is only searched, never edited.
//!
//! Members are found by their signatures and not through an index, so that an archive is also read
//! inside a larger text, or when it is cut short.

use std::io::Read;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use flate2::bufread::DeflateDecoder;

use super::coding::MAX_CODINGS;
use super::{MAX_BODY, find, run_end};

/// A member's header in a zip archive, up to its name. No archive is shorter.
const HEADER: usize = 30;
const DEFLATED: u8 = 8;

/// The archives hold more than a body may, or are inside too many others.
pub(crate) struct TooMuch;

/// The content of each member, with the offset in `text` of the archive or the member that holds it.
pub(crate) fn contents(text: &[u8]) -> Result<Vec<(usize, Vec<u8>)>, TooMuch> {
    let mut room = MAX_BODY;
    contents_within(text, &mut room, 0)
}

fn contents_within(
    text: &[u8],
    room: &mut usize,
    depth: usize,
) -> Result<Vec<(usize, Vec<u8>)>, TooMuch> {
    let mut found = Vec::new();
    if text.len() < HEADER {
        return Ok(found);
    }
    let mut members = encoded(text);
    inflate_each(text, b"PK\x03\x04", zip_data, room, &mut members)?;
    if find(text, b"%PDF-").is_some() {
        inflate_each(text, b"stream", pdf_data, room, &mut members)?;
    }
    for (at, content) in members {
        if depth == MAX_CODINGS {
            return Err(TooMuch);
        }
        let inner = contents_within(&content, room, depth + 1)?;
        found.extend(inner.into_iter().map(|(_, content)| (at, content)));
        found.push((at, content));
    }
    Ok(found)
}

/// The archives that a text holds in base64.
fn encoded(text: &[u8]) -> Vec<(usize, Vec<u8>)> {
    let is_digit = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/');
    let mut found = Vec::new();
    for signature in ["UEsDB", "JVBERi0"] {
        let mut end = 0;
        while let Some(start) = find(&text[end..], signature.as_bytes()).map(|at| end + at) {
            end = run_end(text, start, is_digit);
            let whole_groups = &text[start..end - (end - start) % 4];
            found.extend(STANDARD_NO_PAD.decode(whole_groups).map(|own| (start, own)));
        }
    }
    found
}

/// Inflates the data that `data_of` finds after each `signature`, as far as it can be read.
fn inflate_each(
    text: &[u8],
    signature: &[u8],
    data_of: fn(&[u8]) -> Option<&[u8]>,
    room: &mut usize,
    found: &mut Vec<(usize, Vec<u8>)>,
) -> Result<(), TooMuch> {
    let mut from = 0;
    while let Some(at) = find(&text[from..], signature).map(|at| from + at) {
        from = at + signature.len();
        let Some(data) = data_of(&text[at..]) else {
            continue;
        };
        let mut decoder = DeflateDecoder::new(data);
        let mut content = Vec::new();
        // What comes before any damage is still searched.
        let _ = (&mut decoder).take(*room as u64).read_to_end(&mut content);
        // A member costs a little even if it is empty, since each needs a decoder.
        *room = room
            .checked_sub(content.len().max(1024) + 1)
            .ok_or(TooMuch)?;
        from = text.len() - decoder.into_inner().len();
        found.push((at, content));
    }
    Ok(())
}

/// The deflate data of the zip member that starts here. One that is only stored can be read as it is.
fn zip_data(member: &[u8]) -> Option<&[u8]> {
    let header = member.first_chunk::<HEADER>()?;
    let length = |at: usize| usize::from(u16::from_le_bytes([header[at], header[at + 1]]));
    let data = member.get(HEADER + length(26) + length(28)..)?;
    (header[8] == DEFLATED).then_some(data)
}

/// The deflate data of the PDF stream that starts here, after its zlib header.
fn pdf_data(stream: &[u8]) -> Option<&[u8]> {
    match stream["stream".len()..].trim_ascii_start() {
        [method, flags, data @ ..]
            if method & 0x8f == DEFLATED
                && u16::from_be_bytes([*method, *flags]).is_multiple_of(31) =>
        {
            Some(data)
        }
        _ => None,
    }
}
