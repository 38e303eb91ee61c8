//! Reading commands and replies from a socket, within limits.
//!
//! `redis-protocol` would recurse as deep as its input asks, parse an unfinished message again
//! after each read, and lose the spelling of a double.

use std::io;
use std::str::FromStr;

use bytes::Bytes;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader};

use super::frame::{Aggregate, Frame, Scalar};
use crate::exchange::{Error, ErrorKind};
use crate::syntax::{MAX_BODY, run_end};

/// A level takes up to three in JSON, where the limit is 100.
const MAX_DEPTH: usize = 30;
/// Redis has the same limit for an inline command.
const MAX_LINE: usize = 64 << 10;
const MAX_VALUES: usize = 4 << 20;

/// Why no message could be read. Nothing more can be read after it.
#[derive(Debug)]
pub(crate) enum ReadError {
    Io(io::Error),
    Malformed(&'static str),
    Limit(Error),
}

/// Reads one message after another.
pub(crate) struct Reader<R> {
    input: BufReader<R>,
    /// What the current message may still take.
    bytes_left: usize,
    values_left: usize,
}

impl<R: AsyncRead + Unpin + Send> Reader<R> {
    pub(crate) fn new(input: R) -> Self {
        Self {
            input: BufReader::new(input),
            bytes_left: 0,
            values_left: 0,
        }
    }

    /// A command's words. There are none in an empty line or array, which Redis ignores.
    pub(crate) async fn command(&mut self) -> Result<Vec<Bytes>, ReadError> {
        self.start_message();
        if let [first, ..] = self.input.fill_buf().await?
            && !first.is_ascii_graphic()
            && !first.is_ascii_whitespace()
        {
            return Err(ReadError::Malformed(
                "expected a command. This server takes no TLS: use its redis:// URL",
            ));
        }
        let line = self.line().await?;
        let [b'*', count @ ..] = &line[..] else {
            return inline_command(&line);
        };
        let count = length(count)?.unwrap_or(0);
        self.reserve_values(count)?;
        let mut words = Vec::new();
        for _ in 0..count {
            let size = match &self.line().await?[..] {
                [b'$', size @ ..] => length(size)?,
                _ => None,
            };
            let size = size.ok_or(ReadError::Malformed("expected a bulk string"))?;
            words.push(self.sized(size).await?);
        }
        Ok(words)
    }

    pub(crate) async fn reply(&mut self) -> Result<Frame, ReadError> {
        self.start_message();
        self.frame(0).await
    }

    fn start_message(&mut self) {
        self.bytes_left = MAX_BODY;
        self.values_left = MAX_VALUES;
    }

    async fn frame(&mut self, depth: usize) -> Result<Frame, ReadError> {
        let line = self.line().await?;
        let (marker, text) = match &line[..] {
            b"_" => return Ok(Frame::Null),
            b"#t" => return Ok(Frame::Boolean(true)),
            b"#f" => return Ok(Frame::Boolean(false)),
            [b':', text @ ..] => return number(text).map(Frame::Integer),
            [marker, text @ ..] => (*marker, text),
            [] => return Err(ReadError::Malformed("expected a value")),
        };
        if let Some(kind) = Scalar::ALL.into_iter().find(|kind| kind.marker() == marker) {
            if !kind.has_length() {
                return Ok(Frame::Scalar(kind, Bytes::copy_from_slice(text)));
            }
            return match length(text)? {
                Some(size) => Ok(Frame::Scalar(kind, self.sized(size).await?)),
                None => Ok(Frame::Null),
            };
        }
        let kind = Aggregate::ALL
            .into_iter()
            .find(|kind| kind.marker() == marker)
            .ok_or(ReadError::Malformed("expected a type that RESP has"))?;
        let Some(count) = length(text)? else {
            return Ok(Frame::NullArray);
        };
        if depth == MAX_DEPTH {
            return Err(over_limit(&format!("{MAX_DEPTH} levels of nesting")));
        }
        let count = kind.values_for(count);
        self.reserve_values(count)?;
        let mut items = Vec::new();
        for _ in 0..count {
            items.push(Box::pin(self.frame(depth + 1)).await?);
        }
        Ok(Frame::Aggregate(kind, items))
    }

