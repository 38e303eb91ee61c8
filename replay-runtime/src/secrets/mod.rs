//! Keeping secrets out of cassettes and reports, in three steps.
//!
//! 1. [`detect`] finds them by their names, looks and neighbours, and the [`registry`] learns them.
//! 2. [`redact`] replaces each with a [`placeholder`], wherever its value appears.
//! 3. [`scan`] searches what is left for known values and for vendors' formats, and only refuses.

pub(crate) mod detect;
mod filter;
mod finding;
pub(crate) mod moment;
mod place;
mod redact;
pub(crate) mod registry;
mod reissued;
pub(crate) mod scan;

pub(crate) use detect::{CREDENTIAL_HEADERS, dummy_variants};
pub(crate) use finding::Cause;
pub use finding::Finding;
pub(crate) use redact::blanked_numbers;
pub(crate) use registry::SecretRegistry;
pub(crate) use reissued::reissued;
