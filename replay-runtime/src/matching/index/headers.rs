//! How the headers of a request fit those of an entry that has its key.
//!
//! Which headers count depends on the entry, so they are compared here and not in the key. One
//! that is not bound breaks ties.

use std::collections::BTreeSet;

use super::credentials::{self, CredentialFault, Likeness};
use crate::exchange::{Headers, Request, Response};
use crate::matching::diff::difference::Difference;
use crate::matching::key::bytes::END;
use crate::matching::key::normal_fields::Volatile;
use crate::matching::key::normalize;
use crate::protocol::{IGNORED, Protocol, names};
use crate::settings::Policy;
use crate::syntax::protobuf::NAMES_HEADER;
use crate::values::{Kind, Unifier, placeholder};

/// All that sets a request's headers apart from an entry's.
#[derive(Default)]
pub(crate) struct HeaderFit {
    /// The differences that make it another call.
    pub(crate) unmatched: Vec<Difference>,
    /// A credential header for which the call is refused.
    pub(crate) refusal: Option<(String, CredentialFault)>,
    /// How many differ at all. The entry with the fewest answers.
    pub(super) distance: usize,
}

/// How many of an entry's headers are bound.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Binding {
    /// They may be another client's.
    None,
    /// Those that are known to choose the answer, and those that the response's `Vary` names.
    Choosing,
    All,
}

/// Which headers must be equal, for one entry.
pub(crate) struct BoundHeaders<'a> {
    policy: &'a Policy,
    protocol: &'a dyn Protocol,
    binding: Binding,
    vary: &'a [String],
}

impl<'a> BoundHeaders<'a> {
    pub(crate) fn new(
        request: &Request,
        binding: Binding,
        vary: &'a [String],
        policy: &'a Policy,
    ) -> Self {
        Self {
            policy,
            protocol: request.rules(),
            binding,
            vary,
        }
    }

    /// Whether a header that is no credential is bound. For a volatile one that is its presence.
    fn binds(&self, name: &str, value: &[u8]) -> bool {
        if binds_all(self.policy) && (self.binding == Binding::All || name != names::OTHER_HOST) {
            return true;
        }
        if self.binding == Binding::None {
            return false;
        }
        if names::is_volatile_header(name) {
            return names::protects_call(name)
                || (self.binding == Binding::All && value != IGNORED.as_bytes());
        }
        self.binding == Binding::All
            || self.protocol.chooses_answer(name)
            || self.vary.iter().any(|own| own == name)
    }

    /// Adds them to a key, for an entry that may be sealed and then has nothing to compare with.
    pub(crate) fn write(&self, request: &Request, key: &mut Vec<u8>) {
        let policy = self.policy;
        let headers = normalize::headers(request, policy, Volatile::Blanked);
        for name in names_of([&headers]) {
            let mut value = comparable(&headers, name).unwrap_or_default();
            // Looser entries were sealed without any such value, even one that selects data.
            if self.binding != Binding::All && names::is_volatile_header(name) {
                value = IGNORED.into();
            }
            if self.binds(name, &value)
                && !is_settled(self.protocol, policy, name)
                && !policy.is_credential(name, &value)
            {
                let value = placeholder::without_numbers(&value, |kind| kind == Kind::Time);
                key.push(END);
                key.extend_from_slice(format!("{name}: {}", value.escape_ascii()).as_bytes());
            }
        }
        if self.binding == Binding::All {
            // Otherwise the digest would also be that of a call with more headers, fewer of them bound.
            return key.extend([END, END]);
        }
        // Otherwise a request with one of them would fit an entry that was recorded without it.
        for name in self.vary {
            key.push(END);
            key.extend_from_slice(name.as_bytes());
        }
    }
}

fn binds_all(policy: &Policy) -> bool {
    policy.settings.match_headers.iter().any(|name| name == "*")
}

