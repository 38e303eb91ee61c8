//! Where two normalised requests of one protocol differ in the parts that are matched.

use std::collections::{BTreeMap, BTreeSet};

use super::body_diff::{self, FieldDifference};
use super::response_diff::{Difference, joined};
use crate::exchange::Request;
use crate::matching::index::headers::Recorded;
use crate::matching::index::indexed::Indexed;
use crate::settings::Policy;
use crate::values::Unifier;

/// The part of a request in which a difference lies.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum RequestPart {
    Action,
    Origin,
    Path,
    /// A header, a parameter, the body or something in it.
    Field,
}

/// A difference between two requests.
pub(crate) struct Mismatch {
    pub(crate) part: RequestPart,
    pub(crate) difference: Difference,
    /// The `ignore` that would take it out of the match.
    pub(crate) selector: Option<String>,
}

impl Mismatch {
    fn in_field((difference, selector): FieldDifference) -> Self {
        Self {
            part: RequestPart::Field,
            difference,
            selector,
        }
    }

    fn unselectable(part: RequestPart, place: &str, old: &[u8], new: &[u8]) -> Self {
        Self {
            part,
            difference: Difference::new(place, Some(old), Some(new)),
            selector: None,
        }
    }
}

/// Values by their selector. Those of one name are joined.
type Values = BTreeMap<String, Vec<u8>>;

impl Policy {
    /// What keeps an entry from answering a request. `old` is the entry's, prepared as `new` is.
    pub(crate) fn mismatches_with_entry(
        &self,
        entry: &impl Indexed,
        old: &Request,
        new: &Request,
        mut unifier: Unifier<'_>,
    ) -> Vec<Mismatch> {
        let mut found = self.mismatches(old, new);
        if !unifier.is_trivial() {
            found.retain(|own| match (&own.difference.old, &own.difference.new) {
                (Some(old), Some(new)) => !unifier.pair_texts(old, new),
                _ => true,
            });
        }
        let recorded = Recorded {
            request: old,
            response: entry.response(),
            binding: entry.binding(),
        };
        let headers = recorded.fit(new, self, &mut unifier).unmatched;
        found.extend(
            headers
                .into_iter()
                .map(|own| Mismatch::in_field((own, None))),
        );
        found
    }

    /// Where the keys of two requests differ.
    pub(crate) fn mismatches(&self, old: &Request, new: &Request) -> Vec<Mismatch> {
        let protocol = new.rules();
        let old_target = old.target_parts();
        let new_target = new.target_parts();
        let mut found = Vec::new();
        let mut compare_part = |part, place, old: &str, new: &str| {
            if old != new {
                found.push(Mismatch::unselectable(
                    part,
                    place,
                    old.as_bytes(),
                    new.as_bytes(),
                ));
            }
        };
        compare_part(
            RequestPart::Action,
            protocol.action_noun(),
            &old.action,
            &new.action,
        );
        compare_part(
            RequestPart::Origin,
            "origin",
            &old_target.origin(),
            &new_target.origin(),
        );
        compare_part(
            RequestPart::Path,
            protocol.path_noun(),
            old_target.path,
            new_target.path,
        );

        found.extend(
            body_diff::of_queries(old, new)
                .into_iter()
                .map(Mismatch::in_field),
        );
        compare_values(
            &self.header_values(old),
            &self.header_values(new),
            &mut found,
        );
        if old.body != new.body {
            found.extend(
                body_diff::of_bodies(old, new)
                    .into_iter()
                    .map(Mismatch::in_field),
            );
        }
        if found.is_empty() && old.target != new.target {
            let old = old.target.as_bytes();
            let new = new.target.as_bytes();
            found.push(Mismatch::unselectable(
                RequestPart::Path,
                "target",
                old,
                new,
            ));
        }
        found
    }

    fn header_values(&self, request: &Request) -> Values {
        let protocol = request.rules();
        let mut values = Values::new();
        for (name, _) in request.headers.iter() {
            if self.binds_header(protocol, name)
                && let Some(value) = joined(protocol, &request.headers, name)
            {
                values.insert(format!("header:{name}"), value);
            }
        }
        values
    }
}

fn compare_values(old: &Values, new: &Values, found: &mut Vec<Mismatch>) {
    for place in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
        let old = old.get(place).map(Vec::as_slice);
        let new = new.get(place).map(Vec::as_slice);
        if old != new {
            found.push(Mismatch {
                part: RequestPart::Field,
                difference: Difference::new(place, old, new),
                selector: Some(place.clone()),
            });
        }
    }
}
