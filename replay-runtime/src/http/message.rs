//! Translating between the `http` crate's types and the broker's.

use std::cell::RefCell;
use std::str::FromStr;

use bytes::Bytes;
use http::{HeaderMap, HeaderName, HeaderValue, Method};
use hyper::ext::ReasonPhrase;

use crate::exchange::{Error, ErrorKind, Headers, Request, shorten};
use crate::protocol::http::headers::{FINAL_URL, REASON};

/// Where a client's own redirects ended, as an extension of the response.
#[derive(Clone)]
#[cfg_attr(not(feature = "middleware"), allow(dead_code))]
pub(super) struct FinalUrl(pub(super) String);

pub(super) fn request(
    method: &Method,
    target: String,
    headers: &HeaderMap,
    body: Bytes,
) -> Request {
    Request {
        protocol: crate::protocol::http::NAME.to_owned(),
        action: method.as_str().to_owned(),
        target,
        headers: from_map(headers),
        body,
    }
}

pub(super) fn parse_target<T: FromStr>(request: &Request) -> Result<T, Error> {
    request.target.parse().map_err(|_| invalid("the URL"))
}

pub(super) fn from_map(map: &HeaderMap) -> Headers {
    let mut headers = Headers::new();
    for (name, value) in map {
        let header = (name.as_str().to_owned(), value.as_bytes().to_vec());
        headers.0.push(header);
    }
    headers
}

fn parse_headers(headers: &Headers) -> Result<HeaderMap, Error> {
    let mut map = HeaderMap::new();
    for (name, value) in headers.iter() {
        let (Ok(parsed_name), Ok(value)) =
            (name.parse::<HeaderName>(), HeaderValue::from_bytes(value))
        else {
            return Err(invalid(&format!("the header `{}`", shorten(name, 80))));
        };
        map.try_append(parsed_name, value)
            .map_err(|_| invalid("this number of headers"))?;
    }
    Ok(map)
}

/// The headers that go to the service, with a length that fits the body. `original` are the
/// caller's own.
pub(super) fn outgoing_headers(
    request: &Request,
    original: &HeaderMap,
) -> Result<HeaderMap, Error> {
    let mut headers = request.headers.clone();
    headers.update("content-length", request.body.len().to_string());
    headers.remove("transfer-encoding");
    // Not by `to_map`, whose cache would then never hold the next response's headers.
    let mut headers = parse_headers(&headers)?;
    // The mark keeps a value out of the logs of whatever handles the request next.
    for (name, value) in &mut headers {
        value.set_sensitive(original.get_all(name).iter().any(HeaderValue::is_sensitive));
    }
    Ok(headers)
}

#[cfg(feature = "_listener")]
pub(super) fn remove_headers(headers: &mut HeaderMap, is_unwanted: impl Fn(&str) -> bool) {
    let unwanted: Vec<_> = headers
        .keys()
        .filter(|name| is_unwanted(name.as_str()))
        .cloned()
        .collect();
    for name in unwanted {
        headers.remove(name);
    }
}

pub(super) fn response_head<B>(
    body: B,
    status: Option<u16>,
    mut headers: Headers,
) -> Result<http::Response<B>, Error> {
    let mut response = http::Response::new(body);
    let final_url = headers.text(FINAL_URL);
    if !final_url.is_empty() {
        let final_url = FinalUrl(final_url.to_owned());
        response.extensions_mut().insert(final_url);
        headers.remove(FINAL_URL);
    }
    let reason = headers.text(REASON);
    if !reason.is_empty() {
        let reason = ReasonPhrase::try_from(reason.as_bytes());
        let reason = reason.map_err(|_| invalid("the reason phrase"))?;
        response.extensions_mut().insert(reason);
        headers.remove(REASON);
    }
    if let Some(status) = status {
        if let 100..200 = status {
            return Err(not_final(status));
        }
        *response.status_mut() = status
            .try_into()
            .map_err(|_| invalid(&format!("the status {status}")))?;
    }
    *response.headers_mut() = to_map(headers)?;
    Ok(response)
}

fn not_final(status: u16) -> Error {
    let report = format!(
        "the status {status} ends no HTTP call. In a cassette or a stub, give one from 200 up. \
         If the service switched protocols, record its messages with a `Client` or \
         `#[replayable]`."
    );
    Error::new(ErrorKind::Uninspectable, report)
}

fn invalid(what: &str) -> Error {
    Error::new(
        ErrorKind::Corrupt,
        format!("{what} is not valid in HTTP. Correct it in the cassette or the stub."),
    )
}

thread_local! {
    /// The headers that this thread parsed last. A service sends mostly the same ones each time, and
    /// in an unoptimised build parsing them again would be a tenth of a replayed call.
    static LAST: RefCell<Option<Parsed>> = const { RefCell::new(None) };
}

/// Headers in which no name repeats, and their map.
struct Parsed {
    headers: Headers,
    names: Vec<HeaderName>,
    map: HeaderMap,
}

/// Fails only for headers that a person wrote, in a stub or in a cassette.
pub(super) fn to_map(headers: Headers) -> Result<HeaderMap, Error> {
    LAST.with_borrow_mut(|last| {
        if let Some(map) = last.as_mut().and_then(|last| last.update(&headers)) {
            return Ok(map);
        }
        *last = None;
        let map = parse_headers(&headers)?;
        let names: Vec<HeaderName> = headers.iter().flat_map(|(name, _)| name.parse()).collect();
        if map.keys_len() == names.len() {
            let map = map.clone();
            *last = Some(Parsed {
                headers,
                names,
                map,
            });
        }
        Ok(map)
    })
}

impl Parsed {
    /// The map of `new`, if it has the same names and valid values.
    fn update(&mut self, new: &Headers) -> Option<HeaderMap> {
        if new.0.len() != self.names.len() {
            return None;
        }
        let mut old = &mut self.headers.0[..];
        let mut new = &new.0[..];
        let mut place = 0;
        while let ([(old_name, old_value), old_rest @ ..], [(name, value), rest @ ..]) = (old, new)
        {
            if old_name.as_bytes() != name.as_bytes() {
                return None;
            }
            if old_value.as_slice() != value.as_slice() {
                *self.map.get_mut(&self.names[place])? = HeaderValue::from_bytes(value).ok()?;
                old_value.clone_from(value);
            }
            old = old_rest;
            new = rest;
            place += 1;
        }
        Some(self.map.clone())
    }
}
