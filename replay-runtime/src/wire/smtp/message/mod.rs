//! A message as a tree of fields, with its encodings undone.
//!
//! Matching, values and redaction then see what a reader of the mail would.

mod encodings;
mod read;
mod rewrite;

pub(super) use read::to_json;
pub(super) use rewrite::with_fields;

use crate::syntax::{MAX_BODY, too_large};
use crate::wire::connection::Connection;
use crate::wire::end::End;

/// Reads a message up to the dot that ends it, without the dots that were put before its lines.
pub(super) async fn receive(client: &mut Connection) -> Result<Vec<u8>, End> {
    let mut text = Vec::new();
    loop {
        let line = client.line(MAX_BODY - text.len()).await?;
        let line = line.ok_or_else(too_large)?;
        if *line == *b".\r\n" && (text.is_empty() || text.ends_with(b"\r\n")) {
            return Ok(text);
        }
        text.extend_from_slice(line.strip_prefix(b".").unwrap_or(&line));
    }
}
