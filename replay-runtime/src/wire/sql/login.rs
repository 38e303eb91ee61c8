//! The headers that say whose session a request is in, and the names in a stand-in's URL.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::broker::Broker;
use crate::exchange::{Error, Headers, Request, Response};
use crate::protocol::sql::action;
use crate::wire::call;
use crate::wire::stand_in::StandIn;

pub(crate) const USER: &str = "user";
pub(crate) const DATABASE: &str = "database";

/// Stands for the user or the database that a cassette leaves out.
pub(crate) const UNKNOWN_NAME: &str = "cassette";

/// What is percent-encoded in a user's or a database's name.
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'-').remove(b'.');

/// A user and a database.
pub(crate) type Names = [Option<String>; 2];

/// The request for a login, with `options` as its first headers. It leaves out the names of the
/// real server's URL, and any that the URL leaves to the client, so that replay needs no URL.
pub(crate) fn request(
    broker: &Broker,
    stand_in: &StandIn,
    (protocol, options): (&str, Headers),
    [user, database]: [Option<&str>; 2],
    of_url: Option<Names>,
) -> Request {
    let request = |(user, database): (Option<&str>, Option<&str>)| {
        let mut headers = options.clone();
        for (name, value) in [(USER, user), (DATABASE, database)] {
            if let Some(value) = value {
                headers.append(name, value);
            }
        }
        stand_in.labelled(Request::new(protocol, action::CONNECT, "").with_headers(headers))
    };
    let Some([own_user, own_database]) = of_url else {
        // Replay leaves out whichever names the cassette does.
        let choices = [
            (user, database),
            (None, database),
            (user, None),
            (None, None),
        ];
        let is_recorded = |it: &Request| !broker.goes_live() && broker.peek(it).is_some();
        let recorded = choices.into_iter().map(request).find(is_recorded);
        return recorded.unwrap_or_else(|| request(choices[0]));
    };
    request((
        user.filter(|name| own_user.is_some_and(|own| own != **name)),
        database.filter(|name| own_database.is_some_and(|own| own != **name)),
    ))
}

/// The cassette's names, for a URL that lacks them. It has them only if all its sessions name
/// theirs, as those do that `intercept` has recorded.
pub(crate) fn recorded_names(broker: &Broker, protocol: &str) -> Names {
    let requests = broker
        .replayable_entries()
        .iter()
        .filter_map(|entry| entry.request());
    let logins = requests
        .filter(|request| request.protocol == protocol && request.action == action::CONNECT);
    [USER, DATABASE].map(|header| {
        let names: Option<Vec<_>> = logins
            .clone()
            .map(|login| login.headers.get(header))
            .collect();
        let first = names.and_then(|names| str::from_utf8(names.first()?).ok());
        first.map(str::to_owned)
    })
}

/// `user@address/database`, for a stand-in's URL.
pub(crate) fn in_url([user, database]: Names, address: std::net::SocketAddr) -> String {
    let encoded = |name: String| utf8_percent_encode(&name, RESERVED).to_string();
    let user = user.map(|user| encoded(user) + "@").unwrap_or_default();
    format!(
        "{user}{address}/{}",
        database.map(encoded).unwrap_or_default()
    )
}

/// The parameters of the real server's URL that the client gets, each after a `&`: all but the
/// words of `withheld`. It may send them, and replay may have no URL to take them from. So they are
/// stored, under the placeholder of a URL that is a secret.
pub(crate) fn passed_on(
    broker: &Broker,
    stand_in: &StandIn,
    (protocol, withheld): (&str, &str),
    written: &str,
) -> Result<String, Error> {
    let name = broker.mask(written);
    let name = if name.contains("://") { "" } else { &name };
    let request = stand_in.labelled(Request::new(protocol, "URL", name));
    let Some(url) = &stand_in.url else {
        let stored = broker.peek(&request).map(|own| own.body());
        return Ok(stored.map_or(String::new(), |own| {
            format!("&{}", String::from_utf8_lossy(&own))
        }));
    };
    let is_passed =
        |own: &(&str, &str)| !own.1.is_empty() && !withheld.split(' ').any(|name| name == own.0);
    let pairs = url.parameters().filter(is_passed);
    let options: String = pairs
        .map(|(name, value)| format!("&{name}={value}"))
        .collect();
    if broker.mode().records() && !options.is_empty() {
        let form = Response::new().with_header("content-type", "application/x-www-form-urlencoded");
        call::store_once(broker, &request, form.with_chunk(options[1..].to_owned()))?;
    }
    Ok(options)
}
