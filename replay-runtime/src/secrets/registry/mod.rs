//! The secret values that one run has seen, and the placeholder of each.

pub(crate) mod candidate;
pub(crate) mod encodings;
pub(crate) mod memo;
pub(crate) mod multi_search;

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use self::candidate::{Candidate, Spread, is_commonplace, is_short_mix};
use self::memo::HeaderMemos;
use self::multi_search::{DISTINCT_LENGTH, MultiSearch, SHORT_LENGTH};
use super::detect::topic::Topic;
use super::moment::{Moment, Side};
use crate::protocol::parts::{MessagePart, Role};
use crate::syntax::escapes::{self, Escape};
use crate::syntax::tree::Node;
use crate::syntax::{batches, find, run_start};
use crate::values::placeholder::redacted;
use crate::values::placeholder::stand_in::{Shape, split_number};

use crate::values::Placeholder;

/// So much of a secret, and then `...`, is that secret cut short.
const TELLING_START: usize = 16;
/// What is cut short shows no more than this. Postgres shows 64 bytes of a value, or 100 of a line.
const LONGEST_START: usize = 256;

/// A value that must not be stored. Its id is its index in the registry.
pub(crate) struct Secret {
    pub(crate) value: Vec<u8>,
    /// The field, header or variable that it was learned from.
    pub(crate) name: String,
    pub(crate) spread: Spread,
    pub(crate) shape: Shape,
    pub(crate) is_variable: bool,
    /// The plain one. Most are chosen where the value first appears.
    pub(crate) placeholder: Option<String>,
    learned: Moment,
    /// The secret that this one is the base64 of. The two share a placeholder.
    decoded: Option<usize>,
    /// Replay can't tell what a request will hold for it: it was sent before it was learned, or it
    /// is the value of two variables.
    is_wild: bool,
    /// The client brought it, and it has a number by which replay follows it.
    pub(crate) is_followed: bool,
    /// The client brought it to a shared set-up, so no response of this run issues it.
    is_from_set_up: bool,
    /// It was only in the environment.
    is_bystander: bool,
}

impl Secret {
    /// Whether it was issued as a number, with too many digits to be elsewhere by chance.
    pub(crate) fn is_long_number(&self) -> bool {
        matches!(self.shape, Shape::Number | Shape::Zero) && self.value.len() >= SHORT_LENGTH
    }
}

/// Every secret that a run knows.
#[derive(Default)]
pub(crate) struct SecretRegistry {
    secrets: Vec<Secret>,
    ids: BTreeMap<Vec<u8>, usize>,
    /// Short cookie values, such as `1`, which mean nothing outside cookies.
    plain_cookies: BTreeMap<Vec<u8>, usize>,
    /// Values that are replaced only where they make up a whole field.
    whole_fields: BTreeMap<Vec<u8>, usize>,
    searched: MultiSearch,
    /// The long values in `searched`, by how they start.
    starts: BTreeMap<[u8; TELLING_START], Vec<usize>>,
    /// The other encodings of the values in `searched`, made when first needed.
    encoded: MultiSearch,
    not_yet_encoded: Vec<(Vec<u8>, usize)>,
    /// The last number that followed each prefix in a placeholder.
    numbers: BTreeMap<String, usize>,
    /// The number that comes before each prefix's first.
    number_offset: usize,
    /// The placeholders that came from other runs.
    inherited: BTreeSet<String>,
    /// Each variable that `secret` was asked for, and its value unless it gave a placeholder.
    variables: Vec<(String, Option<String>)>,
    /// It replaces the values that it has been given, and looks for no others.
    pub(super) detects_nothing: bool,
    /// Whether the calls come from another tool's recording.
    pub(crate) is_import: bool,
    /// Whether the secrets that the client brings are numbered.
    pub(crate) numbers_brought: bool,
    /// Whether a variable's placeholder is a value like any other, unless `secret` gave it out.
    pub(crate) takes_placeholders: bool,
    /// Whether a shared set-up has handed over a secret that the client brought.
    pub(crate) knows_set_up_keys: bool,
    /// The topic of each call that has one.
    pub(super) topics: BTreeMap<usize, Topic>,
    request_memos: HeaderMemos,
    response_memos: HeaderMemos,
    /// The bodies in which nothing is packed and no name announces a secret. Not parsing them
    /// twice more saves a fifth of the instructions of recording.
    plain_bodies: BTreeMap<Moment, Vec<Vec<u8>>>,
}

