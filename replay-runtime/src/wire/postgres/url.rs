//! Where the real server is and how to log in to it, from a `postgres://` URL.

use std::collections::BTreeMap;
use std::env;

use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::exchange::{Error, ErrorKind};

const DEFAULT_PORT: u16 = 5432;

/// Parameters that the server needs and the client does not see.
const SERVER_PARAMETERS: [&str; 2] = ["options", "application_name"];

/// Parameters that the client does not see and that can't be honoured.
const UNSUPPORTED: [&str; 3] = ["sslcert", "sslkey", "service"];

/// libpq's variables, and the parameter that each stands for where a URL leaves it out.
const VARIABLES: [(&str, &str); 14] = [
    ("PGHOST", "host"),
    ("PGHOSTADDR", "hostaddr"),
    ("PGPORT", "port"),
    ("PGUSER", "user"),
    ("PGPASSWORD", "password"),
    ("PGDATABASE", "dbname"),
    ("PGREQUIRESSL", "requiressl"),
    ("PGSSLMODE", "sslmode"),
    ("PGSSLROOTCERT", "sslrootcert"),
    ("PGSSLCERT", "sslcert"),
    ("PGSSLKEY", "sslkey"),
    ("PGSERVICE", "service"),
    ("PGOPTIONS", "options"),
    ("PGAPPNAME", "application_name"),
];

/// How much TLS the way to the server needs, as libpq's `sslmode` says it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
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
    /// The address to connect to, if it is not to be looked up.
    pub(super) host_address: Option<String>,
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
            host_address: None,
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

    /// Fills the gaps of a URL from libpq's variables, as libpq would.
    pub(super) fn parse_with_variables(text: &str) -> Result<Self, Error> {
        let mut url = Self::at("localhost", DEFAULT_PORT);
        for (variable, name) in VARIABLES {
            let value = env::var(variable).unwrap_or_default();
            if !value.is_empty() {
                let written = utf8_percent_encode(&value, NON_ALPHANUMERIC).to_string();
                let with_source = |error| format!("{error}. That comes from {variable}");
                url.set(name, &written)
                    .map_err(|error| Error::new(ErrorKind::Settings, with_source(error)))?;
            }
        }
        let root_file = url.root_file.take();
        url = url.read(text)?;
        // A root that is set for every server must not demand TLS of one that has none.
        let is_required = matches!(url.ssl_mode, SslMode::Require | SslMode::Verify);
        let is_system = root_file.as_deref() == Some("system") && url.ssl_mode != SslMode::Disable;
        if url.root_file.is_none() && root_file.is_some() && (is_required || is_system) {
            url.root_file = root_file;
            url.ssl_mode = SslMode::Verify;
        }
        Ok(url)
    }

    pub(super) fn parse(text: &str) -> Result<Self, Error> {
        Self::at("localhost", DEFAULT_PORT).read(text)
    }

    fn read(self, text: &str) -> Result<Self, Error> {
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
        let mut url = self;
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
            "host" => self.host = value,
            "hostaddr" => self.host_address = Some(value),
            "port" => {
                let advice =
                    "has a port that is no number. In a password, write / as %2F and ? as %3F";
                self.port = value.parse().map_err(|_| invalid(advice))?;
            }
            "user" => self.user = Some(value),
            "password" => self.password = Some(value),
            "dbname" => self.database = Some(value),
            "sslmode" | "ssl-mode" => self.ssl_mode = ssl_mode(&value)?,
            "ssl" | "requiressl" => match value.as_str() {
                "0" | "false" => {}
                "1" | "true" => self.ssl_mode = self.ssl_mode.max(SslMode::Require),
                mode => self.ssl_mode = ssl_mode(mode)?,
            },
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
