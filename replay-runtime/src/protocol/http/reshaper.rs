//! Decoding a body and cutting it into events, however it arrives.

use bytes::Bytes;

use crate::exchange::{Headers, Response};
use crate::protocol::names::remove_checksums;
use crate::syntax::coding::{Coding, DecodeError, Decoder};
use crate::syntax::events::{Framing, Splitter};
use crate::syntax::{MAX_BODY, Media};

/// How a body is cut into events, if it is a stream of them in no coding.
pub(crate) fn framing(headers: &Headers) -> Option<Framing> {
    Framing::of(Media::of(headers))
        .filter(|_| Coding::declared(headers).is_ok_and(|codings| codings.is_empty()))
}

/// A stream with more lines is an export. A chunk for each line would take several times its size.
const MOST_LINES: usize = 100_000;

/// Whether a response has too many lines to be stored as a chunk for each.
pub(crate) fn is_bulk(response: &Response) -> bool {
    response.chunks.len() > MOST_LINES && framing(&response.headers) == Some(Framing::Line)
}

/// Whether more of a body follows some bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Piece {
    #[cfg_attr(not(feature = "_http"), allow(dead_code))]
    Middle,
    Last,
}

/// Turns the bytes of a body into the chunks that its caller and the cassette get.
pub(crate) struct Reshaper {
    /// Outermost first.
    decoders: Vec<Decoder>,
    splitter: Option<Splitter>,
    /// For a stream of lines, how many more get a chunk of their own.
    lines_left: Option<usize>,
}

impl Reshaper {
    /// Undoes `codings`, and takes what describes them out of `head`. Its length is left as it is.
    pub(crate) fn new(codings: &[Coding], head: &mut Response) -> Self {
        if !codings.is_empty() {
            head.headers.remove("content-encoding");
            remove_checksums(head);
        }
        Self {
            decoders: codings.iter().copied().map(Decoder::new).collect(),
            splitter: framing(&head.headers).map(Splitter::new),
            lines_left: (framing(&head.headers) == Some(Framing::Line)).then_some(MOST_LINES),
        }
    }

    /// Adds the chunks that `bytes` complete to `chunks`. What comes before damage is added too.
    pub(crate) fn push(
        &mut self,
        mut bytes: Bytes,
        piece: Piece,
        chunks: &mut Vec<Bytes>,
    ) -> Result<(), DecodeError> {
        let mut result = Ok(());
        for decoder in &mut self.decoders {
            let mut decoded = decoder.write(&bytes);
            if piece == Piece::Last {
                decoded = decoded.and_then(|()| decoder.finish());
            }
            if decoded == Err(DecodeError::TooLarge) {
                return decoded;
            }
            result = result.and(decoded);
            bytes = decoder.take().into();
        }
        let is_over = piece == Piece::Last || result.is_err();
        if is_over {
            self.decoders.clear();
        }
        let Some(splitter) = &mut self.splitter else {
            chunks.extend(Some(bytes).filter(|bytes| !bytes.is_empty()));
            return result;
        };
        splitter.feed(&bytes);
        while self.lines_left != Some(0)
            && let Some(event) = splitter.next_event()
        {
            chunks.push(event);
            self.lines_left = self.lines_left.map(|left| left - 1);
        }
        if self.lines_left == Some(0) {
            chunks.extend(splitter.whole_lines());
        }
        if splitter.pending() > MAX_BODY {
            return Err(DecodeError::TooLarge);
        }
        if is_over {
            chunks.extend(splitter.remainder());
        }
        result
    }
}
