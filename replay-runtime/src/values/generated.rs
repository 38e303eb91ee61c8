//! Putting placeholders in a request for the values that its client made up.

use std::collections::BTreeMap;
use std::ops::Range;

use super::fields::{self, Field};
use super::placeholder::{Form, Kind, Placeholder, is_data};
use super::table::{Fresh, ValueTable};
use super::time::{self, Timestamp};
use super::uuid;
use super::words::{self, DISTINCT_LENGTH};
use crate::exchange::{Error, Request, Response};
use crate::protocol::parts::{self, Role};
use crate::settings::Generated;
use crate::syntax::edit::Edit;

/// A longer one is no id that a service issued.
const LONGEST_MENTION: usize = 256;
/// A selected number this near the present is taken for a time, such as an expiry.
const NEAR_MILLIS: i64 = 32 * 24 * 60 * 60 * 1000;

/// What becomes of a time in whole seconds that a service has mentioned. The client may have got it
/// from there, or from its own clock in the same second.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum CoarseMentions {
    Literal,
    /// As in a recording.
    GeneratedIfCurrent,
    /// For the replay of such a recording.
    Generated,
}

/// The request with placeholders for its generated values, and those of them that are fresh.
/// `request` is in its stored form, so they are numbered alike however it was written.
pub(crate) fn hide(
    request: &Request,
    table: &ValueTable,
    settings: &Generated,
    coarse_mentions: CoarseMentions,
) -> Result<(Request, Vec<Fresh>), Error> {
    let mut finder = Finder {
        table,
        settings,
        coarse_mentions,
        uuids: BTreeMap::new(),
        values: BTreeMap::new(),
        times: Vec::new(),
    };
    // A value that a selector finds in the body may appear in the path before it.
    parts::edit_request(request, &mut |part| {
        fields::edits(part, &mut |field| {
            finder.collect(field);
            Vec::new()
        })
    })?;
    let hidden = parts::edit_request(request, &mut |part| {
        fields::edits(part, &mut |field| finder.replace(field))
    })?;
    let identified = finder
        .uuids
        .into_values()
        .chain(finder.values.into_values());
    Ok((
        hidden.into_owned(),
        identified.chain(finder.times).collect(),
    ))
}

/// Notes the values in a response that could later be taken for generated ones.
pub(crate) fn note_mentions(
    response: &Response,
    table: &mut ValueTable,
    settings: &Generated,
) -> Result<(), Error> {
    let mentioned = &mut table.mentioned;
    parts::edit_response(&mut response.clone(), &mut |part| {
        fields::edits(part, &mut |field| {
            let text = field.text;
            mentioned.extend(uuid::find_all(text).into_iter().map(|found| found.value));
            for found in time::find_with_dates(text) {
                mentioned.insert(text[found.span].to_vec());
            }
            if settings.has_selectors && (DISTINCT_LENGTH..=LONGEST_MENTION).contains(&text.len()) {
                mentioned.insert(text.to_vec());
            }
            Vec::new()
        })
    })
}

/// The edits that put placeholders for the UUIDs and other values that `table` knows.
pub(super) fn replace_known(field: &Field<'_>, table: &ValueTable) -> Vec<Edit> {
    let mut edits = replace_uuids(field, table.known(Kind::Uuid));
    edits.extend(replace_values(field, table.known(Kind::Value)));
    edits
}

pub(super) fn replace_uuids(field: &Field<'_>, uuids: &BTreeMap<Vec<u8>, Fresh>) -> Vec<Edit> {
    if uuids.is_empty() {
        return Vec::new();
    }
    let edit = |found: uuid::Uuid| {
        let placeholder = uuids.get(&found.value)?.placeholder;
        Some(Edit::new(found.span, placeholder.spell(found.form)))
    };
    let found = uuid::find_all(field.text);
    found.into_iter().filter_map(edit).collect()
}

pub(super) fn replace_values(field: &Field<'_>, values: &BTreeMap<Vec<u8>, Fresh>) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (span, known) in words::find_all(values, field.text) {
        let is_same_field = field.is_whole(&span) && field.name() == known.field;
        if span.len() >= DISTINCT_LENGTH || is_same_field || is_segment(field, &span) {
            edits.extend(field.put(span, known.placeholder));
        }
    }
    edits
}

/// Whether a span is a whole segment of a path, or of a key such as `order:41`.
fn is_segment(field: &Field<'_>, span: &Range<usize>) -> bool {
    let is_path = match field.role {
        Role::Target(_) => field.node.name().is_none(),
        _ => field.text.starts_with(b"/") || field.text.starts_with(b"http"),
    };
    is_path
        && matches!(field.text[..span.start].last(), Some(b'/' | b':'))
        && matches!(field.text.get(span.end), None | Some(b'/' | b':' | b'?'))
}

