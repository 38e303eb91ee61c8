//! Translating between the `http` crate's types and the broker's.

use std::cell::RefCell;

use bytes::Bytes;
use http::{HeaderMap, HeaderName, HeaderValue, Method};

use crate::exchange::{Error, ErrorKind, Headers, Request, shorten};
use crate::protocol::http::headers::FINAL_URL;

/// Where a client's own redirects ended, as an extension of the response.
#[derive(Clone)]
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

pub(super) fn from_map(map: &HeaderMap) -> Headers {
    let mut headers = Headers::new();
    if !map.is_empty() {
        for (name, value) in map {
            headers
                .0
                .push((name.as_str().to_owned(), value.as_bytes().to_vec()));
        }
    }
    headers
}

thread_local! {
    /// The headers that were translated last. A service sends mostly the same ones each time, and checking them
    /// again would be a tenth of a replay.
    static RECENT: RefCell<Vec<Translated>> = const { RefCell::new(Vec::new()) };
}

struct Translated {
    from: (String, Vec<u8>),
    to: (HeaderName, HeaderValue),
}

/// Fails only for headers that a person wrote, in a stub or in a cassette.
pub(super) fn to_map(headers: Headers) -> Result<HeaderMap, Error> {
    let (mut map, mut recent, mut place) = (HeaderMap::new(), RECENT.take(), 0);
    for from in headers.0 {
        let known = recent.get(place).filter(|known| known.from.0 == from.0);
        let to = match known {
            Some(known) if known.from.1 == from.1 => known.to.clone(),
            _ => {
                let name =
                    known.map_or_else(|| from.0.parse().ok(), |known| Some(known.to.0.clone()));
                let to = name.zip(HeaderValue::from_bytes(&from.1).ok());
                let to =
                    to.ok_or_else(|| invalid(&format!("the header `{}`", shorten(&from.0, 80))))?;
                let translated = Translated {
                    from,
                    to: to.clone(),
                };
                if place < recent.len() {
                    recent[place] = translated
                } else {
                    recent.push(translated)
                }
                to
            }
        };
        map.try_append(to.0, to.1)
            .map_err(|_| invalid("this number of headers"))?;
        place += 1;
    }
    RECENT.set(recent);
    Ok(map)
}

/// The headers that go to the service, with a length that fits the body. `original` are the caller's own.
pub(super) fn outgoing_headers(
    request: &Request,
    original: &HeaderMap,
) -> Result<HeaderMap, Error> {
    let mut headers = request.headers.clone();
    headers.update("content-length", request.body.len().to_string());
    headers.remove("transfer-encoding");
    let mut headers = to_map(headers)?;
    // The mark keeps a value out of the logs of whatever handles the request next.
    for (name, value) in &mut headers {
        value.set_sensitive(original.get_all(name).iter().any(HeaderValue::is_sensitive));
    }
    Ok(headers)
}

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
    if let url @ [_, ..] = headers.text(FINAL_URL).as_bytes() {
        response
            .extensions_mut()
            .insert(FinalUrl(String::from_utf8_lossy(url).into_owned()));
        headers.remove(FINAL_URL);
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
        "the status {status} ends no HTTP call. In a cassette or a stub, give one from 200 up. If the service \
         switched protocols, record its messages with a `Client` or `#[replayable]`."
    );
    Error::new(ErrorKind::Uninspectable, report)
}

pub(super) fn invalid(what: &str) -> Error {
    Error::new(
        ErrorKind::Corrupt,
        format!("{what} is not valid in HTTP. Correct it in the cassette or the stub."),
    )
}
