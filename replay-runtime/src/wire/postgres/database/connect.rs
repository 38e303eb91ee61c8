//! Opening a session's database.

use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::cluster::Cluster;
use super::relay::Database;
use super::step::{Reply, action};
use crate::broker::Broker;
use crate::exchange::{Error, Request, Response, TransportError, TransportErrorKind};
use crate::protocol::postgres::NAME;
use crate::wire::postgres::entry::{Formats, Recorder};
use crate::wire::postgres::messages::{Backend, Startup, Status};
use crate::wire::postgres::upstream::{Endpoint, Login, Progress};

/// The settings that only repeat a start-up parameter, each with its name. They are not stored.
const ECHOES: [(&str, &str); 2] = [
    ("application_name", "application_name"),
    ("session_authorization", "user"),
];

/// A session that is being opened.
pub(crate) struct Connecting {
    cluster: Arc<Cluster>,
    startup: Startup,
    broker: Broker,
    /// Its headers say whose session it is.
    request: Request,
    /// The login at the real server, if calls go live.
    login: Option<io::Result<Login>>,
}

impl Connecting {
    pub(crate) async fn start(cluster: Arc<Cluster>, startup: Startup) -> Result<Self, Backend> {
        let ended = || Backend::fatal("57P03", "the test that started this server has ended");
        let broker = cluster.broker.upgrade().ok_or_else(ended)?;
        let identity = cluster.defaults.headers(&broker, &startup.parameters);
        let request = Request::new(NAME, action::CONNECT, "").with_headers(identity);
        let mut login = None;
        if let Some(endpoint) = &cluster.endpoint {
            broker.admit(&request).map_err(refusal)?;
            let mut parameters = startup.parameters.clone();
            for (name, value) in &endpoint.url.server_parameters {
                let merged = parameters.entry(name.clone()).or_default();
                if name == "options" || merged.is_empty() {
                    *merged = format!("{value} {merged}").trim_end().to_owned();
                }
            }
            for text in parameters.values().chain(&endpoint.url.password) {
                admit_login(&broker, endpoint, text)?;
            }
            let startup = Startup {
                minor_version: 0,
                parameters,
            };
            login = Some(Login::start(endpoint.clone(), startup).await);
        }
        Ok(Self {
            cluster,
            startup,
            broker,
            request,
            login,
        })
    }

    /// Goes on with the login, and says whether it can't without a password from the client.
    pub(crate) async fn needs_password(&mut self) -> bool {
        if let Some(Ok(login)) = &mut self.login {
            match login.advance().await {
                Ok(Progress::NeedsPassword) => return true,
                Ok(Progress::Done) => {}
                Err(error) => self.login = Some(Err(error)),
            }
        }
        false
    }

    pub(crate) fn give_password(&mut self, password: String) -> Result<(), Backend> {
        if let (Some(Ok(login)), Some(endpoint)) = (&mut self.login, &self.cluster.endpoint) {
            admit_login(&self.broker, endpoint, &password)?;
            login.password = Some(password);
        }
        Ok(())
    }

    /// The database and the messages that greet the client, or the error that refuses it.
    pub(crate) async fn finish(mut self) -> Result<(Database, Vec<Backend>), Backend> {
        let identity = self.request.headers.clone();
        let live = self.login.as_mut().map(live_response);
        let now = self.cluster.logins.fetch_add(1, Ordering::Relaxed);
        let response = self
            .cluster
            .revisions
            .respond(&self.broker, self.request, now, live)
            .await;
        let response = response.map_err(refusal)?;
        if let Some(failure) = response.error() {
            let message = format!("can't reach the real Postgres server: {failure}");
            return Err(Backend::fatal("08001", message));
        }
        let mut database = Database::new(self.cluster, identity, self.login);
        let mut greeting = database.read(&response, "", Formats::Stored).await.messages;
        if let Some(error) = greeting.iter().find(|message| message.is_error()) {
            return Err(error.clone());
        }
        for (name, parameter) in ECHOES {
            let value = self.startup.parameters.get(parameter).cloned();
            greeting.push(Backend::ParameterStatus {
                name: name.to_owned(),
                value: value.unwrap_or_default(),
            });
        }
        greeting.push(Backend::KeyData(database.key()));
        Ok((database, greeting))
    }
}

/// A part of a login may hold only the secrets that are bound to this server.
fn admit_login(broker: &Broker, endpoint: &Endpoint, text: &str) -> Result<(), Backend> {
    let origin = format!("postgres://{}:{}", endpoint.url.host, endpoint.url.port);
    let login = Request::new("login", "to", origin).with_body(text.to_owned());
    broker.admit_secrets(&login).map_err(refusal)
}

fn refusal(fault: Error) -> Backend {
    Backend::fatal(Reply::FAULT, fault.to_string())
}

fn live_response(login: &mut io::Result<Login>) -> Response {
    match login {
        Ok(login) => {
            let is_echo = |name: &str| ECHOES.iter().any(|(echo, _)| *echo == name);
            let mut greeting = login.greeting.clone();
            greeting
                .retain(|it| !matches!(it, Backend::ParameterStatus { name, .. } if is_echo(name)));
            Recorder::new("", Formats::Stored, Status::Idle).record(greeting)
        }
        Err(error) => {
            let failure = TransportError::new(TransportErrorKind::Refused, error.to_string());
            Response::new().with_error(failure)
        }
    }
}
