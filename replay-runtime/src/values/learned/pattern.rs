//! Fitting one text to a stored text that has holes.

use std::collections::BTreeMap;
use std::ops::Range;

use super::Learned;
use super::shape::Shape;
use super::time_shape::Span;
use crate::exchange::{Error, Request};
use crate::protocol::parts;
use crate::syntax::edit::{self, Edit};
use crate::syntax::find;
use crate::values::placeholder::{self, Form, Kind, Occurrence, Placeholder, redacted};
use crate::values::{Fresh, ValueTable, fields, generated, uuid};

/// How often a hole may be given another end before a text is taken not to fit.
const MOST_RETRIES: usize = 256;

/// A placeholder in a stored text. One with no shape is left to the match key.
pub(super) struct Slot {
    pub(super) span: Range<usize>,
    pub(super) hole: Option<(Placeholder, Form, Shape)>,
    /// Its text, if it stands for a secret that a service issued.
    issued: Option<Vec<u8>>,
}

/// The placeholders of a stored text, in order.
pub(super) fn slots(text: &[u8], learned: &Learned) -> Vec<Slot> {
    let slot = |found: Occurrence| {
        let shape = learned.shapes.get(&found.placeholder);
        Slot {
            span: found.span,
            hole: shape.map(|shape| (found.placeholder, found.form, *shape)),
            issued: None,
        }
    };
    let mut slots = Vec::from_iter(placeholder::occurrences(text).into_iter().map(slot));
    for span in redacted::plain_in(text) {
        slots.push(match placeholder::brought_at(text, span.start) {
            Some(found) if learned.shapes.contains_key(&found.placeholder) => slot(found),
            found => {
                let is_issued = found.is_none() && redacted::is_numbered(&text[span.clone()]);
                let issued = is_issued.then(|| text[span.clone()].to_vec());
                Slot {
                    span,
                    hole: None,
                    issued,
                }
            }
        });
    }
    // A secret's label may run on over another placeholder.
    slots.sort_by_key(|slot| slot.span.start);
    slots.dedup_by(|later, earlier| later.span.start < earlier.span.end);
    slots
}

/// The holes of a redacted request that stand for secrets.
pub(crate) fn secret_holes(request: &Request) -> Result<BTreeMap<Placeholder, Shape>, Error> {
    let mut holes = BTreeMap::new();
    parts::edit_request(request, &mut |part| {
        fields::edits(part, &mut |field| {
            let numbers = placeholder::occurrences(field.text).into_iter();
            let found = numbers
                .filter(|own| own.placeholder.kind == Kind::Secret)
                .chain(placeholder::brought(field.text));
            holes.extend(found.map(|own| (own.placeholder, Shape::Secret)));
            Vec::new()
        })
    })?;
    Ok(holes)
}

/// A call with its placeholder for each long value that has one. Short ones are there by chance too.
pub(crate) fn with_holes(sent: &Request, table: &ValueTable) -> Result<Request, Error> {
    let edited = parts::edit_request(sent, &mut |part| {
        fields::edits(part, &mut |field| {
            let mut edits = generated::replace_values(field, table.known(Kind::Secret));
            edits.extend(generated::replace_values(field, table.known(Kind::Learned)));
            edits.extend(generated::replace_uuids(field, table.known(Kind::Learned)));
            edits
        })
    });
    Ok(edited?.into_owned())
}

/// The values that one call gives to holes. The latest can be taken back.
#[derive(Clone, Default)]
pub(super) struct Bindings {
    order: Vec<Placeholder>,
    values: BTreeMap<Placeholder, Fresh>,
    /// How many holes have each value.
    uses: BTreeMap<Vec<u8>, usize>,
}

impl Bindings {
    pub(super) fn len(&self) -> usize {
        self.order.len()
    }

    pub(super) fn into_fresh(self) -> Vec<Fresh> {
        self.values.into_values().collect()
    }

    fn add(&mut self, fresh: Fresh) {
        *self.uses.entry(fresh.value.clone()).or_default() += 1;
        self.order.push(fresh.placeholder);
        self.values.insert(fresh.placeholder, fresh);
    }