    /// The next line, without its end.
    async fn line(&mut self) -> Result<Vec<u8>, ReadError> {
        let end = run_end(self.input.buffer(), 0, |byte| byte != b'\n');
        let mut line = self.buffered(end + 1);
        if line.is_empty() {
            let mut limited = (&mut self.input).take(MAX_LINE as u64);
            limited.read_until(b'\n', &mut line).await?;
        }
        self.reserve_bytes(line.len())?;
        if line.pop_if(|last| *last == b'\n').is_none() {
            return Err(match line.len() {
                MAX_LINE => over_limit(&format!("{} KiB in a line", MAX_LINE >> 10)),
                _ => closed(),
            });
        }
        line.pop_if(|last| *last == b'\r');
        Ok(line)
    }

    /// The next `size` bytes, which a line end follows. Memory is taken only as they arrive.
    async fn sized(&mut self, size: usize) -> Result<Bytes, ReadError> {
        self.reserve_bytes(size)?;
        let mut bytes = self.buffered(size + 2);
        if bytes.is_empty() {
            let mut limited = (&mut self.input).take(size as u64 + 2);
            if limited.read_to_end(&mut bytes).await? < size + 2 {
                return Err(closed());
            }
        }
        if !bytes.ends_with(b"\r\n") {
            return Err(ReadError::Malformed("a string is longer than it declares"));
        }
        bytes.truncate(size);
        Ok(bytes.into())
    }

    /// Takes so many bytes if they have all come, and otherwise none. Unoptimised, an async read of
    /// them costs ten times as much.
    fn buffered(&mut self, count: usize) -> Vec<u8> {
        let bytes = self
            .input
            .buffer()
            .get(..count)
            .unwrap_or_default()
            .to_vec();
        self.input.consume(bytes.len());
        bytes
    }

    fn reserve_bytes(&mut self, count: usize) -> Result<(), ReadError> {
        let left = self.bytes_left.checked_sub(count);
        self.bytes_left = left.ok_or_else(|| over_limit(&format!("{} MiB", MAX_BODY >> 20)))?;
        Ok(())
    }

    fn reserve_values(&mut self, count: usize) -> Result<(), ReadError> {
        let left = self.values_left.checked_sub(count);
        self.values_left = left.ok_or_else(|| over_limit(&format!("{MAX_VALUES} values")))?;
        Ok(())
    }
}

/// Whether these bytes start an array of bulk strings. `None` if it takes more to tell.
pub(crate) fn starts_command(bytes: &[u8]) -> Option<bool> {
    let Some(count) = bytes.strip_prefix(b"*") else {
        return Some(false);
    };
    let digits = run_end(count, 0, |byte| byte.is_ascii_digit()).min(10);
    match &count[digits..] {
        [] | b"\r" | b"\r\n" => None,
        rest => Some(rest.starts_with(b"\r\n$")),
    }
}

/// A command as a person types it into telnet.
fn inline_command(line: &[u8]) -> Result<Vec<Bytes>, ReadError> {
    if line.contains(&b'"') || line.contains(&b'\'') {
        return Err(ReadError::Malformed(
            "quotes in an inline command are not supported: send an array",
        ));
    }
    // A web page can make a browser send commands as the body of a request to a loopback port.
    if line.ends_with(b" HTTP/1.1") || line.ends_with(b" HTTP/1.0") {
        return Err(ReadError::Malformed("expected a command, and got HTTP"));
    }
    let words = line.split(u8::is_ascii_whitespace);
    let words = words.filter(|word| !word.is_empty());
    Ok(words.map(Bytes::copy_from_slice).collect())
}

/// A declared length. That of a null is `None`.
fn length(text: &[u8]) -> Result<Option<usize>, ReadError> {
    match text {
        b"-1" => Ok(None),
        _ => number(text).map(Some),
    }
}

fn number<T: FromStr>(text: &[u8]) -> Result<T, ReadError> {
    let number = str::from_utf8(text).ok().and_then(|text| text.parse().ok());
    number.ok_or(ReadError::Malformed("invalid length or integer"))
}

fn closed() -> ReadError {
    let kind = io::ErrorKind::UnexpectedEof;
    ReadError::Io(io::Error::new(kind, "the connection was closed"))
}

fn over_limit(limit: &str) -> ReadError {
    let report = format!("a Redis message is over the limit of {limit}. Send or ask for less.");
    ReadError::Limit(Error::new(ErrorKind::Limit, report))
}

impl From<io::Error> for ReadError {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}
