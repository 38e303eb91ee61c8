//! AWS's event stream. A frame has its length, that of its headers and a checksum of the two. Then
//! come the headers, the payload, and a checksum of it all.

const PRELUDE: usize = 12;
const CHECKSUM: usize = 4;

/// The frame that a stream starts with, if all of it is there.
pub(super) fn first(stream: &[u8]) -> Option<&[u8]> {
    let frame = stream.get(..number(stream, 0)?)?;
    payload(frame).map(|_| frame)
}

pub(super) fn payload(frame: &[u8]) -> Option<&[u8]> {
    frame.get(PRELUDE.checked_add(number(frame, 4)?)?..frame.len().checked_sub(CHECKSUM)?)
}

pub(super) fn with_payload(frame: &[u8], payload: &[u8]) -> Option<Vec<u8>> {
    let headers = frame.get(PRELUDE..)?.get(..number(frame, 4)?)?;
    let length = u32::try_from(PRELUDE + headers.len() + payload.len() + CHECKSUM).ok()?;
    let mut out = Vec::new();
    for part in [[&length.to_be_bytes(), &frame[4..8]], [headers, payload]] {
        out.extend(part.concat());
        let mut checksum = flate2::Crc::new();
        checksum.update(&out);
        out.extend(checksum.sum().to_be_bytes());
    }
    Some(out)
}

fn number(bytes: &[u8], at: usize) -> Option<usize> {
    Some(u32::from_be_bytes(*bytes.get(at..)?.first_chunk()?) as usize)
}
