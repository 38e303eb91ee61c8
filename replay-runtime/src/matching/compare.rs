//! How two redacted responses differ in meaning. `verify`, `diff` and re-recording all ask here.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};

use crate::exchange::{Headers, Response};
use crate::protocol::{Protocol, names, parts};
use crate::settings::Policy;
use crate::syntax::Media;
use crate::syntax::documents::{Contents, Document};
use crate::syntax::json::{self, FieldAction, JsonType, Spelling};
use crate::syntax::path::{self, PathStep, last_key};
use crate::syntax::reshape::reshape;

/// One place where two requests or two responses differ. Values are whole here, and cut when they are shown.
pub(crate) struct Difference {
    pub(crate) place: String,
    pub(crate) old: Option<Vec<u8>>,
    pub(crate) new: Option<Vec<u8>>,
    pub(crate) is_breaking: bool,
}

impl Difference {
    pub(crate) fn new(place: impl Into<String>, old: Option<&[u8]>, new: Option<&[u8]>) -> Self {
        Self {
            place: place.into(),
            old: old.map(<[u8]>::to_vec),
            new: new.map(<[u8]>::to_vec),
            is_breaking: false,
        }
    }

    fn breaking_if(self, is_breaking: bool) -> Self {
        Self {
            is_breaking,
            ..self
        }
    }
}

impl Policy {
    /// Leaves out volatile fields.
    pub(crate) fn differences(
        &self,
        protocol: &dyn Protocol,
        old: &Response,
        new: &Response,
    ) -> Vec<Difference> {
        let mut found = Vec::new();
        let status = |response: &Response| {
            response
                .status
                .map(|status| status.to_string().into_bytes())
        };
        let failure = |response: &Response| {
            response
                .error
                .as_ref()
                .map(|error| error.kind().as_str().into())
        };
        for (place, old, new) in [
            ("status", status(old), status(new)),
            ("failure", failure(old), failure(new)),
        ] {
            if old != new {
                found.push(Difference {
                    place: place.into(),
                    old,
                    new,
                    is_breaking: true,
                });
            }
        }
        let bodies_differ = old.chunks != new.chunks;
        if bodies_differ {
            self.compare_bodies(old, new, &mut found);
        }
        self.compare_headers(
            protocol,
            "header",
            &old.headers,
            &new.headers,
            bodies_differ,
            &mut found,
        );
        self.compare_headers(
            protocol,
            "trailer",
            &old.trailers,
            &new.trailers,
            bodies_differ,
            &mut found,
        );
        found
    }

    fn compare_headers(
        &self,
        protocol: &dyn Protocol,
        noun: &str,
        old: &Headers,
        new: &Headers,
        bodies_differ: bool,
        found: &mut Vec<Difference>,
    ) {
        if old == new {
            return;
        }
        for name in old
            .iter()
            .chain(new.iter())
            .map(|(name, _)| name)
            .collect::<BTreeSet<_>>()
        {
            let follows_body = bodies_differ && protocol.follows_body(name);
            let is_noise = protocol.pinned_value(name).is_some()
                && !self.settings.keep_headers.iter().any(|kept| kept == name);
            if follows_body
                || is_noise
                || protocol.is_volatile_response_header(name)
                || self.volatile.has_header(name)
            {
                continue;
            }
            let (old, new) = (joined(protocol, old, name), joined(protocol, new, name));
            if old != new {
                found.push(Difference {
                    place: format!("{noun}:{name}"),
                    old,
                    new,
                    is_breaking: protocol.is_status_header(name),
                });
            }
        }
    }

