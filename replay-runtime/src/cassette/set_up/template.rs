//! Taking out of a set-up what differs between the tests that share it, and putting that back.
//!
//! | In a cassette | In the shared file |
//! |---|---|
//! | A database's name, or a lock's | `{{database}}`, `{{lock}}` |
//! | A placeholder | The same, numbered from 1 within the set-up |
//! | A digest of a request | Nothing, since it follows from those |

use std::collections::BTreeMap;
use std::mem;

use serde_json::{Map, Value};

use super::runs::part_of;
use crate::cassette::entry::{Entry, StoredRequest};
use crate::cassette::migrate::Provenance;
use crate::exchange::{Error, digest};
use crate::protocol::migration::{MigrationPart, PLACE_HEADERS};
use crate::settings::{Policy, Settings};
use crate::syntax::edit::{self, Edit};
use crate::syntax::{find, run_end};
use crate::values::placeholder::{self, Form, Occurrence, Placeholder};

/// What one cassette has in the place of a shared file's blanks and placeholders.
#[derive(Clone, Default)]
pub(in crate::cassette) struct Values {
    pub(in crate::cassette) blanks: BTreeMap<String, String>,
    /// Only those whose numbers differ.
    pub(in crate::cassette) placeholders: BTreeMap<Placeholder, Placeholder>,
}

/// Turns the entries of a cassette into those of a shared file, and back.
pub(in crate::cassette) struct Template {
    policy: Policy,
}

impl Template {
    pub(in crate::cassette) fn new() -> Result<Self, Error> {
        Policy::new(Settings::default(), &[]).map(|policy| Self { policy })
    }

    /// Makes `entries` what any test would have, and gives what this one has.
    pub(in crate::cassette) fn make(&self, entries: &mut [Entry]) -> Values {
        let mut values = Values::default();
        let mut numbers = BTreeMap::new();
        entries.iter().for_each(|entry| values.add_blanks(entry));
        for (position, entry) in entries.iter_mut().enumerate() {
            // A test's own settings may give another digest, which then stays.
            if self.digest(entry).as_ref() == Some(&entry.match_digest) {
                entry.match_digest.clear();
            }
            let shapes = entry.learned.shapes.clone();
            renumber(entry, &mut |own| {
                // Chance decides whether two readings of a clock are equal.
                let is_time = shapes.get(&own).is_some_and(|shape| shape.is_time());
                let key = (own, is_time.then_some(position));
                if !numbers.contains_key(&key) {
                    let earlier = numbers
                        .keys()
                        .filter(|(other, _): &&(Placeholder, _)| other.kind == own.kind);
                    let number = earlier.count() + 1;
                    numbers.insert(key, Placeholder { number, ..own });
                }
                numbers[&key]
            });
            values.blank_out(entry);
        }
        let pairs = numbers.into_iter().map(|((own, _), shared)| (shared, own));
        values.placeholders = pairs.filter(|(shared, own)| shared != own).collect();
        values
    }

    /// Makes an entry of a shared file that of the cassette which has `values`.
    pub(in crate::cassette) fn fill(&self, entry: &mut Entry, values: &Values) {
        if !values.placeholders.is_empty() {
            renumber(entry, &mut |own| {
                *values.placeholders.get(&own).unwrap_or(&own)
            });
        }
        if !values.blanks.is_empty() {
            edit_texts(entry, &mut |text| values.fillings(text));
        }
        entry.provenance = Provenance::Recorded;
        if entry.match_digest.is_empty() {
            entry.match_digest = self.digest(entry).unwrap_or_default();
        }
    }

    fn digest(&self, entry: &Entry) -> Option<String> {
        let key = entry.provenance.key(entry.request()?, &self.policy);
        Some(digest(&key.ok()?))
    }
}

impl Values {
    /// The most bytes that a blank stands for.
    pub(in crate::cassette) const LONGEST: usize = 256;

    fn add_blanks(&mut self, entry: &Entry) {
        let Some(request) = entry.request() else {
            return;
        };
        for (name, value) in request
            .headers
            .iter()
            .filter(|own| PLACE_HEADERS.contains(&own.0))
        {
            self.add_blank(name, &String::from_utf8_lossy(value));
        }
        let stem = match part_of(entry) {
            Some(MigrationPart::Preparation | MigrationPart::Unlock) => "lock",
            Some(MigrationPart::SearchPath) => "search_path",
            _ => return,
        };
        let parameters: Map<String, Value> =
            serde_json::from_slice(&request.body).unwrap_or_default();
        for parameter in parameters.values().map(Value::to_string) {
            let word = parameter.trim_matches('"');
            if word.bytes().all(is_in_word) {
                self.add_blank(stem, word);
            }
        }
    }

