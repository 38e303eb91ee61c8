//! The form in which an HTTP response reaches its caller and the cassette, whichever way it came.

use super::parts::MAX_CODINGS;
use super::{body_changed, fit_length, headers};
use crate::body::coding::{Coding, DecodeError};
use crate::body::events::Framing;
use crate::body::{MAX_BODY, Media, too_large};
use crate::exchange::{Error, Headers, Request, Response};

/// Whether a response has no body by rule, whatever its headers say.
pub(crate) fn is_bodiless(request: &Request, status: Option<u16>) -> bool {
    request.action == "HEAD" || matches!(status, Some(204 | 304))
}

/// The response's codings, outermost first, if the request asked for them all. Any others are part of the content.
pub(crate) fn requested_codings(
    request: &Request,
    status: Option<u16>,
    headers: &Headers,
) -> Vec<Coding> {
    let mut codings = Coding::declared(headers).unwrap_or_default();
    // A range is a range of the coded bytes.
    let is_whole = status != Some(206) && !is_bodiless(request, status);
    if !is_whole
        || codings.len() > MAX_CODINGS
        || !codings.iter().all(|coding| accepts(request, *coding))
    {
        codings.clear();
    }
    codings.reverse();
    codings
}

fn accepts(request: &Request, coding: Coding) -> bool {
    let lists = request
        .headers
        .iter()
        .filter(|(name, _)| *name == "accept-encoding");
    lists
        .flat_map(|(_, list)| str::from_utf8(list).unwrap_or("").split(','))
        .any(|item| {
            let (name, weight) = item.split_once(';').unwrap_or((item, ""));
            let is_refused = weight
                .trim()
                .strip_prefix("q=")
                .is_some_and(|weight| weight.parse() == Ok(0.0));
            !is_refused && (name.trim() == "*" || Coding::named(name) == Some(coding))
        })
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
    let codings = requested_codings(request, response.status, &response.headers);
    let decoded = codings.iter().try_fold(body.clone(), |coded, coding| {
        let (plain, result) = coding.decode(&coded);
        result.map(|()| plain.into())
    });
    match decoded {
        Err(DecodeError::TooLarge) => return Err(too_large()),
        Ok(plain) if !codings.is_empty() => {
            body = plain;
            response.headers.remove("content-encoding");
            body_changed(response);
        }
        Ok(_) | Err(DecodeError::Corrupt) => {}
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
    if response.error.is_none()
        && response.trailers.is_empty()
        && response.headers.get("content-length").is_none()
    {
        response
            .headers
            .append("content-length", body.len().to_string());
    }
    response.chunks = if body.is_empty() {
        Vec::new()
    } else {
        vec![body]
    };
}

/// How a body is cut into events, if it is a stream of them in no coding.
pub(crate) fn framing(headers: &Headers) -> Option<Framing> {
    Framing::of(Media::of(headers))
        .filter(|_| Coding::declared(headers).is_ok_and(|codings| codings.is_empty()))
}
