//! The memory of a stopped thread. A bad pointer is an error here, as it is in a system call.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

/// An open `/proc/THREAD/mem`.
#[derive(Debug)]
pub(crate) struct Memory(File);

/// A range that a stopped thread has passed to its call.
#[derive(Clone, Copy)]
pub(crate) struct Buffer {
    pub(crate) start: u64,
    pub(crate) length: usize,
}

impl Memory {
    pub(crate) fn open(thread: u32) -> io::Result<Self> {
        let path = format!("/proc/{thread}/mem");
        File::options().read(true).write(true).open(path).map(Self)
    }

    /// The bytes of `buffer`, up to `limit`.
    pub(crate) fn read(&self, buffer: Buffer, limit: usize) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; buffer.length.min(limit)];
        let read = self.0.read_exact_at(&mut bytes, buffer.start);
        read.map(|()| bytes).map_err(bad_pointer)
    }

    pub(crate) fn read_u32(&self, at: u64) -> io::Result<u32> {
        self.read_array(at).map(u32::from_ne_bytes)
    }

    pub(crate) fn read_u64(&self, at: u64) -> io::Result<u64> {
        self.read_array(at).map(u64::from_ne_bytes)
    }

    fn read_array<const N: usize>(&self, at: u64) -> io::Result<[u8; N]> {
        let mut bytes = [0; N];
        self.0.read_exact_at(&mut bytes, at).map_err(bad_pointer)?;
        Ok(bytes)
    }

    /// Writes as much of `bytes` as fits `buffer`, and says how much that was.
    ///
    /// No `unsafe` is needed, but an argument is: callers write only where the stopped call has
    /// asked the kernel to write, and only while that call is stopped.
    pub(crate) fn write(&self, buffer: Buffer, bytes: &[u8]) -> io::Result<usize> {
        let fitting = &bytes[..bytes.len().min(buffer.length)];
        let written = self.0.write_all_at(fitting, buffer.start);
        written.map(|()| fitting.len()).map_err(bad_pointer)
    }

    /// Writes one field of a structure, on the terms of [`write`](Self::write).
    pub(crate) fn write_field(&self, at: u64, bytes: &[u8]) -> io::Result<()> {
        self.0.write_all_at(bytes, at).map_err(bad_pointer)
    }
}

fn bad_pointer(_: io::Error) -> io::Error {
    io::Error::from_raw_os_error(libc::EFAULT)
}
