//! What rehearsal has seen to vary in a stored request.
//!
//! Such a request is a pattern with *holes*: placeholders that have a [`Shape`]. The first place of
//! a hole takes any value of that shape, and every later place must have the same value. [`Fit`]
//! compares a call with a pattern, and [`Learner`] makes a pattern from two runs of one call.

mod differences;
mod fit;
mod items;
mod learner;
mod lesson;
pub(super) mod literals;
mod pattern;
mod shape;
pub(super) mod time_shape;
mod tokens;

use std::collections::BTreeMap;

pub(crate) use self::fit::{Filled, Fit};
pub(crate) use self::learner::Learner;
pub(crate) use self::lesson::Lesson;

pub(crate) use self::literals::Literals;
pub(crate) use self::pattern::{secret_holes, with_holes};
pub(crate) use self::shape::Shape;
pub(crate) use self::time_shape::Span;
use super::Placeholder;

/// What may vary in the request of one entry.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Learned {
    /// The holes of its request.
    pub(crate) shapes: BTreeMap<Placeholder, Shape>,
    /// The places whose items come in any order, each with how many items move together. The items
    /// of a text are its words.
    pub(crate) unordered: BTreeMap<String, usize>,
    /// It may change places with the neighbouring turns of its conversation that have this too.
    pub(crate) any_order: bool,
}

impl Learned {
    /// Whether a call must be fitted to the request before the two can be compared.
    pub(crate) fn is_pattern(&self) -> bool {
        !self.shapes.is_empty() || !self.unordered.is_empty()
    }
}
