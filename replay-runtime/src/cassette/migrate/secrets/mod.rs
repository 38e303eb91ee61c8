//! How format 1 redacted a request on the way to its key.

mod finder;
mod looks;
mod names;
mod redactor;

pub(super) use self::redactor::{Redactor, without_dummies};
