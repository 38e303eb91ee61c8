//! Finding the key that makes a call safe to repeat.

use super::names::is_idempotency_key;
use crate::exchange::Request;
use crate::syntax::Media;
use crate::syntax::format1::fields;
use crate::syntax::path::last_key;

/// The request's idempotency key, from a header, the query or the body.
pub(crate) fn key_of(request: &Request) -> Option<String> {
    let query = &request.target.as_bytes()[request.target_parts().query];
    let key = in_headers(request)
        .or_else(|| in_fields(query, Media::Form))
        .or_else(|| in_fields(&request.body, Media::of(&request.headers)))?;
    (!key.is_empty()).then(|| String::from_utf8_lossy(&key).into_owned())
}

fn in_headers(request: &Request) -> Option<Vec<u8>> {
    let mut headers = request.headers.iter();
    let (_, value) = headers.find(|(name, _)| is_idempotency_key(name.as_bytes()))?;
    Some(value.to_vec())
}

fn in_fields(text: &[u8], media: Media<'_>) -> Option<Vec<u8>> {
    let mut found = None;
    // A body that is past a limit is refused when its key is made.
    let _ = fields::visit(text, media, &mut |path, span, syntax| {
        if found.is_none() && last_key(path).is_some_and(is_idempotency_key) {
            found = Some(syntax.decode(&text[span]).into_owned());
        }
    });
    found
}
