//! The kinds of finding that `cargo cassette faults` has, as `accept_findings` names them.

use crate::exchange::{Error, ErrorKind, did_you_mean, shorten};

/// A way in which code can mishandle a failed call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FindingKind {
    /// The package's own code panicked, outside test code.
    Panic,
    /// The test did not end.
    Hang,
    /// A call was repeated past any sane bound while it kept failing.
    EndlessRetry,
    /// A call that is not idempotent was sent again after its answer was lost.
    UnsafeRetry,
    /// The call got no answer, and its client did not give up.
    NoTimeout,
    /// The call failed and was not retried, and the test still passed.
    Ignored,
}

impl FindingKind {
    /// All kinds, in the order of a summary.
    pub const ALL: [Self; 6] = [
        Self::Panic,
        Self::Hang,
        Self::EndlessRetry,
        Self::UnsafeRetry,
        Self::NoTimeout,
        Self::Ignored,
    ];

    /// Its name in a summary and in the setting.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Panic => "panic",
            Self::Hang => "hang",
            Self::EndlessRetry => "endless-retry",
            Self::UnsafeRetry => "unsafe-retry",
            Self::NoTimeout => "no-timeout",
            Self::Ignored => "ignored",
        }
    }

    /// The kind that an item of `accept_findings` starts with, and the rest of it.
    pub fn split(item: &str) -> (Option<Self>, &str) {
        let (name, rest) = item.split_once(' ').unwrap_or((item, ""));
        let kind = Self::ALL.into_iter().find(|kind| kind.as_str() == name);
        (kind, rest.trim())
    }
}

pub(super) fn check_accepted(item: &str) -> Result<(), Error> {
    if FindingKind::split(item).0.is_some() {
        return Ok(());
    }
    let names = FindingKind::ALL.map(FindingKind::as_str);
    let report = format!(
        "`accept_findings` has `{}`. {}An item starts with one of: {}",
        shorten(item, 80),
        did_you_mean(item.split(' ').next().unwrap_or_default(), &names),
        names.join(", ")
    );
    Err(Error::new(ErrorKind::Settings, report))
}
