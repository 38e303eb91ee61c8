//! One recorded call.

use crate::exchange::{Error, Request, Response, short_digest};
use crate::matching::Indexed;
use crate::matching::Prepared;
use crate::matching::index::credentials;
use crate::order::placement::Placement;
use crate::protocol::{self, KeyRules, Protocol};
use crate::settings::Policy;

/// One recorded call.
#[derive(Clone, Debug)]
pub struct Entry {
    pub(crate) match_digest: String,
    pub(crate) policy_digest: Option<String>,
    pub(crate) provider_version: Option<String>,
    pub(crate) key_rules: KeyRules,
    pub(crate) placement: Placement,
    pub(crate) request: StoredRequest,
    pub(crate) response: Response,
    pub(crate) line: Option<usize>,
}

/// What an entry keeps of its request.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum StoredRequest {
    Open(Request),
    Sealed {
        action: String,
        /// Short digests of the names of its credential headers.
        credentials: Vec<String>,
    },
}

impl Entry {
    /// The redacted, normalised request. A sealed entry has none.
    pub fn request(&self) -> Option<&Request> {
        self.request.as_open()
    }

    /// The request's action, which a sealed entry has too.
    pub fn action(&self) -> &str {
        match &self.request {
            StoredRequest::Open(request) => &request.action,
            StoredRequest::Sealed { action, .. } => action,
        }
    }

    /// The filtered, redacted response.
    pub fn response(&self) -> &Response {
        &self.response
    }

    /// The SHA-256 of the match key, as the file has it. Only a sealed entry is matched by it.
    pub fn match_digest(&self) -> &str {
        &self.match_digest
    }

    /// The digest of the response settings that it was recorded under, if there were any.
    pub fn policy_digest(&self) -> Option<&str> {
        self.policy_digest.as_deref()
    }

    /// The `version` that it was recorded under.
    pub fn provider_version(&self) -> Option<&str> {
        self.provider_version.as_deref()
    }

    /// The line where it starts, if it was read from a file.
    pub fn line(&self) -> Option<usize> {
        self.line
    }

    /// The rules of an entry in format 2 that names none. Only a person leaves out the digest.
    pub(super) fn implied_key_rules(match_digest: &str) -> KeyRules {
        if match_digest.is_empty() {
            KeyRules::Foreign
        } else {
            KeyRules::Format2
        }
    }

    /// Whether its recording says nothing of when it came among the other calls.
    pub(crate) fn has_free_order(&self) -> bool {
        self.key_rules != KeyRules::Format2
    }

    /// What the calls that it answers have in common.
    pub(crate) fn key(&self, policy: &Policy) -> Result<Vec<u8>, Error> {
        match self.request() {
            Some(stored) => Prepared::from_stored(stored, self.key_rules, policy)?.key(),
            None => Ok(self.match_digest().into()),
        }
    }

    /// The rules of its protocol.
    pub(crate) fn rules(&self) -> &'static dyn Protocol {
        self.request.rules(&self.response)
    }

    /// Whether it was recorded under this policy and this provider version.
    pub(crate) fn is_current(&self, policy: &Policy) -> bool {
        self.policy_digest == policy.digest && self.provider_version == policy.settings.version
    }

    /// The line that names this call in reports.
    pub(crate) fn title(&self) -> String {
        match &self.request {
            StoredRequest::Open(request) => request.title(),
            StoredRequest::Sealed { action, .. } => {
                let digest: String = self.match_digest.chars().take(12).collect();
                format!("{action} (sealed, {digest})")
            }
        }
    }
}

impl Indexed for Entry {
    fn request(&self) -> Option<&Request> {
        self.request.as_open()
    }

    fn response(&self) -> &Response {
        &self.response
    }

    fn match_digest(&self) -> &str {
        &self.match_digest
    }

    fn key_rules(&self) -> KeyRules {
        self.key_rules
    }
}

/// An entry's line in a file is not part of it.
impl PartialEq for Entry {
    fn eq(&self, other: &Self) -> bool {
        self.match_digest == other.match_digest
            && self.policy_digest == other.policy_digest
            && self.provider_version == other.provider_version
            && self.key_rules == other.key_rules
            && self.placement == other.placement
            && self.request == other.request
            && self.response == other.response
    }
}

impl Eq for Entry {}

impl StoredRequest {
    pub(super) fn sealed(request: &Request, policy: &Policy) -> Self {
        let mut credentials: Vec<String> = request
            .headers
            .iter()
            .filter(|(name, value)| {
                policy.is_credential(name, value) && !credentials::is_empty(name, value)
            })
            .map(|(name, _)| short_digest(name))
            .collect();
        credentials.dedup();
        Self::Sealed {
            action: request.action.clone(),
            credentials,
        }
    }

    pub(crate) fn as_open(&self) -> Option<&Request> {
        match self {
            Self::Open(request) => Some(request),
            Self::Sealed { .. } => None,
        }
    }

    /// The rules of its protocol, which a sealed request does not name.
    pub(super) fn rules(&self, response: &Response) -> &'static dyn Protocol {
        self.as_open()
            .map_or_else(|| protocol::guess(response), Request::rules)
    }
}