impl SecretRegistry {
    /// A registry whose placeholders have numbers above `offset`.
    pub(crate) fn numbering_after(number_offset: usize) -> Self {
        Self {
            number_offset,
            ..Self::default()
        }
    }

    /// Whether a placeholder was chosen by another run.
    pub(crate) fn is_inherited(&self, placeholder: &str) -> bool {
        self.inherited.contains(placeholder)
    }

    /// Gives secrets other placeholders.
    pub(crate) fn rename(&mut self, new_names: &BTreeMap<String, String>) {
        for name in self.secrets.iter_mut().flat_map(|own| &mut own.placeholder) {
            if let Some(new_name) = new_names.get(name) {
                name.clone_from(new_name);
            }
        }
    }

    /// Learns the secrets of another run. Those that services issued keep their placeholders. Of
    /// those that the client brought, it takes the ones that are not found by chance.
    pub(crate) fn inherit(&mut self, other: &Self) {
        for secret in &other.secrets {
            let owner = secret.decoded.map_or(secret, |id| &other.secrets[id]);
            let is_issued = owner
                .placeholder
                .as_deref()
                .is_some_and(|text| text != redacted::SUPPLIED);
            let is_distinct = matches!(secret.spread, Spread::Everywhere | Spread::Values);
            if self.ids.contains_key(&secret.value) || !(is_issued || is_distinct) {
                continue;
            }
            let candidate = Candidate::new(secret.name.as_bytes(), &secret.value, secret.spread);
            let id = self.insert(candidate.shaped(secret.shape), Moment::request(0));
            if is_issued {
                self.inherited.extend(owner.placeholder.clone());
                self.secrets[id].placeholder = owner.placeholder.clone();
            } else {
                self.secrets[id].is_from_set_up = true;
                self.knows_set_up_keys = true;
            }
        }
    }

    /// Learns the value of `secret(name)`.
    pub(crate) fn add_variable(&mut self, name: &str, value: &str) {
        if !self.note_variable(name, Some(value)) {
            return;
        }
        for value in [value.trim().as_bytes(), value.as_bytes()] {
            if let Some(id) = self.ids.get(value) {
                let other = &mut self.secrets[*id];
                other.is_wild |= other.is_variable && other.name != name;
            } else if !value.is_empty() {
                let is_long = value.len() >= DISTINCT_LENGTH && !is_commonplace(value);
                let spread = if is_long || is_short_mix(value) {
                    Spread::Everywhere
                } else {
                    Spread::WholeFields
                };
                let id = self.insert(Candidate::new(b"", value, spread), Moment::request(0));
                let secret = &mut self.secrets[id];
                secret.name = name.to_owned();
                secret.is_variable = true;
                secret.placeholder = Some(redacted::for_variable(name));
            }
        }
    }

    /// Notes that `secret(name)` gave out its placeholder.
    pub(crate) fn add_absent_variable(&mut self, name: &str) {
        self.note_variable(name, None);
    }

    /// Whether the variable is new.
    fn note_variable(&mut self, name: &str, value: Option<&str>) -> bool {
        let is_known = match value {
            Some(value) => self
                .ids
                .get(value.as_bytes())
                .is_some_and(|id| self.secrets[*id].is_variable && self.secrets[*id].name == name),
            None => self
                .variables
                .iter()
                .any(|(own, value)| own == name && value.is_none()),
        };
        if !is_known {
            self.variables
                .push((name.to_owned(), value.map(str::to_owned)));
            self.clear_memos();
        }
        !is_known
    }

    /// Learns the variables of `other`.
    pub(crate) fn copy_variables(&mut self, other: &Self) {
        for (name, value) in &other.variables {
            match value {
                Some(value) => self.add_variable(name, value),
                None => self.add_absent_variable(name),
            }
        }
    }

