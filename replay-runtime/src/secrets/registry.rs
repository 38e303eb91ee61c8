//! The secret values that one run has seen, and the placeholder of each.

use std::collections::BTreeMap;
use std::ops::Range;

use bytes::Bytes;

use super::jwt::Jwt;
use super::multi_search::{DISTINCT_LENGTH, MultiSearch, SHORT_LENGTH};
use super::sites::{Detection, ValueKind};
use super::values::{is_commonplace, is_distinctive, is_mask, is_short_mix};
use super::{cookies, encodings, names, placeholder};
use crate::exchange::Headers;
use crate::syntax::escapes::{self, Escape};

/// A point in a run: the request or the response of the call with this index.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Moment {
    pub(crate) call: usize,
    pub(crate) is_response: bool,
}

impl Moment {
    pub(crate) fn request(call: usize) -> Self {
        Self {
            call,
            is_response: false,
        }
    }

    pub(crate) fn response(call: usize) -> Self {
        Self {
            call,
            is_response: true,
        }
    }
}

pub(super) struct Secret {
    pub(super) value: Vec<u8>,
    /// The field, header or variable that it was learned from.
    pub(super) name: String,
    learned: Moment,
    /// Chosen where the value first appears, unless it is a variable's or a number's.
    pub(super) placeholder: Option<String>,
    /// Replay can't tell what a request will hold in its stead: it was sent before it was learned, or has two names.
    is_wild: bool,
}

/// The last request's headers, before and after redaction. A client sends mostly the same ones
/// each time, and not redacting them again saves a tenth of the instructions of a replay.
pub(super) struct HeaderMemo {
    pub(super) sent: Headers,
    pub(super) redacted: Headers,
}

#[derive(Default)]
pub(crate) struct SecretRegistry {
    pub(super) secrets: Vec<Secret>,
    ids: BTreeMap<Vec<u8>, usize>,
    /// Short cookie values, such as `1`, stand for nothing outside cookies.
    plain_cookies: BTreeMap<Vec<u8>, usize>,
    /// Values too short to search for, which are still replaced where they make up a whole field of a request.
    pub(super) whole_fields: BTreeMap<Vec<u8>, usize>,
    searched: MultiSearch,
    /// The other encodings of the values in `searched`, made when first needed.
    encoded: MultiSearch,
    not_yet_encoded: Vec<(Vec<u8>, usize)>,
    /// The last number given to each name.
    numbers: BTreeMap<String, usize>,
    /// The number that comes before each name's first.
    number_offset: usize,
    /// The placeholders that `secret` gave out in place of values.
    given: Vec<String>,
    pub(super) header_memo: Option<HeaderMemo>,
    /// For each call, its response's body if no name there announces a secret. Not walking such a
    /// body a second time saves a tenth of the instructions of recording.
    pub(super) bodies_without_names: BTreeMap<usize, Bytes>,
}

impl SecretRegistry {
    /// A registry whose placeholders have numbers above `offset`.
    pub(crate) fn numbering_after(number_offset: usize) -> Self {
        Self {
            number_offset,
            ..Self::default()
        }
    }

    /// Learns the secrets that services issued to another run, with the placeholders they have there.
    pub(crate) fn inherit(&mut self, other: &Self) {
        for secret in &other.secrets {
            let value = &secret.value;
            let is_issued = secret
                .placeholder
                .as_deref()
                .is_some_and(|text| text != placeholder::SUPPLIED);
            if !is_issued || self.ids.contains_key(value) {
                continue;
            }
            let id = self.push(
                value.clone(),
                secret.name.clone(),
                Moment::request(0),
                secret.placeholder.clone(),
            );
            if other.ids.contains_key(value) {
                self.ids.insert(value.clone(), id);
                self.spread(
                    id,
                    !other.occurrences(value).is_empty(),
                    other.whole_fields.contains_key(value),
                );
            } else {
                self.plain_cookies.insert(value.clone(), id);
            }
        }
    }

