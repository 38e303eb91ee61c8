//! Which request headers are credentials.

use super::names::is_credential_header;
use super::placeholder;
use crate::settings::Policy;

impl Policy {
    /// Whether a call that was recorded with this header, once redacted, must have it.
    pub(crate) fn is_credential(&self, name: &str, value: &[u8]) -> bool {
        (is_credential_header(name) || self.redact.has_header(name) || placeholder::is_plain(value))
            && !self.ignore.has_header(name)
            && !self.public.has_header(name)
    }
}
