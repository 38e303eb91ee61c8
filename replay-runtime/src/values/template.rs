//! The places of a recorded request that take any value, and fitting a call to them.
//!
//! This needs no detector: an entry says for itself where a value was left out.

use std::collections::BTreeMap;
use std::ops::Range;

use super::fields::{self, Field};
use super::placeholder::redacted::{self, ANY, SUPPLIED, ZERO};
use crate::exchange::{Error, Request, short_digest};
use crate::protocol::parts::Role;
use crate::syntax::tree::NodeKind;
use crate::syntax::{find, run_end};

/// A place where a sealed request had a secret that its client brought.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Blank {
    /// A short digest of the place, whose name may be private too.
    pub(crate) place: String,
    /// The lengths of the texts before, between and after its secrets. None, if it was one secret.
    pub(crate) kept: Vec<usize>,
}

/// The blanks of a stored request. `is_blanked` is asked about each field that may have one.
pub(crate) fn blanks(
    stored: &Request,
    is_blanked: &dyn Fn(&Field<'_>) -> bool,
) -> Result<Vec<Blank>, Error> {
    let mut blanks = Vec::new();
    fields::edit_values(stored, &mut |field, place| {
        let mut spans = redacted::plain_in(field.text);
        spans.retain(|span| &field.text[span.clone()] == SUPPLIED.as_bytes());
        let is_zero = field.node.kind() == NodeKind::Number && field.text == ZERO.as_bytes();
        if (is_zero || (field.node.is_leaf() && !spans.is_empty())) && is_blanked(field) {
            let mut kept: Vec<_> = around(field.text, &spans).map(<[u8]>::len).collect();
            if is_zero || kept == [0, 0] {
                kept.clear();
            }
            let place = short_digest(&place);
            blanks.push(Blank { place, kept });
        }
        None
    })?;
    Ok(blanks)
}

/// The texts before, between and after some spans.
fn around<'t>(text: &'t [u8], spans: &[Range<usize>]) -> impl Iterator<Item = &'t [u8]> {
    let starts = [0].into_iter().chain(spans.iter().map(|span| span.end));
    let ends = spans.iter().map(|span| span.start).chain([text.len()]);
    starts.zip(ends).map(|(start, end)| &text[start..end])
}

/// The request with a placeholder in each of `blanks`, if it has them all.
pub(crate) fn blank(sent: &Request, blanks: &[Blank]) -> Result<Option<Request>, Error> {
    let mut rest = blanks.iter().peekable();
    let blanked = fields::edit_values(sent, &mut |field, place| {
        let place = short_digest(&place);
        let blank = rest.next_if(|blank| blank.place == place)?;
        match (&blank.kept[..], field.node.kind()) {
            // A secret that is gone is a miss, as it is for an entry that is not sealed.
            _ if field.text.is_empty() => None,
            ([], NodeKind::Number) => Some(ZERO.into()),
            ([], _) => Some(SUPPLIED.into()),
            (kept, _) => blank_between(field.text, kept),
        }
    })?;
    Ok(rest.next().is_none().then_some(blanked))
}

/// Keeps texts of these lengths. Of several secrets, all but the last end with their word. None
/// may be empty.
fn blank_between(mut text: &[u8], kept: &[usize]) -> Option<Vec<u8>> {
    let (last, others) = kept.split_last()?;
    let mut blanked = Vec::new();
    for (index, length) in others.iter().enumerate() {
        let (before, after) = text.split_at_checked(*length)?;
        blanked.extend_from_slice(before);
        blanked.extend_from_slice(SUPPLIED.as_bytes());
        let is_in_word = |byte: u8| byte.is_ascii_graphic() && !b"\"'&;,<>@".contains(&byte);
        let longest = after.len().checked_sub(*last)?;
        let end = match index + 1 == others.len() {
            true => longest,
            false => run_end(after, 0, is_in_word).min(longest),
        };
        text = after.get(end..).filter(|_| end > 0)?;
    }
    blanked.extend_from_slice(&text[text.len().checked_sub(*last)?..]);
    Some(blanked)
}

/// The value of one field of a stored request, which has holes.
struct Pattern {
    /// Its place, as [`Templates`] numbers them.
    place: usize,
    text: Vec<u8>,
    holes: Vec<Range<usize>>,
}

/// The patterns of each entry that has any.
#[derive(Default)]
pub(crate) struct Templates {
    places: BTreeMap<String, usize>,
    patterns: BTreeMap<usize, Vec<Pattern>>,
}

/// What a call has in each place that [`Templates`] knows.
pub(crate) struct Sent(Vec<Option<Vec<u8>>>);

