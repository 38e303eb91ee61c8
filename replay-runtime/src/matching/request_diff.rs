//! Where two normalised requests of one protocol differ in the parts that are matched.

use std::collections::{BTreeMap, BTreeSet};

use super::compare::{Difference, joined};
use crate::exchange::Request;
use crate::settings::Policy;
use crate::syntax::format1::documents::Contents;
use crate::syntax::format1::fields;
use crate::syntax::path::{self, PathStep};
use crate::syntax::{Media, json};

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

        compare_values(&query_values(old), &query_values(new), &mut found);
        compare_values(
            &self.header_values(old),
            &self.header_values(new),
            &mut found,
        );
        if old.body != new.body {
            found.extend(body_mismatches(old, new));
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

fn body_mismatches(old: &Request, new: &Request) -> Vec<Mismatch> {
    let old_media = Media::of(&old.headers);
    let new_media = Media::of(&new.headers);
    let old_contents = Contents::of(&old.body, old_media).unwrap_or_default();
    let new_contents = Contents::of(&new.body, new_media).unwrap_or_default();
    let has_fields = |media| matches!(media, Media::Form | Media::Multipart { .. });

    let mut found = Vec::new();
    if old_contents.is_all_json() && new_contents.is_all_json() {
        for (old, new) in old_contents.documents.iter().zip(&new_contents.documents) {
            found.extend(
                json::differences(&old.text, &new.text)
                    .into_iter()
                    .map(json_mismatch),
            );
        }
    } else if has_fields(old_media) && has_fields(new_media) {
        let old = field_values(&old.body, old_media, path::exact);
        let new = field_values(&new.body, new_media, path::exact);
        compare_values(&old, &new, &mut found);
    }
    if found.is_empty() {
        found.push(Mismatch::unselectable(
            RequestPart::Field,
            "body",
            &old.body,
            &new.body,
        ));
    }
    found
}

fn json_mismatch(json::JsonDifference { path, old, new }: json::JsonDifference<'_>) -> Mismatch {
    let place = path::exact(&path);
    let selector = match path[..] {
        [.., PathStep::Key(_)] => Some(path::general(&path)),
        // Among an array's own elements, `[*]` would ignore them all.
        [.., PathStep::Index(_)] if old.is_some() && new.is_some() => Some(place.clone()),
        _ => None,
    };
    Mismatch {
        part: RequestPart::Field,
        difference: Difference::new(place, old, new),
        selector,
    }
}

fn query_values(request: &Request) -> Values {
    let query = &request.target.as_bytes()[request.target_parts().query];
    field_values(query, Media::Form, |path| {
        let name = path::last_key(path).unwrap_or_default();
        format!("query:{}", String::from_utf8_lossy(name))
    })
}

fn field_values(text: &[u8], media: Media<'_>, selector: fn(&[PathStep<'_>]) -> String) -> Values {
    let mut values = Values::new();
    let _ = fields::visit(text, media, &mut |path, span, syntax| {
        values
            .entry(selector(path))
            .and_modify(|joined| joined.extend(b", "))
            .or_default()
            .extend(&*syntax.decode(&text[span]));
    });
    values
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
