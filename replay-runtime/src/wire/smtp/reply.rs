//! A server's reply, on the wire and in a cassette.

use std::fmt;

use bytes::BytesMut;

use crate::cassette::Cassette;
use crate::exchange::Response;
use crate::protocol::smtp::NAME;
use crate::wire::connection::{Connection, Malformed, WireError};

/// The longest command or line of a reply. RFC 4954 asks for 12,288 bytes in a login.
pub(super) const LONGEST_LINE: usize = 16 << 10;

const MOST_LINES: usize = 200;

pub(super) const UNREADABLE: &str = "its reply does not start with a code such as 250";

/// A code and its text. A cassette has them as `250 first line\nsecond line`.
pub(super) struct Reply {
    pub(super) code: u16,
    pub(super) lines: Vec<String>,
}

impl Reply {
    pub(super) fn new(code: u16, text: &str) -> Self {
        let lines = text.split('\n').map(|line| line.replace('\r', ""));
        Self {
            code,
            lines: lines.take(MOST_LINES).collect(),
        }
    }

    pub(super) fn ok() -> Self {
        Self::new(250, "OK")
    }

    pub(super) fn is_positive(&self) -> bool {
        self.code / 100 == 2
    }

    pub(super) async fn read(server: &mut Connection) -> Result<Self, WireError> {
        let mut lines = Vec::new();
        while lines.len() < MOST_LINES {
            let line = read_line(server).await?;
            let code = code_of(&line).ok_or_else(|| Malformed::new(UNREADABLE))?;
            lines.push(line.get(4..).unwrap_or_default().replace('\r', ""));
            if !line[3..].starts_with('-') {
                return Ok(Self { code, lines });
            }
        }
        Err(Malformed(format!("its reply has over {MOST_LINES} lines")).into())
    }

    pub(super) fn write(&self, out: &mut BytesMut) {
        for (index, line) in self.lines.iter().enumerate() {
            let sign = if index + 1 < self.lines.len() {
                '-'
            } else {
                ' '
            };
            out.extend_from_slice(format!("{}{sign}{line}\r\n", self.code).as_bytes());
        }
    }

    pub(super) fn parse(stored: &str) -> Option<Self> {
        let text = stored.get(4..).unwrap_or_default();
        Some(Self::new(code_of(stored)?, text))
    }

    pub(super) fn into_response(self) -> Response {
        Response::new().with_chunk(self.to_string())
    }

    pub(super) fn of(response: &Response) -> Option<Self> {
        Self::parse(&String::from_utf8_lossy(&response.body()))
    }
}

impl fmt::Display for Reply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.code, self.lines.join("\n"))
    }
}

fn code_of(line: &str) -> Option<u16> {
    let (code, rest) = line.split_at_checked(3)?;
    let is_apart = rest.is_empty() || rest.starts_with([' ', '-']);
    code.parse()
        .ok()
        .filter(|code| is_apart && (200..600).contains(code))
}

/// One line, without its end.
pub(super) async fn read_line(peer: &mut Connection) -> Result<String, WireError> {
    let too_long = || Malformed(format!("a line is longer than {LONGEST_LINE} bytes"));
    let line = peer.line(LONGEST_LINE).await?.ok_or_else(too_long)?;
    let text = String::from_utf8_lossy(&line);
    Ok(text.trim_end_matches(['\r', '\n']).to_owned())
}

/// Whether a server's first line is a mail server's. That of FTP has the same code.
pub(super) fn is_greeting(bytes: &[u8]) -> Option<bool> {
    let is_known = |code: &&[u8]| code.starts_with(&bytes[..bytes.len().min(3)]);
    if ![&b"220"[..], b"421", b"554"].iter().any(is_known) {
        return Some(false);
    }
    let line = String::from_utf8_lossy(bytes.get(3..)?).to_ascii_uppercase();
    Some(line.contains("SMTP") || !line.contains("FTP"))
}

/// The index of each entry that can't be replayed, and why.
pub(super) fn flaws(cassette: &Cassette) -> Vec<(usize, String)> {
    let mut flaws = Vec::new();
    for (index, entry) in cassette.entries().iter().enumerate() {
        let is_own = entry.request().is_some_and(|own| own.protocol == NAME);
        let response = entry.response();
        if is_own && response.error.is_none() && Reply::of(response).is_none() {
            flaws.push((index, UNREADABLE.to_owned()));
        }
    }
    flaws
}
