//! Keeping secrets out of cassettes and reports, in three steps.
//!
//! 1. [`detect`] finds them by their names, looks and neighbours, and the [`registry`] learns them.
//! 2. [`redact`] replaces each with a [`placeholder`], wherever its value appears.
//! 3. [`scan`] searches what is left for known values and for vendors' formats, and only refuses.

mod assignments;
mod candidate;
mod credentials;
mod detect;
mod encodings;
mod filter;
mod finding;
pub(crate) mod format1;
mod jwt;
mod masks;
mod memo;
mod moment;
mod multi_search;
mod originals;
mod place;
pub(crate) mod placeholder;
mod redact;
mod redaction;
mod registry;
mod scan;
mod shapes;
mod spans;
mod stand_in;
mod stems;
mod vendors;
mod words;
mod wrapped;

pub(crate) use detect::{CREDENTIAL_HEADERS, dummy_variants};
pub(crate) use finding::Cause;
pub use finding::Finding;
pub(crate) use originals::Originals;
pub(crate) use registry::SecretRegistry;
pub(crate) use stand_in::{stand_in_jwts, stand_ins};
