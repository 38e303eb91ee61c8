//! Which call of a run fails, and how.

use std::fmt;
use std::str::FromStr;

use crate::exchange::{Error, ErrorKind, shorten};
use crate::protocol::injection::Injection;

/// Ends the text of a plan whose injection every retry meets too.
const LASTING: &str = ":always";

/// One injection for one call, written `2:lost` or `2:503:always`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InjectionPlan {
    /// Counts from 1, in the cassette. The order of a run's calls may vary.
    call: usize,
    pub(super) injection: Injection,
    is_lasting: bool,
}

impl InjectionPlan {
    /// `None` unless `name` is that of an injection.
    pub(super) fn new(call: usize, name: &str) -> Option<Self> {
        let mut injections = Injection::ALL.into_iter();
        Some(Self {
            call,
            injection: injections.find(|known| known.as_str() == name)?,
            is_lasting: false,
        })
    }

    /// This plan, with the injection repeated for every retry.
    #[must_use]
    pub fn lasting(self) -> Self {
        Self {
            is_lasting: true,
            ..self
        }
    }

    /// Whether every retry meets the injection too.
    pub fn is_lasting(&self) -> bool {
        self.is_lasting
    }

    /// Whether a caller may have to wait for the injected failure.
    pub fn is_slow(&self) -> bool {
        self.injection == Injection::TimedOut
    }

    /// The number of the call's entry.
    pub fn call(&self) -> usize {
        self.call
    }

    /// The injection's name.
    pub fn injection_name(&self) -> &'static str {
        self.injection.as_str()
    }
}

impl FromStr for InjectionPlan {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let once = text.strip_suffix(LASTING);
        let read = || {
            let (call, name) = once.unwrap_or(text).split_once(':')?;
            let plan = Self::new(call.parse().ok().filter(|call| *call > 0)?, name)?;
            Some(once.map_or(plan, |_| plan.lasting()))
        };
        read().ok_or_else(|| {
            let report = format!(
                "`{}` is no fault. Write a call's number and a fault, as in `2:lost` or \
                 `2:503{LASTING}`. The faults are: {}",
                shorten(text, 40),
                Injection::ALL.map(Injection::as_str).join(", ")
            );
            Error::new(ErrorKind::Settings, report)
        })
    }
}

impl fmt::Display for InjectionPlan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lasting = if self.is_lasting { LASTING } else { "" };
        write!(f, "{}:{}{lasting}", self.call, self.injection_name())
    }
}
