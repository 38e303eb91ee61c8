//! Pairing the values of two answers to one call.

use std::collections::{BTreeMap, BTreeSet};

use super::field::Field;
use super::names::{self, Sort};

/// The field that has another's place in a second answer.
#[derive(Clone, Copy)]
pub(super) struct Partner {
    pub(super) index: usize,
    /// Its list item can't be told from others, of which there are now more or fewer.
    pub(super) is_doubtful: bool,
}

/// For each field of `own`, its partner in `other`. Items are paired by what they hold, since a
/// listing may come in another order, or with other people's items in it.
///
/// What a call that `mutates` answers is its own work, so there the order counts for more.
pub(super) fn align(own: &[Field], other: &[Field], mutates: bool) -> Vec<Option<Partner>> {
    let mut aligner = Aligner {
        sides: [own, other],
        mutates,
        partners: vec![None; own.len()],
    };
    let all = [own, other].map(|fields| Vec::from_iter(0..fields.len()));
    aligner.records([&all[0], &all[1]], 0, false);
    aligner.partners
}

/// The indexes of the fields in one item.
type Record = Vec<usize>;
/// The items of one list, on each side.
type Lists = [Vec<Record>; 2];
/// Some of the values of an item, each with its keys.
type Signature<'f> = Vec<(&'f [String], &'f [u8])>;

struct Aligner<'f> {
    sides: [&'f [Field]; 2],
    mutates: bool,
    partners: Vec<Option<Partner>>,
}

impl<'f> Aligner<'f> {
    /// Pairs the fields of two items, which are `depth` lists deep.
    fn records(&mut self, records: [&Record; 2], depth: usize, is_doubtful: bool) {
        let mut values = BTreeMap::<&[String], [Vec<usize>; 2]>::new();
        let mut lists = BTreeMap::<(&[String], bool), [BTreeMap<usize, Record>; 2]>::new();
        for (side, record) in records.into_iter().enumerate() {
            for index in record {
                let field = &self.sides[side][*index];
                let Some(item) = field.items.get(depth) else {
                    values.entry(&field.keys).or_default()[side].push(*index);
                    continue;
                };
                let name = (&field.keys[..item.depth], item.is_in_array);
                let list = &mut lists.entry(name).or_default()[side];
                list.entry(item.number).or_default().push(*index);
            }
        }
        for [own, other] in values.into_values() {
            for (own, index) in own.into_iter().zip(other) {
                self.partners[own] = Some(Partner { index, is_doubtful });
            }
        }
        for ((_, is_array), lists) in lists {
            let lists = lists.map(|items| items.into_values().collect());
            self.lists(lists, is_array, depth + 1, is_doubtful);
        }
    }

    fn lists(&mut self, mut lists: Lists, is_array: bool, depth: usize, is_doubtful: bool) {
        let is_single = lists.iter().all(|items| items.len() == 1);
        let mut pairs = Vec::new();
        if !is_single || (is_array && !self.mutates) {
            let steady = self.steady_keys(&lists);
            let is_steady = |field: &Field| steady.contains(&&field.keys[..]);
            let has_text = |field: &Field| is_steady(field) && !field.is_number;
            self.pair_unique(&mut lists, &mut pairs);
            self.pair_alike(&mut lists, &is_steady, &mut pairs);
            // Counters move while the item stays the same.
            if lists[0]
                .iter()
                .flatten()
                .any(|own| has_text(&self.sides[0][*own]))
            {
                self.pair_alike(&mut lists, &has_text, &mut pairs);
            }
        }
        if (is_single && (self.mutates || !is_array)) || (self.mutates && !is_array) {
            let [own, other] = lists;
            pairs.extend(own.into_iter().zip(other).map(|pair| (pair, false)));
        }
        for ((own, other), has_twins) in pairs {
            self.records([&own, &other], depth, is_doubtful || has_twins);
        }
    }

    /// The places that both lists have, and that hold no id, time or placeholder.
    fn steady_keys(&self, lists: &Lists) -> BTreeSet<&'f [String]> {
        let mut steady = [BTreeSet::new(), BTreeSet::new()];
        let mut unsteady = BTreeSet::new();
        for (side, items) in lists.iter().enumerate() {
            for field in items.iter().flatten().map(|own| &self.sides[side][*own]) {
                steady[side].insert(&field.keys[..]);
                if field.is_volatile || !field.claimed().is_empty() || names::may_vary(field) {
                    unsteady.insert(&field.keys[..]);
                }
            }
        }
        &(&steady[0] & &steady[1]) - &unsteady
    }

    /// Pairs items that have the same random name or id of their own, which no other has.
    fn pair_unique(&self, lists: &mut Lists, pairs: &mut Vec<((Record, Record), bool)>) {
        let mut holders = BTreeMap::<_, [Vec<usize>; 2]>::new();
        for (side, items) in lists.iter().enumerate() {
            for (rank, record) in items.iter().enumerate() {
                for value in self.signature(side, record, &names::is_own_name) {
                    holders.entry(value).or_default()[side].push(rank);
                }
            }
        }
        for [own, other] in holders.into_values() {
            if let ([own], [other]) = (&own[..], &other[..])
                && !lists[0][*own].is_empty()
                && !lists[1][*other].is_empty()
            {
                let own = std::mem::take(&mut lists[0][*own]);
                pairs.push(((own, std::mem::take(&mut lists[1][*other])), false));
            }
        }
        for items in lists {
            items.retain(|record| !record.is_empty());
        }
    }

    /// Pairs items that are equal in the fields that `counts` picks. The others stay in `lists`.
    fn pair_alike(
        &self,
        lists: &mut Lists,
        counts: &dyn Fn(&Field) -> bool,
        pairs: &mut Vec<((Record, Record), bool)>,
    ) {
        let is_id = |field: &Field| names::sort_of(field) != Some(Sort::Named);
        for twins in self.classes(std::mem::take(lists), counts) {
            let is_even = twins[0].len() == twins[1].len();
            let mut classes = self.classes(twins.clone(), &is_id);
            let has_same_ids = classes.iter().all(|[own, other]| own.len() == other.len());
            if is_even && (self.mutates || !has_same_ids) {
                classes = vec![twins];
            }
            for [mut own, mut other] in classes {
                let count = own.len().min(other.len());
                let paired = own.drain(..count).zip(other.drain(..count));
                pairs.extend(paired.map(|pair| (pair, !is_even)));
                lists[0].extend(own);
                lists[1].extend(other);
            }
        }
        lists.iter_mut().for_each(|items| items.sort());
    }

    fn classes(&self, lists: Lists, counts: &dyn Fn(&Field) -> bool) -> Vec<Lists> {
        let mut classes = BTreeMap::<_, Lists>::new();
        for (side, items) in lists.into_iter().enumerate() {
            for record in items {
                let signature = self.signature(side, &record, counts);
                classes.entry(signature).or_default()[side].push(record);
            }
        }
        classes.into_values().collect()
    }

    fn signature(
        &self,
        side: usize,
        record: &Record,
        counts: &dyn Fn(&Field) -> bool,
    ) -> Signature<'f> {
        let fields = record.iter().map(|index| &self.sides[side][*index]);
        let counted = fields.filter(|field| counts(field));
        let mut values = Vec::from_iter(counted.map(|field| (&field.keys[..], &field.text[..])));
        values.sort();
        values
    }
}
