//! The values that holes had in the recording, which its responses may still hold.

use std::collections::BTreeMap;
use std::ops::Range;

use super::shape::Shape;
use crate::exchange::{Error, Request, Response};
use crate::protocol::parts;
use crate::syntax::edit::Edit;
use crate::syntax::tree::NodeKind;
use crate::values::fields::{self, Field};
use crate::values::placeholder::Placeholder;
use crate::values::words::DISTINCT_LENGTH;
use crate::values::{time, uuid, words};

/// A hole, and the name of the field that its value first appeared in.
#[derive(Clone)]
pub(super) struct Literal {
    pub(super) hole: Placeholder,
    pub(super) shape: Shape,
    pub(super) field: Vec<u8>,
}

/// The hole of each recorded value. Of holes with one value, it has the latest.
#[derive(Clone, Default)]
pub(crate) struct Literals {
    pub(super) by_value: BTreeMap<Vec<u8>, Literal>,
    /// The ISO times again, by their instant, since a service may write them in its own way.
    by_instant: BTreeMap<(i64, u8), Placeholder>,
    /// The recorded texts that hold a short value, each with its pattern. Such a value is told from
    /// chance by the text around it.
    texts: BTreeMap<Vec<u8>, Vec<u8>>,
}

impl Literals {
    pub(super) fn add(&mut self, value: &[u8], literal: Literal) {
        if let Some(found) = time::find_all(value).pop().filter(|own| own.is_date) {
            let instant = instant(value, &found);
            self.by_instant.insert(instant, literal.hole);
        }
        self.by_value.insert(value.to_vec(), literal);
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.by_value.is_empty()
    }

    pub(crate) fn has(&self, value: &[u8]) -> bool {
        self.by_value.contains_key(value)
    }

    /// Notes the texts of a request that are other in its pattern.
    pub(crate) fn add_texts(&mut self, recorded: &Request, pattern: &Request) -> Result<(), Error> {
        let mut texts = BTreeMap::new();
        fields::edit_values(recorded, &mut |field, place| {
            let is_wanted = field.node.is_leaf() && field.text.len() >= DISTINCT_LENGTH;
            texts.extend(is_wanted.then(|| (place, field.text.to_vec())));
            None
        })?;
        fields::edit_values(pattern, &mut |field, place| {
            let text = texts
                .remove(&place)
                .filter(|own| own != field.text && !self.has(own))?;
            self.texts.insert(text, field.text.to_vec());
            None
        })?;
        Ok(())
    }

    /// Puts a hole wherever a response echoes its value.
    pub(crate) fn hide(&self, response: &mut Response) -> Result<(), Error> {
        if self.by_value.is_empty() {
            return Ok(());
        }
        parts::edit_response(response, &mut |part| {
            fields::edits(part, &mut |field| self.edits(field))
        })
    }

    fn edits(&self, field: &Field<'_>) -> Vec<Edit> {
        let texts = words::find_all(&self.texts, field.text).into_iter();
        let texts = texts.filter(|_| field.node.kind() != NodeKind::Number);
        let mut edits = Vec::from_iter(texts.map(|(span, pattern)| Edit::new(span, pattern)));
        for found in uuid::find_all(field.text) {
            let known = self.by_value.get(&found.value);
            if let Some(known) = known.filter(|own| own.shape == Shape::Uuid) {
                edits.push(Edit::new(found.span, known.hole.spell(found.form)));
            }
        }
        let times = time::find_all(field.text);
        for (span, known) in words::find_all(&self.by_value, field.text) {
            // The date of the service's own timestamp is not the client's.
            let around = times.partition_point(|own| own.span.end <= span.start);
            let is_inside = times
                .get(around)
                .is_some_and(|own| own.span.start <= span.start && own.span.len() > span.len());
            if !is_inside && is_echo(field, &span, known) {
                edits.extend(field.put(span, known.hole));
            }
        }
        for found in times.into_iter().filter(|own| own.is_date) {
            let hole = self.by_instant.get(&instant(field.text, &found));
            edits.extend(hole.and_then(|hole| field.put(found.span, *hole)));
        }
        edits
    }
}

/// A time's instant, and the sign between its date and its hour, which a parser may insist on.
fn instant(text: &[u8], found: &time::Timestamp) -> (i64, u8) {
    (found.millis, text[found.span.start + 10])
}

/// Whether a value is at `span` because the service echoed it, and not by chance.
fn is_echo(field: &Field<'_>, span: &Range<usize>, known: &Literal) -> bool {
    if span.len() >= DISTINCT_LENGTH || (known.shape == Shape::Name && span.len() >= 3) {
        return true;
    }
    let is_count = known.shape == Shape::Number && span.len() < 4;
    let is_nameless = field.name().is_empty() && field.node.kind() != NodeKind::Number;
    field.is_whole(span)
        && (field.name() == known.field || is_nameless || (!is_count && span.len() > 1))
}
