//! Translating between the `http` crate's types and the broker's.

use bytes::Bytes;
use http::{HeaderMap, HeaderName, HeaderValue, Method};

use crate::exchange::{Error, ErrorKind, HTTP, Headers, Request, shorten};
use crate::policy::headers::FINAL_URL;

/// Where a client's own redirects ended, as an extension of the response.
#[derive(Clone)]
pub(super) struct FinalUrl(pub(super) String);

pub(super) fn request(method: &Method, target: String, headers: &HeaderMap, body: Bytes) -> Request {
    Request { protocol: HTTP.to_owned(), action: method.as_str().to_owned(), target, headers: from_map(headers), body }
}

pub(super) fn from_map(map: &HeaderMap) -> Headers {
    let mut headers = Headers::new();
    if !map.is_empty() {
        for (name, value) in map {
            headers.0.push((name.as_str().to_owned(), value.as_bytes().to_vec()));
        }
    }
    headers
}

/// Fails only for headers that a person wrote, in a stub or in a cassette.
pub(super) fn to_map(headers: Headers) -> Result<HeaderMap, Error> {
    let mut map = HeaderMap::new();
    for (name, value) in headers.0 {
        let is_added = match (HeaderName::from_bytes(name.as_bytes()), HeaderValue::from_bytes(&value)) {
            (Ok(name), Ok(value)) => map.try_append(name, value).is_ok(),
            _ => false,
        };
        if !is_added {
            return Err(invalid(&format!("the header `{}`", shorten(&name, 80))));
        }
    }
    Ok(map)
}

/// The headers that go to the service, with a length that fits the body.
pub(super) fn outgoing_headers(request: &Request) -> Result<HeaderMap, Error> {
    let mut headers = request.headers.clone();
    headers.update("content-length", request.body.len().to_string());
    headers.remove("transfer-encoding");
    to_map(headers)
}

pub(super) fn response_head<B>(body: B, status: Option<u16>, mut headers: Headers) -> Result<http::Response<B>, Error> {
    let mut response = http::Response::new(body);
    if let url @ [_, ..] = headers.text(FINAL_URL).as_bytes() {
        response.extensions_mut().insert(FinalUrl(String::from_utf8_lossy(url).into_owned()));
        headers.remove(FINAL_URL);
    }
    if let Some(status) = status {
        *response.status_mut() = status.try_into().map_err(|_| invalid(&format!("the status {status}")))?;
    }
    *response.headers_mut() = to_map(headers)?;
    Ok(response)
}

pub(super) fn invalid(what: &str) -> Error {
    Error::new(ErrorKind::Corrupt, format!("{what} is not valid in HTTP. Correct it in the cassette or the stub."))
}
