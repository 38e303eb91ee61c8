//! Where the real server is and how to log in to it, from a `postgres://` URL.

use std::collections::BTreeMap;

use percent_encoding::percent_decode_str;

use crate::exchange::{Error, ErrorKind};

const DEFAULT_PORT: u16 = 5432;

/// Parameters that the server needs and the client does not see.
const SERVER_PARAMETERS: [&str; 2] = ["options", "application_name"];

/// Parameters that the client does not see and that can't be honoured.
const UNSUPPORTED: [&str; 3] = ["sslcert", "sslkey", "service"];

/// How much TLS the way to the server needs, as libpq's `sslmode` says it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SslMode {
    Disable,
    /// If the server has it, with any certificate.
    Prefer,
    /// Always, with any certificate.
    Require,
    /// Always, with a trusted certificate for the host's name.
    Verify,
}

/// The parts of a URL.
#[derive(Clone)]
pub(super) struct Url {
    /// A name, an address, or the folder of a Unix socket.
    pub(super) host: String,
    pub(super) port: u16,
    pub(super) user: Option<String>,
    pub(super) password: Option<String>,
    pub(super) database: Option<String>,
    pub(super) ssl_mode: SslMode,
    /// The file that `sslrootcert` names, or `system`.
    pub(super) root_file: Option<String>,
    /// What is added to the start-up message.
    pub(super) server_parameters: BTreeMap<String, String>,
    /// The rest of the query as it is written, each pair after an `&`.
    pub(super) client_query: String,
}

impl Url {
    /// A server of which nothing more is known.
    pub(super) fn at(host: &str, port: u16) -> Self {
        Self {
            host: host.to_owned(),
            port,
            user: None,
            password: None,
            database: None,
            ssl_mode: SslMode::Prefer,
            root_file: None,
            server_parameters: BTreeMap::new(),
            client_query: String::new(),
        }
    }

    pub(super) fn parse(text: &str) -> Result<Self, Error> {
        let Some(("postgres" | "postgresql", rest)) = text.trim().split_once("://") else {
            return Err(invalid(
                "must look like postgres://user:password@host:5432/database",
            ));
        };
        let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (authority, database) = rest.split_once('/').unwrap_or((rest, ""));
        let (login, address) = authority.rsplit_once('@').unwrap_or(("", authority));
        let (user, password) = login.split_once(':').unwrap_or((login, ""));
        let with_port = address.rsplit_once(':').filter(|_| !address.ends_with(']'));
        let (host, port) = with_port.unwrap_or((address, ""));
        let mut url = Self::at("localhost", DEFAULT_PORT);
        let parts = [
            ("host", host),
            ("port", port),
            ("user", user),
            ("password", password),
            ("dbname", database),
        ];
        let pairs = query.split('&').filter_map(|pair| pair.split_once('='));
        for (name, value) in parts.into_iter().chain(pairs) {
            if !value.is_empty() {
                url.set(name, value)?;
            }
        }
        if url.root_file.is_some() && url.ssl_mode != SslMode::Disable {
            url.ssl_mode = SslMode::Verify;
        }
        Ok(url)
    }

    fn set(&mut self, name: &str, written: &str) -> Result<(), Error> {
        let value = percent_decode_str(written).decode_utf8_lossy().into_owned();
        match name {
            "host" | "hostaddr" if value.contains(',') => {
                return Err(invalid("must name one host"));
            }
            "host" | "hostaddr" => self.host = value,
            "port" => {
                let advice =
                    "has a port that is no number. In a password, write / as %2F and ? as %3F";
                self.port = value.parse().map_err(|_| invalid(advice))?;
            }
            "user" => self.user = Some(value),
            "password" => self.password = Some(value),
            "dbname" => self.database = Some(value),
            "sslmode" | "ssl-mode" => self.ssl_mode = ssl_mode(&value)?,
            "sslrootcert" | "ssl-root-cert" => self.root_file = Some(value),
            // These are about the client's own way to the server, which is now loopback.
            "channel_binding" | "sslnegotiation" | "require_auth" => {}
            _ if SERVER_PARAMETERS.contains(&name) => {
                self.server_parameters.insert(name.to_owned(), value);
            }
            _ if UNSUPPORTED.contains(&name) => {
                return Err(invalid(&format!("has `{name}`, which is not supported")));
            }
            _ => self.client_query += &format!("&{name}={written}"),
        }
        Ok(())
    }
}

fn ssl_mode(name: &str) -> Result<SslMode, Error> {
    match name {
        "disable" => Ok(SslMode::Disable),
        "allow" | "prefer" => Ok(SslMode::Prefer),
        "require" => Ok(SslMode::Require),
        "verify-ca" | "verify-full" => Ok(SslMode::Verify),
        _ => Err(invalid(
            "must have an sslmode of disable, allow, prefer, require, verify-ca or verify-full",
        )),
    }
}

/// The URL is not repeated, as it may hold a password.
fn invalid(problem: &str) -> Error {
    Error::new(ErrorKind::Settings, format!("the Postgres URL {problem}"))
}
