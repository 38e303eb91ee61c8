//! How format 1 looked into a body.

mod documents;
pub(super) mod fields;
mod multipart;
pub(super) mod reshape;

use crate::exchange::{Error, Request};
use crate::protocol::parts::{self, Editor, MessagePart, Role};
use crate::syntax::Media;
use crate::syntax::coding::Coding;

/// What format 1, which knew fewer types, took a request's body for.
pub(super) fn media(request: &Request) -> Media<'_> {
    match Media::of(&request.headers) {
        Media::Connect { is_json: true } => Media::Json,
        Media::Xml | Media::Html | Media::Field | Media::Table { .. } => Media::Text,
        Media::Connect { .. }
        | Media::Protobuf
        | Media::Binary(_)
        | Media::Http
        | Media::EventFrames => Media::Other,
        known => known,
    }
}

/// Edits a request as format 1 did. It left the lengths inside a body stale, and wrote no zstd.
pub(super) fn edit(request: &Request, editor: Editor<'_>) -> Result<Request, Error> {
    let head = request.clone().with_body("");
    let mut edited = parts::edit_request(&head, editor)?.into_owned();
    // A body of no stated type has no lengths to repair.
    let mut untyped = request.clone();
    untyped.headers.remove("content-type");
    let body = parts::edit_request(&untyped, &mut |part| match part.role {
        Role::Body { is_coded, .. } => {
            let media = Media::of(&request.headers);
            let role = Role::Body {
                media,
                is_coded,
                is_answer: false,
            };
            editor(MessagePart { role, ..part })
        }
        _ => Ok(Vec::new()),
    })?;
    edited.body = body.body.clone();
    if edited.body != request.body && Coding::sniff(&edited.body) == Some(Coding::Zstd) {
        edited.body = Coding::Zstd.decode(&edited.body).0.into();
    }
    Ok(edited)
}
