//! What matching needs to know of a cassette's entry.

use crate::exchange::{Request, Response};
use crate::protocol::KeyRules;

/// An entry of a cassette.
pub(crate) trait Indexed {
    /// The stored request, unless the entry is sealed.
    fn request(&self) -> Option<&Request>;

    fn response(&self) -> &Response;

    /// The digest of its key.
    fn match_digest(&self) -> &str;

    fn key_rules(&self) -> KeyRules;
}
