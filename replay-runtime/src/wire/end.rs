//! Why a session is over, and what that does to the test.

use std::io;

use super::connection::{Malformed, WireError};
use super::stand_in::StandIn;
use crate::exchange::{Error, ErrorKind, TransportError, TransportErrorKind};
use crate::syntax::too_large;

/// What ends a client's session.
pub(super) enum End {
    /// The client has left, or the connection to the real server has failed.
    Closed,
    /// The client has broken the protocol.
    Malformed(Malformed),
    Fault(Error),
}

impl End {
    /// Fails the test if there is cause, and gives the report that the client is to get.
    pub(super) fn report(self, stand_in: &StandIn, protocol: &str) -> Option<String> {
        let error = match self {
            Self::Closed => return None,
            Self::Fault(error) => error,
            Self::Malformed(problem) => {
                let report = format!(
                    "a client has broken the {protocol} protocol: {problem}. If it speaks \
                     another, wrap its code in `replay_runtime::call`, or use `pass_through`."
                );
                Error::new(ErrorKind::Uninspectable, report)
            }
        };
        Some(stand_in.fault(error).to_string())
    }
}

impl From<io::Error> for End {
    fn from(_: io::Error) -> Self {
        Self::Closed
    }
}

impl From<Malformed> for End {
    fn from(problem: Malformed) -> Self {
        Self::Malformed(problem)
    }
}

/// For what is read from the client.
impl From<WireError> for End {
    fn from(error: WireError) -> Self {
        match error {
            WireError::Io(_) => Self::Closed,
            WireError::Malformed(problem) => Self::Malformed(problem),
            WireError::TooLarge(_) => Self::Fault(too_large()),
        }
    }
}

impl From<Error> for End {
    fn from(error: Error) -> Self {
        match error.transport() {
            Some(_) => Self::Closed,
            None => Self::Fault(error),
        }
    }
}

/// The error for a real server that can't be reached.
pub(super) fn refused(cause: impl ToString) -> Error {
    TransportError::new(TransportErrorKind::Refused, cause.to_string()).into()
}

/// The error for what is read from a real server. One that is not its connection's fails the test.
pub(super) fn from_server(error: WireError, protocol: &str) -> Error {
    match error {
        WireError::Io(error) => TransportError::from(error).into(),
        WireError::TooLarge(_) => too_large(),
        WireError::Malformed(problem) => {
            let report = format!(
                "the real server has broken the {protocol} protocol: {problem}. Check its URL."
            );
            Error::new(ErrorKind::Uninspectable, report)
        }
    }
}
