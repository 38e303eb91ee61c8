//! One datagram's arguments, whichever of the sending and receiving calls passed them.

use std::io;
use std::mem::offset_of;
use std::net::SocketAddr;

use libc::{iovec, msghdr};

use super::memory::{Buffer, Memory};
use crate::address;

/// No UDP datagram is longer.
const LONGEST_DATAGRAM: usize = 65_536;

/// Where a stopped call has its address and its data.
#[derive(Clone, Copy)]
pub(crate) enum Message {
    /// The arguments of `sendto` or `recvfrom`.
    Arguments([u64; 6]),
    /// The `msghdr` at this place.
    Header(u64),
}

impl Message {
    /// The address that a send names, if any.
    pub(crate) fn destination(self, memory: &Memory) -> io::Result<Option<Buffer>> {
        let (start, length) = match self {
            Self::Arguments([.., start, length]) => (start, length as u32),
            Self::Header(header) => (
                memory.read_u64(field(header, offset_of!(msghdr, msg_name)))?,
                memory.read_u32(field(header, offset_of!(msghdr, msg_namelen)))?,
            ),
        };
        let length = length as usize;
        Ok((start != 0 && length != 0).then_some(Buffer { start, length }))
    }

    /// The data that a send carries.
    pub(crate) fn read(self, memory: &Memory) -> io::Result<Vec<u8>> {
        let mut payload = Vec::new();
        for buffer in self.buffers(memory)? {
            payload.extend(memory.read(buffer, LONGEST_DATAGRAM - payload.len())?);
        }
        Ok(payload)
    }

    /// Fills in a receive as the kernel would, and says how much of `payload` fitted.
    pub(crate) fn write(
        self,
        memory: &Memory,
        payload: &[u8],
        source: SocketAddr,
    ) -> io::Result<usize> {
        let mut written = 0;
        for buffer in self.buffers(memory)? {
            written += memory.write(buffer, &payload[written..])?;
        }
        let (start, length_at) = match self {
            Self::Arguments([.., start, length_at]) => (start, length_at),
            Self::Header(header) => {
                let is_cut = written < payload.len();
                let flags = if is_cut { libc::MSG_TRUNC } else { 0 };
                let flags_at = field(header, offset_of!(msghdr, msg_flags));
                memory.write_field(flags_at, &flags.to_ne_bytes())?;
                let control_length_at = field(header, offset_of!(msghdr, msg_controllen));
                memory.write_field(control_length_at, &0_u64.to_ne_bytes())?;
                let start = memory.read_u64(field(header, offset_of!(msghdr, msg_name)))?;
                (start, field(header, offset_of!(msghdr, msg_namelen)))
            }
        };
        if start != 0 {
            let source = address::encode(source);
            let length = memory.read_u32(length_at)? as usize;
            memory.write(Buffer { start, length }, &source)?;
            memory.write_field(length_at, &(source.len() as u32).to_ne_bytes())?;
        }
        Ok(written)
    }

    fn buffers(self, memory: &Memory) -> io::Result<Vec<Buffer>> {
        let header = match self {
            Self::Arguments([_, start, length, ..]) => {
                let length = length as usize;
                return Ok(vec![Buffer { start, length }]);
            }
            Self::Header(header) => header,
        };
        let vectors = memory.read_u64(field(header, offset_of!(msghdr, msg_iov)))?;
        let count = memory.read_u32(field(header, offset_of!(msghdr, msg_iovlen)))?;
        let read_vector = |index: u32| {
            let vector = field(vectors, index as usize * size_of::<iovec>());
            Ok(Buffer {
                start: memory.read_u64(field(vector, offset_of!(iovec, iov_base)))?,
                length: memory.read_u64(field(vector, offset_of!(iovec, iov_len)))? as usize,
            })
        };
        let count = count.min(libc::UIO_MAXIOV as u32);
        (0..count).map(read_vector).collect()
    }
}

/// The place `offset` bytes into the structure at `start`, which the caller may have made up.
pub(crate) fn field(start: u64, offset: usize) -> u64 {
    start.saturating_add(offset as u64)
}