    /// Whether the caller made this value by adding to a variable's placeholder, as some logins
    /// join a password and a token, or got a placeholder from the environment.
    pub(crate) fn extends_variable(&self, value: &[u8]) -> bool {
        let mut extends = false;
        for (name, _) in self.variables.iter().filter(|(_, real)| real.is_none()) {
            match value.strip_prefix(redacted::for_variable(name).as_bytes()) {
                Some([]) => return false,
                Some([b'_', number @ ..]) if number.iter().all(u8::is_ascii_digit) => return false,
                rest => extends |= rest.is_some(),
            }
        }
        let is_named = redacted::is_plain(value)
            && !redacted::is_numbered(value)
            && ![redacted::SUPPLIED, redacted::ANY]
                .map(str::as_bytes)
                .contains(&value);
        extends || (self.takes_placeholders && is_named)
    }

    pub(crate) fn len(&self) -> usize {
        self.secrets.len()
    }

    /// Notes that the secrets from this id on were learned from the environment, and from no call.
    pub(crate) fn mark_bystanders(&mut self, first: usize) {
        for secret in &mut self.secrets[first..] {
            secret.is_bystander = true;
        }
    }

    pub(crate) fn secret(&self, id: usize) -> &Secret {
        &self.secrets[id]
    }

    /// Keeps the number of a placeholder that is in the cassette already from being given again.
    pub(crate) fn reserve(&mut self, plain: &[u8]) {
        if let Some((prefix, number)) = split_number(plain) {
            let last = self.numbers.entry(prefix.to_owned()).or_default();
            *last = number.max(*last);
        }
    }

    /// The id of a secret. It may be known under another `spelling`, such as one that a careless
    /// client did not escape.
    pub(crate) fn learn(&mut self, candidate: Candidate, spelling: &[u8], moment: Moment) -> usize {
        let value = &candidate.value;
        let mut known = self.ids.get(spelling).or_else(|| self.ids.get(value));
        if candidate.spread == Spread::Cookies {
            known = known.or_else(|| self.plain_cookies.get(value));
        }
        if let Some(id) = known {
            return *id;
        }
        // A client decodes such a value, and sends the text.
        let text = (candidate.shape == Shape::Base64Text).then(|| STANDARD.decode(value));
        let decoded = text.and_then(Result::ok).map(|text| {
            let spread = if text.len() > 10 || is_short_mix(&text) {
                Spread::Values
            } else {
                Spread::WholeRequestFields
            };
            self.learn(
                Candidate::new(&candidate.name, &text, spread),
                &text,
                moment,
            )
        });
        let id = self.insert(candidate, moment);
        self.secrets[id].decoded = decoded;
        id
    }

    fn insert(&mut self, candidate: Candidate, learned: Moment) -> usize {
        let Candidate {
            name,
            value,
            spread,
            shape,
        } = candidate;
        let id = self.secrets.len();
        match spread {
            Spread::Everywhere | Spread::Values => self.search_for(&value, id),
            Spread::WholeFields | Spread::WholeRequestFields => {
                self.whole_fields.insert(value.clone(), id);
            }
            Spread::Nowhere | Spread::Cookies => {}
        }
        match spread {
            Spread::Cookies => self.plain_cookies.insert(value.clone(), id),
            _ => self.ids.insert(value.clone(), id),
        };
        self.clear_memos();
        self.secrets.push(Secret {
            value,
            name: redacted::label(&name),
            spread,
            shape,
            is_variable: false,
            placeholder: (shape == Shape::Zero).then(|| redacted::ZERO.to_owned()),
            learned,
            decoded: None,
            is_wild: false,
            is_followed: false,
            is_from_set_up: false,
            is_bystander: false,
        });
        id
    }

    fn search_for(&mut self, value: &[u8], id: usize) {
        if let Some(start) = value.first_chunk() {
            self.starts.entry(*start).or_default().push(id);
        }
        for spelling in encodings::with_plus(value)
            .into_iter()
            .chain([value.to_vec()])
        {
            self.searched.insert(spelling.clone(), id);
            self.not_yet_encoded.push((spelling, id));
        }
    }