/// Whether a header is in the key already, or is ignored.
fn is_settled(protocol: &dyn Protocol, policy: &Policy, name: &str) -> bool {
    policy.binds_header(protocol, name) || policy.ignore.has_header(name)
}

/// An entry, as far as its headers are compared.
pub(crate) struct Recorded<'a> {
    pub(crate) request: &'a Request,
    pub(crate) response: &'a Response,
    pub(crate) binding: Binding,
}

impl Recorded<'_> {
    /// `unifier` gets the choices that the fresh values in headers call for.
    pub(crate) fn fit(
        &self,
        sent: &Request,
        policy: &Policy,
        unifier: &mut Unifier<'_>,
    ) -> HeaderFit {
        if self.binding == Binding::None && !binds_all(policy) {
            return HeaderFit {
                distance: usize::from(!has_named_credentials(self.request, sent, policy)),
                ..HeaderFit::default()
            };
        }
        if unifier.is_trivial() && are_equal(&self.request.headers, sent) {
            return HeaderFit::default();
        }

        let protocol = sent.rules();
        let vary = protocol.varies_on(self.response);
        let bound = BoundHeaders::new(sent, self.binding, &vary, policy);
        let recorded = normalize::headers(self.request, policy, Volatile::Blanked);
        let sent = normalize::headers(sent, policy, Volatile::Blanked);
        let mut fit = HeaderFit::default();
        for name in names_of([&recorded, &sent]) {
            let old = comparable(&recorded, name);
            let new = comparable(&sent, name);
            let is_equal = match (&old, &new) {
                (Some(old), Some(new)) => old == IGNORED.as_bytes() || unify(old, new, unifier),
                _ => false,
            };
            if is_equal || is_settled(protocol, policy, name) {
                continue;
            }
            let value = old.as_deref().or(new.as_deref()).unwrap_or_default();
            let is_credential =
                !names::is_volatile_header(name) && policy.is_credential(name, value);
            let likeness = if is_credential {
                self.credential(name, old.as_deref(), new.as_deref(), policy)
            } else {
                Likeness::Doubtful
            };
            match likeness {
                Likeness::Same => continue,
                Likeness::Interchangeable => {}
                Likeness::Refused(fault) => {
                    fit.refusal.get_or_insert((name.to_owned(), fault));
                }
                Likeness::Doubtful
                    if bound.binds(name, value)
                        && (!is_credential
                            || self.binding == Binding::All
                            || binds_all(policy)) =>
                {
                    let place = format!("header:{name}");
                    fit.unmatched
                        .push(Difference::new(place, old.as_deref(), new.as_deref()));
                }
                Likeness::Doubtful => {}
            }
            fit.distance += 1;
        }
        fit
    }

    fn credential(
        &self,
        name: &str,
        recorded: Option<&[u8]>,
        sent: Option<&[u8]>,
        policy: &Policy,
    ) -> Likeness {
        let was_anonymous = || {
            let mut headers = self.request.headers.iter();
            !headers.any(|(name, value)| policy.is_credential(name, value))
        };
        match (recorded, sent) {
            _ if self.binding == Binding::None => Likeness::Interchangeable,
            (Some(recorded), Some(sent)) => credentials::compare(name, recorded, sent),
            (Some(_), None) => Likeness::Refused(CredentialFault::Missing),
            // A cookie may be no credential at all.
            _ if name != "cookie" && was_anonymous() => {
                Likeness::Refused(CredentialFault::Unexpected)
            }
            _ => Likeness::Doubtful,
        }
    }
}

/// Keeps the choices that two values call for only if the values then fit.
fn unify(recorded: &[u8], sent: &[u8], unifier: &mut Unifier<'_>) -> bool {
    if unifier.is_trivial() || placeholder::occurrences(sent).is_empty() {
        return recorded == sent;
    }
    let mut trial = unifier.clone();
    let fits = trial.pair_texts(recorded, sent);
    if fits {
        *unifier = trial;
    }
    fits
}

