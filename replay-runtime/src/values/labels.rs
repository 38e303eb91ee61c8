//! Placeholders whose numbers depend on the order of calls: those of issued secrets, and those of
//! generated values. Two recordings say the same if they differ only in a consistent renumbering.

use std::collections::BTreeMap;
use std::ops::Range;

use super::placeholder::redacted::is_numbered;
use super::placeholder::{self, Form};
use crate::syntax::edit::{self, Edit};
use crate::syntax::run_start;

/// A numbered placeholder, in the spelling that all its forms share.
pub(crate) type Label = Vec<u8>;

/// A text without the numbers of its placeholders, and those that stand for one value, in order.
#[derive(Default)]
pub(crate) struct Unnumbered {
    pub(crate) text: Vec<u8>,
    pub(crate) labels: Vec<Label>,
}

impl Unnumbered {
    pub(crate) fn of(text: &[u8]) -> Self {
        let mut labels = secrets_in(text);
        let mut edits = Vec::new();
        for (span, label) in &labels {
            let stem = run_start(label, label.len(), |byte| byte.is_ascii_digit());
            edits.push(Edit::new(span.clone(), &label[..stem]));
        }
        for mut found in placeholder::occurrences(text) {
            if found.placeholder.kind.has_identity() {
                labels.push((
                    found.span.clone(),
                    found.placeholder.spell(Form::Text).into(),
                ));
            }
            found.placeholder.number = 0;
            edits.push(Edit::new(found.span, found.placeholder.spell(found.form)));
        }
        Self {
            text: edit::apply(text, edits),
            labels: labels.into_iter().map(|(_, label)| label).collect(),
        }
    }
}

/// The placeholders of the issued secrets in a text, in order.
pub(crate) fn issued_secrets(text: &[u8]) -> Vec<Label> {
    let found = secrets_in(text).into_iter();
    found.map(|(_, label)| label).collect()
}

fn secrets_in(text: &[u8]) -> Vec<(Range<usize>, Label)> {
    let found = placeholder::secrets(text).into_iter();
    let numbered = found.filter(|one| is_numbered(&one.plain));
    numbered.map(|one| (one.span, one.plain)).collect()
}

/// Which label of an old recording each label of a new one is.
#[derive(Default)]
pub(crate) struct Renumbering {
    old_by_new: BTreeMap<Label, Label>,
    new_by_old: BTreeMap<Label, Label>,
}

impl Renumbering {
    /// Whether two lists of labels can be the same, given what is known.
    pub(crate) fn allows(&self, old: &[Label], new: &[Label]) -> bool {
        let mut within = Self::default();
        old.iter().zip(new).all(|(old, new)| {
            let is_allowed = self.allows_one(old, new) && within.allows_one(old, new);
            within.add_one(old, new);
            is_allowed
        })
    }

    /// Learns that they are the same. What was learned earlier stands.
    pub(crate) fn add(&mut self, old: &[Label], new: &[Label]) {
        if old.len() == new.len() {
            old.iter()
                .zip(new)
                .for_each(|(old, new)| self.add_one(old, new));
        }
    }

    fn allows_one(&self, old: &Label, new: &Label) -> bool {
        match self.old_by_new.get(new) {
            Some(known) => known == old,
            None => !self.new_by_old.contains_key(old),
        }
    }

    fn add_one(&mut self, old: &Label, new: &Label) {
        if self.allows_one(old, new) {
            self.old_by_new.insert(new.clone(), old.clone());
            self.new_by_old.insert(old.clone(), new.clone());
        }
    }
}
