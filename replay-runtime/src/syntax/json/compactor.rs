//! Joining the short runs of text between white space.

/// A run up to this long is copied as one array.
const SHORT: usize = 64;
const BUFFER: usize = 2048;

/// Collects a document without its white space.
///
/// A speed-up for loading a cassette unoptimised, where copying an array of fixed size into a
/// buffer costs a third of `Vec::extend_from_slice`, and there is a run for nearly every token.
pub(super) struct Compactor {
    bytes: Vec<u8>,
    buffer: [u8; BUFFER],
    buffered: usize,
}

impl Compactor {
    pub(super) fn new() -> Self {
        Self {
            bytes: Vec::new(),
            buffer: [0; BUFFER],
            buffered: 0,
        }
    }

    /// Adds the first `length` bytes of `text`.
    pub(super) fn push(&mut self, text: &[u8], length: usize) {
        if length <= SHORT
            && let Some(run) = text.first_chunk::<SHORT>()
            && let Some(room) = self.buffer[self.buffered..].first_chunk_mut()
        {
            // What is copied past `length` is overwritten by the next run.
            *room = *run;
            self.buffered += length;
        } else {
            self.flush();
            self.bytes.extend_from_slice(&text[..length]);
        }
    }

    pub(super) fn take(&mut self) -> Vec<u8> {
        self.flush();
        std::mem::take(&mut self.bytes)
    }

    fn flush(&mut self) {
        self.bytes.extend_from_slice(&self.buffer[..self.buffered]);
        self.buffered = 0;
    }
}
