//! Replacing the secrets of a request as format 1 did.

use std::ops::Range;

use super::finder::{Finder, Sighting};
use super::names::names_a_secret;
use crate::cassette::migrate::bodies;
use crate::cassette::migrate::bodies::fields::{self, Syntax};
use crate::exchange::{Error, Request};
use crate::protocol::parts::{MessagePart, Role};
use crate::secrets::detect::masks::is_mask;
use crate::secrets::detect::text::spans::path_segments;
use crate::secrets::moment::{Moment, Side};
use crate::secrets::registry::SecretRegistry;
use crate::secrets::registry::candidate::is_word_or_number;
use crate::settings::Policy;
use crate::syntax::Media;
use crate::syntax::edit::Edit;
use crate::syntax::{escapes, form, run_end};
use crate::values::placeholder::redacted;
use crate::values::placeholder::stand_in::{self, Shape};

/// Redacts the requests of one run. It must see them all, since it learns values from each.
#[derive(Default)]
pub(crate) struct Redactor {
    known: SecretRegistry,
}

impl Redactor {
    /// `registry` is the run's own, and tells what `secret` has given out.
    pub(crate) fn redact(
        &mut self,
        request: &Request,
        registry: &SecretRegistry,
        policy: &Policy,
    ) -> Result<Request, Error> {
        self.known.copy_variables(registry);
        let count = self.known.len();
        let redacted = bodies::edit(request, &mut |part| self.edits(request, part, policy))?;
        if self.known.len() == count {
            return Ok(redacted);
        }
        // A value that was learned from a later part may appear in an earlier one.
        bodies::edit(request, &mut |part| self.edits(request, part, policy))
    }

    fn edits(
        &mut self,
        request: &Request,
        part: MessagePart<'_>,
        policy: &Policy,
    ) -> Result<Vec<Edit>, Error> {
        let media = bodies::media(request);
        let mut edits = Vec::new();
        for sighting in find(part, media, Finder::new(part.text, policy))? {
            edits.extend(self.named(part.text, sighting));
        }
        if self.known.len() > 0 && !is_binary(part, media) {
            self.repeated(part, media, policy, &mut edits)?;
        }
        let tokens = stand_in::stand_in_jwts(part.text).into_iter();
        edits.extend(tokens.map(|token| Edit::new(token.span, token.plain)));
        Ok(edits)
    }

    fn named(&mut self, text: &[u8], (span, secret): Sighting) -> Option<Edit> {
        let value = &secret.value[..];
        let is_number = secret.shape == Shape::Zero;
        let is_placeholder = redacted::is_plain(value) || stand_in::is_jwt(value);
        if value.is_empty()
            || (is_number && value == b"0")
            || (is_placeholder && !self.known.extends_variable(value))
        {
            return None;
        }
        if is_mask(value, names_a_secret) {
            return (!span.is_empty()).then(|| Edit::new(span, redacted::SUPPLIED));
        }
        let id = self
            .known
            .learn(secret, &text[span.clone()], Moment::request(0));
        if span.is_empty() {
            None
        } else if is_number {
            Some(Edit::new(span, redacted::ZERO))
        } else {
            Some(self.replace(span, id))
        }
    }

    fn replace(&mut self, span: Range<usize>, id: usize) -> Edit {
        Edit::new(span, self.known.placeholder(id, Moment::request(0)))
    }

