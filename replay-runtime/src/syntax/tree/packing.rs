//! Ways in which a value holds a text that can be written back only as a whole.

use base64::Engine;
use base64::engine::GeneralPurpose;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD, URL_SAFE, URL_SAFE_NO_PAD};

use crate::exchange::Error;
use crate::syntax::coding::{Coding, DecodeError};
use crate::syntax::event_frames;
use crate::syntax::limits::too_large;
use crate::syntax::protobuf;

/// A shorter value is not tried as base64 or as a list of bytes.
pub(super) const SHORTEST: usize = 16;

/// How a text was packed into a value.
#[derive(Clone, Copy)]
pub(super) enum Packing {
    Base64(Base64Style),
    Compressed(Coding),
    /// Compressed, and cut short. The text is as much as could be read.
    Truncated,
    /// `[104,105]`, as serde writes bytes.
    ByteList,
    /// `\x6869`, as Postgres writes bytes. In a `COPY` the backslash is doubled.
    Hex,
    /// The text is the JSON of the value's fields.
    Protobuf,
    /// The text is the payload of a frame of AWS's event stream.
    EventFrame,
    /// The text is made of several values, and an edit is cut back into them.
    Joined {
        /// It reads as one text, and not as a value from each of several records.
        is_prose: bool,
    },
}

impl Packing {
    pub(super) fn can_pack(self) -> bool {
        match self {
            Self::Compressed(coding) => coding.has_encoder(),
            Self::Truncated => false,
            _ => true,
        }
    }

    /// Whether a search of the text around it finds what it holds.
    pub(super) fn is_transparent(self) -> bool {
        matches!(
            self,
            Self::Protobuf | Self::EventFrame | Self::Joined { .. }
        )
    }

    /// `original` is the value that it was unpacked from.
    pub(super) fn pack(self, text: &[u8], original: &[u8]) -> Option<Vec<u8>> {
        match self {
            Self::Hex => {
                let prefix = original.split_inclusive(|byte| *byte == b'x').next()?;
                Some([prefix, hex::encode(text).as_bytes()].concat())
            }
            Self::Protobuf => protobuf::from_json(text),
            Self::EventFrame => event_frames::with_payload(original, text),
            Self::Joined { .. } => None,
            Self::Base64(style) => Some(style.encode(text)),
            Self::Compressed(coding) => coding.encode(text),
            Self::Truncated => None,
            Self::ByteList => serde_json::to_vec(text).ok(),
        }
    }
}

/// A text, and how it was packed.
pub(super) type Unpacked = (Vec<u8>, Packing);

/// The variant of base64 that a value is in, so that it can be written the same way.
#[derive(Clone, Copy)]
pub(super) struct Base64Style {
    is_url_safe: bool,
    is_padded: bool,
    /// The length of each line, and what ends it.
    lines: Option<(usize, &'static [u8])>,
}

impl Base64Style {
    fn engine(self) -> &'static GeneralPurpose {
        match (self.is_url_safe, self.is_padded) {
            (false, true) => &STANDARD,
            (false, false) => &STANDARD_NO_PAD,
            (true, true) => &URL_SAFE,
            (true, false) => &URL_SAFE_NO_PAD,
        }
    }

    fn encode(self, text: &[u8]) -> Vec<u8> {
        let encoded = self.engine().encode(text).into_bytes();
        match self.lines {
            Some((width, end)) => encoded.chunks(width).collect::<Vec<_>>().join(end),
            None => encoded,
        }
    }
}

pub(super) fn from_base64(value: &[u8]) -> Option<Unpacked> {
    let value = value.trim_ascii();
    let lines = memchr::memchr2(b'\r', b'\n', value).map(|width| match value[width] {
        b'\r' => (width, &b"\r\n"[..]),
        _ => (width, &b"\n"[..]),
    });
    let mut joined = value.to_vec();
    if lines.is_some() {
        joined.retain(|byte| !matches!(byte, b'\r' | b'\n'));
    }
    let style = Base64Style {
        is_url_safe: joined.contains(&b'-') || joined.contains(&b'_'),
        is_padded: joined.len().is_multiple_of(4),
        lines,
    };
    let text = style.engine().decode(joined).ok()?;
    Some((text, Packing::Base64(style)))
}

