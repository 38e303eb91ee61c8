//! A request with no secret in it, which is the only thing that has a key.

use std::borrow::Cow;

use super::normal_fields::Volatile;
use super::{bytes, normalize, upload};
use crate::exchange::{Error, Request, digest};
use crate::matching::KeyRules;
use crate::matching::index::headers::{Binding, BoundHeaders};
use crate::secrets::{SecretRegistry, dummy_variants};
use crate::settings::Policy;
use crate::syntax::find;
use crate::values::generated::{self, CoarseMentions};
use crate::values::{Fresh, Kind, ValueTable, placeholder};

/// A redacted request, and the rules by which it gets its key.
pub(crate) struct Prepared<'r> {
    request: Cow<'r, Request>,
    /// The same call with the secrets that it brought, if sealed entries say where those are.
    pub(super) undetected: Option<Cow<'r, Request>>,
    /// The index's group of entries that are known by other means to be for this call.
    pub(crate) group: Option<usize>,
    rules: KeyRules,
    policy: &'r Policy,
    /// The values in it that have provisional placeholders.
    pub(crate) fresh: Vec<Fresh>,
}

/// One way to take a request's values.
#[derive(Clone, Copy)]
pub(crate) enum Reading {
    Generated(CoarseMentions),
    /// As they are, for an entry that was recorded without `generated`.
    Literal,
}

impl Reading {
    /// Those to try, in order.
    pub(crate) fn for_call(call: &Prepared<'_>) -> &'static [Self] {
        if call.rules != KeyRules::Strict || !call.policy.generated.reaches_fields() {
            return &[Self::Literal];
        }
        &[
            Self::Generated(CoarseMentions::Literal),
            Self::Generated(CoarseMentions::Generated),
            Self::Literal,
        ]
    }
}

impl<'r> Prepared<'r> {
    pub(crate) fn new(redacted: Cow<'r, Request>, rules: KeyRules, policy: &'r Policy) -> Self {
        Self {
            request: redacted,
            undetected: None,
            group: None,
            rules,
            policy,
            fresh: Vec::new(),
        }
    }

    /// A request from a cassette. It is redacted again, so that it still matches once a name in it
    /// has become known as a secret's.
    pub(crate) fn from_stored(
        stored: &'r Request,
        rules: KeyRules,
        policy: &'r Policy,
    ) -> Result<Self, Error> {
        let redacted = SecretRegistry::default().redact_bound(stored, policy)?;
        Ok(Self::new(upload::as_digest(redacted)?, rules, policy))
    }

    /// The request of a recording as replay will see it. A large upload in which a secret could not
    /// be replaced stays, for the scan to refuse: its digest would never match.
    pub(crate) fn with_upload_as_digest(
        mut self,
        registry: &SecretRegistry,
    ) -> Result<Self, Error> {
        if self.request.body.len() > upload::LARGEST_KEPT && !registry.is_in(&self.request.body) {
            self.request = upload::as_digest(self.request)?;
        }
        Ok(self)
    }

    /// A request that is taken as it was redacted.
    pub(crate) fn from_redacted(
        redacted: &'r Request,
        rules: KeyRules,
        policy: &'r Policy,
    ) -> Self {
        Self::new(Cow::Borrowed(redacted), rules, policy)
    }

    pub(crate) fn request(&self) -> &Request {
        &self.request
    }

    /// The same call, for entries that have these rules.
    pub(crate) fn under(&self, rules: KeyRules) -> Prepared<'_> {
        Prepared {
            rules,
            ..self.with(Cow::Borrowed(&self.request))
        }
    }

    /// The same call, written otherwise.
    pub(crate) fn with<'s>(&'s self, request: Cow<'s, Request>) -> Prepared<'s> {
        Prepared {
            fresh: self.fresh.clone(),
            ..Prepared::new(request, self.rules, self.policy)
        }
    }

