//! JSON Web Tokens, and the placeholder that still parses as one.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;

use super::redacted;
use crate::syntax::json::{Cursor, SyntaxError};
use crate::syntax::run_end;

pub(crate) fn is_base64url(byte: u8) -> bool {
    matches!(byte, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'-' | b'_')
}

/// A token at the start of a text.
pub(crate) struct Jwt<'a> {
    /// How much of the text it takes.
    pub(crate) length: usize,
    algorithm: Vec<u8>,
    claims: &'a [u8],
    signature: &'a [u8],
}

impl<'a> Jwt<'a> {
    /// The signed or encrypted token that `text` starts with. A page cursor has no `alg` and no
    /// signature.
    pub(crate) fn at(text: &'a [u8]) -> Option<Self> {
        text.strip_prefix(b"ey").or(text.strip_prefix(b"ew"))?;
        let mut segments = Vec::new();
        let mut length = 0;
        loop {
            let end = run_end(text, length, is_base64url);
            segments.push(&text[length..end]);
            length = end + 1;
            if text.get(end) != Some(&b'.') || segments.len() == 5 {
                break;
            }
        }
        // An encrypted token has five segments, and its second may be empty.
        let segments = if segments.len() == 5 && segments[4].len() >= 16 {
            &segments[..]
        } else {
            segments.get(..3)?
        };
        let signature = *segments.last().filter(|last| !last.is_empty())?;
        let length = segments
            .iter()
            .map(|segment| segment.len() + 1)
            .sum::<usize>()
            - 1;
        Some(Self {
            length,
            algorithm: member(segments[0], b"alg")?,
            claims: segments[1],
            signature,
        })
    }

    pub(crate) fn whole(text: &'a [u8]) -> Option<Self> {
        Self::at(text).filter(|token| token.length == text.len())
    }

    /// The plain placeholder that is this token's signature, if it is a stand-in.
    pub(crate) fn placeholder(&self) -> Option<Vec<u8>> {
        URL_SAFE_NO_PAD
            .decode(self.signature)
            .ok()
            .filter(|decoded| redacted::is_plain(decoded))
    }

    /// The `exp` claim, as written.
    pub(crate) fn expiry(&self) -> Option<String> {
        String::from_utf8(member(self.claims, b"exp")?)
            .ok()
            .filter(|written| written.parse::<f64>().is_ok())
    }

    /// A token with the same algorithm and expiry, no other claim, and `placeholder` for a
    /// signature.
    pub(crate) fn stand_in(&self, placeholder: &str) -> String {
        let header = format!(
            r#"{{"alg":{},"typ":"JWT"}}"#,
            String::from_utf8_lossy(&self.algorithm)
        );
        let claims = self
            .expiry()
            .map_or("{}".into(), |expiry| format!(r#"{{"exp":{expiry}}}"#));
        [&header[..], &claims, placeholder]
            .map(|segment| URL_SAFE_NO_PAD.encode(segment))
            .join(".")
    }
}

/// A member of the JSON object in a segment, as written.
fn member(segment: &[u8], name: &[u8]) -> Option<Vec<u8>> {
    let object = URL_SAFE_NO_PAD.decode(segment).ok()?;
    let mut found = None;
    let read = Cursor::new(&object).object(|cursor, key| {
        let span = cursor.value()?;
        found = found.take().or((key.raw == name).then_some(span));
        Ok::<_, SyntaxError>(())
    });
    Some(object[read.ok().and(found)?].to_vec())
}