    /// Gives a number to a secret that a request holds before any response has.
    pub(crate) fn follow(&mut self, id: usize) {
        let secret = &mut self.secrets[id];
        let is_text = !matches!(secret.shape, Shape::Number | Shape::Zero);
        let is_plain = secret.decoded.is_none() && secret.spread != Spread::Cookies;
        if self.numbers_brought
            && secret.placeholder.is_none()
            && is_text
            && is_plain
            && !secret.is_wild
        {
            let number = self
                .numbers
                .entry(format!("{}_", redacted::SUPPLIED))
                .or_default();
            *number += 1;
            secret.placeholder = Some(format!("{}_{number}", redacted::SUPPLIED));
            secret.is_followed = true;
        }
    }

    /// Learns a secret that has its number from a replayed call.
    pub(crate) fn add_followed(&mut self, placeholder: String, value: &[u8]) {
        if !self.ids.contains_key(value) {
            let spread = if value.len() >= DISTINCT_LENGTH {
                Spread::Values
            } else {
                Spread::Nowhere
            };
            let id = self.insert(Candidate::new(b"", value, spread), Moment::request(0));
            self.reserve(placeholder.as_bytes());
            self.secrets[id].placeholder = Some(placeholder);
            self.secrets[id].is_followed = true;
        }
    }

    /// The secrets that the client brought, but for those of `secret`, each with its number if it
    /// has one.
    pub(crate) fn brought(&self) -> impl Iterator<Item = (Option<Placeholder>, &[u8])> {
        let is_brought = |own: &&Secret| {
            // These count only where they are used, or a test would depend on its company.
            let is_unused = (own.is_from_set_up || own.is_bystander) && own.placeholder.is_none();
            !own.is_variable && !is_unused && (own.is_followed || own.learned.side == Side::Request)
        };
        self.secrets.iter().filter(is_brought).map(|own| {
            let text = own.placeholder.as_ref().filter(|_| own.is_followed);
            (
                text.and_then(|text| Placeholder::parse(text.as_bytes())),
                &own.value[..],
            )
        })
    }

    /// What takes a value's place at this moment. Messages must be asked about in order.
    pub(crate) fn placeholder(&mut self, id: usize, moment: Moment) -> String {
        let owner = self.secrets[id].decoded.unwrap_or(id);
        let secret = &mut self.secrets[owner];
        if moment.side == Side::Request {
            secret.is_wild |= secret.placeholder.is_none() && moment < secret.learned;
            if secret.is_wild {
                return redacted::ANY.to_owned();
            }
            return secret
                .placeholder
                .get_or_insert_with(|| redacted::SUPPLIED.to_owned())
                .clone();
        }
        let plain = secret.placeholder.get_or_insert_with(|| {
            if secret.is_from_set_up {
                return redacted::SUPPLIED.to_owned();
            }
            let prefix = secret.shape.prefix(&secret.name);
            let number = self.numbers.entry(prefix.clone()).or_default();
            *number = self.number_offset.max(*number) + 1;
            secret.shape.numbered(&prefix, *number)
        });
        let plain = plain.clone();
        let secret = &self.secrets[id];
        // The caller holds a variable's placeholder as it is, and may compare the two.
        if secret.is_variable || secret.is_followed {
            return plain;
        }
        secret.shape.stand_in(&plain, &secret.value)
    }

    pub(crate) fn has_whole_fields(&self) -> bool {
        !self.whole_fields.is_empty()
    }

    /// The id of the secret that is replaced where it makes up a whole field.
    pub(crate) fn whole_field(&self, value: &[u8], side: Side) -> Option<usize> {
        let id = *self.whole_fields.get(value)?;
        // In a response, a very short value is more likely a coincidence than an echo.
        let may_be_echo =
            self.secrets[id].spread == Spread::WholeFields && value.len() >= DISTINCT_LENGTH;
        (side == Side::Request || may_be_echo).then_some(id)
    }

