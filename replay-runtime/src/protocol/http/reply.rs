//! The form in which an HTTP response reaches its caller and the cassette, whichever way it came.

use super::headers;
pub(crate) use super::reshaper::framing;
use super::reshaper::{Piece, Reshaper, is_bulk};
use crate::exchange::{Error, Headers, Request, Response};
use crate::syntax::coding::{Coding, DecodeError, MAX_CODINGS};
use crate::syntax::too_large;

/// Whether a response has no body by rule, whatever its headers say.
pub(crate) fn is_bodiless(request: &Request, status: Option<u16>) -> bool {
    request.action == "HEAD" || matches!(status, Some(204 | 304))
}

/// The response's codings, outermost first, if the request asked for them all. Any others are part
/// of the content.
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

/// Gives a whole response the form that the adapters give to one as it arrives.
pub(crate) fn settle(request: &Request, response: &mut Response) -> Result<(), Error> {
    remove_hop_by_hop(&mut response.headers);
    let codings = requested_codings(request, response.status, &response.headers);
    // Frees the network's buffers, before reshaping makes a third copy of the body.
    response.chunks = vec![response.body()];
    let reshaped = match reshape(response, &codings) {
        // A body that is not in the coding that it names is left as it came.
        Err(DecodeError::Corrupt) => reshape(response, &[]),
        reshaped => reshaped,
    };
    *response = reshaped.map_err(|_| too_large())?;
    if is_bulk(response) {
        join(response);
    }
    repair_length(request, response);
    Ok(())
}

fn reshape(response: &Response, codings: &[Coding]) -> Result<Response, DecodeError> {
    let mut reshaped = response.clone();
    reshaped.chunks.clear();
    let mut reshaper = Reshaper::new(codings, &mut reshaped);
    reshaper.push(response.body(), Piece::Last, &mut reshaped.chunks)?;
    Ok(reshaped)
}

/// Makes one chunk of a body. A whole one states its length, since a server's choice between that
/// and chunks is noise.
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

/// Makes an HTTP response's `content-length`, if it has one, agree with its body.
pub(crate) fn repair_length(request: &Request, response: &mut Response) {
    let declared = response.headers.text("content-length");
    if declared.is_empty() || is_bodiless(request, response.status) {
        return;
    }
    let declared = declared.parse::<usize>().ok();
    let length = response.body_len();
    match response.error {
        // A client tells that a body was cut short by its being shorter than declared.
        Some(_) if declared > Some(length) => {}
        Some(_) => response.headers.remove("content-length"),
        None if declared == Some(length) => {}
        None => response
            .headers
            .update("content-length", length.to_string()),
    }
}
