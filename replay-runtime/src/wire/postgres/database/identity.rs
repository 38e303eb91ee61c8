//! The headers that say whose session a request is in.

use std::collections::BTreeMap;

use super::session_settings::is_harmless;
use super::step::action;
use crate::broker::Broker;
use crate::exchange::{Headers, Request};
use crate::protocol::postgres::NAME;

const USER: &str = "user";
const DATABASE: &str = "database";
const OPTIONS: &str = "options";

/// Start-up parameters that drivers take from their machine or their version.
const INCIDENTAL: [&str; 2] = ["datestyle", "timezone"];

/// The user and the database that are left out of keys, so that replay needs no URL.
pub(crate) enum Defaults {
    /// Those of the real server's URL. One that it leaves to the client is never in a key.
    Known {
        user: Option<String>,
        database: Option<String>,
    },
    /// There is no URL. In replay, they are any that the cassette does not name.
    Unknown,
}

impl Defaults {
    pub(super) fn headers(&self, broker: &Broker, startup: &BTreeMap<String, String>) -> Headers {
        let user = startup.get(USER);
        let database = startup.get(DATABASE).or(user);
        let headers = |user: Option<&String>, database: Option<&String>| {
            let mut headers = options(startup);
            for (name, value) in [(USER, user), (DATABASE, database)] {
                if let Some(value) = value {
                    headers.append(name, value);
                }
            }
            headers
        };
        let is_other =
            |own: &Option<String>, name: &String| own.as_ref().is_some_and(|own| own != name);
        let is_recorded = |headers: &Headers| {
            let request = Request::new(NAME, action::CONNECT, "").with_headers(headers.clone());
            broker.peek(&request).is_some()
        };
        match self {
            Self::Known {
                user: own_user,
                database: own_database,
            } => headers(
                user.filter(|name| is_other(own_user, name)),
                database.filter(|name| is_other(own_database, name)),
            ),
            Self::Unknown if broker.goes_live() => headers(user, database),
            Self::Unknown => [
                (user, database),
                (None, database),
                (user, None),
                (None, None),
            ]
            .into_iter()
            .map(|(user, database)| headers(user, database))
            .find(is_recorded)
            .unwrap_or_else(|| headers(user, database)),
        }
    }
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

fn options(startup: &BTreeMap<String, String>) -> Headers {
    let mut headers = Headers::new();
    for (name, value) in startup {
        let name = name.to_ascii_lowercase();
        let is_apart = name == USER || name == DATABASE || INCIDENTAL.contains(&name.as_str());
        if name == OPTIONS {
            headers.append(OPTIONS, value);
        } else if !is_apart && !is_harmless(&name) {
            headers.append(OPTIONS, format!("{name}={value}"));
        }
    }
    headers
}
