//! Replacing secrets with placeholders.

use std::borrow::Cow;
use std::ops::Range;

use super::finding::Finding;
use super::multi_search::DISTINCT_LENGTH;
use super::registry::{HeaderMemo, Moment, SecretRegistry};
use super::sites::{self, ValueKind};
use super::values::{is_mask, is_word_or_number};
use super::{cookies, placeholder, places};
use crate::exchange::{Error, Request, Response};
use crate::protocol::parts::{self, MessagePart, Role};
use crate::settings::Policy;
use crate::syntax::edit::Edit;
use crate::syntax::format1::fields::{self, Syntax};
use crate::syntax::{form, run_end};

/// Where to note each replacement, if anyone asks.
pub(crate) type Log<'l> = Option<&'l mut Vec<Finding>>;

/// What to put in the place of a span.
enum Replacement {
    /// The placeholder of the secret with this id.
    Secret(usize),
    Literal(&'static str),
}

impl SecretRegistry {
    /// Learns the named secrets of one call, so that they are replaced in earlier ones too.
    pub(crate) fn learn_from(
        &mut self,
        call: usize,
        request: Option<&Request>,
        response: &Response,
        policy: &Policy,
    ) -> Result<(), Error> {
        let mut is_body_named = false;
        let mut learn = |part: MessagePart<'_>, moment: Moment| {
            for site in sites::find(part, policy, !moment.is_response)? {
                is_body_named |= moment.is_response && matches!(part.role, Role::Body { .. });
                self.learn(&site, &part.text[site.span.clone()], moment);
            }
            for span in placeholder::plain_in(part.text) {
                self.reserve(&part.text[span]);
            }
            for stand_in in placeholder::stand_ins(part.text) {
                self.reserve(&stand_in.plain);
            }
            Ok(Vec::new())
        };
        if let Some(request) = request {
            parts::edit_request(request, &mut |part| learn(part, Moment::request(call)))?;
        }
        parts::edit_response(&mut response.clone(), &mut |part| {
            learn(part, Moment::response(call))
        })?;
        match &response.chunks[..] {
            [body] if !is_body_named => self.bodies_without_names.insert(call, body.clone()),
            _ => self.bodies_without_names.remove(&call),
        };
        Ok(())
    }