/// Whether a value starts as base64 of ASCII text, of a byte order mark or of gzip does. Few ids,
/// hashes and words do, so most are never decoded.
pub(super) fn may_be_base64(value: &[u8]) -> bool {
    if value.len() < SHORTEST {
        return false;
    }
    let mut rest = &value[..SHORTEST - 4];
    // Each group of four digits holds three bytes, and none of them may have its top bit set.
    while let [
        b'C' | b'D' | b'I'..=b'Z' | b'a'..=b'f',
        b'A'..=b'H' | b'Q'..=b'X' | b'g'..=b'n' | b'w'..=b'z' | b'0'..=b'3',
        b'A'..=b'Z' | b'a'..=b'z' | b'0'..=b'9',
        b'A'..=b'Z' | b'a'..=b'z' | b'0'..=b'9' | b'+' | b'/' | b'-' | b'_',
        others @ ..,
    ] = rest
    {
        rest = others;
    }
    // `{"`, which any text may follow, then the byte order mark and gzip's magic number.
    rest.is_empty()
        || [&b"eyJ"[..], b"eyL", b"77u/", b"H4sI"]
            .iter()
            .any(|start| value.starts_with(start))
}

/// The content of a gzip or zstd file.
pub(super) fn from_file(value: &[u8]) -> Result<Option<Unpacked>, Error> {
    let Some(coding) = Coding::sniff(value) else {
        return Ok(None);
    };
    match coding.decode(value) {
        (_, Err(DecodeError::TooLarge)) => Err(too_large()),
        (text, Err(DecodeError::Corrupt)) => Ok(Some((text, Packing::Truncated))),
        (text, Ok(())) => Ok(Some((text, Packing::Compressed(coding)))),
    }
}

/// The content of a message that says it is compressed, without saying how.
pub(super) fn from_message(value: &[u8]) -> Result<Option<Unpacked>, Error> {
    let coding = match value {
        [0x78, ..] => Coding::Deflate,
        _ => Coding::sniff(value).unwrap_or(Coding::Brotli),
    };
    match coding.decode(value) {
        (_, Err(DecodeError::TooLarge)) => Err(too_large()),
        (_, Err(DecodeError::Corrupt)) => Ok(None),
        (text, Ok(())) => Ok(Some((text, Packing::Compressed(coding)))),
    }
}

pub(super) fn from_hex(value: &[u8]) -> Option<Unpacked> {
    let digits = value.strip_prefix(b"\\x").or(value.strip_prefix(b"\\\\x"));
    let digits = digits.filter(|digits| digits.len() >= SHORTEST)?;
    Some((hex::decode(digits).ok()?, Packing::Hex))
}

pub(super) fn from_byte_list(value: &[u8]) -> Option<Unpacked> {
    let text = serde_json::from_slice(value).ok()?;
    Some((text, Packing::ByteList))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn base64_is_written_back_in_its_own_style() {
        for written in ["Pz8/Pg==", "Pz8_Pg", "Pz8/\r\nPz8/\r\nPg=="] {
            let (text, packing) = from_base64(written.as_bytes()).unwrap();
            assert_eq!(packing.pack(&text, b"").unwrap(), written.as_bytes());
        }
    }

    #[test]
    fn an_id_or_a_hash_is_not_taken_for_base64() {
        assert!(may_be_base64(
            STANDARD.encode("<a>some text</a>").as_bytes()
        ));
        assert!(!may_be_base64(b"9f86d081884c7d659a2feaa0c55ad015"));
    }
}
