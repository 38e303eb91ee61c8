//! Writing a body in its one spelling, with some of its fields left out or replaced.

use std::borrow::Cow;

use super::documents::Contents;
use super::fields::part_media;
use super::multipart;
use crate::exchange::Error;
use crate::syntax::action::FieldAction;
use crate::syntax::edit::{self, Edit};
use crate::syntax::path::PathStep;
use crate::syntax::{Media, parameter};
use crate::syntax::{form, json};

pub(crate) type Judge<'j> = &'j mut dyn FnMut(&[PathStep<'_>]) -> FieldAction;

/// A body that was written again.
pub(crate) struct Reshaped {
    pub(crate) body: Vec<u8>,
    /// The new boundary of a multipart body.
    pub(crate) boundary: Option<String>,
}

pub(crate) fn reshape(body: &[u8], media: Media<'_>, judge: Judge<'_>) -> Result<Reshaped, Error> {
    if let Media::Multipart { boundary } = media
        && let Some(parts) = multipart::parts(body, boundary)
    {
        return reshape_parts(body, parts, judge);
    }
    let contents = Contents::of(body, media)?;
    if media == Media::Form && !contents.is_all_json() {
        return Ok(Reshaped {
            body: reshape_pairs(body, judge),
            boundary: None,
        });
    }
    let rewrite =
        |text: &[u8], judge: Judge<'_>| match json::canonical(text, judge).unwrap_or_default() {
            nothing if nothing.is_empty() => b"null".to_vec(),
            rewritten => rewritten,
        };
    if let ([only], []) = (&contents.documents[..], &contents.others[..])
        && only.span.len() == body.trim_ascii().len()
    {
        return Ok(Reshaped {
            body: rewrite(&only.text, judge),
            boundary: None,
        });
    }
    let edits = contents.documents.iter().map(|found| Edit {
        span: found.span.clone(),
        text: rewrite(&found.text, judge),
    });
    Ok(Reshaped {
        body: edit::apply(body, edits.collect()),
        boundary: None,
    })
}

/// Reshapes a query string or a form. Its pairs are put in order of name.
pub(crate) fn reshape_pairs(text: &[u8], judge: Judge<'_>) -> Vec<u8> {
    let mut kept = Vec::new();
    for pair in form::pairs(text) {
        let name = pair.name();
        match judge(&[PathStep::key(&name)]) {
            FieldAction::Replace(value) => kept.push((name, Some(Cow::Borrowed(value.as_bytes())))),
            FieldAction::Remove => {}
            _ => kept.push((name, pair.value.map(|span| form::decode(&text[span])))),
        }
    }
    kept.sort_by(|a, b| a.0.cmp(&b.0));
    form::join(
        kept.iter()
            .map(|(name, value)| (&name[..], value.as_deref())),
    )
}

fn reshape_parts(
    body: &[u8],
    mut parts: Vec<multipart::BodyPart<'_>>,
    judge: Judge<'_>,
) -> Result<Reshaped, Error> {
    parts.sort_by_key(|part| part.name);
    let mut kept = Vec::new();
    for part in parts {
        let root = PathStep::key(part.name.as_bytes());
        let content = &body[part.content];
        let mut was_changed = false;
        let mut judge_inside = |path: &[PathStep<'_>]| {
            let action = judge(&[std::slice::from_ref(&root), path].concat());
            was_changed |= matches!(action, FieldAction::Remove | FieldAction::Replace(_));
            action
        };
        let media = part_media(part.content_type);
        let content = match judge_inside(&[]) {
            FieldAction::Remove => continue,
            FieldAction::Replace(text) => text.into(),
            _ if Contents::of(content, media)?.is_all_json() => {
                let reshaped = reshape(content, media, &mut judge_inside)?.body;
                // A file counts byte for byte, even if it holds JSON.
                let is_file = part
                    .head
                    .lines()
                    .any(|line| parameter(line, "filename").is_some());
                if is_file && !was_changed {
                    content.to_vec()
                } else {
                    reshaped
                }
            }
            _ => content.to_vec(),
        };
        kept.push((canonical_head(part.head), content));
    }
    let (body, boundary) = multipart::join(&kept);
    Ok(Reshaped {
        body,
        boundary: Some(boundary),
    })
}

fn canonical_head(head: &str) -> String {
    let fields = head
        .lines()
        .map(|line| line.split_once(':').unwrap_or((line, "")));
    let fields = fields.filter(|(name, _)| !name.eq_ignore_ascii_case("content-length"));
    let mut lines: Vec<String> = fields
        .map(|(name, value)| format!("{}: {}", name.to_ascii_lowercase(), value.trim()))
        .collect();
    lines.sort();
    lines.join("\r\n")
}
