//! The ways in which a connection fails, and their words in a cassette.

use std::fmt;
use std::io::{self, ErrorKind};
use std::time::Duration;

/// The system's own words and numbers differ between machines.
const WORDS: [(ErrorKind, &str); 7] = [
    (ErrorKind::ConnectionRefused, "refused"),
    (ErrorKind::HostUnreachable, "host unreachable"),
    (ErrorKind::NetworkUnreachable, "network unreachable"),
    (ErrorKind::AddrNotAvailable, "address not available"),
    (ErrorKind::PermissionDenied, "permission denied"),
    (ErrorKind::NotFound, "no such file"),
    (ErrorKind::TimedOut, "no answer"),
];

/// Why a connection was not made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Failure {
    /// `TimedOut` is for a server that never answers, so that the client's own timer decides.
    pub(super) kind: ErrorKind,
    /// How long that took to show, in whole seconds.
    pub(super) delay: Duration,
}

impl Failure {
    pub(super) const REFUSED: Self = Self::at_once(ErrorKind::ConnectionRefused);
    #[cfg(unix)]
    pub(super) const NO_ANSWER: Self = Self::at_once(ErrorKind::TimedOut);

    pub(super) const fn at_once(kind: ErrorKind) -> Self {
        Self {
            kind,
            delay: Duration::ZERO,
        }
    }

    pub(super) fn new(error: &io::Error, took: Duration) -> Self {
        let known = WORDS.iter().find(|(kind, _)| *kind == error.kind());
        match known.map_or(ErrorKind::HostUnreachable, |(kind, _)| *kind) {
            ErrorKind::TimedOut => Self::at_once(ErrorKind::TimedOut),
            kind => Self {
                kind,
                delay: Duration::from_secs(took.as_secs()),
            },
        }
    }

    pub(super) fn parse(text: &str) -> Option<Self> {
        let (words, seconds) = text.split_once(" after ").unwrap_or((text, "0 s"));
        let (kind, _) = WORDS.iter().find(|(_, own)| *own == words)?;
        let seconds: u16 = seconds.strip_suffix(" s")?.parse().ok()?;
        Some(Self {
            kind: *kind,
            delay: Duration::from_secs(seconds.into()),
        })
    }

    /// The error as `connect` gives it.
    #[cfg(unix)]
    pub(super) fn to_error(self) -> io::Error {
        use rustix::io::Errno;

        io::Error::from(match self.kind {
            ErrorKind::ConnectionRefused => Errno::CONNREFUSED,
            ErrorKind::NetworkUnreachable => Errno::NETUNREACH,
            ErrorKind::AddrNotAvailable => Errno::ADDRNOTAVAIL,
            ErrorKind::PermissionDenied => Errno::ACCESS,
            ErrorKind::NotFound => Errno::NOENT,
            ErrorKind::TimedOut => Errno::TIMEDOUT,
            _ => Errno::HOSTUNREACH,
        })
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words = WORDS.iter().find(|(kind, _)| *kind == self.kind);
        f.write_str(words.map_or("", |(_, words)| words))?;
        match self.delay.as_secs() {
            0 => Ok(()),
            seconds => write!(f, " after {seconds} s"),
        }
    }
}
