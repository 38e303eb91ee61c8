//! Writing a body again with some of its fields left out or replaced, whatever its structure.

use std::borrow::Cow;

use super::documents::Contents;
use super::fields::part_media;
use super::multipart;
use crate::exchange::Error;
use crate::syntax::edit::{self, Edit};
use crate::syntax::form;
use crate::syntax::json::{self, FieldAction, JsonType, Spelling};
use crate::syntax::media::{self, Media};
use crate::syntax::path::PathStep;

pub(crate) type Judge<'j> = &'j mut dyn FnMut(&[PathStep<'_>], JsonType) -> FieldAction;

#[derive(Default)]
pub(crate) struct Reshaped {
    pub(crate) body: Vec<u8>,
    /// Whether some content had no structure, and was passed on as it is.
    pub(crate) has_unparsed: bool,
    /// The new boundary of a multipart body.
    pub(crate) boundary: Option<String>,
}

pub(crate) fn reshape(
    body: &[u8],
    media: Media<'_>,
    spelling: Spelling,
    judge: Judge<'_>,
) -> Result<Reshaped, Error> {
    if let Media::Multipart { boundary } = media
        && let Some(parts) = multipart::parts(body, boundary)
    {
        return reshape_parts(body, parts, spelling, judge);
    }
    let contents = Contents::of(body, media)?;
    if media == Media::Form && !contents.is_all_json() {
        return Ok(Reshaped {
            body: reshape_pairs(body, spelling, judge),
            ..Reshaped::default()
        });
    }
    let rewrite = |text: &[u8], judge: Judge<'_>| match json::rewrite(text, spelling, judge)
        .unwrap_or_default()
    {
        nothing if nothing.is_empty() => b"null".to_vec(),
        rewritten => rewritten,
    };
    if let ([only], [], Spelling::Canonical) =
        (&contents.documents[..], &contents.others[..], spelling)
        && only.span.len() == body.trim_ascii().len()
    {
        return Ok(Reshaped {
            body: rewrite(&only.text, judge),
            ..Reshaped::default()
        });
    }
    let edits = contents.documents.iter().map(|found| Edit {
        span: found.span.clone(),
        text: rewrite(&found.text, judge),
    });
    // Several model APIs end their event streams with this word.
    let has_unparsed = contents
        .others
        .iter()
        .any(|span| !matches!(&body[span.clone()], b"" | b"[DONE]"));
    Ok(Reshaped {
        body: edit::apply(body, edits.collect()),
        has_unparsed,
        boundary: None,
    })
}

/// Reshapes a query string or a form. Canonical pairs are in order of name.
pub(crate) fn reshape_pairs(text: &[u8], spelling: Spelling, judge: Judge<'_>) -> Vec<u8> {
    let mut kept = Vec::new();
    for pair in form::pairs(text) {
        let name = pair.name();
        match judge(&[PathStep::key(&name)], JsonType::String) {
            FieldAction::Keep | FieldAction::Sort => {
                kept.push((name, pair.value.map(|span| form::decode(&text[span]))))
            }
            FieldAction::Replace(value) => kept.push((name, Some(Cow::Borrowed(value.as_bytes())))),
            FieldAction::Remove | FieldAction::KeepIfNeeded => {}
        }
    }
    if spelling == Spelling::Canonical {
        kept.sort_by(|a, b| a.0.cmp(&b.0));
    }
    form::join(
        kept.iter()
            .map(|(name, value)| (&name[..], value.as_deref())),
    )
}

fn reshape_parts(
    body: &[u8],
    mut parts: Vec<multipart::BodyPart<'_>>,
    spelling: Spelling,
    judge: Judge<'_>,
) -> Result<Reshaped, Error> {
    if spelling == Spelling::Canonical {
        parts.sort_by_key(|part| part.name);
    }
    let mut kept = Vec::new();
    for part in parts {
        let (root, content) = (PathStep::key(part.name.as_bytes()), &body[part.content]);
        let mut was_changed = false;
        let mut judge_inside = |path: &[PathStep<'_>], kind| {
            let action = judge(&[std::slice::from_ref(&root), path].concat(), kind);
            was_changed |= matches!(action, FieldAction::Remove | FieldAction::Replace(_));
            action
        };
        let media = part_media(part.content_type);
        let content = match judge_inside(&[], JsonType::String) {
            FieldAction::Remove => continue,
            FieldAction::Replace(text) => text.into(),
            _ if Contents::of(content, media)?.is_all_json() => {
                let reshaped = reshape(content, media, spelling, &mut judge_inside)?.body;
                // A file counts byte for byte, even if it holds JSON.
                let is_file = part
                    .head
                    .lines()
                    .any(|line| media::parameter(line, "filename").is_some());
                if is_file && !was_changed {
                    content.to_vec()
                } else {
                    reshaped
                }
            }
            FieldAction::KeepIfNeeded => continue,
            FieldAction::Keep | FieldAction::Sort => content.to_vec(),
        };
        kept.push((canonical_head(part.head), content));
    }
    let (body, boundary) = multipart::join(&kept);
    Ok(Reshaped {
        body,
        has_unparsed: false,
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
