//! What a Postgres URL says, and libpq's variables where it says nothing.
//!
//! No key depends on those variables, so that a replay is the same on every machine.

use std::net::SocketAddr;
use std::{env, fs};

use crate::broker::Broker;
use crate::exchange::{Error, ErrorKind};
use crate::net::Endpoint;
use crate::protocol::postgres::NAME;

use crate::wire::real_server::{RealServer, Tls};
use crate::wire::sql::login::{self, UNKNOWN_NAME};
use crate::wire::stand_in::StandIn;
use crate::wire::url::Url;

/// Parameters about the way to the real server, which the client is not given.
const WITHHELD: &str = "\
    application_name channel_binding dbname host hostaddr options password port require_auth \
    requiressl ssl ssl-mode ssl-root-cert sslmode sslnegotiation sslrootcert user";

pub(super) const USUAL_PORT: u16 = 5432;

pub(super) fn locate(url: &Url) -> Result<Option<RealServer>, Error> {
    let get = |name, variable_name| url.value(&[name], "").or_else(|| variable(variable_name));
    if url.parameter(&["sslcert", "sslkey"]).is_some() || get("service", "PGSERVICE").is_some() {
        return Err(invalid(
            "may have no `sslcert`, `sslkey` or `service`, as none is supported",
        ));
    }
    let port = url.value(
        &["port"],
        &url.port.map_or(String::new(), |port| port.to_string()),
    );
    let port = port.or_else(|| variable("PGPORT"));
    let port = port.map_or(Ok(USUAL_PORT), |port| port.parse());
    let port = port.map_err(|_| invalid("must have a number for the port"))?;
    let name = url
        .value(&["host"], &url.host)
        .or_else(|| variable("PGHOST"));
    let host = get("hostaddr", "PGHOSTADDR").or(name.clone());
    let mut server = match host.unwrap_or("localhost".into()) {
        host if host.contains(',') => return Err(invalid("must name one host")),
        folder if folder.starts_with('/') => {
            RealServer::at(Endpoint::Unix(format!("{folder}/.s.PGSQL.{port}").into()))
        }
        host => {
            let mut server = RealServer::at(Endpoint::Tcp { host, port });
            server.names = name.map_or(server.names, |name| vec![name]);
            choose_tls(url, &mut server)?;
            server
        }
    };
    server.user = url
        .value(&["user"], &url.user)
        .or_else(|| variable("PGUSER"));
    let password = url.value(&["password"], url.password.as_deref().unwrap_or(""));
    server.password = password.or_else(|| variable("PGPASSWORD")).map(Into::into);
    for (name, variable) in [("options", "PGOPTIONS"), ("application_name", "PGAPPNAME")] {
        let value = get(name, variable);
        server
            .parameters
            .extend(value.map(|value| (name.into(), value)));
    }
    Ok(Some(server))
}

fn choose_tls(url: &Url, server: &mut RealServer) -> Result<(), Error> {
    let mode = url.value(&["sslmode", "ssl-mode", "ssl", "requiressl"], "");
    let mode = mode.or_else(|| variable("PGSSLMODE").or_else(|| variable("PGREQUIRESSL")));
    server.tls = match mode.as_deref() {
        Some("disable") => Tls::Off,
        None | Some("allow" | "prefer" | "false" | "0") => Tls::Preferred,
        Some("require" | "true" | "1") => Tls::Required,
        Some("verify-ca" | "verify-full") => Tls::Verified,
        Some(_) => {
            let modes = "disable, allow, prefer, require, verify-ca or verify-full";
            return Err(invalid(&format!("must have an sslmode of {modes}")));
        }
    };
    // A file that is named for every server must not demand TLS of one that has none.
    let applies = |file: &String| server.tls != Tls::Preferred || file == "system";
    let root_file = url.value(&["sslrootcert", "ssl-root-cert"], "");
    let root_file = root_file.or_else(|| variable("PGSSLROOTCERT").filter(applies));
    if let Some(path) = root_file.filter(|_| server.tls != Tls::Off) {
        server.tls = Tls::Verified;
        if path != "system" {
            server
                .roots
                .push(fs::read_to_string(&path).map_err(|error| {
                    let report = format!("can't read {path}, from `sslrootcert`: {error}");
                    Error::new(ErrorKind::Settings, report)
                })?);
        }
    }
    Ok(())
}

pub(super) fn own_url(
    broker: &Broker,
    stand_in: &StandIn,
    written: &str,
    address: SocketAddr,
) -> Result<String, Error> {
    let [recorded_user, recorded_database] = login::recorded_names(broker, NAME);
    let names = match (&stand_in.url, &stand_in.real_server) {
        (Some(url), Some(server)) => {
            let database = url.value(&["dbname"], &url.path);
            [
                server.user.clone(),
                database.or_else(|| variable("PGDATABASE")),
            ]
        }
        (Some(url), None) => {
            let database = url.value(&["dbname"], &url.path);
            [
                url.value(&["user"], &url.user),
                database.or(recorded_database),
            ]
        }
        (None, _) => [recorded_user, recorded_database].map(|it| it.or(Some(UNKNOWN_NAME.into()))),
    };
    let place = login::in_url(names, address);
    let options = login::passed_on(broker, stand_in, (NAME, WITHHELD), written)?;
    Ok(format!("postgres://{place}?sslmode=disable{options}"))
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

/// The URL is not repeated, as it may hold a password.
fn invalid(problem: &str) -> Error {
    let report = format!("the Postgres URL, with libpq's PG variables, {problem}");
    Error::new(ErrorKind::Settings, report)
}
