//! The last look at what would be stored or shown. It changes nothing, and only refuses.

pub(crate) mod tokens;
pub(crate) mod vendors;
pub(crate) mod wrapped;

use std::ops::Range;

use self::tokens as shapes;
use super::detect::{self, Detection, secret_name_in};
use super::finding::Finding;
use super::moment::{Moment, Side};
use super::place::Place;
use super::registry::SecretRegistry;
use super::registry::multi_search::SHORT_LENGTH;
use crate::exchange::{Error, ErrorKind, Request, Response};
use crate::protocol::parts::{self, MessagePart, Role};
use crate::settings::Policy;
use crate::syntax::archives;
use crate::syntax::edit::{self, Edit};
use crate::syntax::escapes::{self, Escape};
use crate::syntax::is_text;
use crate::syntax::tree::{Node, NodeKind, NodeRole, Tree};
use crate::values::placeholder::redacted;

const USE_A_CLOSURE: &str = "take it out with a `normalize` or `filter` closure";

/// What keeps one place from being stored.
enum Hit {
    /// The secret with this id.
    Learned(usize),
    /// Something in the format of this kind of token.
    Format(&'static str),
    /// A secret's name, in bytes that can't be edited.
    Name(Vec<u8>),
    /// Content that this coding hides.
    Hidden(String),
}

impl SecretRegistry {
    /// What keeps one call from being stored. `labels` are the other texts of its entry.
    pub(crate) fn scan(
        &mut self,
        call: usize,
        request: Option<&Request>,
        response: &Response,
        labels: &[&str],
        policy: &Policy,
    ) -> Result<Vec<Finding>, Error> {
        let mut found = Vec::new();
        let mut look = |part: MessagePart<'_>, moment| {
            found.extend(self.scan_part(part, moment, policy)?);
            Ok(Vec::new())
        };
        let mut names = labels.to_vec();
        if let Some(request) = request {
            parts::edit_request(request, &mut |part| look(part, Moment::request(call)))?;
            names.extend([&request.protocol[..], &request.action]);
            names.extend(request.headers.iter().map(|(name, _)| name));
        }
        parts::edit_response(&mut response.clone(), &mut |part| {
            look(part, Moment::response(call))
        })?;
        names.extend(response.headers.iter().map(|(name, _)| name));
        names.extend(response.trailers.iter().map(|(name, _)| name));
        let names = names.join(" ");
        look(
            MessagePart {
                role: Role::Message,
                text: names.as_bytes(),
            },
            Moment::request(call),
        )?;
        found.dedup();
        Ok(found)
    }

    fn scan_part(
        &mut self,
        part: MessagePart<'_>,
        moment: Moment,
        policy: &Policy,
    ) -> Result<Vec<Finding>, Error> {
        if self.memos(moment.side).clean.get(part).is_some() {
            return Ok(Vec::new());
        }
        let outer_hits = self.hits(part.text, policy);
        let is_body = matches!(part.role, Role::Body { .. } | Role::Opaque(_));
        if outer_hits.is_empty() && !is_body {
            self.memos(moment.side).clean.set(part, ());
            return Ok(Vec::new());
        }
        let tree = part.tree()?;
        let mut hits = unreadable(&tree, part.role, moment.side, policy);
        let mut outer_hits = Some(outer_hits);
        for buffer in tree.buffers() {
            let own = outer_hits
                .take()
                .unwrap_or_else(|| self.hits(buffer.text(), policy));
            hits.extend(
                own.into_iter()
                    .map(|(span, hit)| (buffer.node_at(span.start), hit)),
            );
        }
        // A message's fields say where the value is, unless they were misread and have cut it up.
        if hits.iter().any(|(node, _)| !node.holds_fields_of_bytes()) {
            hits.retain(|(node, _)| !node.holds_fields_of_bytes());
        }
        hits.sort_by_key(|(node, _)| *node);
        let mut places = std::collections::BTreeSet::new();
        let mut found = Vec::new();
        for (node, hit) in hits {
            let place = Place::of(part.role, node);
            let is_allowed = match hit {
                Hit::Learned(id) => self.may_be_key(id, node),
                Hit::Format(_) | Hit::Name(_) => place.is_in(&policy.public),
                Hit::Hidden(_) => policy.settings.allow_opaque == Some(true),
            };
            if !is_allowed {
                // A value in protobuf, or in one piece of a stream, is in two buffers.
                let finding = self.finding(moment, &place, node, hit);
                found.extend(places.insert(finding.to_string()).then_some(finding));
            }
        }
        Ok(found)
    }

