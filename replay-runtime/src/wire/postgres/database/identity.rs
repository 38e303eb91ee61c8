//! The headers that say whose session a request is in.

use std::collections::BTreeMap;

use super::changes::is_harmless;
use crate::broker::Broker;
use crate::exchange::{Headers, Request};
use crate::protocol::postgres::NAME;
use crate::wire::sql::login::{self, DATABASE, USER};
use crate::wire::stand_in::StandIn;

const OPTIONS: &str = "options";

/// Start-up parameters that drivers take from their machine or their version.
const INCIDENTAL: [&str; 2] = ["datestyle", "timezone"];

pub(crate) fn login_request(
    broker: &Broker,
    stand_in: &StandIn,
    startup: &BTreeMap<String, String>,
) -> Request {
    let user = startup.get(USER);
    let names = [user, startup.get(DATABASE).or(user)].map(|name| name.map(String::as_str));
    let of_url = stand_in.url.as_ref().map(|url| {
        let user = url.value(&[USER], &url.user);
        [user.clone(), url.value(&["dbname"], &url.path).or(user)]
    });
    let options = options(startup, stand_in.server.is_told_apart);
    login::request(broker, stand_in, (NAME, options), names, of_url)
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
