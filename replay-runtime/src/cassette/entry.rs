//! One recorded call.

use super::migrate::Provenance;
use crate::exchange::{Error, Request, Response, short_digest};
use crate::matching::index::credentials;
use crate::matching::index::headers::Binding;
use crate::matching::{Indexed, KeyRules, Prepared};
use crate::order::placement::{Placement, Usage};
use crate::protocol::parts::Role;
use crate::protocol::{self, Protocol};
use crate::secrets;
use crate::settings::Policy;
use crate::syntax::tree::NodeKind;
use crate::values::template::{self, Blank};

use super::format::side_file::Message;
use crate::values::learned::Learned;
use std::borrow::Cow;

use bytes::Bytes;

/// One recorded call.
///
/// ```
/// # let request = replay_runtime::Request::new("http", "GET", "https://shop.test/tea");
/// # let response = replay_runtime::Response::new().with_status(200).with_chunk(r#"{"price":250}"#);
/// # let (cassette, _) = replay_runtime::Cassette::from_exchanges([(request, response)], &Default::default())?;
/// let entry = &cassette.entries()[0];
/// assert_eq!((entry.action(), entry.response().status()), ("GET", Some(200)));
/// # Ok::<(), replay_runtime::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Entry {
    pub(crate) match_digest: String,
    pub(crate) policy_digest: Option<String>,
    pub(crate) provider_version: Option<String>,
    pub(crate) provenance: Provenance,
    pub(crate) placement: Placement,
    pub(crate) learned: Learned,
    pub(crate) is_accepted: bool,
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
        /// Where its key had secrets. Replay blanks the same places, whatever it takes for a secret.
        blanks: Vec<Blank>,
    },
}

impl Entry {
    /// The redacted, normalised request. A sealed entry has none.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// # let (cassette, _) = Cassette::from_exchanges([(Request::new("http", "GET", "https://shop.test/tea"), Response::new().with_status(200).with_chunk(r#"{"price":250}"#))], &Settings::default())?;
    /// let entry = &cassette.entries()[0];
    /// assert_eq!(entry.request().unwrap().target(), "https://shop.test/tea");
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    pub fn request(&self) -> Option<&Request> {
        self.request.as_open()
    }

    /// The request's action, which a sealed entry has too.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// # let (cassette, _) = Cassette::from_exchanges([(Request::new("http", "GET", "https://shop.test/tea"), Response::new().with_status(200).with_chunk(r#"{"price":250}"#))], &Settings::default())?;
    /// let entry = &cassette.entries()[0];
    /// assert_eq!(entry.action(), "GET");
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    pub fn action(&self) -> &str {
        match &self.request {
            StoredRequest::Open(request) => &request.action,
            StoredRequest::Sealed { action, .. } => action,
        }
    }

    /// The filtered, redacted response.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// # let (cassette, _) = Cassette::from_exchanges([(Request::new("http", "GET", "https://shop.test/tea"), Response::new().with_status(200).with_chunk(r#"{"price":250}"#))], &Settings::default())?;
    /// let entry = &cassette.entries()[0];
    /// assert_eq!(entry.response().body(), r#"{"price":250}"#);
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    pub fn response(&self) -> &Response {
        &self.response
    }

    /// The SHA-256 of the match key, as the file has it. Only a sealed entry is matched by it.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// # let (cassette, _) = Cassette::from_exchanges([(Request::new("http", "GET", "https://shop.test/tea"), Response::new().with_status(200).with_chunk(r#"{"price":250}"#))], &Settings::default())?;
    /// let entry = &cassette.entries()[0];
    /// assert_eq!(entry.match_digest().len(), 64);
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    pub fn match_digest(&self) -> &str {
        &self.match_digest
    }

    /// The digest of the response settings that it was recorded under, if there were any.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// # let store = MemoryStore::new();
    /// # let broker = Broker::builder(store.clone()).mode(Mode::Record).redact(["$.owner"]).build()?;
    /// # let entered = broker.enter();
    /// # call("stock", "tea", || [9]);
    /// # drop(entered);
    /// # broker.finish()?;
    /// // It was recorded with `redact`.
    /// let cassette = store.load()?.unwrap();
    /// assert!(cassette.entries()[0].policy_digest().is_some());
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    pub fn policy_digest(&self) -> Option<&str> {
        self.policy_digest.as_deref()
    }

    /// The `version` that it was recorded under.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// # let store = MemoryStore::new();
    /// # let broker = Broker::builder(store.clone()).mode(Mode::Record).version("2026-01").build()?;
    /// # let entered = broker.enter();
    /// # call("stock", "tea", || [9]);
    /// # drop(entered);
    /// # broker.finish()?;
    /// let cassette = store.load()?.unwrap();
    /// assert_eq!(cassette.entries()[0].provider_version(), Some("2026-01"));
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    pub fn provider_version(&self) -> Option<&str> {
        self.provider_version.as_deref()
    }

