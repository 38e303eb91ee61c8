//! Errors, and their classes.

use std::fmt;

use super::{TransportError, printable};

/// Why a call, a cassette or a test was refused.
///
/// `Display` and `Debug` both give the full report, with secrets replaced.
///
/// ```
/// use replay_runtime::{Broker, ErrorKind, MemoryStore};
///
/// let error = Broker::builder(MemoryStore::new()).build().unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::MissingCassette);
/// assert!(error.to_string().contains("RECORD=1"));
/// ```
#[derive(Clone)]
pub struct Error {
    kind: ErrorKind,
    /// The report: a headline, and then any detail from the next line on.
    report: String,
    headline_length: usize,
    /// A broker has it among its faults.
    is_noted: bool,
    transport: Option<TransportError>,
    flaw: Option<Box<FileFlaw>>,
}

/// What is wrong with a cassette's file, and where.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileFlaw {
    /// The file, as its store names it.
    pub file: String,
    /// Counted from 1.
    pub line: usize,
    /// What is wrong there, and how to mend it.
    pub cause: String,
}

/// The flaw in a file that `error` reports, if it reports one.
pub fn file_flaw(error: &Error) -> Option<&FileFlaw> {
    error.flaw.as_deref()
}

/// The class of an [`Error`].
///
/// ```
/// assert_eq!(replay_runtime::ErrorKind::Miss.as_str(), "miss");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The cassette holds no unused entry for the call.
    Miss,
    /// The test ended without making a recorded call.
    Unused,
    /// Under `ordered`, a call came before its turn.
    OutOfOrder,
    /// The caller read past the point where the recorded stream was dropped. This does not fail
    /// the test by itself.
    Incomplete,
    /// The entry was recorded under other `redact`, `public`, `drop`, `keep` or filter settings.
    PolicyMismatch,
    /// The entry was recorded under another provider `version`.
    VersionMismatch,
    /// `origins`, `read_only`, `max_calls` or an `admit` closure refused the call.
    Admission,
    /// A secret was sent to the wrong origin, or a credential is missing.
    Credentials,
    /// The idempotency key of a mutating call was not confirmed.
    Checkpoint,
    /// A live call would have carried a replayed placeholder.
    Placeholder,
    /// A secret would have been stored.
    Secret,
    /// A body could not be inspected or filtered.
    Uninspectable,
    /// A body or a file is past a size or nesting limit.
    Limit,
    /// `RECORD=verify` found a breaking change.
    Drift,
    /// There is no cassette to replay.
    MissingCassette,
    /// The cassette can't be parsed.
    Corrupt,
    /// A file or a socket failed.
    Io,
    /// A setting or an environment variable is wrong.
    Settings,
    /// No running test owns the call.
    NoBroker,
    /// A call must go live, and nothing can make it.
    NoResponder,
    /// The arguments or the result of a [`call`](crate::call) don't fit JSON.
    Serde,
    /// The service failed, now or when it was recorded. This does not fail the test by itself.
    Transport,
    /// Under `intercept`, something that can't be recorded was kept from the network.
    Blocked,
}

impl ErrorKind {
    /// The value that HTTP adapters put in `x-cassette-error`.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// assert_eq!(ErrorKind::OutOfOrder.as_str(), "out-of-order");
    /// ```
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Miss => "miss",
            Self::Unused => "unused",
            Self::OutOfOrder => "out-of-order",
            Self::Incomplete => "incomplete",
            Self::PolicyMismatch => "policy-mismatch",
            Self::VersionMismatch => "version-mismatch",
            Self::Admission => "admission",
            Self::Credentials => "credentials",
            Self::Checkpoint => "checkpoint",
            Self::Placeholder => "placeholder",
            Self::Secret => "secret",
            Self::Uninspectable => "uninspectable",
            Self::Limit => "limit",
            Self::Drift => "drift",
            Self::MissingCassette => "missing-cassette",
            Self::Corrupt => "corrupt",
            Self::Io => "io",
            Self::Settings => "settings",
            Self::NoBroker => "no-broker",
            Self::NoResponder => "no-responder",
            Self::Serde => "serde",
            Self::Transport => "transport",
            Self::Blocked => "blocked",
        }
    }
}

impl Error {
    /// An error with this report, for a custom [`CassetteStore`](crate::CassetteStore).
    ///
    /// ```
    /// # use replay_runtime::*;
    /// let error = Error::new(ErrorKind::Io, "the bucket is gone");
    /// assert_eq!(error.to_string(), "the bucket is gone");
    /// ```
    pub fn new(kind: ErrorKind, report: impl AsRef<str>) -> Self {
        let report = printable(report.as_ref()).into_owned();
        Self {
            kind,
            headline_length: report.len(),
            report,
            is_noted: false,
            transport: None,
            flaw: None,
        }
    }

    pub(crate) fn in_file(kind: ErrorKind, flaw: FileFlaw) -> Self {
        let report = format!("{}, line {}: {}", flaw.file, flaw.line, flaw.cause);
        Self {
            flaw: Some(Box::new(flaw)),
            ..Self::new(kind, report)
        }
    }

    /// Adds what follows the headline: the evidence, and what to do.
    pub(crate) fn with_detail(mut self, detail: impl AsRef<str>) -> Self {
        self.report.push('\n');
        self.report.push_str(&printable(detail.as_ref()));
        self
    }

    pub(crate) fn headline(&self) -> &str {
        &self.report[..self.headline_length]
    }

    pub(crate) fn detail(&self) -> &str {
        self.report.get(self.headline_length + 1..).unwrap_or("")
    }

    /// Marks it as one of a broker's faults, so that it is not reported twice.
    pub(crate) fn noted(mut self) -> Self {
        self.is_noted = true;
        self
    }

    pub(crate) fn is_noted(&self) -> bool {
        self.is_noted
    }

    /// The class of this error.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// let error = Cassette::from_bytes("{").unwrap_err();
    /// assert_eq!(error.kind(), ErrorKind::Corrupt);
    /// ```
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The service's failure, if the kind is [`ErrorKind::Transport`].
    ///
    /// ```
    /// # use replay_runtime::*;
    /// let error = Error::from(TransportError::new(TransportErrorKind::Reset, "the peer left"));
    /// assert_eq!(error.transport().unwrap().kind(), TransportErrorKind::Reset);
    /// ```
    pub fn transport(&self) -> Option<&TransportError> {
        self.transport.as_ref()
    }
}

impl From<TransportError> for Error {
    fn from(error: TransportError) -> Self {
        Self {
            transport: Some(error.clone()),
            ..Self::new(ErrorKind::Transport, error.to_string())
        }
    }
}

impl PartialEq for Error {
    fn eq(&self, other: &Self) -> bool {
        self.kind == other.kind && self.report == other.report && self.transport == other.transport
    }
}

impl Eq for Error {}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.report)
    }
}

// `unwrap` prints `Debug`, and a report with escaped line ends is unreadable.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.report)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.transport.as_ref().map(|error| error as _)
    }
}
