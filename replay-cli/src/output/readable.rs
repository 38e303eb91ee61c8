//! A body as a person wants to read it.

use replay_runtime::__cli::indented;
use replay_runtime::Headers;

use crate::stored_body;

const PREVIEW_BYTES: usize = 32;

/// Undoes content codings and character sets, and indents JSON. Of other bytes it gives the first
/// few.
pub(crate) fn body(headers: &Headers, stored: &[u8]) -> String {
    let decoded = stored_body::decompress(headers, stored).ok().flatten();
    let bytes = decoded.as_deref().unwrap_or(stored);
    match (stored_body::as_text(bytes), stored_body::charset(headers)) {
        (Some(text), _) => indented(text).unwrap_or_else(|| text.replace("\r\n", "\n")),
        (None, Some(charset)) => charset.decode(bytes).0.replace("\r\n", "\n"),
        (None, None) => preview(bytes),
    }
}

fn preview(bytes: &[u8]) -> String {
    let mut shown = hex::encode(&bytes[..bytes.len().min(PREVIEW_BYTES)]);
    if bytes.len() > PREVIEW_BYTES {
        shown.push('…');
    }
    format!("({} binary bytes: {shown})", bytes.len())
}
