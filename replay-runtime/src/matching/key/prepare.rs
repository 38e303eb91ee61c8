//! The only path from a request to its key.
//!
//! 1. [`decode`] undoes content codings, and runs the user's normalisers.
//! 2. [`Matcher::substitute`] puts stable names for addresses that change between runs.
//! 3. [`Matcher::prepare`] replaces secrets.
//! 4. [`Prepared::read`] puts placeholders for the values that the client made up.
//! 5. [`Prepared::key`] and [`Prepared::to_stored`] give it one spelling.
//!
//! Replay takes all steps at each call. Recording leaves all but the first until the run ends,
//! since a value may be sent before anything shows it to be a secret. A stored request has been
//! through them all, and joins again at the third.

use std::borrow::Cow;

use super::prepared::Prepared;
use super::{codings, upload};
use crate::exchange::{Error, Request};
use crate::matching::KeyRules;
use crate::matching::index::indexed::Indexed;
use crate::matching::index::lookup::Match;
use crate::protocol::names::OTHER_HOST;
use crate::secrets::{Finding, SecretRegistry};
use crate::settings::Policy;
use crate::syntax::url::Target;
use crate::values::origins::loopback_port;
use crate::values::{Fresh, ValueTable, echoes, generated};

use crate::values::learned::Shape;

/// A `normalize` closure of the user's.
pub(crate) type Normalizer = Box<dyn Fn(Request) -> Request + Send + Sync>;

/// The first step. It runs the user's closures, so no lock may be held.
pub(crate) fn decode<'r>(
    request: &'r Request,
    normalizers: &[Normalizer],
) -> Result<Cow<'r, Request>, Error> {
    Ok(normalize_with(normalizers, codings::undo(request)?))
}

pub(crate) fn normalize_with<'r>(
    normalizers: &[Normalizer],
    mut request: Cow<'r, Request>,
) -> Cow<'r, Request> {
    for normalizer in normalizers {
        request = Cow::Owned(normalizer(request.into_owned()));
    }
    request
}

/// `Host` is not stored, since it mostly repeats the origin. One that does not gets a header that is.
pub(crate) fn with_other_host<'r>(
    mut request: Cow<'r, Request>,
    policy: &Policy,
) -> Cow<'r, Request> {
    let host = request.headers.text("host");
    if host.is_empty() || !request.rules().is_http() || policy.ignore.has_header("host") {
        return request;
    }
    let target = request.target_parts();
    let named = Target::web(&format!("{}://{host}", target.scheme)).origin();
    // A client may name the proxy, whose port changes.
    if named != target.origin() && loopback_port(host).is_none() {
        let host = host.to_ascii_lowercase();
        request.to_mut().headers.append(OTHER_HOST, host);
    }
    request
}

/// What one run has learned from its calls that bears on their keys.
pub(crate) struct Matcher {
    pub(crate) table: ValueTable,
    pub(crate) registry: SecretRegistry,
    /// Whether an entry lists its blanks, or had them chosen by older rules, so that calls are also
    /// needed with their secrets.
    has_blanks: bool,
}

/// A request after the second step.
pub(crate) struct Substituted<'r> {
    pub(crate) request: Cow<'r, Request>,
    /// Its own host, if that is new to the run.
    pub(crate) fresh: Option<Fresh>,
}

impl Matcher {
    pub(crate) fn new(policy: &Policy) -> Self {
        Self {
            table: ValueTable::new(policy),
            registry: SecretRegistry::default(),
            has_blanks: false,
        }
    }

    /// A matcher for replay. What the entries hold as it is was not generated.
    pub(crate) fn replaying(entries: &[impl Indexed], policy: &Policy) -> Result<Self, Error> {
        let mut matcher = Self::new(policy);
        matcher.has_blanks = entries
            .iter()
            .any(|own| own.blanks().is_some() || own.has_other_secrets());
        let settings = &policy.generated;
        let has_uuid_holes = entries.iter().any(|own| {
            own.learned()
                .shapes
                .values()
                .any(|shape| *shape == Shape::Uuid)
        });
        if settings.reaches_fields() {
            for entry in entries {
                generated::note_mentions(entry.response(), &mut matcher.table, settings)?;
            }
        }
        for request in entries
            .iter()
            .filter_map(Indexed::request)
            .filter(|_| has_uuid_holes)
        {
            matcher.table.note_constants(request);
        }
        if settings.has_ports {
            for request in entries.iter().filter_map(Indexed::request) {
                matcher.table.note_fixed_origin(request);
            }
        }
        Ok(matcher)
    }

    /// The second step.
    pub(crate) fn substitute<'r>(
        &mut self,
        decoded: &'r Request,
    ) -> Result<Substituted<'r>, Error> {
        let (request, fresh) = self.table.name_origins(decoded)?;
        Ok(Substituted { request, fresh })
    }

    /// The third step, for the request of the run's call number `call`.
    pub(crate) fn prepare<'r>(
        &mut self,
        call: usize,
        substituted: &'r Request,
        policy: &'r Policy,
    ) -> Result<Prepared<'r>, Error> {
        let redacted = self.registry.redact_call(call, substituted, policy)?;
        let mut prepared = Prepared::new(upload::as_digest(redacted)?, KeyRules::Strict, policy);
        // A test that was recorded alone knew nothing of a set-up that it does not use.
        if self.has_blanks || self.registry.knows_set_up_keys {
            prepared.undetected = Some(self.registry.redact_variables(substituted, policy)?);
        }
        Ok(prepared)
    }

    /// The third step, if a request has the target and the body of one that is `stored`.
    ///
    /// A speed-up: looking for secrets in those is a quarter of a replay in the recorded order.
    pub(crate) fn prepare_like<'r>(
        &mut self,
        stored: &Request,
        call: usize,
        substituted: &'r Request,
        policy: &'r Policy,
    ) -> Result<Option<Prepared<'r>>, Error> {
        if stored.target != substituted.target || stored.body != substituted.body {
            return Ok(None);
        }
        let redacted = self.registry.redact_headers(call, substituted, policy)?;
        Ok(Some(Prepared::new(redacted, KeyRules::Strict, policy)))
    }

    /// The third step, once every secret of the run has been learned. `log` gets what was replaced.
    pub(crate) fn prepare_learned<'r>(
        &mut self,
        call: usize,
        substituted: &'r Request,
        policy: &'r Policy,
        log: Option<&mut Vec<Finding>>,
    ) -> Result<Prepared<'r>, Error> {
        let redacted = self
            .registry
            .redact_request(call, substituted, policy, log)?;
        Ok(Prepared::new(redacted, KeyRules::Strict, policy))
    }

    /// Binds the placeholders of the entry that answers a call to the values that were sent.
    pub(crate) fn accept(
        &mut self,
        found: &Match,
        entry: &impl Indexed,
        sent: &Request,
    ) -> Result<(), Error> {
        for (placeholder, fresh) in &found.bindings {
            self.table.bind(*placeholder, fresh);
        }
        if entry.key_rules() == KeyRules::Strict
            && entry.request().is_none_or(echoes::may_have_echoes)
        {
            echoes::bind(entry.request(), sent, &mut self.table)?;
        }
        Ok(())
    }
}