    pub(super) fn truncate(&mut self, length: usize) {
        for hole in self.order.drain(length..) {
            if let Some(fresh) = self.values.remove(&hole) {
                self.uses.entry(fresh.value).and_modify(|uses| *uses -= 1);
            }
        }
    }
}

/// Fits the texts of one call to those of one entry.
pub(super) struct TextFit<'a> {
    pub(super) table: &'a ValueTable,
    pub(super) learned: &'a Learned,
    pub(super) bindings: Bindings,
    /// The name of the field whose text is being fitted.
    pub(super) field: Vec<u8>,
    run: Span,
}

impl<'a> TextFit<'a> {
    pub(super) fn new(table: &'a ValueTable, learned: &'a Learned) -> Self {
        Self {
            table,
            learned,
            bindings: Bindings::default(),
            field: Vec::new(),
            run: table.span(),
        }
    }

    /// The edits that put the stored placeholders in the holes of `sent`, if it fits.
    pub(super) fn text(&mut self, stored: &[u8], sent: &[u8]) -> Option<Vec<Edit>> {
        let slots = slots(stored, self.learned);
        let Some(first) = slots.first() else {
            return (stored == sent).then(Vec::new);
        };
        sent.strip_prefix(&stored[..first.span.start])?;
        let literal_after = |index: usize| {
            let next = slots.get(index + 1);
            &stored[slots[index].span.end..next.map_or(stored.len(), |own| own.span.start)]
        };
        // For each slot so far, its value and how many bindings there were before it.
        let mut taken: Vec<(Range<usize>, usize)> = Vec::new();
        let before = self.bindings.len();
        let (mut at, mut shortest) = (first.span.start, 1);
        let mut retries = 0;
        while taken.len() < slots.len() {
            let (index, count) = (taken.len(), self.bindings.len());
            let following = (literal_after(index), index + 1 == slots.len());
            if let Some(length) = self.take(&slots[index], &sent[at..], following, shortest) {
                taken.push((at..at + length, count));
                (at, shortest) = (at + length + following.0.len(), 1);
                continue;
            }
            retries += 1;
            let Some((span, count)) = taken.pop().filter(|_| retries < MOST_RETRIES) else {
                self.bindings.truncate(before);
                return None;
            };
            self.bindings.truncate(count);
            (at, shortest) = (span.start, span.len() + 1);
        }
        let holes = slots.iter().zip(taken).filter(|own| own.0.hole.is_some());
        let edit = |(slot, (span, _)): (&Slot, _)| Edit::new(span, &stored[slot.span.clone()]);
        Some(holes.map(edit).collect())
    }

    /// Like [`Self::text`], for each hole that can be found in a text that differs elsewhere.
    pub(super) fn where_possible(&mut self, stored: &[u8], sent: &[u8]) -> Vec<Edit> {
        let (mut edits, mut at, mut stored_at) = (Vec::new(), 0, 0);
        for slot in slots(stored, self.learned) {
            let before = &stored[stored_at.max(slot.span.start.saturating_sub(8))..slot.span.start];
            stored_at = slot.span.end;
            let after = &stored[stored_at..stored.len().min(stored_at + 1)];
            let tails = (0..before.len().max(1)).map(|skipped| &before[skipped..]);
            let mut starts =
                tails.filter_map(|tail| Some(at + find(&sent[at..], tail)? + tail.len()));
            let Some(start) = starts.next().filter(|_| slot.hole.is_some()) else {
                continue;
            };
            if let Some(length) = self.take(&slot, &sent[start..], (after, after.is_empty()), 1) {
                at = start + length;
                edits.push(Edit::new(start..at, &stored[slot.span]));
            }
        }
        edits
    }