    /// Redacts a request that has not been learned from.
    pub(crate) fn redact_call<'r>(
        &mut self,
        call: usize,
        request: &'r Request,
        policy: &Policy,
    ) -> Result<Cow<'r, Request>, Error> {
        if let Some(redacted) = self.redact_with_memo(call, request, policy)? {
            return Ok(Cow::Owned(redacted));
        }
        let known = self.secrets.len();
        let mut redacted = self.redact_request(call, request, policy, None)?;
        // A value that was learned from a later part may appear in an earlier one.
        if self.secrets.len() > known {
            redacted = self.redact_request(call, request, policy, None)?;
        }
        // Editing a coded body may change the headers too.
        if request.headers.get("content-encoding").is_none() {
            self.header_memo = Some(HeaderMemo {
                sent: request.headers.clone(),
                redacted: redacted.headers.clone(),
            });
        }
        Ok(redacted)
    }

    /// Redacts a request that has the headers of the last one, and holds no new secret.
    fn redact_with_memo(
        &mut self,
        call: usize,
        request: &Request,
        policy: &Policy,
    ) -> Result<Option<Request>, Error> {
        if self
            .header_memo
            .as_ref()
            .is_none_or(|memo| memo.sent != request.headers)
        {
            return Ok(None);
        }
        let edited = parts::edit_request(request, &mut |part| match part.role {
            Role::Header(_) => Ok(Vec::new()),
            _ => self.edits(part, Moment::request(call), policy, &mut None),
        })?;
        // Learning a secret clears the memo.
        Ok(self.header_memo.as_ref().map(|memo| Request {
            protocol: edited.protocol.clone(),
            action: edited.action.clone(),
            target: edited.target.clone(),
            headers: memo.redacted.clone(),
            body: edited.body.clone(),
        }))
    }

    /// Redacts only what can be part of a key, and uses no value that it has learned.
    pub(crate) fn redact_bound<'r>(
        &mut self,
        request: &'r Request,
        policy: &Policy,
    ) -> Result<Cow<'r, Request>, Error> {
        parts::edit_request(request, &mut |part| match part.role {
            Role::Header(name) if !policy.binds_header(request.rules(), name) => Ok(Vec::new()),
            _ => {
                if !self.secrets.is_empty() {
                    *self = Self::default();
                }
                self.edits(part, Moment::request(0), policy, &mut None)
            }
        })
    }

    pub(crate) fn redact_request<'r>(
        &mut self,
        call: usize,
        request: &'r Request,
        policy: &Policy,
        mut log: Log<'_>,
    ) -> Result<Cow<'r, Request>, Error> {
        parts::edit_request(request, &mut |part| {
            self.edits(part, Moment::request(call), policy, &mut log)
        })
    }

    pub(crate) fn redact_response(
        &mut self,
        call: usize,
        response: &mut Response,
        policy: &Policy,
        mut log: Log<'_>,
    ) -> Result<(), Error> {
        parts::edit_response(response, &mut |part| {
            self.edits(part, Moment::response(call), policy, &mut log)
        })
    }

    fn edits(
        &mut self,
        part: MessagePart<'_>,
        moment: Moment,
        policy: &Policy,
        log: &mut Log<'_>,
    ) -> Result<Vec<Edit>, Error> {
        let mut spans: Vec<(Range<usize>, Replacement)> = Vec::new();
        let mut cookie_starts = Vec::new();
        let unnamed = if moment.is_response {
            self.bodies_without_names.get(&moment.call)
        } else {
            None
        };
        let is_unnamed = unnamed.is_some_and(|body| body == part.text);
        for site in if is_unnamed {
            Vec::new()
        } else {
            sites::find(part, policy, !moment.is_response)?
        } {
            match (
                self.learn(&site, &part.text[site.span.clone()], moment),
                site.kind,
            ) {
                (_, ValueKind::Inner) => {}
                (Some(_), ValueKind::Number) => {
                    spans.push((site.span, Replacement::Literal(placeholder::NUMBER)))
                }
                (Some(id), ValueKind::Cookie) if moment.is_response => {
                    cookie_starts.push(site.span.start);
                    spans.push((site.span, Replacement::Secret(id)));
                }
                (Some(id), _) => spans.push((site.span, Replacement::Secret(id))),
                (None, _) if !moment.is_response && is_mask(&site.value) => {
                    spans.push((site.span, Replacement::Literal(placeholder::SUPPLIED)))
                }
                (None, _) => {}
            }
        }
        if !self.secrets.is_empty() {
            let (mut found, mut fields) = (
                self.occurrences(part.text),
                self.whole_fields_in(part, moment)?,
            );
            if !cookie_starts.is_empty() {
                cookie_starts.sort_unstable();
                found.retain(|(span, id)| !self.is_echoed_cookie(*id, span, &cookie_starts));
                fields.retain(|(span, id)| !self.is_echoed_cookie(*id, span, &cookie_starts));
            }
            if found.len() + fields.len() > 0 && !part.is_binary() {
                let numbers = numbers_around(part, &found)?;
                spans.extend(
                    numbers
                        .into_iter()
                        .map(|span| (span, Replacement::Literal(placeholder::NUMBER))),
                );
                spans.extend(
                    found
                        .into_iter()
                        .map(|(span, id)| (span, Replacement::Secret(id))),
                );
                // A word or a number may be there by chance, and then replay sends it instead of
                // the placeholder.
                let may_be_wild = !moment.is_response && policy.settings.sealed != Some(true);
                spans.extend(
                    fields
                        .into_iter()
                        .map(|(span, id)| match &self.secrets[id].value {
                            value if may_be_wild && is_word_or_number(value) => {
                                (span, Replacement::Literal(placeholder::ANY))
                            }
                            _ => (span, Replacement::Secret(id)),
                        }),
                );
            }
        }
        let mut edits = Vec::new();
        if !spans.is_empty() {
            spans.sort_by_key(|(span, _)| (span.start, std::cmp::Reverse(span.end)));
            spans.dedup_by(|later, earlier| later.0.start < earlier.0.end);
            for (span, replacement) in spans {
                let text = match replacement {
                    Replacement::Secret(id) => self.placeholder(id, moment),
                    Replacement::Literal(text) => text.to_owned(),
                };
                edits.push(Edit {
                    span,
                    text: text.into_bytes(),
                });
            }
        }
        if let Some(log) = log {
            let secrets = edits
                .iter()
                .filter(|edit| !is_mask(&part.text[edit.span.clone()]));
            let offsets: Vec<usize> = secrets.map(|edit| edit.span.start).collect();
            let places = places::at(part, &offsets).into_iter();
            log.extend(
                places
                    .map(|place| Finding::replaced(moment, &self.mask(place.selector.as_bytes()))),
            );
        }
        if !moment.is_response {
            edits.extend(
                placeholder::stand_ins(part.text)
                    .into_iter()
                    .map(|token| Edit::new(token.span, token.plain)),
            );
        }
        Ok(edits)
    }

    /// Whether a secret is `name=value` and appears here as a cookie. The client needs the name and
    /// the attributes.
    fn is_echoed_cookie(&self, id: usize, span: &Range<usize>, cookie_starts: &[usize]) -> bool {
        let next = cookie_starts.get(cookie_starts.partition_point(|start| *start <= span.start));
        let secret = &self.secrets[id];
        next.is_some_and(|start| *start < span.end)
            && cookies::are_in(secret.name.as_bytes(), &secret.value)
    }

    /// Where a short secret is a whole path segment, parameter, header, field or XML element.
    fn whole_fields_in(
        &self,
        part: MessagePart<'_>,
        moment: Moment,
    ) -> Result<Vec<(Range<usize>, usize)>, Error> {
        let mut found = Vec::new();
        if self.whole_fields.is_empty() {
            return Ok(found);
        }
        let mut look = |span: Range<usize>, syntax: Syntax| {
            if span.len() < 128 && syntax != Syntax::JsonNumber {
                let value = syntax.decode(&part.text[span.clone()]);
                // In a response, a very short value is more likely a coincidence than an echo.
                let id = self
                    .whole_fields
                    .get(&value[..])
                    .filter(|_| !moment.is_response || value.len() >= DISTINCT_LENGTH);
                found.extend(id.map(|id| (span, *id)));
            }
        };
        match part.role {
            Role::Body { media, .. } => fields::visit(part.text, media, &mut |_, span, syntax| {
                look(span.clone(), syntax);
                if syntax == Syntax::Plain && part.text[span.clone()].starts_with(b"<") {
                    element_texts(part.text, span).for_each(|text| look(text, syntax));
                }
            })?,
            Role::Target(protocol) => {
                let query = protocol
                    .split_target(str::from_utf8(part.text).unwrap_or(""))
                    .query;
                let (path, mut start) = (&part.text[..query.start], 0);
                while start < path.len() {
                    let end = run_end(path, start, |byte| !matches!(byte, b'/' | b'?' | b' '));
                    look(start..end, Syntax::Percent);
                    if path[start..end].ends_with(b".json") {
                        look(start..end - ".json".len(), Syntax::Percent);
                    }
                    start = end + 1;
                }
                let values = form::pairs(&part.text[query.clone()])
                    .into_iter()
                    .filter_map(|pair| pair.value);
                values.for_each(|value| {
                    look(
                        query.start + value.start..query.start + value.end,
                        Syntax::Percent,
                    )
                });
            }
            _ => look(0..part.text.len(), Syntax::Plain),
        }
        Ok(found)
    }
}

