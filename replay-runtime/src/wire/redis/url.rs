//! What a Redis URL says: where the real server is, and what a client is to ask for.

use std::net::SocketAddr;

use percent_encoding::percent_decode_str;

use crate::broker::Broker;
use crate::exchange::{Error, Request, Response};
use crate::net::Endpoint;
use crate::protocol::redis::{NAME, URL_OPTIONS};
use crate::wire::call;
use crate::wire::real_server::{RealServer, Tls};
use crate::wire::stand_in::StandIn;
use crate::wire::url::{Url, decode};

pub(super) const USUAL_PORT: u16 = 6379;

pub(super) fn locate(url: &Url) -> Result<Option<RealServer>, Error> {
    let (place, endpoint) = if is_unix(url) {
        (
            &url.path,
            Endpoint::Unix(decode(&format!("/{}", url.path)).into()),
        )
    } else {
        let host = url.host.clone();
        (
            &url.host,
            Endpoint::Tcp {
                host,
                port: url.port.unwrap_or(USUAL_PORT),
            },
        )
    };
    if place.is_empty() || database(url).parse::<u32>().is_err() {
        return Ok(None);
    }
    let mut server = RealServer::at(endpoint);
    server.tls = match url.scheme.as_str() {
        "rediss" | "valkeys" => Tls::Verified,
        _ => Tls::Off,
    };
    let (user, password) = match (&url.password, url.parameter(&["pass", "password"])) {
        (Some(password), _) => (url.user.as_str(), password.as_str()),
        (None, Some(password)) => (url.parameter(&["user"]).unwrap_or(&url.user), password),
        // As for redis-cli, a lone word is the password.
        (None, None) => ("", url.user.as_str()),
    };
    if !user.is_empty() || !password.is_empty() {
        server.user = (!user.is_empty()).then(|| decode(user));
        server.password = Some(percent_decode_str(password).collect());
    }
    Ok(Some(server))
}

/// The database and the version of RESP are in each key, and replay may have no URL to take them
/// from. So they are stored, under the placeholder of a URL that is a secret.
pub(super) fn own_url(
    broker: &Broker,
    stand_in: &StandIn,
    written: &str,
    address: SocketAddr,
) -> Result<String, Error> {
    let name = broker.mask(written);
    let name = if name.contains("://") { "" } else { &name };
    let request = stand_in.labelled(Request::new(NAME, URL_OPTIONS, name));
    let options = match &stand_in.url {
        Some(url) => options(url),
        None => String::from_utf8_lossy(&broker.peek(&request).unwrap_or_default().body()).into(),
    };
    if !options.is_empty() {
        call::store_once(
            broker,
            &request,
            Response::new().with_chunk(options.clone()),
        )?;
    }
    Ok(format!("redis://{address}{options}"))
}

/// How the stand-in's URL ends, such as `/2?protocol=resp3`.
fn options(url: &Url) -> String {
    let mut options = match database(url) {
        "0" => String::new(),
        database => format!("/{database}"),
    };
    for (name, value) in url.parameters() {
        if name == "protocol" || (name == "db" && !is_unix(url)) {
            let separator = if options.contains('?') { '&' } else { '?' };
            options += &format!("{separator}{name}={value}");
        }
    }
    options
}

fn database(url: &Url) -> &str {
    match url.path.trim_matches('/') {
        _ if is_unix(url) => url.parameter(&["db"]).unwrap_or("0"),
        "" => "0",
        database => database,
    }
}

fn is_unix(url: &Url) -> bool {
    url.scheme.ends_with("unix")
}