    /// The length of a slot's value at the start of `text`. `following` is the literal after it,
    /// and whether that ends the text.
    fn take(
        &mut self,
        slot: &Slot,
        text: &[u8],
        following: (&[u8], bool),
        shortest: usize,
    ) -> Option<usize> {
        let (literal, is_last) = following;
        if let Some(value) = self.value_of(slot) {
            let rest = text.strip_prefix(&value[..])?.strip_prefix(literal)?;
            return (value.len() >= shortest && (!is_last || rest.is_empty()))
                .then_some(value.len());
        }
        if is_last {
            let value = text.strip_suffix(literal)?;
            return (value.len() >= shortest && self.bind(slot, value)).then_some(value.len());
        }
        let mut from = shortest;
        for _ in 0..MOST_RETRIES {
            let length = from + find(text.get(from..)?, literal)?;
            if self.bind(slot, &text[..length]) {
                return Some(length);
            }
            from = length + 1;
        }
        None
    }

    /// Today's value of a hole, as it is written there. Each reading of the clock is a new one.
    pub(super) fn value_of(&self, slot: &Slot) -> Option<Vec<u8>> {
        let (hole, form, _) = slot.hole.filter(|own| !own.2.is_time())?;
        let own = self.bindings.values.get(&hole).map(|own| &own.value[..]);
        Some(uuid::spell(own.or(self.table.value(hole))?, form))
    }

    fn bind(&mut self, slot: &Slot, text: &[u8]) -> bool {
        let Some((hole, form, shape)) = slot.hole else {
            let is_sent = |issued: &Vec<u8>| {
                placeholder::secrets(text)
                    .iter()
                    .any(|own| own.plain == *issued)
            };
            return slot.issued.as_ref().is_none_or(is_sent);
        };
        let is_secret = hole.kind == Kind::Secret;
        // A run without a secret's variable has a placeholder in the place of its value.
        let is_stand_in = is_secret && redacted::is_plain(text);
        if !(is_stand_in || shape.takes(text, &self.run)) || holds_issued_secret(text) {
            return false;
        }
        let (value, own_form) = match is_secret {
            true => (text.to_vec(), form),
            false => shape.canonical(text),
        };
        if shape == Shape::Uuid && own_form != form {
            return false;
        }
        let may_be_dummy = is_secret && (is_stand_in || is_dummy(text));
        if shape.is_unique() && !may_be_dummy && self.is_taken(hole.kind, &value) {
            return false;
        }
        if !self.bindings.values.contains_key(&hole) {
            self.bindings.add(Fresh {
                placeholder: hole,
                value,
                field: self.field.clone(),
                is_in_key: true,
            });
        }
        true
    }

    /// Whether a value is that of another hole, or a constant of the cassette.
    fn is_taken(&self, kind: Kind, value: &[u8]) -> bool {
        self.bindings.uses.get(value).is_some_and(|uses| *uses > 0)
            || self.table.known(kind).contains_key(value)
            || self.table.constants.contains(value)
    }

    /// A stored text with today's value in each hole that has one.
    pub(super) fn expanded(&self, stored: &[u8]) -> Vec<u8> {
        let slots = slots(stored, self.learned).into_iter();
        let edit = |slot: Slot| Some(Edit::new(slot.span.clone(), self.value_of(&slot)?));
        edit::apply(stored, slots.filter_map(edit).collect())
    }
}

/// A token that a service issued is not one that the client made up.
fn holds_issued_secret(text: &[u8]) -> bool {
    let mut found = placeholder::secrets(text).into_iter();
    found.any(|own| redacted::is_numbered(&own.plain))
}

/// Whether a secret is one that people type where any will do, and so may give for several.
fn is_dummy(secret: &[u8]) -> bool {
    const DUMMIES: [&[u8]; 7] = [
        b"dummy",
        b"fake",
        b"test",
        b"x",
        b"xxx",
        b"unused",
        b"placeholder",
    ];
    const NOUNS: [&[u8]; 6] = [b"api", b"key", b"token", b"secret", b"sk", b"value"];
    let secret = secret.to_ascii_lowercase();
    let mut words = secret.split(|byte| b"-_".contains(byte));
    words.all(|word| DUMMIES.contains(&word) || NOUNS.contains(&word))
}