    fn compare_bodies(&self, old: &Response, new: &Response, found: &mut Vec<Difference>) {
        let plain = |response: &Response| {
            parts::decode(&response.headers, response.body(), true)
                .map_or(response.body(), |plain| plain.0)
        };
        let (old_body, new_body) = (plain(old), plain(new));
        let (old_media, new_media) = (Media::of(&old.headers), Media::of(&new.headers));
        if old_body == new_body {
            let count = |response: &Response| response.chunks.len().to_string();
            if old.body() == new.body() {
                found.push(Difference::new(
                    "chunks",
                    Some(count(old).as_bytes()),
                    Some(count(new).as_bytes()),
                ));
            }
            return;
        }
        if self.volatile.select(&[]) {
            return;
        }
        let old_contents = Contents::of(&old_body, old_media).unwrap_or_default();
        let new_contents = Contents::of(&new_body, new_media).unwrap_or_default();
        let (old_documents, new_documents) = (&old_contents.documents, &new_contents.documents);
        let is_stream = old_documents.len() > 1 || new_documents.len() > 1;
        // Events seldom line up from one run to the next, so a field is gone only if no event has it.
        let (old_fields, new_fields) = (
            LazyCell::new(|| census(old_documents)),
            LazyCell::new(|| census(new_documents)),
        );
        // Nor do the items of a list whose members vary.
        let is_optional = |path: &[PathStep<'_>], kind: JsonType| {
            let holders =
                old_fields.get(&(path::general(&path[..path.len() - 1]), JsonType::Object));
            old_fields.get(&(path::general(path), kind)) < holders
        };
        let (before, mut any_differ) = (found.len(), false);
        for (index, (old, new)) in old_documents.iter().zip(new_documents).enumerate() {
            for json::JsonDifference { path, old, new } in json::differences(&old.text, &new.text) {
                any_differ = true;
                if self.is_volatile(&path) {
                    continue;
                }
                let remains =
                    |kind: JsonType| new_fields.contains_key(&(path::general(&path), kind));
                let is_lost = match (old.map(JsonType::of), new.map(JsonType::of)) {
                    (Some(kind), _) if is_stream && remains(kind) => false,
                    (Some(kind), None) => {
                        matches!(path[..], [.., PathStep::Key(_)])
                            && !(remains(kind) && is_optional(&path, kind))
                    }
                    // A field that had this type elsewhere in its list has not changed its type.
                    (Some(old), Some(new)) => {
                        old != new && !old_fields.contains_key(&(path::general(&path), new))
                    }
                    (None, _) => false,
                };
                let event = if is_stream {
                    format!("event {}, ", index + 1)
                } else {
                    String::new()
                };
                found.push(
                    Difference::new(event + &path::exact(&path), old, new).breaking_if(is_lost),
                );
            }
        }
        let lost_json = !old_documents.is_empty() && new_documents.is_empty();
        if is_stream && old_documents.len() != new_documents.len() {
            let [old, new] = [old_documents.len(), new_documents.len()]
                .map(|count| count.to_string().into_bytes());
            found.push(Difference::new("events", Some(&old), Some(&new)).breaking_if(lost_json));
        } else if found.len() == before {
            let only_json_differs = !any_differ && !old_documents.is_empty();
            if only_json_differs
                || self.steady(&old_body, old_media) != self.steady(&new_body, new_media)
            {
                found.push(
                    Difference::new("body", Some(&old_body), Some(&new_body))
                        .breaking_if(lost_json),
                );
            }
        }
    }

    fn is_volatile(&self, path: &[PathStep<'_>]) -> bool {
        self.volatile.select(path) || last_key(path).is_some_and(names::is_idempotency_key)
    }

    /// A body without its volatile fields.
    fn steady(&self, body: &[u8], media: Media<'_>) -> Vec<u8> {
        let mut judge = |path: &[PathStep<'_>], _| {
            if self.is_volatile(path) {
                FieldAction::Remove
            } else {
                FieldAction::Keep
            }
        };
        reshape(body, media, Spelling::Canonical, &mut judge)
            .map_or_else(|_| body.to_vec(), |reshaped| reshaped.body)
    }
}

/// How many values of each type stand at each path.
fn census(documents: &[Document<'_>]) -> BTreeMap<(String, JsonType), usize> {
    let mut counts = BTreeMap::new();
    for document in documents {
        let _ = json::rewrite(&document.text, Spelling::AsWritten, &mut |path, kind| {
            *counts.entry((path::general(path), kind)).or_default() += 1;
            FieldAction::Keep
        });
    }
    counts
}

/// All values of a header, without what moves with the clock.
pub(crate) fn joined(protocol: &dyn Protocol, headers: &Headers, name: &str) -> Option<Vec<u8>> {
    let values: Vec<_> = headers
        .iter()
        .filter(|(own, _)| *own == name)
        .map(|(_, value)| protocol.steady_value(name, value))
        .collect();
    (!values.is_empty()).then(|| values.join(&b", "[..]))
}