    /// Whether a secret that was found in `node` is an ordinary name there.
    pub(crate) fn may_be_key(&self, id: usize, node: Node<'_>) -> bool {
        self.secrets[id].spread == Spread::Values && !node.kind().is_value()
    }

    pub(crate) fn memos(&mut self, side: Side) -> &mut HeaderMemos {
        match side {
            Side::Request => &mut self.request_memos,
            Side::Response => &mut self.response_memos,
        }
    }

    fn clear_memos(&mut self) {
        self.request_memos = HeaderMemos::default();
        self.response_memos = HeaderMemos::default();
    }

    pub(crate) fn note_plain_body(&mut self, moment: Moment, body: &[u8]) {
        let known = self.plain_bodies.entry(moment).or_default();
        known.push(fingerprint(body).into_owned());
    }

    pub(crate) fn is_plain_body(&self, moment: Moment, part: MessagePart<'_>) -> bool {
        let (Role::Body { .. }, Some(known)) = (part.role, self.plain_bodies.get(&moment)) else {
            return false;
        };
        let own = fingerprint(part.text);
        known.iter().any(|known| **known == *own)
    }

    /// Whether a learned value appears in some bytes as it is.
    pub(crate) fn is_in(&self, bytes: &[u8]) -> bool {
        !self.search(bytes, &[], &[&self.searched]).is_empty()
    }

    /// Where learned values appear in a text, as they are or escaped.
    pub(crate) fn occurrences(&self, text: &[u8]) -> Vec<(Range<usize>, usize)> {
        self.search(text, &escapes::NESTED, &[&self.searched])
    }

    /// Where learned values appear in any encoding at all.
    pub(crate) fn traces(&mut self, text: &[u8]) -> Vec<(Range<usize>, usize)> {
        while let Some((value, id)) = self.not_yet_encoded.pop() {
            for encoded in encodings::of(&value) {
                self.encoded.insert(encoded, id);
            }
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
            let cut = self.cut_short(view).into_iter();
            found.extend(cut.map(|(span, id)| (trail.back(span), id)));
            for set in sets {
                for (span, id) in set.find(view) {
                    if !is_inside_number(view, &span, &self.secrets[id].value) {
                        found.push((trail.back(span), id));
                    }
                }
            }
        });
        found
    }

    /// Where a text has the start of a secret, and `...` in place of the rest.
    fn cut_short(&self, text: &[u8]) -> Vec<(Range<usize>, usize)> {
        let mut found = Vec::new();
        let mut from = 0;
        while !self.starts.is_empty()
            && let Some(end) = find(&text[from..], b"...").map(|at| from + at)
        {
            let word = run_start(&text[from..], end - from, |byte| byte.is_ascii_graphic());
            let mut starts = (from + word).max(end.saturating_sub(LONGEST_START))..end;
            found.extend(starts.find_map(|start| {
                let shown = &text[start..end];
                let mut ids = self.starts.get(shown.first_chunk()?)?.iter();
                let is_longer =
                    |value: &[u8]| value.len() > shown.len() && value.starts_with(shown);
                Some((
                    start..end,
                    *ids.find(|id| is_longer(&self.secrets[**id].value))?,
                ))
            }));
            from = end + "...".len();
        }
        found
    }
}

/// What shows whether a body has been edited since: the body itself, unless a copy would be large.
fn fingerprint(body: &[u8]) -> Cow<'_, [u8]> {
    if batches::is_short(body) {
        return Cow::Borrowed(body);
    }
    let mut checksum = flate2::Crc::new();
    checksum.update(body);
    Cow::Owned(format!("{} {}", body.len(), checksum.sum()).into())
}

/// Whether a secret is a number, and at `span` is only some digits of a longer one.
fn is_inside_number(text: &[u8], span: &Range<usize>, secret: &[u8]) -> bool {
    let neighbours = [text[..span.start].last(), text.get(span.end)];
    secret.iter().all(u8::is_ascii_digit)
        && text[span.clone()] == *secret
        && neighbours.into_iter().flatten().any(u8::is_ascii_digit)
}
