//! The modes of a run.

use std::fmt;
use std::str::FromStr;

use crate::exchange::{Error, ErrorKind, did_you_mean, shorten};

/// What a run does with its calls. The `RECORD` variable chooses it.
///
/// ```
/// use replay_runtime::{Broker, MemoryStore, Mode};
///
/// let builder = Broker::builder(MemoryStore::new()).mode(Mode::from_env()?);
/// # Ok::<(), replay_runtime::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Mode {
    /// Never goes live and never writes. `RECORD` is unset, empty, `0`, `false` or `replay`.
    #[default]
    Replay,
    /// Every call goes live, and the cassette is replaced. `RECORD` is `1`, `true` or `record`.
    Record,
    /// Only misses go live, and are added. Unused entries are removed.
    Auto,
    /// Recorded calls, mutating ones too, go live and are compared with the cassette. Never writes.
    Verify,
    /// Every call goes live. No cassette is read or written.
    Live,
}

/// The rest of the broker asks these questions, and names no mode.
impl Mode {
    /// Whether calls are looked up in the cassette.
    pub(crate) fn replays(self) -> bool {
        !matches!(self, Self::Record | Self::Live)
    }

    /// Whether a call that is not recorded goes live, and the cassette is saved.
    pub(crate) fn records(self) -> bool {
        matches!(self, Self::Record | Self::Auto)
    }

    /// Whether some calls are replayed, and others recorded.
    pub(crate) fn mixes(self) -> bool {
        self == Self::Auto
    }

    /// Whether recorded calls go live too, to be compared.
    pub(crate) fn verifies(self) -> bool {
        self == Self::Verify
    }

    /// Whether any call may reach its service.
    pub(crate) fn goes_live(self) -> bool {
        self != Self::Replay
    }
}

impl FromStr for Mode {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match &text.trim().to_ascii_lowercase()[..] {
            "" | "0" | "false" | "replay" => Ok(Self::Replay),
            "1" | "true" | "record" => Ok(Self::Record),
            "auto" => Ok(Self::Auto),
            "verify" => Ok(Self::Verify),
            "live" => Ok(Self::Live),
            other => Err(Error::new(
                ErrorKind::Settings,
                format!(
                    "RECORD={} is not a mode. {}The valid values are:\n  \
                     0, false, replay (or unset)  answer from the cassette\n  \
                     1, true, record              go live and replace the cassette\n  \
                     auto                         go live only for calls that are not recorded\n  \
                     verify                       go live and compare with the cassette\n  \
                     live                         go live, with no cassette",
                    shorten(text.trim(), 40),
                    did_you_mean(other, &["replay", "record", "auto", "verify", "live"]),
                ),
            )),
        }
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Replay => "replay",
            Self::Record => "record",
            Self::Auto => "auto",
            Self::Verify => "verify",
            Self::Live => "live",
        })
    }
}
