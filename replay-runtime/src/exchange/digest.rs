//! Digests, which let a cassette refer to something without holding it.

use sha2::{Digest, Sha256};

/// SHA-256, in hex.
pub(crate) fn digest(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// The first 16 digits of the [`digest`] of a name.
pub(crate) fn short_digest(text: &str) -> String {
    digest(text.as_bytes())[..16].to_owned()
}
