//! An HTTP/1.1 request as an upstream read it off the wire.

use std::io;

use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt};

#[derive(Clone, Debug, Default)]
pub struct Seen {
    /// How many requests the upstream had before this one.
    pub index: usize,
    pub method: String,
    pub target: String,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Seen {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers
            .iter()
            .find(|(held, _)| held.eq_ignore_ascii_case(name))
            .map(|(_, value)| value.as_str())
    }

    pub async fn read(wire: &mut (impl AsyncBufRead + Unpin)) -> io::Result<Self> {
        let start = line(wire).await?;
        let mut words = start.split(' ').map(str::to_owned);
        let (method, target) = words
            .next()
            .zip(words.next())
            .ok_or(io::ErrorKind::InvalidData)?;
        let mut seen = Self {
            method,
            target,
            ..Self::default()
        };
        while let Some((name, value)) = line(wire).await?.split_once(':') {
            seen.headers
                .push((name.to_owned(), value.trim().to_owned()));
        }
        if seen.header("transfer-encoding").is_some() {
            seen.read_chunks(wire).await?;
        } else if let Some(length) = seen.header("content-length") {
            wire.take(length.parse().unwrap())
                .read_to_end(&mut seen.body)
                .await?;
        }
        Ok(seen)
    }

    async fn read_chunks(&mut self, wire: &mut (impl AsyncBufRead + Unpin)) -> io::Result<()> {
        loop {
            let size = u64::from_str_radix(&line(wire).await?, 16).unwrap();
            wire.take(size).read_to_end(&mut self.body).await?;
            line(wire).await?;
            if size == 0 {
                return Ok(());
            }
        }
    }
}

async fn line(wire: &mut (impl AsyncBufRead + Unpin)) -> io::Result<String> {
    let mut line = Vec::new();
    match wire.read_until(b'\n', &mut line).await? {
        0 => Err(io::ErrorKind::UnexpectedEof.into()),
        _ => Ok(String::from_utf8_lossy(&line).trim_end().to_owned()),
    }
}
