//! Telling what kind of failure a client's error means.

use std::error::Error;
use std::io;

use crate::exchange::TransportError;
use crate::exchange::TransportErrorKind::{self, Other, Refused, TimedOut};

/// `otherwise` is the kind of an error that nothing tells more about.
pub(in crate::http) fn classify(
    error: &(dyn Error + 'static),
    otherwise: TransportErrorKind,
) -> TransportError {
    if let Some(known) = transport_error(error) {
        return known.clone();
    }
    let mut kind = None;
    let mut root = error;
    for cause in causes(error) {
        // A timeout is one whatever was being done, and a failure to connect is one whatever its
        // cause.
        kind = match (kind, kind_of(cause)) {
            (_, Some(TimedOut)) => Some(TimedOut),
            (outer, inner) => outer.or(inner),
        };
        root = cause;
    }
    let message = match root.downcast_ref::<io::Error>() {
        // The system's own words differ between machines.
        Some(error) if error.raw_os_error().is_some() => error.kind().to_string(),
        _ => root.to_string(),
    };
    TransportError::new(kind.unwrap_or(otherwise), message)
}

/// The failure behind an error, if it has been classified already.
pub(in crate::http) fn transport_error<'e>(
    error: &'e (dyn Error + 'static),
) -> Option<&'e TransportError> {
    causes(error).find_map(|cause| cause.downcast_ref())
}

fn causes<'e>(error: &'e (dyn Error + 'static)) -> impl Iterator<Item = &'e (dyn Error + 'static)> {
    // An `io::Error` gives as its source not the error that it wraps, but that error's source.
    std::iter::successors(Some(error), |&error| {
        match error.downcast_ref::<io::Error>() {
            Some(error) => error.get_ref().map(|inner| inner as _),
            None => error.source(),
        }
    })
}

fn kind_of(error: &(dyn Error + 'static)) -> Option<TransportErrorKind> {
    if let Some(error) = error.downcast_ref::<io::Error>() {
        return Some(TransportErrorKind::from_io(error.kind())).filter(|kind| *kind != Other);
    }
    // hyper-util, reqwest, tower, tokio and tonic have no public type for these, or are not
    // dependencies.
    match &*error.to_string() {
        "client error (Connect)" | "dns error" | "tcp connect error" => Some(Refused),
        "operation timed out"
        | "request timed out"
        | "deadline has elapsed"
        | "Timeout expired" => Some(TimedOut),
        _ => None,
    }
}
