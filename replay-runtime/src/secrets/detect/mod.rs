//! Telling secrets from data. [`table`] weighs a name ([`names`]), a value ([`looks`]) and where
//! they appear. The other files bring it the names and values of fields, headers and free text.
//!
//! What these rules find in a request is part of its key. See `docs/secrets.md` before changing
//! them.

pub(crate) mod credentials;
mod dummies;
mod evidence;
mod fields;
mod finder;
mod headers;
mod looks;
pub(crate) mod masks;
pub(crate) mod names;
mod table;
pub(crate) mod text;
pub(super) mod topic;
mod treatment;
mod unreadable;

pub(crate) use dummies::dummy_variants;
pub(super) use fields::{find, find_at, has_nothing};
pub(super) use finder::{Detection, Reason};
pub(crate) use headers::CREDENTIAL_HEADERS;
pub(super) use looks::is_marker;
pub(super) use names::names_a_secret;
pub(super) use unreadable::secret_name_in;
