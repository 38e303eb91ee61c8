//! What each placeholder stands for in one run.

use std::collections::{BTreeMap, BTreeSet};

use std::borrow::Cow;

use super::issued::Issued;
use super::learned::literals::Literals;
use super::learned::time_shape::Span;
use super::origins::{self, Origins};
use super::placeholder::{Kind, Placeholder, redacted};
use super::uuid;
use crate::exchange::{Error, Request};
use crate::protocol::parts;
use crate::settings::Policy;

/// A value that the run has not sent before, with the placeholder that it is likely to have.
#[derive(Clone)]
pub(crate) struct Fresh {
    pub(crate) placeholder: Placeholder,
    pub(super) value: Vec<u8>,
    /// The name of the field that it first appeared in.
    pub(super) field: Vec<u8>,
    /// Whether it appears outside the headers, so that an equal key confirms its placeholder.
    pub(crate) is_in_key: bool,
}

impl Fresh {
    /// Its value, if it is a time that counts in a key.
    pub(crate) fn as_time(&self) -> Option<&[u8]> {
        (self.placeholder.kind == Kind::Time && self.is_in_key).then_some(&self.value)
    }
}

/// The real value of some secrets, by the text that a cassette has for each.
pub(crate) type Secrets = BTreeMap<Vec<u8>, Vec<u8>>;

/// The values of one run that have placeholders.
#[derive(Clone)]
pub(crate) struct ValueTable {
    values: BTreeMap<Placeholder, Vec<u8>>,
    /// The placeholder of each value, for each kind but ids. Of equal times it has the last.
    by_value: BTreeMap<Kind, BTreeMap<Vec<u8>, Fresh>>,
    /// The highest number of each kind that is bound or reserved.
    highest: BTreeMap<Kind, usize>,
    reserved: BTreeSet<Placeholder>,
    pub(crate) origins: Origins,
    /// The values that `secret` has given out. The caller holds these, so responses get them back.
    pub(super) variables: Secrets,
    /// Under `verify`, what the service issues today. The caller holds placeholders for these.
    pub(crate) live_secrets: Secrets,
    /// What services have said. A client that sends such a value did not make it up.
    pub(super) mentioned: BTreeSet<Vec<u8>>,
    /// The ids that services have issued, which a cassette holds as they came.
    pub(crate) issued: Issued,
    /// When the run began, in milliseconds since 1970.
    pub(crate) started: i64,
    /// The UUIDs that stored requests hold as they are, and that no hole takes.
    pub(super) constants: BTreeSet<Vec<u8>>,
    /// In a rehearsal, the recorded values of the holes that it has found.
    pub(crate) literals: Literals,
}

impl ValueTable {
    pub(crate) fn new(policy: &Policy) -> Self {
        Self {
            origins: Origins::new(policy),
            values: BTreeMap::new(),
            by_value: BTreeMap::new(),
            highest: BTreeMap::new(),
            reserved: BTreeSet::new(),
            variables: Secrets::new(),
            live_secrets: Secrets::new(),
            mentioned: BTreeSet::new(),
            issued: Issued::default(),
            started: crate::host::unix_millis(),
            constants: BTreeSet::new(),
            literals: Literals::default(),
        }
    }

    /// From the start of the run until now.
    pub(crate) fn span(&self) -> Span {
        self.started..=crate::host::unix_millis()
    }

    /// Notes the constants of a stored request.
    pub(crate) fn note_constants(&mut self, stored: &Request) {
        for text in [stored.target.as_bytes(), &stored.body] {
            let found = uuid::find_all(text).into_iter();
            self.constants.extend(found.map(|own| own.value));
        }
    }

    /// The secrets that the client has brought, each with its placeholder.
    pub(crate) fn brought(&self) -> impl Iterator<Item = (Placeholder, &[u8])> {
        let secrets = self.values.iter().filter(|own| own.0.kind == Kind::Secret);
        secrets.map(|(hole, value)| (*hole, &value[..]))
    }

    pub(super) fn value(&self, placeholder: Placeholder) -> Option<&[u8]> {
        self.values.get(&placeholder).map(Vec::as_slice)
    }

    /// The values of one kind that are bound.
    pub(super) fn known(&self, kind: Kind) -> &BTreeMap<Vec<u8>, Fresh> {
        static NONE: BTreeMap<Vec<u8>, Fresh> = BTreeMap::new();
        self.by_value.get(&kind).unwrap_or(&NONE)
    }

    pub(crate) fn has_any(&self, kind: Kind) -> bool {
        self.highest.contains_key(&kind)
    }

