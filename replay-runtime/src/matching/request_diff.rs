//! Where two normalised requests of one protocol differ in the parts that are matched.

use std::collections::{BTreeMap, BTreeSet};

use super::compare::{Difference, joined};
use crate::exchange::Request;
use crate::settings::Policy;
use crate::syntax::documents::Contents;
use crate::syntax::{Media, fields, json, path};

/// A difference, and the `ignore` that would take it out of the match.
pub(crate) struct Mismatch {
    pub(crate) difference: Difference,
    pub(crate) selector: Option<String>,
}

impl Policy {
    pub(crate) fn mismatches(&self, old: &Request, new: &Request) -> Vec<Mismatch> {
        let (old_target, new_target) = (old.target_parts(), new.target_parts());
        let protocol = new.rules();
        let (action, path) = (protocol.action_noun(), protocol.path_noun());
        let fixed = [
            (action, &old.action[..], &new.action[..]),
            ("origin", &old_target.origin(), &new_target.origin()),
            (path, old_target.path, new_target.path),
        ];
        let mut found = Vec::new();
        for (place, old, new) in fixed.into_iter().filter(|(_, old, new)| old != new) {
            found.push(Mismatch {
                difference: Difference::new(place, Some(old.as_bytes()), Some(new.as_bytes())),
                selector: None,
            });
        }
        let query_place = |path: &[path::PathStep<'_>]| {
            format!(
                "query:{}",
                String::from_utf8_lossy(path::last_key(path).unwrap_or(b""))
            )
        };
        let old_query = values(
            &old.target.as_bytes()[old_target.query],
            Media::Form,
            &query_place,
        );
        compare(
            old_query,
            values(
                &new.target.as_bytes()[new_target.query],
                Media::Form,
                &query_place,
            ),
            &mut found,
        );

        let names: BTreeSet<_> = old
            .headers
            .iter()
            .chain(new.headers.iter())
            .map(|(name, _)| name)
            .collect();
        let bound = |request: &Request| {
            let names = names
                .iter()
                .filter(|name| self.binds_header(protocol, name));
            names
                .filter_map(|name| {
                    Some((
                        format!("header:{name}"),
                        joined(protocol, &request.headers, name)?,
                    ))
                })
                .collect()
        };
        compare(bound(old), bound(new), &mut found);
        if old.body != new.body {
            compare_bodies(old, new, &mut found);
        }
        if found.is_empty() && old.target != new.target {
            let difference = Difference::new(
                "target",
                Some(old.target.as_bytes()),
                Some(new.target.as_bytes()),
            );
            found.push(Mismatch {
                difference,
                selector: None,
            });
        }
        found
    }
}

fn compare_bodies(old: &Request, new: &Request, found: &mut Vec<Mismatch>) {
    let (before, old_media, new_media) = (
        found.len(),
        Media::of(&old.headers),
        Media::of(&new.headers),
    );
    let old_contents = Contents::of(&old.body, old_media).unwrap_or_default();
    let new_contents = Contents::of(&new.body, new_media).unwrap_or_default();
    if old_contents.is_all_json() && new_contents.is_all_json() {
        for (old, new) in old_contents.documents.iter().zip(&new_contents.documents) {
            for json::JsonDifference { path, old, new } in json::differences(&old.text, &new.text) {
                // Among an array's own elements, `[*]` would ignore them all.
                let selector = path::last_key(&path)
                    .map(|_| path::general(&path))
                    .filter(|_| matches!(path[..], [.., path::PathStep::Key(_)]));
                let place = path::exact(&path);
                let selector =
                    selector
                        .or((!path.is_empty() && old.is_some() && new.is_some())
                            .then(|| place.clone()));
                found.push(Mismatch {
                    difference: Difference::new(place, old, new),
                    selector,
                });
            }
        }
    } else if [old_media, new_media]
        .iter()
        .all(|media| matches!(media, Media::Form | Media::Multipart { .. }))
    {
        compare(
            values(&old.body, old_media, &path::exact),
            values(&new.body, new_media, &path::exact),
            found,
        );
    }
    if found.len() == before {
        found.push(Mismatch {
            difference: Difference::new("body", Some(&old.body), Some(&new.body)),
            selector: None,
        });
    }
}

/// The values of a form or of parts, by selector. Those of one name are joined.
fn values(
    text: &[u8],
    media: Media<'_>,
    place: &dyn Fn(&[path::PathStep<'_>]) -> String,
) -> BTreeMap<String, Vec<u8>> {
    let mut all = BTreeMap::<String, Vec<u8>>::new();
    let _ = fields::visit(text, media, &mut |path, span, syntax| {
        all.entry(place(path))
            .and_modify(|joined| joined.extend(b", "))
            .or_default()
            .extend(&*syntax.decode(&text[span]));
    });
    all
}

fn compare(
    old: BTreeMap<String, Vec<u8>>,
    new: BTreeMap<String, Vec<u8>>,
    found: &mut Vec<Mismatch>,
) {
    for place in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
        let (old, new) = (
            old.get(place).map(Vec::as_slice),
            new.get(place).map(Vec::as_slice),
        );
        if old != new {
            found.push(Mismatch {
                difference: Difference::new(place, old, new),
                selector: Some(place.clone()),
            });
        }
    }
}