    /// Learns the value of `secret(name)`.
    pub(crate) fn add_variable(&mut self, name: &str, value: &str) {
        self.header_memo = None;
        for value in [value.trim(), value] {
            if let Some(id) = self.ids.get(value.as_bytes()) {
                let other = &mut self.secrets[*id];
                other.is_wild |= other.name != name
                    && other.placeholder == Some(placeholder::for_variable(&other.name));
            } else if !value.is_empty() {
                let id = self.push(
                    value.into(),
                    name.to_owned(),
                    Moment::request(0),
                    Some(placeholder::for_variable(name)),
                );
                self.ids.insert(value.into(), id);
                let is_long = value.len() >= DISTINCT_LENGTH && !is_commonplace(value.as_bytes());
                self.spread(id, is_long || is_short_mix(value.as_bytes()), true);
            }
        }
    }

    /// Notes that `secret(name)` gave out its placeholder.
    pub(crate) fn add_absent_variable(&mut self, name: &str) {
        self.header_memo = None;
        let given = placeholder::for_variable(name);
        if !self.given.contains(&given) {
            self.given.push(given);
        }
    }

    /// Whether the caller made this value by adding to a variable, as some logins join a password and a token.
    fn extends_variable(&self, value: &[u8]) -> bool {
        let is_numbered = |rest: &[u8]| matches!(rest, [b'_', digits @ ..] if digits.iter().all(u8::is_ascii_digit));
        let rests = || {
            self.given
                .iter()
                .filter_map(|given| value.strip_prefix(given.as_bytes()))
        };
        rests().next().is_some() && !rests().any(|rest| rest.is_empty() || is_numbered(rest))
    }

    /// Keeps the number in a placeholder that already appears in the cassette from being given again.
    pub(super) fn reserve(&mut self, placeholder: &[u8]) {
        if let Some((name, number)) = str::from_utf8(placeholder)
            .ok()
            .and_then(|text| text.rsplit_once('_'))
            && let Ok(number) = number.parse::<u32>()
        {
            let last = self.numbers.entry(name.to_owned()).or_default();
            *last = (*last).max(number as usize);
        }
    }

    /// The id of the value at a site. A placeholder or a mask has none. `written` is the value before decoding.
    pub(super) fn learn(
        &mut self,
        site: &Detection,
        written: &[u8],
        moment: Moment,
    ) -> Option<usize> {
        let value = &site.value[..];
        if (placeholder::is_any_kind(value) && !self.extends_variable(value))
            || is_mask(value)
            || value.is_empty()
            || (site.kind == ValueKind::Number && value == b"0")
        {
            return None;
        }
        if let Some(id) = self.ids.get(written).or_else(|| self.ids.get(value)) {
            return Some(*id);
        }
        let is_searched = match site.kind {
            ValueKind::Cookie => cookies::is_searched(&site.name, value),
            _ => is_distinctive(value) || (is_short_mix(value) && names::is_password(&site.name)),
        };
        let is_plain_cookie = site.kind == ValueKind::Cookie && !is_searched;
        if is_plain_cookie && let Some(id) = self.plain_cookies.get(value) {
            return Some(*id);
        }
        let fixed = (site.kind == ValueKind::Number).then(|| placeholder::NUMBER.to_owned());
        let id = self.push(
            value.to_vec(),
            placeholder::label(&site.name),
            moment,
            fixed,
        );
        let table = if is_plain_cookie {
            &mut self.plain_cookies
        } else {
            &mut self.ids
        };
        table.insert(value.to_vec(), id);
        let is_issued = moment.is_response && site.kind == ValueKind::Text;
        let is_word = value.len() >= DISTINCT_LENGTH && !is_plain_cookie && !is_commonplace(value);
        self.spread(id, is_searched, is_issued || is_word);
        Some(id)
    }