    pub(crate) fn is_free(&self, placeholder: Placeholder) -> bool {
        !self.values.contains_key(&placeholder) && !self.reserved.contains(&placeholder)
    }

    /// The placeholder after the highest of its kind, and after `earlier` fresh ones.
    pub(super) fn next(&self, kind: Kind, earlier: usize) -> Placeholder {
        let number = self.highest.get(&kind).unwrap_or(&0) + earlier + 1;
        Placeholder { kind, number }
    }

    /// From now on `placeholder` stands for this value.
    pub(crate) fn bind(&mut self, placeholder: Placeholder, fresh: &Fresh) {
        self.set(placeholder, &fresh.value);
        let bound = Fresh {
            placeholder,
            ..fresh.clone()
        };
        let known = self.by_value.entry(placeholder.kind).or_default();
        known.insert(fresh.value.clone(), bound);
        if placeholder.kind == Kind::Loopback {
            self.origins.bind(placeholder, &fresh.value);
        }
    }

    /// Puts names for all known addresses, and for the request's own if that is fresh.
    pub(crate) fn name_origins<'r>(
        &mut self,
        request: &'r Request,
    ) -> Result<(Cow<'r, Request>, Option<Fresh>), Error> {
        if self.origins.is_empty() && !origins::may_have_port(request) {
            return Ok((Cow::Borrowed(request), None));
        }
        let host = request.target_parts().host;
        let fresh = self.fresh_host(host);
        if fresh.is_none() && self.origins.is_empty() {
            return Ok((Cow::Borrowed(request), None));
        }
        // A replayed link to a server that the test has not addressed still takes its number.
        if let Some(linked) = Placeholder::parse(host.as_bytes()) {
            self.reserve(linked);
        }
        let origins = self.origins_with(fresh.as_ref());
        let named = parts::edit_request(request, &mut |part| Ok(origins.to_names(part)))?;
        Ok((named, fresh))
    }

    fn fresh_host(&self, host: &str) -> Option<Fresh> {
        let is_fixed = |host: &str| self.mentioned.contains(host.as_bytes());
        let rank = self.origins.rank(host, is_fixed)?;
        let kind = Kind::Loopback;
        let placeholders = (1..).map(|number| Placeholder { kind, number });
        Some(Fresh {
            placeholder: placeholders.filter(|own| self.is_free(*own)).nth(rank)?,
            value: host.into(),
            field: Vec::new(),
            is_in_key: true,
        })
    }

    /// Keeps a loopback address that was recorded as it is from getting a name.
    pub(crate) fn note_fixed_origin(&mut self, stored: &Request) {
        let host = stored.target_parts().host;
        if origins::loopback_port(host).is_some() {
            self.mentioned.insert(host.into());
        }
    }

    /// The origins, with a provisional name for a host that is new to the run.
    pub(crate) fn origins_with(&self, fresh: Option<&Fresh>) -> Cow<'_, Origins> {
        let mut origins = Cow::Borrowed(&self.origins);
        if let Some(fresh) = fresh {
            origins.to_mut().bind(fresh.placeholder, &fresh.value);
        }
        origins
    }

    /// Like [`Self::bind`], for a value that is never looked for in requests.
    pub(super) fn set(&mut self, placeholder: Placeholder, value: &[u8]) {
        self.values.insert(placeholder, value.to_vec());
        self.count(placeholder);
    }

    /// Notes the value that `secret(name)` has given out.
    pub(crate) fn add_variable(&mut self, name: &str, value: &str) {
        let placeholder = redacted::for_variable(name);
        self.variables
            .insert(placeholder.into(), value.trim().into());
    }

    /// Keeps a placeholder that the cassette holds already from being given to another value.
    pub(crate) fn reserve(&mut self, placeholder: Placeholder) {
        self.reserved.insert(placeholder);
        self.count(placeholder);
    }

    /// Forgets the values of all other kinds.
    pub(crate) fn keep_only(&mut self, kind: Kind) {
        self.values.retain(|own, _| own.kind == kind);
        self.origins.clear();
        self.variables.clear();
    }

    /// Forgets the times and the ids, which a recording of the same calls numbers anew.
    pub(crate) fn forget_echoes(&mut self) {
        self.values.retain(|own, _| own.kind.has_identity());
        self.by_value.retain(|kind, _| kind.has_identity());
        self.highest.retain(|kind, _| kind.has_identity());
    }

    fn count(&mut self, placeholder: Placeholder) {
        let highest = self.highest.entry(placeholder.kind).or_default();
        *highest = placeholder.number.max(*highest);
    }
}
