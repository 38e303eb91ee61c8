//! What matching needs to know of a cassette's entry.

use super::headers::Binding;
use crate::exchange::{Request, Response};
use crate::matching::KeyRules;
use crate::values::template::Blank;

use crate::values::learned::Learned;

/// An entry of a cassette.
pub(crate) trait Indexed {
    /// The stored request, unless the entry is sealed.
    fn request(&self) -> Option<&Request>;

    fn response(&self) -> &Response;

    /// The digest of its key.
    fn match_digest(&self) -> &str;

    fn key_rules(&self) -> KeyRules;

    fn binding(&self) -> Binding;

    fn learned(&self) -> &Learned;

    /// Whether other rules than today's chose its secrets, so that a `REDACTED` takes any value.
    fn has_other_secrets(&self) -> bool;

    /// Where a sealed request had secrets, if the entry says so.
    fn blanks(&self) -> Option<&[Blank]>;
}
