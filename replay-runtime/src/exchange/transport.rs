//! Failures of a service, or of the way to it.

use std::{fmt, io};

/// A failure of the service or of the way to it. It is recorded and replayed like any other answer.
///
/// ```
/// use replay_runtime::{Response, TransportError, TransportErrorKind};
///
/// let failure = TransportError::new(TransportErrorKind::CutShort, "the peer left");
/// let response = Response::new().with_chunk("half of a").with_error(failure);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TransportError {
    kind: TransportErrorKind,
    pub(crate) message: String,
    /// `cargo cassette faults` has made it up.
    pub(crate) is_injected: bool,
}

/// The class of a [`TransportError`].
///
/// ```
/// assert_eq!(replay_runtime::TransportErrorKind::Refused.as_str(), "refused");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TransportErrorKind {
    /// No connection was made: it was refused, the name did not resolve, or TLS failed.
    Refused,
    /// The connection broke.
    Reset,
    /// The answer ended before it was whole.
    CutShort,
    /// The transport's own time limit passed.
    TimedOut,
    /// The caller gave up while waiting. Replay waits for it to give up again.
    Cancelled,
    /// The caller dropped the stream before its end.
    Incomplete,
    /// Anything else.
    Other,
}

impl TransportErrorKind {
    pub(crate) const ALL: [Self; 7] = [
        Self::Refused,
        Self::Reset,
        Self::CutShort,
        Self::TimedOut,
        Self::Cancelled,
        Self::Incomplete,
        Self::Other,
    ];

    /// The name that a cassette gives this kind.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// assert_eq!(TransportErrorKind::CutShort.as_str(), "cut-short");
    /// ```
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Refused => "refused",
            Self::Reset => "reset",
            Self::CutShort => "cut-short",
            Self::TimedOut => "timed-out",
            Self::Cancelled => "cancelled",
            Self::Incomplete => "incomplete",
            Self::Other => "other",
        }
    }

    pub(crate) fn from_io(kind: io::ErrorKind) -> Self {
        use io::ErrorKind as Io;
        match kind {
            Io::ConnectionRefused | Io::HostUnreachable | Io::NetworkUnreachable => Self::Refused,
            Io::ConnectionReset | Io::ConnectionAborted | Io::BrokenPipe => Self::Reset,
            Io::UnexpectedEof => Self::CutShort,
            // A socket's read timeout is `WouldBlock` on Unix.
            Io::TimedOut | Io::WouldBlock => Self::TimedOut,
            _ => Self::Other,
        }
    }
}

impl TransportError {
    /// A failure of this kind. The message is stored, after redaction.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// let failure = TransportError::new(TransportErrorKind::TimedOut, "no answer in 5 s");
    /// assert_eq!(std::io::Error::from(failure).kind(), std::io::ErrorKind::TimedOut);
    /// ```
    pub fn new(kind: TransportErrorKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
            is_injected: false,
        }
    }

    pub(crate) fn injected(kind: TransportErrorKind, message: &str) -> Self {
        Self {
            is_injected: true,
            ..Self::new(kind, message)
        }
    }

    /// The class of this failure.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// let failure = TransportError::from(std::io::Error::from(std::io::ErrorKind::ConnectionRefused));
    /// assert_eq!(failure.kind(), TransportErrorKind::Refused);
    /// ```
    pub fn kind(&self) -> TransportErrorKind {
        self.kind
    }

    /// What the transport said.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// let failure = TransportError::new(TransportErrorKind::Reset, "the peer left");
    /// assert_eq!(failure.message(), "the peer left");
    /// ```
    pub fn message(&self) -> &str {
        &self.message
    }
}

impl From<io::Error> for TransportError {
    fn from(error: io::Error) -> Self {
        Self::new(TransportErrorKind::from_io(error.kind()), error.to_string())
    }
}

impl From<TransportError> for io::Error {
    fn from(error: TransportError) -> Self {
        let kind = match error.kind {
            TransportErrorKind::Refused => io::ErrorKind::ConnectionRefused,
            TransportErrorKind::Reset => io::ErrorKind::ConnectionReset,
            TransportErrorKind::CutShort | TransportErrorKind::Incomplete => {
                io::ErrorKind::UnexpectedEof
            }
            TransportErrorKind::TimedOut | TransportErrorKind::Cancelled => io::ErrorKind::TimedOut,
            TransportErrorKind::Other => io::ErrorKind::Other,
        };
        Self::new(kind, error)
    }
}

impl fmt::Display for TransportError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.message.is_empty() {
            self.kind.as_str()
        } else {
            &self.message
        })
    }
}

impl std::error::Error for TransportError {}
