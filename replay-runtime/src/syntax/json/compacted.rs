//! Gathering the short runs between white space.

/// A run up to this long is copied as one array, which costs a third of a slice's copy when unoptimised.
const SHORT: usize = 64;
const BUFFER: usize = 2048;

pub(super) struct Compacted {
    bytes: Vec<u8>,
    buffer: [u8; BUFFER],
    buffered: usize,
}

impl Compacted {
    pub(super) fn new() -> Self {
        Self {
            bytes: Vec::new(),
            buffer: [0; BUFFER],
            buffered: 0,
        }
    }

    /// Adds the first `length` bytes of `text`.
    pub(super) fn push(&mut self, text: &[u8], length: usize) {
        match (
            text.first_chunk::<SHORT>(),
            self.buffer[self.buffered..].first_chunk_mut(),
        ) {
            (Some(run), Some(room)) if length <= SHORT => {
                *room = *run;
                self.buffered += length;
            }
            _ => {
                self.flush();
                self.bytes.extend_from_slice(&text[..length]);
            }
        }
    }

    pub(super) fn take(&mut self) -> Vec<u8> {
        self.flush();
        std::mem::take(&mut self.bytes)
    }

    fn flush(&mut self) {
        self.bytes
            .extend_from_slice(&self.buffer[..std::mem::take(&mut self.buffered)]);
    }
}
