//! How two redacted responses differ in meaning. `verify`, `diff` and re-recording all ask here.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};

use bytes::Bytes;

use crate::exchange::{Headers, Response};
use crate::protocol::{Protocol, parts};
use crate::settings::Policy;
use crate::syntax::Media;
use crate::syntax::format1::documents::{Contents, Document};
use crate::syntax::format1::reshape::reshape;
use crate::syntax::json::{self, FieldAction, JsonDifference, JsonType, Spelling};
use crate::syntax::path::{self, PathStep, last_key};

/// One place where two requests or two responses differ, with its whole values.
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

    fn of_counts(place: &str, old: usize, new: usize) -> Self {
        Self::new(
            place,
            Some(old.to_string().as_bytes()),
            Some(new.to_string().as_bytes()),
        )
    }

    fn breaking_if(mut self, is_breaking: bool) -> Self {
        self.is_breaking = is_breaking;
        self
    }
}

/// The differences between two responses, without those in volatile fields.
pub(crate) fn differences(
    old: &Response,
    new: &Response,
    protocol: &dyn Protocol,
    policy: &Policy,
) -> Vec<Difference> {
    let mut comparer = Comparer {
        protocol,
        policy,
        bodies_differ: old.chunks != new.chunks,
        found: Vec::new(),
    };
    comparer.endings(old, new);
    if comparer.bodies_differ {
        comparer.bodies(old, new);
    }
    comparer.headers("header", &old.headers, &new.headers);
    comparer.headers("trailer", &old.trailers, &new.trailers);
    comparer.found
}

/// Gathers the differences between two responses.
struct Comparer<'a> {
    protocol: &'a dyn Protocol,
    policy: &'a Policy,
    bodies_differ: bool,
    found: Vec<Difference>,
}

impl Comparer<'_> {
    fn endings(&mut self, old: &Response, new: &Response) {
        let status = |response: &Response| Some(response.status?.to_string().into_bytes());
        let failure = |response: &Response| Some(response.error()?.kind().as_str().into());
        self.compare("status".into(), status(old), status(new), true);
        self.compare("failure".into(), failure(old), failure(new), true);
    }

    fn headers(&mut self, noun: &str, old: &Headers, new: &Headers) {
        if old == new {
            return;
        }
        let names: BTreeSet<&str> = old.iter().chain(new.iter()).map(|(name, _)| name).collect();
        for name in names {
            if !self.is_noise(name) {
                let old = joined(self.protocol, old, name);
                let new = joined(self.protocol, new, name);
                let is_breaking = self.protocol.is_status_header(name);
                self.compare(format!("{noun}:{name}"), old, new, is_breaking);
            }
        }
    }

    fn compare(
        &mut self,
        place: String,
        old: Option<Vec<u8>>,
        new: Option<Vec<u8>>,
        is_breaking: bool,
    ) {
        if old != new {
            self.found.push(Difference {
                place,
                old,
                new,
                is_breaking,
            });
        }
    }

    fn is_noise(&self, header: &str) -> bool {
        let is_kept = self
            .policy
            .settings
            .keep_headers
            .iter()
            .any(|kept| kept == header);
        (self.bodies_differ && self.protocol.follows_body(header))
            || (self.protocol.pinned_value(header).is_some() && !is_kept)
            || self.protocol.is_volatile_response_header(header)
            || self.policy.volatile.has_header(header)
    }

    fn bodies(&mut self, old: &Response, new: &Response) {
        let old_body = plain_body(old);
        let new_body = plain_body(new);
        if old_body == new_body {
            if old.body() == new.body() {
                self.found.push(Difference::of_counts(
                    "chunks",
                    old.chunks.len(),
                    new.chunks.len(),
                ));
            }
            return;
        }
        if self.policy.volatile.select(&[]) {
            return;
        }

        let old_media = Media::of(&old.headers);
        let new_media = Media::of(&new.headers);
        let old_documents = Contents::of(&old_body, old_media)
            .unwrap_or_default()
            .documents;
        let new_documents = Contents::of(&new_body, new_media)
            .unwrap_or_default()
            .documents;
        let found_before = self.found.len();
        let has_changed_value = self.documents(&old_documents, &new_documents);

        let old_count = old_documents.len();
        let new_count = new_documents.len();
        let has_lost_json = old_count > 0 && new_count == 0;
        if old_count != new_count && old_count.max(new_count) > 1 {
            let difference = Difference::of_counts("events", old_count, new_count);
            self.found.push(difference.breaking_if(has_lost_json));
        } else if self.found.len() == found_before {
            let is_only_respelled = !has_changed_value && old_count > 0;
            if is_only_respelled
                || self.steady(&old_body, old_media) != self.steady(&new_body, new_media)
            {
                let difference = Difference::new("body", Some(&old_body), Some(&new_body));
                self.found.push(difference.breaking_if(has_lost_json));
            }
        }
    }

    /// Tells whether any value differs, even a volatile one.
    fn documents(&mut self, old: &[Document<'_>], new: &[Document<'_>]) -> bool {
        let is_stream = old.len() > 1 || new.len() > 1;
        let shapes = LazyCell::new(|| Shapes {
            old: census(old),
            new: census(new),
            is_stream,
        });
        let mut has_changed_value = false;
        for (index, (old, new)) in old.iter().zip(new).enumerate() {
            for change in json::differences(&old.text, &new.text) {
                has_changed_value = true;
                if self.is_volatile(&change.path) {
                    continue;
                }
                let mut place = path::exact(&change.path);
                if is_stream {
                    place = format!("event {}, {place}", index + 1);
                }
                let is_breaking = may_break(&change) && shapes.is_lost(&change);
                let difference = Difference::new(place, change.old, change.new);
                self.found.push(difference.breaking_if(is_breaking));
            }
        }
        has_changed_value
    }

    fn is_volatile(&self, path: &[PathStep<'_>]) -> bool {
        self.policy.volatile.select(path)
            || last_key(path).is_some_and(|name| self.protocol.is_volatile_field(name))
    }

    /// A body without its volatile fields.
    fn steady(&self, body: &[u8], media: Media<'_>) -> Vec<u8> {
        let mut decide = |path: &[PathStep<'_>], _| {
            if self.is_volatile(path) {
                FieldAction::Remove
            } else {
                FieldAction::Keep
            }
        };
        let reshaped = reshape(body, media, Spelling::Canonical, &mut decide);
        reshaped.map_or_else(|_| body.to_vec(), |reshaped| reshaped.body)
    }
}

