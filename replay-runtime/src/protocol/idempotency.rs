//! Finding the key that makes a call safe to repeat.

use super::names::is_idempotency_key;
use crate::exchange::Request;
use crate::syntax::Media;
use crate::syntax::tree::Tree;

/// The request's idempotency key, from a header, the query or the body.
pub(crate) fn key_of(request: &Request) -> Option<String> {
    let query = &request.target.as_bytes()[request.target_parts().query];
    // A body that is past a limit is refused when its key is made.
    let key = in_headers(request)
        .or_else(|| in_fields(&Tree::of_query(query).ok()?))
        .or_else(|| in_fields(&Tree::of_body(&request.body, Media::of(&request.headers)).ok()?))?;
    (!key.is_empty()).then(|| String::from_utf8_lossy(&key).into_owned())
}

fn in_headers(request: &Request) -> Option<Vec<u8>> {
    let mut headers = request.headers.iter();
    let (_, value) = headers.find(|(name, _)| is_idempotency_key(name.as_bytes()))?;
    Some(value.to_vec())
}

fn in_fields(tree: &Tree<'_>) -> Option<Vec<u8>> {
    let key = tree
        .values()
        .find(|node| node.name().is_some_and(is_idempotency_key))?;
    Some(key.value().into_owned())
}