    /// Whether its request was accepted in `cargo cassette review`, so that its response is the
    /// answer to an older one. Recording it again clears this.
    ///
    /// ```
    /// use replay_runtime::Cassette;
    ///
    /// let cassette = Cassette::from_bytes(
    ///     r#"{"format": 3, "entries": [{"accepted": true, "response": {},
    ///         "request": {"protocol": "queue", "action": "PING", "target": ""}}]}"#,
    /// )?;
    /// assert!(cassette.entries()[0].is_accepted());
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    pub fn is_accepted(&self) -> bool {
        self.is_accepted
    }

    /// The line where it starts, if it was read from a file.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// # let (cassette, _) = Cassette::from_exchanges([(Request::new("http", "GET", "https://shop.test/tea"), Response::new().with_status(200).with_chunk(r#"{"price":250}"#))], &Settings::default())?;
    /// let read = Cassette::from_bytes(cassette.to_bytes()?)?;
    /// assert_eq!(read.entries()[0].line(), Some(4));
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    pub fn line(&self) -> Option<usize> {
        self.line
    }

    pub(crate) fn key_rules(&self) -> KeyRules {
        self.provenance.key_rules()
    }

    /// Whether its recording says nothing of when it came among the other calls.
    pub(crate) fn has_free_order(&self) -> bool {
        self.key_rules() == KeyRules::Loose
    }

    /// Whether it must keep its place among the calls that it could affect.
    pub(crate) fn is_order_bound(&self) -> bool {
        self.is_strict() && self.placement.usage == Usage::Once
    }

    /// Whether it was recorded in today's format, and so holds all that replay checks.
    pub(crate) fn is_strict(&self) -> bool {
        self.provenance == Provenance::Recorded
    }

    /// Its request, or what can be guessed of a sealed one.
    pub(crate) fn known_request(&self) -> Cow<'_, Request> {
        let guess = || Cow::Owned(protocol::guess_request(self.action(), &self.response));
        self.request().map_or_else(guess, Cow::Borrowed)
    }

    /// What the calls that it answers have in common.
    pub(crate) fn key(&self, policy: &Policy) -> Result<Vec<u8>, Error> {
        match self.request() {
            Some(stored) => Prepared::from_stored(stored, self.key_rules(), policy)?.key(),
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

    /// Puts in the body that a side file holds.
    pub(super) fn set_body(&mut self, message: Message, mut chunks: Vec<Bytes>) {
        match (message, &mut self.request) {
            (Message::Request, StoredRequest::Open(request)) => {
                request.body = chunks.pop().unwrap_or_default()
            }
            _ => self.response.chunks = chunks,
        }
    }

    /// Gives it another request, and makes the rest fit that and its response.
    pub(crate) fn set_request(&mut self, request: &Request, policy: &Policy) -> Result<(), Error> {
        let request = Prepared::from_redacted(request, self.key_rules(), policy).to_stored()?;
        request.rules().repair_length(&request, &mut self.response);
        self.match_digest = crate::exchange::digest(&self.provenance.key(&request, policy)?);
        self.request = StoredRequest::Open(request);
        Ok(())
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
        self.provenance.key_rules()
    }

    fn binding(&self) -> Binding {
        self.provenance.binding()
    }

    fn learned(&self) -> &Learned {
        &self.learned
    }

    fn has_other_secrets(&self) -> bool {
        self.provenance.has_other_secrets()
    }

    fn blanks(&self) -> Option<&[Blank]> {
        match &self.request {
            StoredRequest::Sealed { blanks, .. } if self.provenance == Provenance::Recorded => {
                Some(blanks)
            }
            _ => None,
        }
    }
}

/// An entry's line in a file is not part of it.
impl PartialEq for Entry {
    fn eq(&self, other: &Self) -> bool {
        self.match_digest == other.match_digest
            && self.policy_digest == other.policy_digest
            && self.provider_version == other.provider_version
            && self.provenance == other.provenance
            && self.placement == other.placement
            && self.learned == other.learned
            && self.is_accepted == other.is_accepted
            && self.request == other.request
            && self.response == other.response
    }
}

impl Eq for Entry {}

impl StoredRequest {
    pub(super) fn sealed(request: &Request, policy: &Policy) -> Result<Self, Error> {
        let mut credentials: Vec<String> = request
            .headers
            .iter()
            .filter(|(name, value)| {
                policy.is_credential(name, value) && !credentials::is_empty(name, value)
            })
            .map(|(name, _)| short_digest(name))
            .collect();
        credentials.dedup();
        let numbers = secrets::blanked_numbers(request, policy)?;
        let blanks = template::blanks(request, &|field| match field.role {
            Role::Header(name) => policy.binds_header(request.rules(), name),
            _ => field.node.kind() != NodeKind::Number || numbers.contains(&field.place()),
        })?;
        Ok(Self::Sealed {
            action: request.action.clone(),
            credentials,
            blanks,
        })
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
