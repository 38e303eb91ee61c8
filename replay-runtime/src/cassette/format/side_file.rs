//! A large body that is kept in a file of its own.

use std::slice;

use bytes::Bytes;
use sha2::{Digest, Sha256};

/// A larger body goes in a side file. Nobody reviews it, and JSON would only add to its size.
pub(super) const MAX_INLINE_BODY: usize = 1 << 20;

const EXTENSION: &str = ".bin";
/// How many bytes of the content's SHA-256 a name has.
const NAME_BYTES: usize = 16;

/// What a cassette says of a side file.
#[derive(Clone, Debug, Default)]
pub(crate) struct SideFile {
    pub(crate) name: String,
    pub(crate) size: usize,
    /// Replay checks this and not the name. Unoptimised, SHA-256 takes 16 times as long.
    pub(super) crc32: u32,
    pub(crate) split: Split,
}

/// How the content of a side file is cut into chunks.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) enum Split {
    /// It is one chunk.
    #[default]
    Whole,
    /// A chunk ends at each line end.
    Lines,
    /// The chunks have these lengths, which add up to its size.
    Lengths(Vec<usize>),
}

/// A body of a cassette whose side file has not been read.
#[derive(Clone, Debug)]
pub(crate) struct UnreadBody {
    pub(crate) entry: usize,
    pub(crate) message: Message,
    pub(crate) file: SideFile,
}

/// One half of an entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Message {
    Request,
    Response,
}

impl SideFile {
    /// The file that holds these chunks.
    pub(crate) fn of(chunks: &[Bytes]) -> Self {
        let mut digest = Sha256::new();
        for chunk in chunks {
            digest.update(chunk);
        }
        Self {
            name: hex::encode(&digest.finalize()[..NAME_BYTES]) + EXTENSION,
            size: size(chunks),
            crc32: crc32(chunks),
            split: Split::of(chunks),
        }
    }

    /// Whether a side file could have this name. No such name leads out of its folder.
    pub(crate) fn is_name(name: &str) -> bool {
        name.strip_suffix(EXTENSION).is_some_and(|digits| {
            digits.len() == 2 * NAME_BYTES && digits.bytes().all(|byte| byte.is_ascii_hexdigit())
        })
    }

    /// What takes the place of the body until the file is read.
    pub(crate) fn stand_in(&self) -> Bytes {
        format!("({} bytes in the side file {})", self.size, self.name).into()
    }

    /// The chunks of `content`, unless it is not what this file held.
    pub(crate) fn chunks(&self, content: Bytes) -> Option<Vec<Bytes>> {
        let is_intact = self.has_checksum_of(slice::from_ref(&content));
        is_intact.then(|| self.split.cut(content))
    }

    /// Whether these chunks agree with all but the name.
    pub(crate) fn fits(&self, chunks: &[Bytes]) -> bool {
        self.has_checksum_of(chunks) && Split::of(chunks) == self.split
    }

    fn has_checksum_of(&self, chunks: &[Bytes]) -> bool {
        size(chunks) == self.size && crc32(chunks) == self.crc32
    }
}

impl Split {
    fn of(chunks: &[Bytes]) -> Self {
        let is_line = |chunk: &Bytes| first_line_length(chunk) == Some(chunk.len());
        match chunks {
            [] | [_] => Self::Whole,
            [lines @ .., last] if lines.iter().all(is_line) && is_last_line(last) => Self::Lines,
            _ => Self::Lengths(chunks.iter().map(Bytes::len).collect()),
        }
    }

    fn cut(&self, mut content: Bytes) -> Vec<Bytes> {
        match self {
            Self::Whole => vec![content],
            Self::Lengths(lengths) => lengths
                .iter()
                .map(|length| content.split_to(*length))
                .collect(),
            Self::Lines => {
                let mut lines = Vec::new();
                while !content.is_empty() {
                    let length = first_line_length(&content).unwrap_or(content.len());
                    lines.push(content.split_to(length));
                }
                lines
            }
        }
    }
}

fn size(chunks: &[Bytes]) -> usize {
    chunks.iter().map(Bytes::len).sum()
}

fn crc32(chunks: &[Bytes]) -> u32 {
    let mut checksum = flate2::Crc::new();
    for chunk in chunks {
        checksum.update(chunk);
    }
    checksum.sum()
}

/// With its line end, if it has one.
fn first_line_length(text: &[u8]) -> Option<usize> {
    memchr::memchr(b'\n', text).map(|at| at + 1)
}

/// Whether a text is one line, with or without a line end.
fn is_last_line(text: &[u8]) -> bool {
    !text.is_empty() && first_line_length(text).is_none_or(|length| length == text.len())
}
