//! The last look at what would be stored or shown. It changes nothing, and trusts nothing that
//! redaction did.

use std::ops::Range;

use super::finding::Finding;
use super::multi_search::SHORT_LENGTH;
use super::places::{self, Place};
use super::registry::{Moment, SecretRegistry};
use super::{placeholder, shapes};
use crate::exchange::{Error, ErrorKind, Request, Response};
use crate::protocol::parts::{self, MessagePart, Role};
use crate::settings::Policy;
use crate::syntax::coding::{Coding, DecodeError};
use crate::syntax::edit::{self, Edit};
use crate::syntax::escapes::{self, Escape};
use crate::syntax::events::Framing;
use crate::syntax::format1::multipart;
use crate::syntax::{Media, too_large};

/// What the scan found at one place.
enum Hit {
    Learned(usize),
    Shape(&'static str),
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
            self.scan_part(part, moment, policy, &mut found)
                .map(|()| Vec::new())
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
        names.extend(
            response
                .headers
                .iter()
                .chain(response.trailers.iter())
                .map(|(name, _)| name),
        );
        look(
            MessagePart {
                role: Role::Message,
                text: names.join(" ").as_bytes(),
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
        found: &mut Vec<Finding>,
    ) -> Result<(), Error> {
        let mut hits = self.hits(part.text);
        let mut opaque = if let Role::Opaque(coding) = part.role {
            Some(coding)
        } else {
            None
        };
        for (span, is_compressed) in enclosed(part) {
            match Coding::sniff(&part.text[span.clone()])
                .map(|coding| coding.decode(&part.text[span.clone()]))
            {
                Some((_, Err(DecodeError::TooLarge))) => return Err(too_large()),
                Some((plain, _)) => hits.extend(
                    self.hits(&plain)
                        .into_iter()
                        .map(|(_, hit)| (span.clone(), hit)),
                ),
                None if is_compressed => opaque = Some("a compressed gRPC message"),
                None => {}
            }
        }
        if let Some(coding) = opaque.filter(|_| policy.settings.allow_opaque != Some(true)) {
            let what = format!(
                "a body that can't be inspected ({})",
                self.mask(coding.as_bytes())
            );
            let advice = "Ask the service for gzip, deflate, br, zstd or no coding. To store it unseen, set `allow_opaque = true`.";
            let mut finding = Finding::new(moment, "$", &what, advice.into());
            finding.kind = ErrorKind::Uninspectable;
            found.push(finding);
        }
        if hits.is_empty() {
            return Ok(());
        }
        hits.sort_by_key(|(span, _)| span.start);
        let offsets: Vec<usize> = hits.iter().map(|(span, _)| span.start).collect();
        for ((_, hit), place) in hits.into_iter().zip(places::at(part, &offsets)) {
            let (what, may_be_public) = match hit {
                Hit::Shape(_) if place.is_in(&policy.public) => continue,
                Hit::Shape(what) => (what.to_owned(), true),
                Hit::Learned(id) => (
                    format!(
                        "the value of `{}`, in a form that can't be replaced",
                        self.secrets[id].name
                    ),
                    false,
                ),
            };
            let selector = self.mask(place.selector.as_bytes());
            found.push(Finding::new(
                moment,
                &selector,
                &what,
                advice(&place, &selector, part, may_be_public),
            ));
        }
        Ok(())
    }

    fn hits(&mut self, text: &[u8]) -> Vec<(Range<usize>, Hit)> {
        let mut hits = Vec::new();
        if text.len() < SHORT_LENGTH {
            return hits;
        }
        hits.extend(
            self.traces(text)
                .into_iter()
                .map(|(span, id)| (span, Hit::Learned(id))),
        );
        let escapes: &[Escape] = if escapes::is_utf16(text) {
            &[Escape::Zero]
        } else {
            &escapes::READABLE
        };
        escapes::views(text, escapes, &mut |view, trail| {
            hits.extend(
                shapes::find(view)
                    .into_iter()
                    .map(|(span, what)| (trail.back(span), Hit::Shape(what))),
            );
        });
        hits
    }

    /// A text for a report, with everything that is or looks like a secret replaced.
    pub(crate) fn mask(&mut self, text: &[u8]) -> String {
        let edits = self.hits(text).into_iter().map(|(span, hit)| match hit {
            Hit::Learned(id) => Edit::new(
                span,
                self.secrets[id]
                    .placeholder
                    .as_deref()
                    .unwrap_or(placeholder::SUPPLIED),
            ),
            Hit::Shape(_) => Edit::new(span, placeholder::SUPPLIED),
        });
        String::from_utf8_lossy(&edit::apply(text, edits.collect())).into_owned()
    }

    /// The names of the learned values that a request carries, in any encoding.
    pub(crate) fn carried_by(&mut self, request: &Request) -> Result<Vec<String>, Error> {
        let mut ids = Vec::new();
        parts::edit_request(request, &mut |part| {
            ids.extend(self.traces(part.text).into_iter().map(|(_, id)| id));
            let is_word = |word: &&[u8]| self.whole_fields.contains_key(*word);
            let words = part
                .text
                .split(|byte| b" /?&=:;\",".contains(byte))
                .filter(is_word);
            ids.extend(words.map(|word| self.whole_fields[word]));
            Ok(Vec::new())
        })?;
        Ok(ids
            .into_iter()
            .map(|id| self.secrets[id].name.clone())
            .collect())
    }
}

/// The files and messages inside a body, and whether each says that it is compressed.
fn enclosed(part: MessagePart<'_>) -> Vec<(Range<usize>, bool)> {
    match part.role {
        Role::Body {
            media: Media::Multipart { boundary },
            ..
        } => multipart::parts(part.text, boundary)
            .unwrap_or_default()
            .into_iter()
            .map(|part| (part.content, false))
            .collect(),
        Role::Body {
            media: Media::Grpc, ..
        } => {
            let mut end = 0;
            let messages = Framing::LengthPrefixed
                .split(part.text)
                .into_iter()
                .filter(|message| message.len() >= 5);
            let spans = messages.map(|message| {
                end += message.len();
                (end - message.len() + 5..end, message[0] == 1)
            });
            spans.collect()
        }
        _ => Vec::new(),
    }
}

fn advice(place: &Place, selector: &str, part: MessagePart<'_>, may_be_public: bool) -> String {
    let fix = match selector {
        _ if !place.is_selectable() || part.is_binary() => {
            "take it out with a `normalize` or `filter` closure".to_owned()
        }
        "path" if may_be_public => "get it with `secret(\"NAME\")`".to_owned(),
        "path" => "take it out with a `normalize` closure".to_owned(),
        _ => format!("redact = [{selector:?}]"),
    };
    match may_be_public && place.is_selectable() {
        true => format!(
            "if it is a secret:          {fix}\nif it only looks like one:  public = [{selector:?}]"
        ),
        false => format!("to store the rest:  {fix}"),
    }
}
