//! Cutting a stream into events, however the network split it.

use std::borrow::Cow;

use bytes::{Bytes, BytesMut};

use super::json::{Cursor, JsonType};
use super::media::Media;

/// What marks the end of each event in a stream.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Framing {
    /// Server-sent events: each ends with a blank line.
    BlankLine,
    Line,
    /// gRPC and Connect: a flag byte, a four-byte length, and the message.
    LengthPrefixed,
}

impl Framing {
    /// How a body of this type is cut, if it is a stream of events.
    pub(crate) fn of(media: Media<'_>) -> Option<Self> {
        match media {
            Media::EventStream => Some(Self::BlankLine),
            Media::JsonLines => Some(Self::Line),
            Media::Grpc { .. } | Media::Connect { .. } => Some(Self::LengthPrefixed),
            _ => None,
        }
    }
}

/// Takes a stream's bytes as they arrive, and gives its whole events.
pub(crate) struct Splitter {
    framing: Framing,
    buffer: BytesMut,
    /// How much of the buffer is known to end no event.
    searched: usize,
}

impl Splitter {
    pub(crate) fn new(framing: Framing) -> Self {
        Self {
            framing,
            buffer: BytesMut::new(),
            searched: 0,
        }
    }

    pub(crate) fn feed(&mut self, bytes: &[u8]) {
        self.buffer.extend_from_slice(bytes);
    }

    pub(crate) fn next_event(&mut self) -> Option<Bytes> {
        let end = self.event_end();
        self.searched = if end.is_some() {
            0
        } else {
            self.buffer.len().saturating_sub(2)
        };
        Some(self.buffer.split_to(end?).freeze())
    }

    /// All the whole lines that have arrived, as one chunk.
    pub(crate) fn whole_lines(&mut self) -> Option<Bytes> {
        let found = memchr::memrchr(b'\n', &self.buffer[self.searched..]);
        let end = found.map(|at| self.searched + at + 1);
        let lines = end.map(|end| self.buffer.split_to(end).freeze());
        self.searched = self.buffer.len();
        lines
    }

    /// How many bytes wait for the end of their event.
    pub(crate) fn pending(&self) -> usize {
        self.buffer.len()
    }

    /// The bytes after the last whole event.
    pub(crate) fn remainder(&mut self) -> Option<Bytes> {
        self.searched = 0;
        (!self.buffer.is_empty()).then(|| self.buffer.split().freeze())
    }

    fn event_end(&self) -> Option<usize> {
        let buffer = &self.buffer[..];
        let unsearched = &buffer[self.searched..];
        let mut line_ends =
            memchr::memchr2_iter(b'\n', b'\r', unsearched).map(|at| self.searched + at);
        match self.framing {
            Framing::Line => line_ends.find(|&at| buffer[at] == b'\n').map(|at| at + 1),
            Framing::BlankLine => line_ends.find_map(|at| match buffer[at..] {
                [b'\n', b'\n', ..] | [b'\r', b'\r', ..] => Some(at + 2),
                [b'\n', b'\r', b'\n', ..] => Some(at + 3),
                _ => None,
            }),
            Framing::LengthPrefixed => {
                let length = u32::from_be_bytes(buffer.get(1..5)?.try_into().ok()?);
                usize::try_from(length)
                    .ok()?
                    .checked_add(5)
                    .filter(|end| *end <= buffer.len())
            }
        }
    }
}

/// Whether a chunk can be read without its neighbours: it is whole events, or whole JSON objects
/// and arrays.
pub(crate) fn is_whole(chunk: &[u8], media: Media<'_>) -> bool {
    const BLANK_LINES: [&[u8]; 3] = [b"\n\n", b"\r\r", b"\n\r\n"];
    match media {
        Media::EventStream => BLANK_LINES.iter().any(|end| chunk.ends_with(end)),
        Media::JsonLines if chunk.ends_with(b"\n") => true,
        Media::Grpc { .. } | Media::Connect { .. } => after_envelopes(chunk).is_empty(),
        _ => {
            let mut cursor = Cursor::new(chunk);
            while !cursor.at_end() {
                let is_container = matches!(cursor.peek(), Ok(JsonType::Object | JsonType::Array));
                if !is_container || cursor.value().is_err() {
                    return false;
                }
            }
            true
        }
    }
}

/// What follows the whole messages that a stream starts with.
fn after_envelopes(mut stream: &[u8]) -> &[u8] {
    while let [_flags, a, b, c, d, rest @ ..] = stream
        && let Some(others) = rest.get(u32::from_be_bytes([*a, *b, *c, *d]) as usize..)
    {
        stream = others;
    }
    stream
}

/// The data of one event, from its first line to its last. All that is not data is blanked and not
/// removed, so that offsets stay the same.
pub(crate) fn blank_line_starts(lines: &[u8]) -> Cow<'_, [u8]> {
    if !lines.contains(&b'\n') && !lines.contains(&b'\r') {
        return Cow::Borrowed(lines);
    }
    let mut data = lines.to_vec();
    for line in data.split_mut(|byte| matches!(byte, b'\n' | b'\r')).skip(1) {
        let length = if line.starts_with(b"data:") {
            "data:".len()
        } else {
            line.len()
        };
        line[..length].fill(b' ');
    }
    Cow::Owned(data)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn events_are_the_same_wherever_the_network_cuts() {
        let streams: [(Framing, &[&[u8]]); 3] = [
            (
                Framing::BlankLine,
                &[b"a\nb\n\n", b"c\r\n\r\n", b"d\r\r", b"e"],
            ),
            (Framing::Line, &[b"a\r\n", b"\n", b"b"]),
            (
                Framing::LengthPrefixed,
                &[b"\0\0\0\0\x01a", b"\0\0\0\0\0", b"\0\0"],
            ),
        ];
        for (framing, expected) in streams {
            let body = expected.concat();
            for size in 1..=body.len() {
                let mut splitter = Splitter::new(framing);
                let mut events = Vec::new();
                for piece in body.chunks(size) {
                    splitter.feed(piece);
                    events.extend(std::iter::from_fn(|| splitter.next_event()));
                }
                events.extend(splitter.remainder());
                assert_eq!(events, expected, "in pieces of {size}");
            }
        }
    }
}
