//! Undoing the content codings of a request, which may differ from one run to the next.

use std::borrow::Cow;

use crate::exchange::{Error, Request};
use crate::syntax::coding::{Coding, DecodeError};
use crate::syntax::{MAX_BODY, too_large};

/// The request with the content codings of its body undone, as far as they can be.
pub(super) fn undo(request: &Request) -> Result<Cow<'_, Request>, Error> {
    let may_be_chunked = (1..=MAX_BODY).contains(&request.body.len());
    if may_be_chunked && let Some(unchunked) = without_aws_chunks(request) {
        return Ok(Cow::Owned(undo_declared(&unchunked)?.into_owned()));
    }
    undo_declared(request)
}

/// S3's framing is always outermost, wherever a client lists it, and some clients don't.
fn without_aws_chunks(request: &Request) -> Option<Request> {
    let listed = request
        .headers
        .iter()
        .filter(|(name, _)| *name == "content-encoding");
    let names = listed.flat_map(|(_, list)| str::from_utf8(list).unwrap_or("").split(','));
    let (chunked, others): (Vec<&str>, Vec<&str>) = names
        .map(str::trim)
        .partition(|name| Coding::named(name) == Some(Coding::AwsChunked));
    let is_streaming = request
        .headers
        .text("x-amz-content-sha256")
        .starts_with("STREAMING-");
    if chunked.is_empty() && !is_streaming {
        return None;
    }
    let (body, result) = Coding::AwsChunked.decode(&request.body);
    result.ok()?;
    let mut unchunked = request.clone().with_body(body);
    unchunked.headers.remove("content-encoding");
    if !others.is_empty() {
        unchunked
            .headers
            .append("content-encoding", others.join(", "));
    }
    Some(unchunked)
}

/// Undoes all the listed codings, or none.
pub(crate) fn undo_declared(request: &Request) -> Result<Cow<'_, Request>, Error> {
    if request.body.len() > MAX_BODY {
        return Err(too_large());
    }
    if request.body.is_empty() {
        return Ok(Cow::Borrowed(request));
    }
    let codings = Coding::declared(&request.headers).unwrap_or_default();
    if codings.is_empty() {
        return Ok(Cow::Borrowed(request));
    }
    let mut plain = request.clone();
    for coding in codings.into_iter().rev() {
        match coding.decode(&plain.body) {
            (body, Ok(())) => plain.body = body.into(),
            (_, Err(DecodeError::Corrupt)) => return Ok(Cow::Borrowed(request)),
            (_, Err(DecodeError::TooLarge)) => return Err(too_large()),
        }
    }
    plain.headers.remove("content-encoding");
    Ok(Cow::Owned(plain))
}
