//! Recording again without noise: what has not changed in meaning stays as it is in the old cassette.

use std::time::{SystemTime, UNIX_EPOCH};

use super::changes::pair;
use super::{Cassette, Entry, Recording, Stored};
use crate::exchange::Response;
use crate::protocol::parts::edit_response;
use crate::secrets::placeholder;
use crate::syntax::edit::Edit;

impl Recording<'_> {
    /// `new` has been approved. Old entries are used only if they pass the same scan.
    pub(crate) fn renew(&mut self, old: &Cassette, mut new: Cassette) -> Cassette {
        let partners = pair(old, &new, self.policy);
        let is_ordered = self.policy.settings.ordered == Some(true);
        let has_same_calls =
            old.entries.len() == new.entries.len() && partners.iter().all(Option::is_some);
        let may_keep_order = has_same_calls && (!is_ordered || partners.is_sorted());
        let mut stands = |index: usize, partner: &Option<usize>, with_numbers: bool| {
            partner.is_some_and(|partner| {
                self.still_stands(&old.entries[partner], &new.entries[index], with_numbers)
            })
        };
        let kept: Vec<bool> = partners
            .iter()
            .enumerate()
            .map(|(index, partner)| stands(index, partner, true))
            .collect();
        // Placeholders are numbered in the order of calls. The old numbers will do only if all of them stay.
        let keeps_all = may_keep_order
            && partners
                .iter()
                .enumerate()
                .all(|(index, partner)| kept[index] || stands(index, partner, false));
        for ((entry, partner), is_kept) in new.entries.iter_mut().zip(&partners).zip(kept) {
            if let Some(partner) = partner.filter(|_| is_kept || keeps_all) {
                *entry = Entry {
                    match_digest: std::mem::take(&mut entry.match_digest),
                    ..old.entries[partner].clone()
                };
            }
        }
        if may_keep_order {
            let mut placed: Vec<_> = partners.into_iter().zip(new.entries).collect();
            placed.sort_by_key(|(partner, _)| *partner);
            new.entries = placed.into_iter().map(|(_, entry)| entry).collect();
        }
        new
    }

    fn still_stands(&mut self, old: &Entry, new: &Entry, with_numbers: bool) -> bool {
        if old == new {
            return true;
        }
        let (mut old_response, mut new_response) = (old.response.clone(), new.response.clone());
        let has_expired = blur(&mut old_response, with_numbers);
        blur(&mut new_response, with_numbers);
        let same_request = match (&old.request, &new.request) {
            (Stored::Open(old), Stored::Open(new)) => {
                old.headers
                    .iter()
                    .map(|(name, _)| name)
                    .eq(new.headers.iter().map(|(name, _)| name))
                    && self
                        .policy
                        .normalized(old)
                        .is_ok_and(|normal| normal == *old)
            }
            (old, new) => old == new,
        };
        let protocol = new.rules();
        let same_noise = old
            .response
            .headers
            .iter()
            .zip(new.response.headers.iter())
            .all(|(old, new)| {
                old == new
                    || protocol
                        .pinned_value(new.0)
                        .is_none_or(|pinned| pinned.as_bytes() != new.1)
            });
        (&old.policy_digest, &old.provider_version) == (&new.policy_digest, &new.provider_version)
            && same_request
            && same_noise
            && !has_expired
            && self
                .policy
                .differences(protocol, &old_response, &new_response)
                .is_empty()
            && self.is_clean(old)
    }

    fn is_clean(&mut self, old: &Entry) -> bool {
        let (policy, mut replaced) = (self.policy, Vec::new());
        let request = old.request().map(|request| {
            self.registry
                .redact_request(0, request, policy, Some(&mut replaced))
                .map(drop)
        });
        let response = self.registry.redact_response(
            0,
            &mut old.response.clone(),
            policy,
            Some(&mut replaced),
        );
        let scanned = self
            .registry
            .scan(0, old.request(), &old.response, &[], policy);
        request
            .unwrap_or(Ok(()))
            .and(response)
            .and(scanned)
            .is_ok_and(|found| found.is_empty())
            && replaced.is_empty()
    }
}

/// Takes the expiry out of stand-in JWTs, and maybe the numbers out of placeholders. Tells whether a JWT has expired.
fn blur(response: &mut Response, with_numbers: bool) -> bool {
    let now = SystemTime::now()
        .duration_since(UNIX_EPOCH)
        .unwrap_or_default()
        .as_secs_f64();
    let mut has_expired = false;
    let blurred = edit_response(response, &mut |part| {
        let mut edits = Vec::new();
        for token in placeholder::stand_ins(part.text) {
            has_expired |= token.expiry.is_some_and(|expiry| expiry < now);
            edits.push(Edit::new(
                token.span,
                if with_numbers { &token.plain[..] } else { b"" },
            ));
        }
        edits.extend(
            placeholder::plain_in(part.text)
                .into_iter()
                .filter(|_| !with_numbers)
                .map(|span| Edit::new(span, "")),
        );
        Ok(edits)
    });
    has_expired || blurred.is_err()
}
