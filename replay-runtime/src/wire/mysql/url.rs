//! What a MySQL URL says, in the spellings of sqlx, diesel and mysql_async.

use std::fs;
use std::net::SocketAddr;

use percent_encoding::percent_decode_str;

use crate::broker::Broker;
use crate::exchange::{Error, ErrorKind};
use crate::net::Endpoint;
use crate::protocol::sql::MYSQL;
use crate::wire::real_server::{RealServer, Tls};
use crate::wire::sql::login::{self, Names, UNKNOWN_NAME};
use crate::wire::stand_in::StandIn;
use crate::wire::url::Url;

pub(super) const USUAL_PORT: u16 = 3306;

/// The database of a session that has none. It tells that from one that has its URL's.
pub(super) const NO_DATABASE: &str = "(none)";

/// Parameters about the way to the real server, which the client is not given.
const WITHHELD: &str = "\
    built_in_roots compression password require_ssl socket ssl-ca ssl-mode ssl_ca ssl_mode sslca sslmode \
    unix_socket verify_ca verify_identity";

pub(super) fn locate(url: &Url) -> Result<Option<RealServer>, Error> {
    if url
        .parameter(&["ssl-cert", "ssl_cert", "sslcert"])
        .is_some()
    {
        return Err(invalid(
            "may name no client certificate: use `client_certificates`",
        ));
    }
    let mut server = match url.value(&["socket", "unix_socket"], "") {
        Some(path) => RealServer::at(Endpoint::Unix(path.into())),
        None if url.host.is_empty() => return Ok(None),
        None => {
            let (host, port) = (url.host.clone(), url.port.unwrap_or(USUAL_PORT));
            let mut server = RealServer::at(Endpoint::Tcp { host, port });
            choose_tls(url, &mut server)?;
            server
        }
    };
    server.user = url.value(&[], &url.user);
    let password = url.parameter(&["password"]).or(url.password.as_deref());
    server.password = password.map(|own| percent_decode_str(own).collect());
    Ok(Some(server))
}

fn choose_tls(url: &Url, server: &mut RealServer) -> Result<(), Error> {
    let mode = url.value(&["ssl-mode", "ssl_mode", "sslmode"], "");
    let mode = mode.map(|own| own.to_ascii_lowercase().replace('-', "_"));
    let is_required = url.parameter(&["require_ssl"]) == Some("true");
    server.tls = match mode.as_deref() {
        None if is_required && url.parameter(&["verify_ca"]) == Some("false") => Tls::Required,
        None if is_required => Tls::Verified,
        None | Some("preferred") => Tls::Preferred,
        Some("disabled") => Tls::Off,
        Some("required") => Tls::Required,
        Some("verify_ca" | "verify_identity") => Tls::Verified,
        Some(_) => {
            let modes = "disabled, preferred, required, verify_ca or verify_identity";
            return Err(invalid(&format!("must have an ssl-mode of {modes}")));
        }
    };
    if let Some(path) = url.value(&["ssl-ca", "ssl_ca", "sslca"], "") {
        let unreadable = |error| {
            invalid(&format!(
                "has an ssl-ca, {path}, that can't be read: {error}"
            ))
        };
        server
            .roots
            .push(fs::read_to_string(&path).map_err(unreadable)?);
    }
    Ok(())
}

pub(super) fn names(url: &Url) -> Names {
    [&url.user, &url.path].map(|part| url.value(&[], part))
}

pub(super) fn own_url(
    broker: &Broker,
    stand_in: &StandIn,
    written: &str,
    address: SocketAddr,
) -> Result<String, Error> {
    let recorded =
        || login::recorded_names(broker, MYSQL).map(|own| own.or(Some(UNKNOWN_NAME.into())));
    let [user, database] = stand_in.url.as_ref().map_or_else(recorded, names);
    let place = login::in_url([user, database.filter(|own| own != NO_DATABASE)], address);
    let options = login::passed_on(broker, stand_in, (MYSQL, WITHHELD), written)?;
    Ok(format!("mysql://{place}{}", options.replacen('&', "?", 1)))
}

/// The URL is not repeated, as it may hold a password.
fn invalid(problem: &str) -> Error {
    Error::new(ErrorKind::Settings, format!("the MySQL URL {problem}"))
}
