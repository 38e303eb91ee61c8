//! Naming the field that holds an offset, as a selector.

use crate::protocol::parts::{MessagePart, Role};
use crate::settings::selector::Selectors;
use crate::syntax::form;
use crate::syntax::format1::fields;
use crate::syntax::path::{self, PathStep};

#[derive(Clone)]
pub(super) struct Place {
    pub(super) selector: String,
    scope: Scope,
}

#[derive(Clone)]
enum Scope {
    Path,
    Query(Vec<u8>),
    Header(String),
    Body(Vec<PathStep<'static>>),
    Unselectable,
}

impl Place {
    pub(super) fn is_selectable(&self) -> bool {
        !matches!(self.scope, Scope::Unselectable)
    }

    pub(super) fn is_in(&self, selectors: &Selectors) -> bool {
        match &self.scope {
            Scope::Path => selectors.has_path,
            Scope::Query(name) => selectors.has_query(name),
            Scope::Header(name) => selectors.has_header(name),
            Scope::Body(path) => selectors.select(path),
            Scope::Unselectable => false,
        }
    }

    fn body(path: &[PathStep<'_>]) -> Self {
        let owned = path.iter().map(|step| match step {
            PathStep::Key(key) => PathStep::Key(key.to_vec().into()),
            PathStep::Index(index) => PathStep::Index(*index),
        });
        Self {
            selector: path::general(path),
            scope: Scope::Body(owned.collect()),
        }
    }
}

/// The place of each of these ascending offsets.
pub(super) fn at(part: MessagePart<'_>, offsets: &[usize]) -> Vec<Place> {
    let mut places = Vec::with_capacity(offsets.len());
    let mut fill_to = |end: usize, place: &dyn Fn() -> Place| {
        while offsets
            .get(places.len())
            .is_some_and(|offset| *offset < end)
        {
            places.push(place());
        }
    };
    let in_path = || Place {
        selector: "path".into(),
        scope: Scope::Path,
    };
    match part.role {
        _ if offsets.is_empty() => {}
        Role::Target(protocol) => {
            let query = protocol
                .split_target(str::from_utf8(part.text).unwrap_or(""))
                .query;
            fill_to(query.start, &in_path);
            for pair in form::pairs(&part.text[query.clone()]) {
                let (name, Some(value)) = (pair.name(), pair.value) else {
                    continue;
                };
                let selector = format!("query:{}", String::from_utf8_lossy(&name));
                fill_to(query.start + value.start, &in_path);
                fill_to(query.start + value.end, &|| Place {
                    selector: selector.clone(),
                    scope: Scope::Query(name.to_vec()),
                });
            }
            fill_to(usize::MAX, &in_path);
        }
        Role::Header(name) => fill_to(usize::MAX, &|| Place {
            selector: format!("header:{name}"),
            scope: Scope::Header(name.into()),
        }),
        Role::Body { media, .. } => {
            // What appears between values is a key. Only `$` selects it.
            let _ = fields::visit(part.text, media, &mut |path, span, _| {
                fill_to(span.start, &|| Place::body(&[]));
                fill_to(span.end, &|| Place::body(path));
            });
            fill_to(usize::MAX, &|| Place::body(&[]));
        }
        Role::Opaque(_) => fill_to(usize::MAX, &|| Place::body(&[])),
        Role::Message => fill_to(usize::MAX, &|| Place {
            selector: "text".into(),
            scope: Scope::Unselectable,
        }),
    }
    places
}