/// How many values of each type appear at each path.
type Census = BTreeMap<(String, JsonType), usize>;

/// The fields that two responses have anywhere. Events seldom line up from one run to the next,
/// nor do the items of a list whose members vary, so a field is gone only if none has it.
struct Shapes {
    old: Census,
    new: Census,
    is_stream: bool,
}

impl Shapes {
    /// Whether a value that is gone, or has another type, is lost to the caller.
    fn is_lost(&self, change: &JsonDifference<'_>) -> bool {
        let Some(old_type) = change.old.map(JsonType::of) else {
            return false;
        };
        let field = (path::general(&change.path), old_type);
        let remains = self.new.contains_key(&field);
        if self.is_stream && remains {
            return false;
        }
        match (change.new.map(JsonType::of), &change.path[..]) {
            // A field that had this type elsewhere in its list has not changed its type.
            (Some(new_type), _) => !self.old.contains_key(&(field.0, new_type)),
            (None, [parent @ .., PathStep::Key(_)]) => {
                let holders = self.old.get(&(path::general(parent), JsonType::Object));
                let was_optional = self.old.get(&field) < holders;
                !(remains && was_optional)
            }
            (None, _) => false,
        }
    }
}

fn may_break(change: &JsonDifference<'_>) -> bool {
    change.old.map(JsonType::of) != change.new.map(JsonType::of)
}

fn census(documents: &[Document<'_>]) -> Census {
    let mut counts = Census::new();
    for document in documents {
        let _ = json::rewrite(
            &document.text,
            Spelling::AsWritten,
            &mut |path, json_type| {
                *counts.entry((path::general(path), json_type)).or_default() += 1;
                FieldAction::Keep
            },
        );
    }
    counts
}

fn plain_body(response: &Response) -> Bytes {
    match parts::decode(&response.headers, response.body(), true) {
        Ok((plain, _)) => plain,
        Err(_) => response.body(),
    }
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
