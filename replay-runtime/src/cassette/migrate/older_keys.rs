//! Finding the entries of format 1 by the keys of their day. An equal key is its own proof, so the
//! few ways in which a request may have been blanked are all tried.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::secrets::{Redactor, without_dummies};
use super::versions::Provenance;
use super::{bodies, spelling};
use crate::cassette::entry::Entry;
use crate::exchange::{Error, Request, digest};
use crate::matching::key::codings;
use crate::matching::{Matcher, Prepared, ReplayIndex};
use crate::secrets::dummy_variants;
use crate::settings::Policy;

/// The groups that the index has for such entries.
#[derive(Default)]
pub(crate) struct OlderKeys {
    open: BTreeMap<Vec<u8>, usize>,
    sealed: BTreeMap<String, usize>,
    redactor: Redactor,
}

impl OlderKeys {
    pub(crate) fn are_needed(entries: &[Entry]) -> bool {
        let mut all = entries.iter();
        all.any(|entry| entry.provenance == Provenance::Format1)
    }

    pub(crate) fn new(
        entries: &[Entry],
        index: &mut ReplayIndex,
        policy: &Policy,
    ) -> Result<Self, Error> {
        let mut keys = Self::default();
        for (position, entry) in entries.iter().enumerate() {
            let new_group = || index.new_group();
            let group = match entry.request() {
                _ if entry.provenance != Provenance::Format1 => continue,
                Some(request) => {
                    let key = spelling::key(request, policy)?;
                    keys.open.entry(key).or_insert_with(new_group)
                }
                None => {
                    let digest = entry.match_digest.clone();
                    keys.sealed.entry(digest).or_insert_with(new_group)
                }
            };
            index.add_to_group(*group, position);
        }
        Ok(keys)
    }

    /// Undoes a request's codings as format 1 did. It knew `aws-chunked` only if listed last.
    pub(crate) fn undo_codings(request: &Request) -> Result<Cow<'_, Request>, Error> {
        codings::undo_declared(request)
    }

    /// The group that is for a call. Every call must be shown, since secrets are learned from each.
    pub(crate) fn group(
        &mut self,
        decoded: &Request,
        prepared: &Prepared<'_>,
        matcher: &Matcher,
        policy: &Policy,
    ) -> Result<Option<usize>, Error> {
        let origins = matcher.table.origins_with(prepared.fresh.first());
        let named = bodies::edit(decoded, &mut |part| Ok(origins.to_names(part)))?;
        let redacted = self.redactor.redact(&named, &matcher.registry, policy)?;
        let today = prepared.request();
        for request in [today, &redacted] {
            if let Some(group) = self.with_key_of(request, policy)? {
                return Ok(Some(group));
            }
        }
        let dummies = [without_dummies(&redacted, policy)?].into_iter();
        for request in dummies.chain(dummy_variants(today, policy)?) {
            if let Some(group) = self.with_key_of(&request, policy)? {
                return Ok(Some(group));
            }
        }
        Ok(None)
    }

    fn with_key_of(&self, request: &Request, policy: &Policy) -> Result<Option<usize>, Error> {
        let key = spelling::key(request, policy)?;
        let open = self.open.get(&key);
        if open.is_some() || self.sealed.is_empty() {
            return Ok(open.copied());
        }
        Ok(self.sealed.get(&digest(&key)).copied())
    }
}
