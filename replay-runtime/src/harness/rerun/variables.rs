//! Finding the environment variables that a recording's secrets came from.

use std::collections::BTreeMap;
use std::env;

use percent_encoding::percent_decode_str;

use crate::cassette::Surroundings;
use crate::secrets::registry::candidate::is_commonplace;
use crate::values::placeholder::redacted;

/// A shorter secret may be the value of a variable by chance.
const SHORTEST_SECRET: usize = 6;
/// The parameters of a server's URL that change what a driver sends. Any other may be a secret.
const KEPT_PARAMETERS: &[&str] = &[
    "charset",
    "client_found_rows",
    "collation",
    "pool_max",
    "pool_min",
    "reset_connection",
    "time-zone",
    "timezone",
    "tls",
    "options",
    "search_path",
    "currentSchema",
    "application_name",
    "protocol",
];

/// What the URLs so far have held. Those that are stored must be alike where these are.
#[derive(Default)]
struct Earlier {
    /// Each with its protocol.
    addresses: Vec<(String, String)>,
    /// The placeholder for each password.
    passwords: BTreeMap<String, String>,
}

impl Earlier {
    /// What is stored for a server's address. Replay reaches no server, and a host or a port would
    /// differ between machines. But two servers must stay two.
    fn host_for(&mut self, protocol: &str, address: &str) -> String {
        let server = (
            protocol.to_owned(),
            address.replace("127.0.0.1", "localhost"),
        );
        if !self.addresses.contains(&server) {
            self.addresses.push(server.clone());
        }
        let earlier = self.addresses.iter().take_while(|own| **own != server);
        match earlier.filter(|(own, _)| own == protocol).count() {
            0 => "localhost".into(),
            earlier => format!("server-{}.invalid", earlier + 1),
        }
    }
}

/// Each variable that holds one of `secrets`, or the URL of a server of one of `protocols`, with
/// what may be stored for it.
pub(super) fn find(secrets: &[&[u8]], protocols: &[&str]) -> BTreeMap<String, String> {
    let is_secret = |value: &[u8]| {
        value.len() >= SHORTEST_SECRET && !is_commonplace(value) && secrets.contains(&value)
    };
    let mut earlier = Earlier::default();
    let stand_in = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
        let (name, value) = (name.into_string().ok()?, value.into_string().ok()?);
        let placeholder = redacted::for_variable(&name);
        let stored = match is_secret(value.trim().as_bytes()) {
            true => placeholder,
            false => without_password(
                value.trim(),
                &placeholder,
                &is_secret,
                protocols,
                &mut earlier,
            )?,
        };
        Surroundings::allows(&name, &stored).then_some((name, stored))
    };
    BTreeMap::from_iter(env::vars_os())
        .into_iter()
        .filter_map(stand_in)
        .collect()
}

/// The variables of a cassette that this process lacks. CI gives a secret that it does not have an
/// empty value.
pub(super) fn unset(surroundings: &Surroundings) -> impl Iterator<Item = (&String, &String)> {
    let all = surroundings.variables.iter();
    all.filter(|(name, _)| env::var_os(name).is_none_or(|value| value.is_empty()))
}

fn without_password(
    url: &str,
    placeholder: &str,
    is_secret: &dyn Fn(&[u8]) -> bool,
    protocols: &[&str],
    earlier: &mut Earlier,
) -> Option<String> {
    let (scheme, rest) = url.split_once("://")?;
    // A password may hold any sign, if it was not escaped.
    let (login, rest) = rest.rsplit_once('@').unwrap_or(("", rest));
    let (address, query) = rest.split_once('?').unwrap_or((rest, ""));
    let (user, password) = login.split_once(':').unzip();
    let known = earlier
        .passwords
        .entry(password.unwrap_or(login).to_owned());
    let placeholder = known.or_insert_with(|| placeholder.to_owned());
    let login = match user {
        Some(user) => format!("{user}:{placeholder}@"),
        // Redis takes a lone word for a password.
        None if !login.is_empty() && scheme.starts_with("redis") => format!("{placeholder}@"),
        None if !login.is_empty() => format!("{login}@"),
        None => String::new(),
    };
    let is_server = |own: &&&str| {
        let scheme = scheme.replace("mariadb", "mysql");
        own.strip_suffix("-wire")
            .is_some_and(|own| scheme.starts_with(own))
    };
    let Some(protocol) = protocols.iter().find(is_server) else {
        let password = Vec::from_iter(percent_decode_str(password?));
        return is_secret(&password).then(|| format!("{scheme}://{login}{address}"));
    };
    let (address, path) = address.split_at(address.find('/').unwrap_or(address.len()));
    let host = earlier.host_for(protocol, address);
    let is_kept = |pair: &&str| KEPT_PARAMETERS.contains(&pair.split('=').next().unwrap_or(pair));
    let query = Vec::from_iter(query.split('&').filter(is_kept)).join("&");
    let sign = if query.is_empty() { "" } else { "?" };
    Some(format!("{scheme}://{login}{host}{path}{sign}{query}"))
}