    fn finding(&mut self, moment: Moment, place: &Place<'_>, node: Node<'_>, hit: Hit) -> Finding {
        let selector = place
            .selector()
            .map(|selector| self.mask(selector.as_bytes()));
        let what = match &hit {
            Hit::Learned(id) => format!(
                "the value of `{}`, in a form that can't be replaced",
                self.secret(*id).name
            ),
            Hit::Format(what) => (*what).to_owned(),
            Hit::Name(name) => format!(
                "the name `{}`, in data that can't be edited",
                self.mask(name)
            ),
            Hit::Hidden(coding) => format!(
                "a body that can't be inspected ({})",
                self.mask(coding.as_bytes())
            ),
        };
        let mut finding = Finding::new(moment, selector.as_deref(), &what);
        let fix = match (place, &selector) {
            (Place::Path, _) if matches!(hit, Hit::Learned(_)) => {
                "take it out with a `normalize` closure".to_owned()
            }
            (Place::Path, _) => "get it with `secret(\"NAME\")`".to_owned(),
            (_, Some(selector)) if node.is_editable() || node.role() == NodeRole::Part => {
                format!("redact = [{selector:?}]")
            }
            _ => USE_A_CLOSURE.to_owned(),
        };
        match (hit, selector) {
            (Hit::Hidden(_), _) => {
                finding.kind = ErrorKind::Uninspectable;
                finding.advice = "Ask the service for gzip, deflate, br, zstd or no coding. \
                                  To store it unseen, set `allow_opaque = true`."
                    .into();
            }
            (Hit::Learned(_), _) | (_, None) => {
                finding.advice = format!("to store the rest:  {fix}")
            }
            (_, Some(selector)) => {
                finding.advice = format!(
                    "if it is a secret:          {fix}\n\
                     if it only looks like one:  public = [{selector:?}]"
                );
                finding = finding.undone_by(Some(selector));
            }
        }
        finding
    }

    /// The hits in a text, and in the archives that it holds.
    fn hits(&mut self, text: &[u8], policy: &Policy) -> Vec<(Range<usize>, Hit)> {
        let mut hits = self.plain_hits(text);
        let Ok(contents) = archives::contents(text) else {
            hits.push((0..0, Hit::Hidden("an archive past the limits".into())));
            return hits;
        };
        for (at, content) in contents {
            let inner = self.plain_hits(&content).into_iter();
            let named = name_in_file(&content, policy).map(Hit::Name);
            hits.extend(
                inner
                    .map(|(_, hit)| hit)
                    .chain(named)
                    .map(|hit| (at..at, hit)),
            );
        }
        hits
    }

    fn plain_hits(&mut self, text: &[u8]) -> Vec<(Range<usize>, Hit)> {
        let mut hits = Vec::new();
        if text.len() < SHORT_LENGTH {
            return hits;
        }
        for (span, id) in self.traces(text) {
            hits.push((span, Hit::Learned(id)));
        }
        let escapes: &[Escape] = if escapes::is_utf16(text) {
            &[Escape::Zero]
        } else {
            &escapes::READABLE
        };
        escapes::views(text, escapes, &mut |view, trail| {
            for (span, what) in shapes::find(view) {
                hits.push((trail.back(span), Hit::Format(what)));
            }
        });
        hits
    }

    /// A text for a report, with everything that is or looks like a secret replaced.
    pub(crate) fn mask(&mut self, text: &[u8]) -> String {
        let edits = self.plain_hits(text).into_iter().map(|(span, hit)| {
            let own = match hit {
                Hit::Learned(id) => self.secret(id).placeholder.as_deref(),
                _ => None,
            };
            Edit::new(span, own.unwrap_or(redacted::SUPPLIED))
        });
        String::from_utf8_lossy(&edit::apply(text, edits.collect())).into_owned()
    }

    /// The names of the learned values that a request carries, in any encoding.
    pub(crate) fn carried_by(&mut self, request: &Request) -> Result<Vec<String>, Error> {
        let mut ids = Vec::new();
        parts::edit_request(request, &mut |part| {
            ids.extend(self.traces(part.text).into_iter().map(|(_, id)| id));
            let words = part.text.split(|byte| b" /?&=:;\",".contains(byte));
            ids.extend(words.filter_map(|word| self.whole_field(word, Side::Request)));
            Ok(Vec::new())
        })?;
        Ok(ids
            .into_iter()
            .map(|id| self.secret(id).name.clone())
            .collect())
    }
}

/// The name of a secret in a text file.
fn name_in_file(content: &[u8], policy: &Policy) -> Option<Vec<u8>> {
    let tree = is_text(content).then(|| Tree::of_value(content))?.ok()?;
    let mut found = detect::find(&tree, Role::Message, Side::Response, policy).into_iter();
    Some(found.find(Detection::is_real)?.secret.name)
}

/// The parts of a body that redaction could not read or edit, and that may hold a secret.
fn unreadable<'t>(
    tree: &'t Tree<'_>,
    role: Role<'_>,
    side: Side,
    policy: &Policy,
) -> Vec<(Node<'t>, Hit)> {
    if let Role::Opaque(coding) = role {
        return vec![(tree.root(), Hit::Hidden(coding.to_owned()))];
    }
    let mut hits = Vec::new();
    let mut is_editable = true;
    for node in tree
        .values()
        .chain(tree.coded_bytes())
        .filter(|node| node.is_leaf() && !node.is_editable())
    {
        is_editable = false;
        if node.hides_content() {
            hits.push((
                node,
                Hit::Hidden(node.problem().unwrap_or_default().to_owned()),
            ));
        } else if matches!(node.kind(), NodeKind::Bytes | NodeKind::Opaque) {
            hits.extend(secret_name_in(node, side, policy).map(|name| (node, Hit::Name(name))));
        }
    }
    if !is_editable {
        for found in detect::find(tree, role, side, policy) {
            if found.is_real() && !found.is_editable() {
                hits.push((found.node, Hit::Name(found.secret.name)));
            }
        }
    }
    hits
}