    fn push(
        &mut self,
        value: Vec<u8>,
        name: String,
        learned: Moment,
        placeholder: Option<String>,
    ) -> usize {
        self.header_memo = None;
        self.secrets.push(Secret {
            value,
            name,
            learned,
            placeholder,
            is_wild: false,
        });
        self.secrets.len() - 1
    }

    /// Decides where a value is replaced, besides under a secret's name.
    fn spread(&mut self, id: usize, everywhere: bool, in_whole_fields: bool) {
        let value = self.secrets[id].value.clone();
        if everywhere {
            // In a form or a cookie, a `+` may be a space or itself.
            let with_plus = value.contains(&b' ').then(|| {
                value
                    .iter()
                    .map(|&byte| if byte == b' ' { b'+' } else { byte })
                    .collect()
            });
            for spelling in with_plus.into_iter().chain([value]) {
                self.searched.insert(spelling.clone(), id);
                self.not_yet_encoded.push((spelling, id));
            }
        } else if in_whole_fields {
            self.whole_fields.insert(value, id);
        }
    }

    /// What stands for a value at this moment. Messages must be asked about in order.
    pub(super) fn placeholder(&mut self, id: usize, moment: Moment) -> String {
        let secret = &mut self.secrets[id];
        secret.is_wild |=
            secret.placeholder.is_none() && !moment.is_response && moment < secret.learned;
        if secret.is_wild && !moment.is_response {
            return placeholder::ANY.to_owned();
        }
        let plain = secret.placeholder.get_or_insert_with(|| {
            if !moment.is_response {
                return placeholder::SUPPLIED.to_owned();
            }
            let name = format!("{}_{}", placeholder::SUPPLIED, secret.name);
            let number = self.numbers.entry(name.clone()).or_default();
            *number = self.number_offset.max(*number) + 1;
            format!("{name}_{number}")
        });
        // A client may read the token that it is given. In a request, the expiry would only change the key.
        match Jwt::whole(&secret.value)
            .filter(|_| moment.is_response && plain.ends_with(|last: char| last.is_ascii_digit()))
        {
            Some(token) => token.stand_in(plain),
            None => plain.clone(),
        }
    }

    /// Where learned values appear in a text, as they are or escaped.
    pub(super) fn occurrences(&self, text: &[u8]) -> Vec<(Range<usize>, usize)> {
        self.search(text, &escapes::NESTED, &[&self.searched])
    }

    /// Where learned values appear in any encoding at all.
    pub(super) fn traces(&mut self, text: &[u8]) -> Vec<(Range<usize>, usize)> {
        for (value, id) in std::mem::take(&mut self.not_yet_encoded) {
            encodings::of(&value)
                .into_iter()
                .for_each(|form| self.encoded.insert(form, id));
        }
        let escapes = [&escapes::READABLE[..], &[Escape::LineBreak]].concat();
        self.search(text, &escapes, &[&self.searched, &self.encoded])
    }

    fn search(
        &self,
        text: &[u8],
        escapes: &[Escape],
        sets: &[&MultiSearch],
    ) -> Vec<(Range<usize>, usize)> {
        let mut found = Vec::new();
        if text.len() < SHORT_LENGTH || self.searched.is_empty() {
            return found;
        }
        escapes::views(text, escapes, &mut |view, trail| {
            for (span, id) in sets.iter().flat_map(|set| set.find(view)) {
                let is_digit = |at: Option<usize>| {
                    at.and_then(|at| view.get(at))
                        .is_some_and(u8::is_ascii_digit)
                };
                let is_number = self.secrets[id].value.iter().all(u8::is_ascii_digit)
                    && view[span.clone()] == self.secrets[id].value;
                let is_inside_number =
                    is_number && (is_digit(span.start.checked_sub(1)) || is_digit(Some(span.end)));
                if !is_inside_number {
                    found.push((trail.back(span), id));
                }
            }
        });
        found
    }
}