/// What appears between the tags of the XML in `span`.
fn element_texts(text: &[u8], span: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let starts = span.clone().filter(|at| text[*at] == b'>').map(|at| at + 1);
    starts.map(move |start| {
        start..run_end(&text[..span.end], start, |byte| {
            byte != b'<' && byte != b'>'
        })
    })
}

/// The JSON numbers that hold one of these spans. A placeholder of letters would break them.
fn numbers_around(
    part: MessagePart<'_>,
    found: &[(Range<usize>, usize)],
) -> Result<Vec<Range<usize>>, Error> {
    let is_numeric = |span: &Range<usize>| {
        part.text[span.clone()]
            .iter()
            .all(|byte| b"0123456789.-+eE".contains(byte))
    };
    let mut starts: Vec<usize> = found
        .iter()
        .filter(|(span, _)| is_numeric(span))
        .map(|(span, _)| span.start)
        .collect();
    let mut numbers = Vec::new();
    if let (Role::Body { media, .. }, false) = (part.role, starts.is_empty()) {
        starts.sort_unstable();
        fields::visit(part.text, media, &mut |_, span, syntax| {
            let next = starts.get(starts.partition_point(|start| *start < span.start));
            if syntax == Syntax::JsonNumber && next.is_some_and(|start| *start < span.end) {
                numbers.push(span);
            }
        })?;
    }
    Ok(numbers)
}
