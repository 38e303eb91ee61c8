//! A large request body with no fields is matched and stored as its digest.

use std::borrow::Cow;

use crate::exchange::{Error, Request};
use crate::syntax::Media;
use crate::syntax::tree::Tree;
use crate::values::placeholder;

/// An upload of up to this many bytes is kept.
pub(super) const LARGEST_KEPT: usize = 1 << 20;

/// Whether a request's body counts only as a whole, and no person would read it.
fn is_large_and_opaque(request: &Request) -> Result<bool, Error> {
    if request.body.len() <= LARGEST_KEPT {
        return Ok(false);
    }
    Ok(match Media::of(&request.headers) {
        Media::Text | Media::Table { .. } => false,
        Media::Protobuf | Media::EventFrames => true,
        media => Tree::of_body(&request.body, media)?.root().is_leaf(),
    })
}

/// The request, with a description in the place of such a body.
pub(super) fn as_digest(mut request: Cow<'_, Request>) -> Result<Cow<'_, Request>, Error> {
    if is_large_and_opaque(&request)? {
        request.to_mut().body = placeholder::for_upload(&request.body).into();
    }
    Ok(request)
}
