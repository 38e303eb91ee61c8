//! Undoing content codings, within a limit.

use std::io::Read;

use flate2::read::{DeflateDecoder, MultiGzDecoder, ZlibDecoder};
use replay_runtime::Headers;
use ruzstd::decoding::StreamingDecoder;

pub(crate) const MIB: usize = 1024 * 1024;
pub(crate) const BODY_LIMIT: usize = 128 * MIB;

#[derive(Debug, PartialEq)]
pub(crate) enum Undecodable {
    /// The bytes begin as the coding does, and then go wrong.
    Damaged,
    TooLarge,
    UnknownCoding,
}

/// The codings that `Content-Encoding` names, in the order they were applied.
pub(crate) fn declared(headers: &Headers) -> Vec<String> {
    let values = headers
        .iter()
        .filter(|(name, _)| name.eq_ignore_ascii_case("content-encoding"));
    let values: Vec<_> = values
        .map(|(_, value)| String::from_utf8_lossy(value).to_ascii_lowercase())
        .collect();
    let names = values
        .iter()
        .flat_map(|value| value.split(','))
        .map(str::trim);
    names
        .filter(|name| !matches!(*name, "" | "identity"))
        .map(str::to_owned)
        .collect()
}

/// Undoes those of `codings` that `body` still has: recorders keep the header whether or not they decode the body.
/// `None` means that it had none of them.
pub(crate) fn decode(codings: &[String], body: &[u8]) -> Result<Option<Vec<u8>>, Undecodable> {
    let mut decoded: Option<Vec<u8>> = None;
    // No real response has more layers, and each one multiplies what a bomb costs.
    if codings.len() > 4 {
        return Err(Undecodable::UnknownCoding);
    }
    for coding in codings.iter().rev() {
        decoded = undo(coding, decoded.as_deref().unwrap_or(body), BODY_LIMIT)?.or(decoded);
    }
    Ok(decoded)
}

/// Undoes one coding, or gives `None` if the bytes are not in it.
pub(crate) fn undo(
    coding: &str,
    bytes: &[u8],
    limit: usize,
) -> Result<Option<Vec<u8>>, Undecodable> {
    // Brotli and deflate have no sure signature, so only success shows that the bytes were in them.
    let attempt = |decoded| match decoded {
        Err(Undecodable::Damaged) => Ok(None),
        other => Result::map(other, Some),
    };
    match coding {
        _ if as_text(bytes).is_some() => Ok(None),
        "gzip" | "x-gzip" if bytes.starts_with(b"\x1f\x8b") => {
            read(MultiGzDecoder::new(bytes), limit).map(Some)
        }
        "zstd" if bytes.starts_with(b"\x28\xb5\x2f\xfd") => read_zstd(bytes, limit).map(Some),
        "gzip" | "x-gzip" | "zstd" => Ok(None),
        "zlib" => attempt(read(ZlibDecoder::new(bytes), limit)),
        "deflate" => match undo("zlib", bytes, limit)? {
            None => {
                let mut decoder = DeflateDecoder::new(bytes);
                let decoded = attempt(read(&mut decoder, limit))?;
                Ok(decoded.filter(|_| decoder.total_in() == bytes.len() as u64))
            }
            decoded => Ok(decoded),
        },
        "br" => attempt(read(
            brotli_decompressor::Decompressor::new(bytes, 64 * 1024),
            limit,
        )),
        _ => Err(Undecodable::UnknownCoding),
    }
}

/// The bytes as text, unless they hold what only binary data does.
pub(crate) fn as_text(bytes: &[u8]) -> Option<&str> {
    std::str::from_utf8(bytes)
        .ok()
        .filter(|_| bytes.iter().all(|byte| *byte > 8))
}

pub(crate) fn read(decoder: impl Read, limit: usize) -> Result<Vec<u8>, Undecodable> {
    let mut decoded = Vec::new();
    let mut decoder = decoder.take(limit as u64);
    decoder
        .read_to_end(&mut decoded)
        .map_err(|_| Undecodable::Damaged)?;
    match decoder.into_inner().read(&mut [0]) {
        Ok(0) => Ok(decoded),
        Ok(_) => Err(Undecodable::TooLarge),
        Err(_) => Err(Undecodable::Damaged),
    }
}

/// A zstd stream may hold many frames, and the library's reader stops after one.
fn read_zstd(mut bytes: &[u8], limit: usize) -> Result<Vec<u8>, Undecodable> {
    let mut decoded = Vec::new();
    while !bytes.is_empty() {
        let frame = StreamingDecoder::new(&mut bytes).map_err(|_| Undecodable::Damaged)?;
        decoded.append(&mut read(frame, limit - decoded.len())?);
    }
    Ok(decoded)
}