/// A quick test for the usual case, in which no header needs to be classed.
fn are_equal(recorded: &Headers, sent: &Request) -> bool {
    let recorded = &recorded.0[..];
    if recorded.len() >= u64::BITS as usize {
        return false;
    }
    let mut paired = 0_u64;
    for (name, value) in &sent.headers.0 {
        let mut at = 0;
        while at < recorded.len() && (paired >> at & 1 == 1 || recorded[at].0 != *name) {
            at += 1;
        }
        match recorded.get(at) {
            Some((_, own)) if own == value || own == IGNORED.as_bytes() => paired |= 1 << at,
            None if sent.rules().omits_header(name, value) => {}
            _ => return false,
        }
    }
    paired.count_ones() as usize == recorded.len()
}

/// A loose entry's only tie-break: two users who ask for the same thing each get their own answer.
fn has_named_credentials(recorded: &Request, sent: &Request, policy: &Policy) -> bool {
    let has_name = |value: &[u8]| {
        let spans = placeholder::redacted::plain_in(value);
        spans.into_iter().any(|span| value[span].contains(&b'_'))
    };
    sent.headers.iter().all(|(name, value)| {
        !value.contains(&b'_')
            || recorded.headers.get(name) == Some(value)
            || !(has_name(value) && policy.is_credential(name, value))
    })
}

/// The stored headers as one text, which is equal for requests whose headers surely fit.
pub(crate) fn signature(request: &Request, policy: &Policy) -> Vec<u8> {
    let headers = normalize::headers(request, policy, Volatile::Blanked);
    let mut signature = Vec::new();
    for name in names_of([&headers]) {
        if !policy.ignore.has_header(name) {
            signature.extend_from_slice(name.as_bytes());
            signature.push(END);
            signature.extend(comparable(&headers, name).unwrap_or_default());
            signature.push(END);
        }
    }
    signature
}

/// Whether two requests have the same headers, however they are spelled.
pub(crate) fn are_same(old: &Headers, new: &Headers) -> bool {
    let mut names = names_of([old, new]).into_iter();
    names.all(|name| comparable(old, name) == comparable(new, name))
}

fn names_of<const N: usize>(all: [&Headers; N]) -> BTreeSet<&str> {
    let pairs = all.into_iter().flat_map(Headers::iter);
    pairs
        .map(|(name, _)| name)
        .filter(|name| *name != NAMES_HEADER)
        .collect()
}

/// All values of a header, in a spelling that does not depend on the client.
fn comparable(headers: &Headers, name: &str) -> Option<Vec<u8>> {
    let own = headers.iter().filter(|(own, _)| *own == name);
    let values: Vec<&[u8]> = own.map(|(_, value)| value.trim_ascii()).collect();
    values.first()?;
    if name == "cookie" {
        let cookies = values
            .iter()
            .flat_map(|all| all.split(|byte| *byte == b';'));
        let mut cookies: Vec<&[u8]> = cookies.map(<[u8]>::trim_ascii).collect();
        cookies.sort();
        return Some(cookies.join(&b"; "[..]));
    }
    let joined = values.join(&b", "[..]);
    if name != "content-type" && !name.starts_with("accept") {
        return Some(joined);
    }
    let items: Vec<Vec<u8>> = joined
        .split(|byte| *byte == b',')
        .map(media_range)
        .collect();
    Some(items.join(&b", "[..]))
}

/// A media type or a language with its parameters, apart from a boundary, which is random.
fn media_range(item: &[u8]) -> Vec<u8> {
    let item = item.to_ascii_lowercase();
    let pieces = item.split(|byte| *byte == b';').map(<[u8]>::trim_ascii);
    let pieces: Vec<&[u8]> = pieces
        .filter(|piece| !piece.starts_with(b"boundary="))
        .collect();
    pieces.join(&b"; "[..])
}
