//! Signs that a recorder kept less of a body than was sent.

use memchr::memmem;
use replay_runtime::Headers;

use super::fields;
use crate::stored_body;

/// What is missing from a request's body, if anything is.
pub(super) fn of_request(headers: &Headers, body: &[u8]) -> Option<&'static str> {
    let declared = fields::content_length(headers);
    let is_multipart = fields::has_media_type(headers, "multipart/");
    if body.is_empty() {
        // Most recorders drop a body that is streamed or binary.
        let is_upload = is_multipart || fields::is_binary(headers);
        let was_sent = declared.map_or(is_upload, |length| length > 0);
        return was_sent.then_some("this request's body was not saved with the file");
    }
    let is_whole = declared == Some(body.len());
    let lost_a_file = !is_whole && is_multipart && has_emptied_file(body);
    lost_a_file.then_some("a file that this request uploads was not saved")
}

/// Browsers keep the head of a file's part, and leave nothing or a note where its content was.
fn has_emptied_file(multipart: &[u8]) -> bool {
    const FILENAME: &[u8] = b"filename=\"";
    const END_OF_HEAD: &[u8] = b"\r\n\r\n";
    let mut rest = multipart;
    while let Some(name) = after(rest, FILENAME) {
        let Some(content) = after(name, END_OF_HEAD) else {
            break;
        };
        // A form whose file field was left blank sends a part with neither a name nor content.
        let has_name = !name.starts_with(b"\"");
        if has_name && (content.starts_with(b"\r\n--") || content.starts_with(b"(binary)\r\n--")) {
            return true;
        }
        rest = content;
    }
    false
}

fn after<'a>(text: &'a [u8], mark: &[u8]) -> Option<&'a [u8]> {
    memmem::find(text, mark).map(|at| &text[at + mark.len()..])
}

/// The length that the headers declare, if the body has some of those bytes but not all.
pub(super) fn cut_short(headers: &Headers, body: &[u8]) -> Option<usize> {
    // The length would be that of other bytes.
    if stored_body::declares_compression(headers) || body.is_empty() {
        return None;
    }
    fields::content_length(headers).filter(|declared| *declared > body.len())
}
