//! The headers that say whose session a request is in.

use std::collections::BTreeMap;

use super::session_settings::is_harmless;
use super::step::action;
use crate::broker::Broker;
use crate::exchange::{Headers, Request};
use crate::protocol::postgres::NAME;
use crate::wire::stand_in::StandIn;

const USER: &str = "user";
const DATABASE: &str = "database";
const OPTIONS: &str = "options";

/// Start-up parameters that drivers take from their machine or their version.
const INCIDENTAL: [&str; 2] = ["datestyle", "timezone"];

/// The request for a login. Its headers leave out the user and the database of the real server's
/// URL, and any that the URL leaves to the client, so that replay needs no URL.
pub(crate) fn login_request(
    broker: &Broker,
    stand_in: &StandIn,
    startup: &BTreeMap<String, String>,
) -> Request {
    let user = startup.get(USER);
    let database = startup.get(DATABASE).or(user);
    let request = |(user, database): (Option<&String>, Option<&String>)| {
        let mut headers = options(startup, stand_in.server.is_told_apart);
        for (name, value) in [(USER, user), (DATABASE, database)] {
            if let Some(value) = value {
                headers.append(name, value);
            }
        }
        stand_in.labelled(Request::new(NAME, action::CONNECT, "").with_headers(headers))
    };
    let Some(url) = &stand_in.url else {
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
    let own_user = url.value(&[USER], &url.user);
    let own_database = url.value(&["dbname"], &url.path).or(own_user.clone());
    request((
        user.filter(|name| own_user.is_some_and(|own| own != **name)),
        database.filter(|name| own_database.is_some_and(|own| own != **name)),
    ))
}

/// The cassette's user and database, for a URL that lacks them. It has them only if all its
/// sessions name theirs, as those do that `intercept` has recorded.
pub(crate) fn recorded_names(broker: &Broker) -> [Option<String>; 2] {
    let requests = broker
        .replayable_entries()
        .iter()
        .filter_map(|entry| entry.request());
    let logins =
        requests.filter(|request| request.protocol == NAME && request.action == action::CONNECT);
    [USER, DATABASE].map(|header| {
        let names: Option<Vec<_>> = logins
            .clone()
            .map(|login| login.headers.get(header))
            .collect();
        let first = names.and_then(|names| str::from_utf8(names.first()?).ok());
        first.map(str::to_owned)
    })
}

fn options(startup: &BTreeMap<String, String>, has_timeouts: bool) -> Headers {
    let mut headers = Headers::new();
    for (name, value) in startup {
        let name = name.to_ascii_lowercase();
        let is_apart = name == USER || name == DATABASE || INCIDENTAL.contains(&name.as_str());
        if name == OPTIONS {
            headers.append(OPTIONS, value);
        } else if !is_apart && !is_harmless(&name, has_timeouts) {
            headers.append(OPTIONS, format!("{name}={value}"));
        }
    }
    headers
}
