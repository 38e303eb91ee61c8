//! What each placeholder stands for in one run.

use std::collections::{BTreeMap, BTreeSet};

use super::placeholder::{Kind, Placeholder};

/// A value that the run has not sent before, with the placeholder that it is likely to have.
#[derive(Clone)]
pub(crate) struct Fresh {
    pub(crate) placeholder: Placeholder,
    pub(super) value: Vec<u8>,
    /// The name of the field that it first appeared in.
    pub(super) field: Vec<u8>,
    /// Whether it appears outside the headers, so that an equal key confirms its placeholder.
    pub(crate) is_in_key: bool,
}

/// The values of one run that have placeholders.
#[derive(Clone)]
pub(crate) struct ValueTable {
    values: BTreeMap<Placeholder, Vec<u8>>,
    /// The same the other way, for each kind but ids. Of equal times it has the last.
    by_value: BTreeMap<Kind, BTreeMap<Vec<u8>, Fresh>>,
    /// The highest number of each kind that is bound or reserved.
    highest: BTreeMap<Kind, usize>,
    reserved: BTreeSet<Placeholder>,
    /// What services have said. A client that sends such a value did not make it up.
    pub(super) mentioned: BTreeSet<Vec<u8>>,
    /// When the run began, in milliseconds since 1970.
    pub(crate) started: i64,
}

impl ValueTable {
    pub(crate) fn new() -> Self {
        Self {
            values: BTreeMap::new(),
            by_value: BTreeMap::new(),
            highest: BTreeMap::new(),
            reserved: BTreeSet::new(),
            mentioned: BTreeSet::new(),
            started: crate::host::unix_millis(),
        }
    }

    pub(super) fn value(&self, placeholder: Placeholder) -> Option<&[u8]> {
        self.values.get(&placeholder).map(Vec::as_slice)
    }

    /// The values of one kind that are bound.
    pub(super) fn known(&self, kind: Kind) -> &BTreeMap<Vec<u8>, Fresh> {
        static NONE: BTreeMap<Vec<u8>, Fresh> = BTreeMap::new();
        self.by_value.get(&kind).unwrap_or(&NONE)
    }

    pub(super) fn has_any(&self, kind: Kind) -> bool {
        self.highest.contains_key(&kind)
    }

    pub(crate) fn is_free(&self, placeholder: Placeholder) -> bool {
        !self.values.contains_key(&placeholder) && !self.reserved.contains(&placeholder)
    }

    /// The placeholder after the highest of its kind, and after `earlier` fresh ones.
    pub(super) fn next(&self, kind: Kind, earlier: usize) -> Placeholder {
        let number = self.highest.get(&kind).unwrap_or(&0) + earlier + 1;
        Placeholder { kind, number }
    }

    /// From now on `placeholder` stands for this value.
    pub(crate) fn bind(&mut self, placeholder: Placeholder, fresh: &Fresh) {
        self.set(placeholder, &fresh.value);
        let bound = Fresh {
            placeholder,
            ..fresh.clone()
        };
        let known = self.by_value.entry(placeholder.kind).or_default();
        known.insert(fresh.value.clone(), bound);
    }

    /// Like [`Self::bind`], for a value that is never looked for in requests.
    pub(super) fn set(&mut self, placeholder: Placeholder, value: &[u8]) {
        self.values.insert(placeholder, value.to_vec());
        self.count(placeholder);
    }

    /// Keeps a placeholder that the cassette holds already from being given to another value.
    pub(crate) fn reserve(&mut self, placeholder: Placeholder) {
        self.reserved.insert(placeholder);
        self.count(placeholder);
    }

    /// Forgets the times and the ids, which a recording of the same calls numbers anew.
    pub(crate) fn forget_echoes(&mut self) {
        self.values.retain(|own, _| own.kind.has_identity());
        self.by_value.retain(|kind, _| kind.has_identity());
        self.highest.retain(|kind, _| kind.has_identity());
    }

    fn count(&mut self, placeholder: Placeholder) {
        let highest = self.highest.entry(placeholder.kind).or_default();
        *highest = placeholder.number.max(*highest);
    }
}