/// Finds the generated values of one request.
struct Finder<'a> {
    table: &'a ValueTable,
    settings: &'a Generated,
    coarse_mentions: CoarseMentions,
    // The fresh ones.
    uuids: BTreeMap<Vec<u8>, Fresh>,
    values: BTreeMap<Vec<u8>, Fresh>,
    times: Vec<Fresh>,
}

impl Finder<'_> {
    fn collect(&mut self, field: &Field<'_>) {
        let is_selected = field.is_selected(&self.settings.selectors);
        if !is_selected && !self.settings.has_uuids {
            return;
        }
        let uuids = uuid::find_all(field.text);
        let is_one_uuid = matches!(&uuids[..], [only]
            if field.is_whole(&only.span) && (only.form != Form::Simple || self.is_uuid(only)));
        if is_selected && !is_one_uuid {
            if is_data(field.text) && selected_time(field).is_none() {
                self.add(Kind::Value, field.text, field);
            }
            return;
        }
        for found in uuids.iter().filter(|found| found.may_be_generated()) {
            self.add(Kind::Uuid, &found.value, field);
        }
    }

    /// Whether 32 hex digits at a selected place are a UUID. Random ones sometimes look like one,
    /// and must be of the same kind in every run.
    fn is_uuid(&self, found: &uuid::Uuid) -> bool {
        self.table.known(Kind::Uuid).contains_key(&found.value)
            || self.uuids.contains_key(&found.value)
    }

    fn add(&mut self, kind: Kind, value: &[u8], field: &Field<'_>) {
        if self.table.known(kind).contains_key(value) || self.table.mentioned.contains(value) {
            return;
        }
        let found = match kind {
            Kind::Uuid => &mut self.uuids,
            _ => &mut self.values,
        };
        let new = fresh(self.table.next(kind, found.len()), value, field);
        let is_in_key = new.is_in_key;
        found.entry(value.to_vec()).or_insert(new).is_in_key |= is_in_key;
    }

    /// Of edits that cover the same text, the first is made.
    fn replace(&mut self, field: &Field<'_>) -> Vec<Edit> {
        let mut edits = replace_values(field, self.table.known(Kind::Value));
        edits.extend(replace_values(field, &self.values));
        edits.extend(replace_uuids(field, self.table.known(Kind::Uuid)));
        edits.extend(replace_uuids(field, &self.uuids));

        let is_selected = field.is_selected(&self.settings.selectors);
        if is_selected && edits.is_empty() {
            // A short value that was first seen under another name.
            let known = self.table.known(Kind::Value).get(field.text);
            if let Some(known) = known.or(self.values.get(field.text)) {
                edits.extend(field.put(0..field.text.len(), known.placeholder));
            }
        }
        for found in self.generated_times(field, is_selected) {
            let placeholder = self.table.next(Kind::Time, self.times.len());
            let value = &field.text[found.span.clone()];
            self.times.push(fresh(placeholder, value, field));
            edits.extend(field.put(found.span, placeholder));
        }
        edits
    }

    fn generated_times(&self, field: &Field<'_>, is_selected: bool) -> Vec<Timestamp> {
        let is_mentioned = |found: &Timestamp| {
            let value = &field.text[found.span.clone()];
            self.table.mentioned.contains(value)
        };
        let is_overruled = |found: &Timestamp| {
            found.is_coarse
                && match self.coarse_mentions {
                    CoarseMentions::Literal => false,
                    CoarseMentions::GeneratedIfCurrent => found.is_current(self.table.started),
                    CoarseMentions::Generated => true,
                }
        };
        if is_selected && let Some(found) = selected_time(field) {
            return Vec::from_iter(
                (!is_mentioned(&found) || is_overruled(&found)).then_some(found),
            );
        }
        if !self.settings.has_times && !self.table.has_any(Kind::Time) && self.times.is_empty() {
            return Vec::new();
        }
        let mut found = time::find_with_dates(field.text);
        found.retain(|found| {
            let value = &field.text[found.span.clone()];
            if is_mentioned(found) {
                return self.settings.has_times && is_overruled(found);
            }
            (self.settings.has_times && found.is_current(self.table.started))
                || self.table.known(Kind::Time).contains_key(value)
        });
        found
    }
}

fn fresh(placeholder: Placeholder, value: &[u8], field: &Field<'_>) -> Fresh {
    Fresh {
        placeholder,
        value: value.to_vec(),
        field: field.name().to_vec(),
        is_in_key: !matches!(field.role, Role::Header(_)),
    }
}

/// The time that is all of a selected value.
fn selected_time(field: &Field<'_>) -> Option<Timestamp> {
    let found = time::find_all(field.text).pop()?;
    let is_time = found.is_date || (found.millis - crate::host::unix_millis()).abs() < NEAR_MILLIS;
    (is_time && field.is_whole(&found.span)).then_some(found)
}
