//! A call on its way to becoming an entry.

use crate::cassette::entry::{Entry, StoredRequest};
use crate::cassette::migrate::Provenance;
use crate::exchange::{Error, Request, Response};
use crate::matching::Matcher;
use crate::order::placement::Placement;
use crate::protocol::Protocol;
use crate::secrets::SecretRegistry;
use crate::settings::Policy;
use crate::values::learned::Learned;

/// The position given to what is not stored. Replay never sees it, so its secrets count as named
/// after the last call.
pub(super) const UNSTORED: usize = usize::MAX;

/// One call, with its secrets still in it.
#[derive(Clone)]
pub(crate) struct Exchange {
    pub(crate) request: StoredRequest,
    pub(crate) response: Response,
    pub(crate) provenance: Provenance,
    pub(crate) placement: Placement,
    pub(crate) learned: Learned,
    pub(super) is_accepted: bool,
    /// When it began, in milliseconds since 1970.
    pub(super) began: i64,
    /// It comes from a cassette, and so has its placeholders already.
    pub(super) was_stored: bool,
    /// The digest of a sealed request.
    pub(crate) match_digest: String,
    /// What the normalisers were given. It is not stored, but its secrets may appear elsewhere.
    pub(crate) unnormalized: Option<Request>,
    /// Likewise, what the filters were given.
    pub(crate) unfiltered: Option<Response>,
}

impl Exchange {
    pub(crate) fn new(request: Request) -> Self {
        Self {
            request: StoredRequest::Open(request),
            response: Response::new(),
            provenance: Provenance::Recorded,
            placement: Placement::default(),
            learned: Learned::default(),
            is_accepted: false,
            began: crate::host::unix_millis(),
            was_stored: false,
            match_digest: String::new(),
            unnormalized: None,
            unfiltered: None,
        }
    }

    /// The rules of its protocol.
    pub(crate) fn rules(&self) -> &'static dyn Protocol {
        self.request.rules(&self.response)
    }

    /// Whether a client made it in this run.
    pub(crate) fn is_live(&self) -> bool {
        !self.was_stored && self.provenance == Provenance::Recorded
    }

    /// Applies `drop` and `keep` to a response that is whole.
    pub(crate) fn filter(&mut self, policy: &Policy) -> Result<(), Error> {
        if !policy.filters_anything() {
            return Ok(());
        }
        self.unfiltered = Some(self.response.clone());
        let unknown = Request::new("", "", "");
        policy.filter(
            self.request.as_open().unwrap_or(&unknown),
            &mut self.response,
        )
    }

    /// Learns the secrets of the call at this position in its run.
    pub(super) fn learn_secrets(
        &self,
        position: usize,
        registry: &mut SecretRegistry,
        policy: &Policy,
    ) -> Result<(), Error> {
        registry.learn_from(position, self.request.as_open(), &self.response, policy)
    }

    /// Learns the secrets of what normalisers and filters have taken out.
    pub(super) fn learn_unstored_secrets(
        &self,
        registry: &mut SecretRegistry,
        policy: &Policy,
    ) -> Result<(), Error> {
        if self.unnormalized.is_none() && self.unfiltered.is_none() {
            return Ok(());
        }
        let empty = Response::new();
        let response = self.unfiltered.as_ref().unwrap_or(&empty);
        registry.learn_from(UNSTORED, self.unnormalized.as_ref(), response, policy)
    }

    /// Learns all of its secrets and gives each a placeholder, before the run has ended.
    pub(crate) fn assign_placeholders(
        &self,
        position: usize,
        matcher: &mut Matcher,
        policy: &Policy,
    ) -> Result<(), Error> {
        // Each step is taken even if one before it fails, since what it learns keeps a report
        // clean.
        let learned = self.learn_secrets(position, &mut matcher.registry, policy);
        let learned_unstored = self.learn_unstored_secrets(&mut matcher.registry, policy);
        let request = match self.request.as_open() {
            Some(request) => matcher
                .prepare_learned(position, request, policy, None)
                .map(drop),
            None => Ok(()),
        };
        let mut response = self.response.clone();
        let response = matcher
            .registry
            .redact_response(position, &mut response, policy, None);
        learned.and(learned_unstored).and(request).and(response)
    }
}

impl From<Entry> for Exchange {
    fn from(entry: Entry) -> Self {
        Self {
            request: entry.request,
            response: entry.response,
            provenance: entry.provenance,
            placement: entry.placement,
            learned: entry.learned,
            is_accepted: entry.is_accepted,
            began: 0,
            was_stored: true,
            match_digest: entry.match_digest,
            unnormalized: None,
            unfiltered: None,
        }
    }
}