    fn add_blank(&mut self, stem: &str, value: &str) {
        let is_constant = placeholders(value.as_bytes()).is_empty();
        if is_constant
            && (1..=Self::LONGEST).contains(&value.len())
            && self.blank_for(value.as_bytes()).is_none()
        {
            let name = match self
                .blanks
                .keys()
                .filter(|own| own.starts_with(stem))
                .count()
            {
                0 => stem.to_owned(),
                earlier => format!("{stem}_{}", earlier + 1),
            };
            self.blanks.insert(name, value.to_owned());
        }
    }

    fn blank_for(&self, text: &[u8]) -> Option<String> {
        let (name, _) = self
            .blanks
            .iter()
            .find(|(_, value)| value.as_bytes() == text)?;
        Some(format!("{{{{{name}}}}}"))
    }

    /// A migration's own text stays as it is, even if a table has the name of its database.
    fn blank_out(&self, entry: &mut Entry) {
        let is_frame = part_of(entry).is_some_and(|part| part.is_frame());
        if let StoredRequest::Open(request) = &mut entry.request {
            for (name, value) in &mut request.headers.0 {
                if let Some(blank) = self
                    .blank_for(value)
                    .filter(|_| PLACE_HEADERS.contains(&&name[..]))
                {
                    *value = blank.into();
                }
            }
        }
        if is_frame {
            edit_texts(entry, &mut |text| self.blankings(text));
        }
    }

    fn blankings(&self, text: &[u8]) -> Vec<Edit> {
        let mut edits = Vec::new();
        let mut at = 0;
        while at < text.len() {
            let end = run_end(text, at, is_in_word);
            if !text[..at].ends_with(b"{{") {
                edits.extend(
                    self.blank_for(&text[at..end])
                        .map(|own| Edit::new(at..end, own)),
                );
            }
            at = end + 1;
        }
        edits
    }

    fn fillings(&self, text: &[u8]) -> Vec<Edit> {
        let mut edits = Vec::new();
        let mut at = 0;
        while let Some(offset) = find(&text[at..], b"{{") {
            let start = at + offset;
            let end = run_end(text, start + 2, |byte| {
                byte.is_ascii_alphanumeric() || byte == b'_'
            });
            let value = self
                .blanks
                .get(&*String::from_utf8_lossy(&text[start + 2..end]));
            if let Some(value) = value.filter(|_| text[end..].starts_with(b"}}")) {
                edits.push(Edit::new(start..end + 2, value));
            }
            at = start + 1;
        }
        edits
    }
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_-".contains(&byte)
}

fn placeholders(text: &[u8]) -> Vec<Occurrence> {
    let mut found = placeholder::occurrences(text);
    found.extend(
        placeholder::brought(text)
            .into_iter()
            .filter(|own| own.form == Form::Text),
    );
    found.sort_by_key(|own| own.span.start);
    found
}

fn renumber(entry: &mut Entry, new: &mut dyn FnMut(Placeholder) -> Placeholder) {
    edit_texts(entry, &mut |text| {
        let found = placeholders(text).into_iter();
        found
            .map(|own| Edit::new(own.span, new(own.placeholder).spell(own.form)))
            .collect()
    });
    let shapes = mem::take(&mut entry.learned.shapes).into_iter();
    entry.learned.shapes = shapes.map(|(hole, shape)| (new(hole), shape)).collect();
}

/// Edits the target, and each header's value and body, of the request and of the response.
fn edit_texts(entry: &mut Entry, edits_for: &mut dyn FnMut(&[u8]) -> Vec<Edit>) {
    let StoredRequest::Open(request) = &mut entry.request else {
        return;
    };
    let mut edited = |text: &[u8]| {
        let edits = edits_for(text);
        (!edits.is_empty()).then(|| edit::apply(text, edits))
    };
    for (_, value) in request
        .headers
        .0
        .iter_mut()
        .chain(&mut entry.response.headers.0)
    {
        if let Some(new) = edited(value) {
            *value = new;
        }
    }
    if let Some(new) = edited(request.target.as_bytes()) {
        request.target = String::from_utf8_lossy(&new).into_owned();
    }
    for body in [&mut request.body]
        .into_iter()
        .chain(&mut entry.response.chunks)
    {
        if let Some(new) = edited(body) {
            *body = new.into();
        }
    }
}
