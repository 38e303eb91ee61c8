//! The passwords in the URLs of variables. No call holds a database's login, yet a row may repeat it.

use std::env;

use percent_encoding::percent_decode_str;
use serde_json::json;

use crate::broker::run::Run;
use crate::cassette::Exchange;
use crate::exchange::Request;

/// A call that is never stored for each such password, from which a recording learns it. Code under
/// `intercept` reads its URL itself, so every variable counts, and not only those of `secret`.
pub(crate) fn of_variables(run: &Run) -> Vec<Exchange> {
    let mut variables = run.state().variables.clone();
    let texts = env::vars_os()
        .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    let mut urls: Vec<_> = texts.filter(|(_, value)| value.contains("://")).collect();
    urls.sort();
    variables.append(&mut urls);
    let login = |(name, value): &(String, String)| {
        let written = password_in(value)?;
        // In `postgres://shop:shop@localhost/shop` it is no secret, and rows hold the other two.
        if value.matches(written).count() > 1 {
            return None;
        }
        let password = percent_decode_str(written).decode_utf8_lossy();
        let body = json!({ format!("{name}_password"): password }).to_string();
        Some(Exchange::new(Request::new("", "", "").with_body(body)))
    };
    variables.iter().filter_map(login).collect()
}

/// The password before a URL's host, or that of its query or of a connection string.
fn password_in(text: &str) -> Option<&str> {
    let before_host = || {
        let (_, rest) = text.split_once("://")?;
        let (login, _) = rest.split(['/', '?']).next()?.rsplit_once('@')?;
        Some(login.split_once(':')?.1)
    };
    let assigned = || {
        let mut pairs = text
            .trim()
            .split(['?', '&', ';', ' '])
            .filter_map(|pair| pair.split_once('='));
        let (_, value) = pairs.find(|(name, _)| name.eq_ignore_ascii_case("password"))?;
        Some(value.trim_matches('\''))
    };
    before_host().or_else(assigned)
}
