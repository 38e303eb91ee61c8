//! Decoding Zstandard as it arrives.
//!
//! ruzstd keeps back a window's worth of output until its frame ends, and an event stream may be a
//! single frame. So the blocks of an open frame are decoded again each time, with an end added.

use std::io::{self, Read, Write};

use ruzstd::decoding::StreamingDecoder;

const MAGIC: u32 = 0xfd2f_b528;
/// The magic number of a frame that holds no content, whose last four bits are free.
const SKIPPABLE_MAGIC: u32 = 0x184d_2a50;
/// An empty last block, and room for a checksum, which ruzstd does not verify.
const ADDED_END: &[u8] = &[1, 0, 0, 0, 0, 0, 0];
/// Past this much output, an open frame is decoded again only when it has doubled, so that the
/// work stays in proportion to the body.
const PROMPT_OUTPUT: u64 = 128 << 10;

/// Writes to `W` what the bytes that it has been given decode to.
pub(crate) struct ZstdDecoder<W> {
    pub(super) output: W,
    /// The frame that has not ended.
    input: Vec<u8>,
    progress: FrameProgress,
}

/// How far the open frame has been dealt with.
#[derive(Default)]
struct FrameProgress {
    /// Where its last whole block ends.
    scanned: usize,
    /// How much of it was decoded last time.
    decoded: usize,
    /// How many bytes that gave.
    written: u64,
}

impl<W: Write> ZstdDecoder<W> {
    pub(super) fn new(output: W) -> Self {
        Self {
            output,
            input: Vec::new(),
            progress: FrameProgress::default(),
        }
    }

    /// How many bytes wait for the end of their frame.
    pub(super) fn pending(&self) -> usize {
        self.input.len()
    }

    /// Fails if the last frame is unfinished, once its whole blocks have been written.
    pub(super) fn finish(&mut self) -> io::Result<()> {
        if self.input.is_empty() {
            return Ok(());
        }
        self.decode_open_frame()?;
        Err(io::ErrorKind::UnexpectedEof.into())
    }

    fn decode_whole_frames(&mut self) -> io::Result<()> {
        let mut rest = &self.input[..];
        while let Some(length) = frame_length(rest, &mut self.progress.scanned)? {
            let (frame, after) = rest.split_at(length);
            if number(frame, 0, 4) == Some(MAGIC as usize) {
                decode(frame, self.progress.written, &mut self.output)?;
            }
            self.progress = FrameProgress::default();
            rest = after;
        }
        let used = self.input.len() - rest.len();
        self.input.drain(..used);
        Ok(())
    }

    fn decode_open_frame(&mut self) -> io::Result<()> {
        let progress = &mut self.progress;
        if progress.scanned > progress.decoded {
            let frame = self.input[..progress.scanned].chain(ADDED_END);
            progress.written += decode(frame, progress.written, &mut self.output)?;
            progress.decoded = progress.scanned;
        }
        Ok(())
    }
}

impl<W: Write> Write for ZstdDecoder<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.input.extend_from_slice(bytes);
        self.decode_whole_frames()?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        let progress = &self.progress;
        if progress.written < PROMPT_OUTPUT || progress.scanned >= 2 * progress.decoded {
            self.decode_open_frame()?;
        }
        Ok(())
    }
}

/// Writes a frame's content but for its first `skipped` bytes, and gives how many it wrote.
fn decode(frame: impl Read, skipped: u64, output: &mut impl Write) -> io::Result<u64> {
    let mut content = StreamingDecoder::new(frame).map_err(io::Error::other)?;
    io::copy(&mut content.by_ref().take(skipped), &mut io::sink())?;
    io::copy(&mut content, output)
}

/// The length of the frame that `input` starts with, if all of it is there. `scanned` moves over
/// its whole blocks, so that none is looked at twice.
fn frame_length(input: &[u8], scanned: &mut usize) -> io::Result<Option<usize>> {
    let Some(magic) = number(input, 0, 4) else {
        return Ok(None);
    };
    let length = match magic as u32 {
        MAGIC => scan_blocks(input, scanned),
        magic if magic & !0xf == SKIPPABLE_MAGIC => {
            number(input, 4, 4).map(|size| size.saturating_add(8))
        }
        _ => return Err(io::ErrorKind::InvalidData.into()),
    };
    Ok(length.filter(|length| *length <= input.len()))
}

/// Follows RFC 8878, sections 3.1.1.1 and 3.1.1.2. Gives the frame's length at its last block.
fn scan_blocks(input: &[u8], scanned: &mut usize) -> Option<usize> {
    const REPEATED_BYTE: usize = 1;
    let descriptor = number(input, 4, 1)?;
    let is_single_segment = descriptor & 0x20 != 0;
    let window_bytes = usize::from(!is_single_segment);
    let dictionary_bytes = [0, 1, 2, 4][descriptor & 3];
    let size_bytes = [usize::from(is_single_segment), 2, 4, 8][descriptor >> 6];
    let checksum_bytes = if descriptor & 4 != 0 { 4 } else { 0 };
    let mut end = (5 + window_bytes + dictionary_bytes + size_bytes).max(*scanned);
    loop {
        let header = number(input, end, 3)?;
        let is_last = header & 1 != 0;
        let block_type = (header >> 1) & 3;
        end += 3;
        end += if block_type == REPEATED_BYTE {
            1
        } else {
            header >> 3
        };
        if is_last {
            return Some(end + checksum_bytes);
        }
        if end > input.len() {
            return None;
        }
        *scanned = end;
    }
}

/// The little-endian number of `width` bytes at `start`.
fn number(input: &[u8], start: usize, width: usize) -> Option<usize> {
    let bytes = input.get(start..start + width)?.iter().rev();
    Some(bytes.fold(0, |number, byte| (number << 8) | usize::from(*byte)))
}

#[cfg(test)]
mod tests {
    use ruzstd::encoding::{CompressionLevel, compress_to_vec};

    use super::*;

    fn decode_in_pieces(input: &[u8], size: usize) -> (Vec<u8>, io::Result<()>) {
        let mut decoder = ZstdDecoder::new(Vec::new());
        let written = input
            .chunks(size)
            .try_for_each(|piece| decoder.write_all(piece).and_then(|()| decoder.flush()));
        let result = written.and_then(|()| decoder.finish());
        (decoder.output, result)
    }

    #[test]
    fn frames_decode_the_same_however_they_are_split() {
        let long: String = (0..40_000).map(|number| format!("{number} ")).collect();
        let skippable = [&SKIPPABLE_MAGIC.to_le_bytes()[..], &[2, 0, 0, 0, 7, 7]].concat();
        let compress = |text: &str| compress_to_vec(text.as_bytes(), CompressionLevel::Fastest);
        let input = [compress("first "), skippable, compress(&long)].concat();
        for size in [1, 7, 5000, input.len()] {
            let (output, result) = decode_in_pieces(&input, size);
            assert!(result.is_ok(), "{size}: {result:?}");
            assert!(output == format!("first {long}").as_bytes(), "{size}");
        }
    }

    #[test]
    fn an_open_frame_gives_its_whole_blocks_and_is_an_error_at_the_end() {
        let header = [&MAGIC.to_le_bytes()[..], &[0, 0x58]].concat();
        let input = [&header[..], b"\x10\0\0ab", b"\x1a\0\0c", b"\x10\0\0d"].concat();
        let (output, result) = decode_in_pieces(&input, 1);
        assert_eq!(output, b"abccc");
        assert!(result.is_err());
    }
}
