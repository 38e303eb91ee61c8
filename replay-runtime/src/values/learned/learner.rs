//! What one run knows of the values that it and its recording made up.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use bytes::Bytes;

use super::Learned;
use super::literals::{Literal, Literals};
use super::shape::{Shape, UNIQUE_LENGTH};
use super::time_shape::Span;
use crate::exchange::{Request, Response};
use crate::values::Fresh;
use crate::values::placeholder::Placeholder;

/// What one run of a test knows of the values that it and its recording made up.
pub(crate) struct Learner {
    /// When the recording ran.
    pub(super) recorded: Span,
    /// Only the clock has been moved, so any other difference is no value.
    pub(crate) learns_only_times: bool,
    pub(super) shapes: BTreeMap<Placeholder, Shape>,
    /// The holes whose recorded values are known.
    pub(super) with_literal: BTreeSet<Placeholder>,
    /// The cassette's targets and bodies.
    texts: Vec<Bytes>,
    /// Their long words. A run that sends one has not made it up.
    constants: OnceCell<HashSet<Bytes>>,
}

impl Learner {
    /// `entries` are the cassette's, each with what has been learned of it.
    pub(crate) fn new<'e>(
        entries: impl Iterator<Item = (Option<&'e Request>, &'e Response, &'e Learned)>,
        recorded: Span,
    ) -> Self {
        let mut learner = Self {
            recorded,
            learns_only_times: false,
            shapes: BTreeMap::new(),
            with_literal: BTreeSet::new(),
            texts: Vec::new(),
            constants: OnceCell::new(),
        };
        for (request, response, learned) in entries {
            learner.shapes.extend(&learned.shapes);
            let texts = request.map(|own| [own.target.clone().into(), own.body.clone()]);
            learner.texts.extend(
                texts
                    .into_iter()
                    .flatten()
                    .chain(response.chunks.iter().cloned()),
            );
        }
        learner
    }

    pub(super) fn is_constant(&self, value: &[u8]) -> bool {
        let constants = self.constants.get_or_init(|| {
            let mut constants = HashSet::new();
            // Reading a download would cost more than replaying it.
            for text in self.texts.iter().filter(|own| own.len() <= 1 << 16) {
                let words = text.split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'-');
                let long = words.filter(|word| word.len() >= UNIQUE_LENGTH);
                constants.extend(long.map(|word| text.slice_ref(word)));
            }
            constants
        });
        constants.contains(value)
    }

    /// Takes the holes of an older pattern, with the values that a recording has in them.
    pub(crate) fn adopt(&mut self, learned: &Learned, bindings: &[Fresh], literals: &mut Literals) {
        self.shapes.extend(&learned.shapes);
        for fresh in bindings {
            let (hole, field) = (fresh.placeholder, fresh.field.clone());
            let shape = learned.shapes[&hole];
            literals.add(&fresh.value, Literal { hole, shape, field });
        }
    }
}
