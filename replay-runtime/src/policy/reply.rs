//! The form in which an HTTP response reaches its caller and the cassette, whichever way it came.

use super::{body_changed, fit_length, headers};
use crate::body::coding::{Coding, DecodeError};
use crate::body::events::Framing;
use crate::body::{MAX_BODY, Media, too_large};
use crate::exchange::{Error, Headers, Request, Response};

/// Whether a response has no body by rule, whatever its headers say.
pub(crate) fn is_bodiless(request: &Request, status: Option<u16>) -> bool {
    request.action == "HEAD" || matches!(status, Some(204 | 304))
}

/// The response's coding, if the request asked for it. Any other coding is part of the content.
pub(crate) fn requested_coding(request: &Request, status: Option<u16>, headers: &Headers) -> Option<Coding> {
    let [coding] = Coding::declared(headers).ok()?[..] else { return None };
    let lists = request.headers.iter().filter(|(name, _)| *name == "accept-encoding");
    let mut accepted = lists.flat_map(|(_, list)| str::from_utf8(list).unwrap_or("").split(','));
    let is_asked_for = accepted.any(|item| {
        let (name, weight) = item.split_once(';').unwrap_or((item, ""));
        let is_refused = weight.trim().strip_prefix("q=").is_some_and(|weight| weight.parse() == Ok(0.0));
        !is_refused && (name.trim() == "*" || Coding::named(name) == Some(coding))
    });
    // A range is a range of the coded bytes.
    (is_asked_for && status != Some(206) && !is_bodiless(request, status)).then_some(coding)
}

pub(crate) fn remove_hop_by_hop(headers: &mut Headers) {
    headers.0.retain(|(name, _)| !headers::is_hop_by_hop(name));
}

/// Does to a whole response what the adapters do to one as it arrives.
pub(crate) fn settle(request: &Request, response: &mut Response) -> Result<(), Error> {
    if response.body_len() > MAX_BODY {
        return Err(too_large());
    }
    if !request.is_http() {
        return Ok(());
    }
    remove_hop_by_hop(&mut response.headers);
    let mut body = response.body();
    match requested_coding(request, response.status, &response.headers).map(|coding| coding.decode(&body)) {
        Some((_, Err(DecodeError::TooLarge))) => return Err(too_large()),
        Some((plain, Ok(()))) => {
            body = plain.into();
            response.headers.remove("content-encoding");
            body_changed(response);
        }
        Some((_, Err(DecodeError::Corrupt))) | None => {}
    }
    response.chunks = match framing(&response.headers) {
        _ if body.is_empty() => Vec::new(),
        Some(framing) => framing.split(&body),
        None => vec![body],
    };
    fit_length(request, response);
    Ok(())
}

/// Makes one chunk of a body. A whole one states its length, since a server's choice between that and chunks is noise.
pub(crate) fn join(response: &mut Response) {
    let body = response.body();
    if response.error.is_none() && response.trailers.is_empty() && response.headers.get("content-length").is_none() {
        response.headers.append("content-length", body.len().to_string());
    }
    response.chunks = if body.is_empty() { Vec::new() } else { vec![body] };
}

/// How a body is cut into events, if it is a stream of them in no coding.
pub(crate) fn framing(headers: &Headers) -> Option<Framing> {
    Framing::of(Media::of(headers)).filter(|_| Coding::declared(headers).is_ok_and(|codings| codings.is_empty()))
}