    /// Replaces known values where no name announces them.
    fn repeated(
        &mut self,
        part: MessagePart<'_>,
        media: Media<'_>,
        policy: &Policy,
        edits: &mut Vec<Edit>,
    ) -> Result<(), Error> {
        let mut occurrences = self.known.occurrences(part.text);
        if occurrences.is_empty() && !self.known.has_whole_fields() {
            return Ok(());
        }
        occurrences.sort_by_key(|(span, _)| span.start);
        let mut short = Vec::new();
        for (span, syntax) in whole_fields(part, media)? {
            if syntax == Syntax::JsonNumber {
                let next = occurrences.partition_point(|(own, _)| own.start < span.start);
                if occurrences
                    .get(next)
                    .is_some_and(|(own, _)| own.end <= span.end)
                {
                    edits.push(Edit::new(span, redacted::ZERO));
                }
            } else if span.len() < 128
                && let Some(id) = self
                    .known
                    .whole_field(&syntax.decode(&part.text[span.clone()]), Side::Request)
            {
                short.push((span, id));
            }
        }
        for (span, id) in occurrences {
            edits.push(self.replace(span, id));
        }
        for (span, id) in short {
            if policy.settings.sealed != Some(true)
                && is_word_or_number(&self.known.secret(id).value)
            {
                edits.push(Edit::new(span, redacted::ANY));
            } else {
                edits.push(self.replace(span, id));
            }
        }
        Ok(())
    }
}

/// A redacted request with a placeholder for each value that only its looks kept from being a
/// secret, as in `?key=test`.
pub(crate) fn without_dummies(request: &Request, policy: &Policy) -> Result<Request, Error> {
    bodies::edit(request, &mut |part| {
        let mut finder = Finder::new(part.text, policy);
        finder.takes_any_value = true;
        let mut dummies = find(part, bodies::media(request), finder)?;
        dummies.retain(|(span, secret)| {
            let is_cookie = matches!(part.role, Role::Header("cookie"));
            !span.is_empty()
                && !is_cookie
                && secret.shape != Shape::Zero
                && redacted::plain_in(&secret.value).is_empty()
        });
        let blank = |(span, _): Sighting| Edit::new(span, redacted::SUPPLIED);
        Ok(dummies.into_iter().map(blank).collect())
    })
}

fn find(
    part: MessagePart<'_>,
    media: Media<'_>,
    mut finder: Finder<'_>,
) -> Result<Vec<Sighting>, Error> {
    match part.role {
        Role::Target(protocol) => {
            finder.target(&protocol.split_target(str::from_utf8(part.text).unwrap_or("")))
        }
        Role::Header(name) => finder.header(name),
        _ if is_binary(part, media) || escapes::is_utf16(part.text) => {}
        _ => finder.body(media)?,
    }
    Ok(finder.found)
}

fn is_binary(part: MessagePart<'_>, media: Media<'_>) -> bool {
    match (part.role, media) {
        (Role::Opaque(_), _) | (Role::Body { .. }, Media::Grpc { .. }) => true,
        (Role::Body { .. }, Media::Other | Media::Unstated) => {
            str::from_utf8(part.text).is_err() || (0..9).any(|control| part.text.contains(&control))
        }
        _ => false,
    }
}

/// Each path segment, parameter, header, field and XML element.
fn whole_fields(
    part: MessagePart<'_>,
    media: Media<'_>,
) -> Result<Vec<(Range<usize>, Syntax)>, Error> {
    let text = part.text;
    let mut fields = Vec::new();
    match part.role {
        Role::Body { .. } => fields::visit(text, media, &mut |_, span, syntax| {
            fields.push((span.clone(), syntax));
            if syntax == Syntax::Plain && text[span.clone()].starts_with(b"<") {
                for bracket in span.clone().filter(|at| text[*at] == b'>') {
                    let end = run_end(&text[..span.end], bracket + 1, |byte| {
                        !b"<>".contains(&byte)
                    });
                    fields.push((bracket + 1..end, syntax));
                }
            }
        })?,
        Role::Target(protocol) => {
            let query = protocol
                .split_target(str::from_utf8(text).unwrap_or(""))
                .query;
            let mut spans = path_segments(&text[..query.start]);
            let values = form::pairs(&text[query.clone()])
                .into_iter()
                .filter_map(|pair| pair.value);
            spans.extend(values.map(|value| query.start + value.start..query.start + value.end));
            fields.extend(spans.into_iter().map(|span| (span, Syntax::Percent)));
        }
        _ => fields.push((0..text.len(), Syntax::Plain)),
    }
    Ok(fields)
}