impl Templates {
    /// Notes the holes of an entry's request. `is_hole` judges a secret's placeholder in a field.
    pub(crate) fn add(
        &mut self,
        entry: usize,
        stored: &Request,
        is_hole: &dyn Fn(Role<'_>, &[u8]) -> bool,
    ) -> Result<(), Error> {
        let has_hole = |role: Role<'_>, text: &[u8]| {
            let mut spans = redacted::plain_in(text).into_iter();
            spans.any(|span| is_hole(role, &text[span]))
        };
        // Parsing is the cost here, and few requests have a hole.
        let mut headers = stored.headers.iter();
        if !has_hole(Role::Message, stored.target.as_bytes())
            && !has_hole(Role::Message, &stored.body)
            && !headers.any(|(name, value)| has_hole(Role::Header(name), value))
        {
            return Ok(());
        }
        fields::edit_values(stored, &mut |field, place| {
            let mut holes = redacted::plain_in(field.text);
            holes.retain(|span| is_hole(field.role, &field.text[span.clone()]));
            if field.node.is_leaf() && !holes.is_empty() {
                let next = self.places.len();
                self.patterns.entry(entry).or_default().push(Pattern {
                    place: *self.places.entry(place).or_insert(next),
                    text: field.text.to_vec(),
                    holes,
                });
            }
            None
        })?;
        Ok(())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.patterns.is_empty()
    }

    pub(crate) fn read(&self, request: &Request) -> Result<Sent, Error> {
        let mut values = vec![None; self.places.len()];
        fields::edit_values(request, &mut |field, place| {
            values[*self.places.get(&place)?] = Some(field.text.to_vec());
            None
        })?;
        Ok(Sent(values))
    }

    /// The entries whose every pattern a call fits, starting at `first` and going round.
    pub(crate) fn fitting(&self, sent: &Sent, first: usize) -> impl Iterator<Item = usize> {
        let all = self.patterns.range(first..);
        let all = all.chain(self.patterns.range(..first));
        let fits = |own: &Pattern| {
            sent.0[own.place]
                .as_ref()
                .is_some_and(|text| own.fits(text))
        };
        all.filter(move |(_, patterns)| patterns.iter().all(fits))
            .map(|(entry, _)| *entry)
    }

    /// The patterns of an entry, by their places.
    pub(crate) fn texts(&self, entry: usize) -> BTreeMap<usize, &[u8]> {
        let patterns = self.patterns[&entry].iter();
        patterns.map(|own| (own.place, &own.text[..])).collect()
    }

    /// A call that fits an entry, with that entry's placeholders in its holes.
    pub(crate) fn fill(&self, entry: usize, request: &Request) -> Result<Request, Error> {
        let texts = self.texts(entry);
        fields::edit_values(request, &mut |_, place| {
            Some(texts.get(self.places.get(&place)?)?.to_vec())
        })
    }
}

impl Pattern {
    /// Whether `text` is this one with some value in each hole.
    fn fits(&self, text: &[u8]) -> bool {
        let Some(mut rest) = text.strip_prefix(&self.text[..self.holes[0].start]) else {
            return false;
        };
        for (index, hole) in self.holes.iter().enumerate() {
            let next = self.holes.get(index + 1);
            let after = &self.text[hole.end..next.map_or(self.text.len(), |next| next.start)];
            // A value has one byte at least.
            let length = match next {
                Some(_) => rest.get(1..).and_then(|on| Some(find(on, after)? + 1)),
                None => rest.strip_suffix(after).map(<[u8]>::len),
            };
            match length {
                Some(length @ 1..) if self.takes(hole, &rest[..length]) => {
                    rest = &rest[length + after.len()..];
                }
                _ => return false,
            }
        }
        true
    }

    fn takes(&self, hole: &Range<usize>, value: &[u8]) -> bool {
        let mut placeholders = redacted::plain_in(value).into_iter();
        let is_issued = placeholders.any(|span| redacted::is_numbered(&value[span]));
        // A token that a service issued is not one that the client brought.
        if is_issued && &self.text[hole.clone()] != ANY.as_bytes() {
            return false;
        }
        hole.len() == self.text.len() || is_one_value(value)
    }
}

/// Whether a text does not reach into the next parameter, line or path segment.
fn is_one_value(text: &[u8]) -> bool {
    if text.iter().any(|byte| b"\"&?\n".contains(byte)) {
        return false;
    }
    if !text.contains(&b'/') {
        return true;
    }
    let is_path_byte = |byte: &u8| byte.is_ascii_lowercase() || *byte == b'/';
    let may_be_base64 = text.len() >= 12 && !text.iter().all(is_path_byte);
    may_be_base64 && redacted::plain_in(text).is_empty()
}
