//! From a new connection to a session: TLS, cancel requests and the login.

use std::io;
use std::sync::Arc;

use bytes::Bytes;

use super::client::End;
use crate::broker::Broker;
use crate::exchange::{Response, TransportError, TransportErrorKind};
use crate::protocol::postgres::NAME;
use crate::wire::call::{self, Admitted};
use crate::wire::postgres::database::{Cluster, Database, login_request};
use crate::wire::postgres::entry::{Formats, Recorder};
use crate::wire::postgres::messages::{
    Backend, Connection, FieldReader, Frontend, Opening, Startup, Status, WireError,
};
use crate::wire::postgres::upstream::{Login, Progress};
use crate::wire::real_server::RealServer;
use crate::wire::starttls::StartTls;

/// What options of the protocol itself start with.
const PROTOCOL_OPTION: &str = "_pq_.";

/// A response header, present if the client had to give a password. Replay then asks for one too.
const LOGIN: &str = "login";

const ACCEPTED: u32 = 0;
const CLEARTEXT_PASSWORD: u32 = 3;

/// The settings that only repeat a start-up parameter, each with its name. They are not stored.
const ECHOES: [(&str, &str); 2] = [
    ("application_name", "application_name"),
    ("session_authorization", "user"),
];

pub(super) async fn open(client: &mut Connection, cluster: &Arc<Cluster>) -> Result<Database, End> {
    let (mut startup, real_server) = negotiate(client, cluster).await?;
    agree_on_version(client, &mut startup)?;
    let broker = cluster.stand_in.broker()?;
    let request = login_request(&broker, &cluster.stand_in, &startup.parameters);
    let mut login = None;
    let mut has_asked = false;
    if let Some(server) = real_server {
        let admitted = call::admit(&broker, &request)?;
        let mut outgoing = startup.clone();
        if let Some(name) = broker.with_todays_ids(&request)?.headers.get("database") {
            outgoing
                .parameters
                .insert("database".into(), String::from_utf8_lossy(name).into());
        }
        login = Some(
            log_in(
                &admitted,
                &broker,
                server,
                &outgoing,
                client,
                &mut has_asked,
            )
            .await?,
        );
    } else if broker
        .peek(&request)
        .is_some_and(|own| own.headers.get(LOGIN).is_some())
        && ask_for_password(client).await?.is_empty()
    {
        return Err(broker.refuse_missing_login(&request).into());
    }
    let mut live = login.as_ref().map(live_response);

    let is_in = |own: &io::Result<Login>| {
        own.as_ref()
            .is_ok_and(|own| !own.greeting.iter().any(Backend::is_error))
    };
    if let Some(live) = live
        .as_mut()
        .filter(|_| has_asked && login.as_ref().is_some_and(is_in))
    {
        live.headers.append(LOGIN, "by the client");
    }
    let opening = Database::open(cluster.clone(), request, live, login.and_then(Result::ok));
    let (database, mut greeting) = opening.await?;
    if let Some(error) = greeting.iter().find(|message| message.is_error()) {
        return Err(End::Refused(error.clone()));
    }
    greeting.insert(0, authentication(ACCEPTED));
    for (name, parameter) in ECHOES {
        let name = name.to_owned();
        let value = startup.parameters.remove(parameter).unwrap_or_default();
        greeting.push(Backend::ParameterStatus { name, value });
    }
    greeting.push(Backend::KeyData(database.key()));
    greeting.iter().for_each(|it| it.write(&mut client.output));
    Ok(database)
}

/// Reads up to the start-up message. Gives the way to the real server too, if calls go live.
async fn negotiate(
    client: &mut Connection,
    cluster: &Cluster,
) -> Result<(Startup, Option<RealServer>), End> {
    let mut tls = StartTls::new(&cluster.stand_in, NAME);
    loop {
        match client.opening().await? {
            Opening::Startup(startup) => {
                cluster.stand_in.see_tls(tls.is_on);
                return Ok((startup, tls.real_server));
            }
            Opening::Cancel(key) => {
                cluster.cancel(&key).await;
                return Err(End::Closed);
            }
            Opening::TlsRequest => secure(client, &mut tls).await?,
            Opening::GssRequest => client.output.extend(b"N"),
        }
    }
}

async fn secure(client: &mut Connection, tls: &mut StartTls<'_>) -> Result<(), WireError> {
    if !tls.is_offered().await {
        client.output.extend(b"N");
        return Ok(());
    }
    client.output.extend(b"S");
    *client = Connection::new(tls.accept(client.take_stream().await?).await?);
    Ok(())
}

/// Only version 3.0 is spoken, with no options.
fn agree_on_version(client: &mut Connection, startup: &mut Startup) -> Result<(), End> {
    let mut options: Vec<_> = startup.parameters.keys().cloned().collect();
    options.retain(|name| name.starts_with(PROTOCOL_OPTION));
    startup.parameters.retain(|name, _| !options.contains(name));
    if std::mem::take(&mut startup.minor_version) > 0 || !options.is_empty() {
        Backend::NegotiateVersion(options).write(&mut client.output);
    }
    if startup.parameters.contains_key("replication") {
        let message = "replication connections can't be recorded";
        return Err(End::unrecordable("0A000", message));
    }
    Ok(())
}

/// The client is asked for a password only if the real server wants one that no URL gives. The
/// inner error is a failure to reach the server, which is recorded.
async fn log_in(
    admitted: &Admitted,
    broker: &Broker,
    server: RealServer,
    startup: &Startup,
    client: &mut Connection,
    has_asked: &mut bool,
) -> Result<io::Result<Login>, End> {
    let mut startup = startup.clone();
    for (name, value) in &server.parameters {
        let merged = startup.parameters.entry(name.clone()).or_default();
        if name == "options" || merged.is_empty() {
            *merged = format!("{value} {merged}").trim_end().to_owned();
        }
    }
    let values = startup.parameters.values().map(String::as_bytes);
    for part in values.chain(server.password.as_deref()) {
        server.admit_login(broker, part)?;
    }
    let mut outcome = Login::start(admitted, server.clone(), startup).await;
    while let Ok(login) = &mut outcome {
        match login.advance().await {
            Ok(Progress::Done) => break,
            Ok(Progress::NeedsPassword) => {
                let password = ask_for_password(client).await?;
                *has_asked = true;
                server.admit_login(broker, &password)?;
                login.password = Some(password);
            }
            Err(error) => outcome = Err(error),
        }
    }
    Ok(outcome)
}

async fn ask_for_password(client: &mut Connection) -> Result<Bytes, End> {
    authentication(CLEARTEXT_PASSWORD).write(&mut client.output);
    let Frontend::Password(message) = client.message(Frontend::parse).await? else {
        return Err(End::Closed);
    };
    Ok(FieldReader(message).c_bytes().map_err(WireError::from)?)
}

fn authentication(code: u32) -> Backend {
    let data = Bytes::new();
    Backend::Authentication { code, data }
}

fn live_response(login: &io::Result<Login>) -> Response {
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
