//! A body as a file holds it. Recorders keep `Content-Encoding` whether or not they decode the
//! body, so the header alone does not tell what the bytes are.

use encoding_rs::Encoding;
use replay_runtime::__cli::{Coding, DecodeError, MAX_CODINGS};
use replay_runtime::Headers;

/// Why a body could not be decompressed.
pub(crate) enum Undecodable {
    /// The bytes begin as the coding does, and then go wrong.
    Damaged,
    TooLarge,
    UnknownCoding,
}

/// Whether `Content-Encoding` names a compression that is known here.
pub(crate) fn declares_compression(headers: &Headers) -> bool {
    compressions(headers).is_ok_and(|codings| !codings.is_empty())
}

/// Undoes the declared compressions that `body` still has. `None` means that it had none of them.
pub(crate) fn decompress(headers: &Headers, body: &[u8]) -> Result<Option<Vec<u8>>, Undecodable> {
    let mut decoded: Option<Vec<u8>> = None;
    for coding in compressions(headers)?.into_iter().rev() {
        if let Some(inner) = undo(coding, decoded.as_deref().unwrap_or(body))? {
            decoded = Some(inner);
        }
    }
    Ok(decoded)
}

/// In the order that they were applied.
fn compressions(headers: &Headers) -> Result<Vec<Coding>, Undecodable> {
    match Coding::declared(headers) {
        Ok(codings) if codings.len() <= MAX_CODINGS && !codings.contains(&Coding::AwsChunked) => {
            Ok(codings)
        }
        _ => Err(Undecodable::UnknownCoding),
    }
}

/// Undoes one coding, or gives `None` if the bytes are not in it.
pub(crate) fn undo(coding: Coding, bytes: &[u8]) -> Result<Option<Vec<u8>>, Undecodable> {
    if as_text(bytes).is_some() {
        return Ok(None);
    }
    match coding.decode(bytes) {
        (decoded, Ok(())) => Ok(Some(decoded)),
        (_, Err(DecodeError::TooLarge)) => Err(Undecodable::TooLarge),
        _ if Coding::sniff(bytes) == Some(coding) => Err(Undecodable::Damaged),
        // With no signature, only success would have shown that the bytes were in this coding.
        _ => Ok(None),
    }
}

/// The bytes as text, unless they hold a control character that only binary data does.
pub(crate) fn as_text(bytes: &[u8]) -> Option<&str> {
    let text = str::from_utf8(bytes).ok()?;
    bytes.iter().all(|byte| *byte >= b'\t').then_some(text)
}

/// The character set that `Content-Type` names, unless it is UTF-8.
pub(crate) fn charset(headers: &Headers) -> Option<&'static Encoding> {
    let media_type = String::from_utf8_lossy(headers.get("content-type")?).to_ascii_lowercase();
    let label = media_type
        .split(';')
        .find_map(|parameter| parameter.trim().strip_prefix("charset="))?;
    Encoding::for_label(label.trim_matches('"').as_bytes())
        .filter(|charset| *charset != encoding_rs::UTF_8)
}