    /// The call with placeholders for its generated values, unless it is taken as it is.
    pub(crate) fn read(
        &self,
        reading: Reading,
        table: &ValueTable,
    ) -> Result<Option<Prepared<'_>>, Error> {
        let Reading::Generated(coarse_mentions) = reading else {
            return Ok(None);
        };
        let settings = &self.policy.generated;
        let (hidden, fresh) =
            generated::hide(&self.to_stored()?, table, settings, coarse_mentions)?;
        // Where a value decided the order of fields or items, its placeholder now does.
        let hidden = normalize::request(&hidden, self.policy, Volatile::BlankedUnlessEchoed)?;
        let mut read = self.with(Cow::Owned(hidden));
        read.fresh.extend(fresh);
        Ok(Some(read))
    }

    /// The call as it is first looked up among entries that have these rules.
    pub(crate) fn first_reading(
        &self,
        rules: KeyRules,
        table: &ValueTable,
    ) -> Result<Prepared<'_>, Error> {
        let call = self.under(rules);
        let Some(read) = call.read(Reading::for_call(&call)[0], table)? else {
            return Ok(call);
        };
        Ok(Prepared {
            request: Cow::Owned(read.request.into_owned()),
            fresh: read.fresh,
            ..self.under(rules)
        })
    }

    /// Other ways in which the call may have been redacted. In replay a test may send `test` where
    /// it had a real value, and only that value's looks made it a secret.
    pub(crate) fn variants(&self) -> Result<Vec<Prepared<'_>>, Error> {
        let requests = dummy_variants(&self.request, self.policy)?.into_iter();
        Ok(requests
            .map(|request| self.with(Cow::Owned(request)))
            .collect())
    }

    /// The call as it is given to the blanks of sealed entries, which leave no secret in a key.
    pub(crate) fn undetected(&self) -> Option<Prepared<'_>> {
        Some(self.with(Cow::Borrowed(self.undetected.as_deref()?)))
    }

    /// The parts that must be equal for two requests to match, apart from most headers.
    pub(crate) fn key(&self) -> Result<Vec<u8>, Error> {
        match self.rules {
            KeyRules::Loose => bytes::of(&self.request, self.policy, Volatile::Removed),
            KeyRules::Strict => self.strict_key(Volatile::Blanked),
        }
    }

    /// The key that an entry of format 2 has for this call.
    pub(crate) fn older_key(&self) -> Result<Vec<u8>, Error> {
        self.strict_key(Volatile::AsInFormat2)
    }

    fn strict_key(&self, volatile: Volatile) -> Result<Vec<u8>, Error> {
        let key = bytes::of(&self.request, self.policy, volatile)?;
        if !self.policy.generated.reaches_fields() {
            return Ok(key);
        }
        Ok(placeholder::without_numbers(&key, |kind| kind == Kind::Time).into_owned())
    }

    /// All that a sealed entry is matched by: its `key`, and the headers that are bound where the
    /// response has this `Vary`.
    pub(crate) fn digest(
        &self,
        key: &[u8],
        vary: &[String],
        binding: Binding,
    ) -> Result<String, Error> {
        let request = &self.request;
        Ok(match self.rules {
            KeyRules::Loose => digest(key),
            KeyRules::Strict => {
                let mut whole = key.to_vec();
                BoundHeaders::new(request, binding, vary, self.policy).write(request, &mut whole);
                digest(&whole)
            }
        })
    }

    /// Whether the key holds a placeholder that any value matches.
    pub(crate) fn has_wildcard(&self) -> Result<bool, Error> {
        Ok(find(&self.key()?, placeholder::redacted::ANY.as_bytes()).is_some())
    }

    /// The request as a cassette holds it.
    pub(crate) fn to_stored(&self) -> Result<Request, Error> {
        self.normalized(Volatile::BlankedUnlessEchoed)
    }

    /// The stored request without the placeholders of echoed ids, which are not matched.
    pub(crate) fn to_compared(&self) -> Result<Request, Error> {
        self.normalized(Volatile::Blanked)
    }

    fn normalized(&self, if_strict: Volatile) -> Result<Request, Error> {
        let volatile = match self.rules {
            KeyRules::Strict => if_strict,
            KeyRules::Loose => Volatile::Removed,
        };
        normalize::request(&self.request, self.policy, volatile)
    }
}
