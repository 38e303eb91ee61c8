//! From a new connection to a session: the greeting, TLS and the login.
//!
//! A client proves its password against a nonce, and never says it. So while calls go live it gets
//! the real server's nonce, and its proof is passed on. Only a URL's password is proved here.

use std::sync::Arc;

use bytes::Bytes;

use super::database::{Database, corrupt, whole};
use crate::exchange::{Error, ErrorKind, Headers, Request, Response};
use crate::protocol::sql::MYSQL;
use crate::wire::call;
use crate::wire::connection::{Connection, Malformed};
use crate::wire::end::{End, refused};
use crate::wire::mysql::entry::{
    GREETING, load_answer, load_greeting, store_answer, store_greeting,
};
use crate::wire::mysql::packets::{
    AuthSwitch, Failure, Format, Greeting, Login, Packets, Part, capability, plugin, status,
};
use crate::wire::mysql::upstream::{Prover, Upstream};
use crate::wire::mysql::url::{self, NO_DATABASE};
use crate::wire::real_server::Tls;
use crate::wire::sql::login::{self, DATABASE};
use crate::wire::sql::{Sessions, Tolerance};
use crate::wire::stand_in::StandIn;
use crate::wire::starttls::StartTls;

/// Replay checks no password, so its nonce need not change.
const NONCE: &[u8; 20] = b"replayed-from-a-file";

/// The request header of a login that lists the capabilities which change answers.
const OPTIONS: &str = "options";

/// A connection whose client has yet to log in.
struct Startup<'a> {
    client: &'a mut Packets,
    stand_in: &'a Arc<StandIn>,
    sessions: &'a Arc<Sessions>,
    tls: StartTls<'a>,
    upstream: Option<Upstream>,
}

/// Gives `None` if the server has refused the client, and that has been told why.
pub(super) async fn open(
    client: &mut Packets,
    stand_in: &Arc<StandIn>,
    sessions: &Arc<Sessions>,
) -> Result<Option<Database>, End> {
    let tls = StartTls::new(stand_in, MYSQL);
    let mut startup = Startup {
        client,
        stand_in,
        sessions,
        tls,
        upstream: None,
    };
    let greeting = match startup.greeting().await? {
        Ok(greeting) => greeting,
        Err(failure) => {
            startup.client.write(&failure.to_packet());
            return Ok(None);
        }
    };
    startup.client.write(&greeting.to_packet());
    let login = startup.read_login(&greeting).await?;
    stand_in.see_tls(startup.tls.is_on);
    startup.log_in(login, greeting).await
}

/// What a client is told of a server that could not be reached.
fn unreachable(error: &Error, state: &str) -> Failure {
    Failure::new(
        1158,
        state,
        format!("can't reach the real MySQL server: {error}"),
    )
}

fn has_password(proof: &[u8]) -> bool {
    !matches!(proof, [] | [0])
}

impl Startup<'_> {
    async fn greeting(&mut self) -> Result<Result<Greeting, Failure>, End> {
        let request = self.stand_in.labelled(Request::new(MYSQL, GREETING, ""));
        let mut live = None;
        if let Some(server) = self.tls.real_server.clone() {
            let opened = self
                .client
                .connection
                .unless_closed(Upstream::open(server))
                .await?;
            live = Some(call::with_failure(opened.map(|opened| {
                let response = store_greeting(opened.as_ref().map(|own| &own.greeting));
                self.upstream = opened.ok();
                response
            }))?);
        }
        let response = match self.respond(request, live).await? {
            Ok(response) => response,
            Err(error) => return Ok(Err(unreachable(&error, ""))),
        };
        let real = self.upstream.as_ref().map(|own| &own.greeting);
        Ok(load_greeting(&response)
            .map_err(corrupt)?
            .map(|stored| Greeting {
                has_tls: self.tls.passes_on_offer(real.map(|own| own.has_tls)),
                ..real.cloned().unwrap_or(Greeting {
                    session_id: 1,
                    nonce: Bytes::from_static(NONCE),
                    ..stored
                })
            }))
    }

    /// The inner error is a failure of the way to the server.
    async fn respond(
        &mut self,
        request: Request,
        live: Option<Response>,
    ) -> Result<Result<Response, Error>, Error> {
        let result = self
            .sessions
            .log_in(&self.stand_in.broker()?, request.clone(), live)
            .await;
        self.stand_in.log_result(|| request, &result);
        result.map(whole)
    }

    async fn read_login(&mut self, greeting: &Greeting) -> Result<Login, End> {
        let packet = self.client.read().await?;
        let asks_for_tls = packet.len() == Login::START;
        let mut login = Login::parse(packet)?;
        if asks_for_tls && !greeting.has_tls {
            return Err(Malformed::new("it has asked for TLS, which was not offered").into());
        }
        if asks_for_tls {
            let is_reopened = self.secure(&login).await?;
            login = Login::parse(self.client.read().await?)?;
            if let Some(real) = self
                .upstream
                .as_ref()
                .filter(|_| is_reopened)
                .map(|own| own.greeting.clone())
            {
                self.ask_again(&mut login, real).await?;
            }
        }
        if login.has(capability::COMPRESS) {
            let report =
                "a compressed MySQL connection can't be recorded. Turn compression off in tests.";
            return Err(Error::new(ErrorKind::Uninspectable, report).into());
        }
        Ok(login)
    }

    /// Ends the client's TLS. Says whether that took another connection to the real server.
    async fn secure(&mut self, login: &Login) -> Result<bool, End> {
        let real = match &mut self.upstream {
            Some(upstream) => Some(upstream.request_tls(login).await?),
            None => None,
        };
        let client = self.client.connection.take_stream_with_input();
        let (client, secured) = self.tls.accept_beside(client, real).await?;
        self.client.connection = Connection::new(client);
        match (
            self.upstream.as_mut().zip(self.tls.real_server.clone()),
            secured,
        ) {
            (None, _) => {}
            (Some((upstream, _)), Some(secured)) => upstream.resume(secured),
            (Some((upstream, server)), None) => {
                *upstream = Upstream::open(server)
                    .await?
                    .map_err(|own| refused(own.message))?;
                upstream.start_tls(login).await?;
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Has the client prove its password anew, for this greeting.
    async fn ask_again(&mut self, login: &mut Login, greeting: Greeting) -> Result<(), End> {
        let way = AuthSwitch {
            plugin: greeting.plugin,
            nonce: greeting.nonce,
        };
        self.client.write(&way.to_packet());
        (login.proof, login.plugin) = (self.client.read().await?, way.plugin);
        Ok(())
    }

    async fn log_in(
        mut self,
        mut login: Login,
        greeting: Greeting,
    ) -> Result<Option<Database>, End> {
        let mut request = self.request(&login)?;
        let server = self.upstream.as_ref().map(|own| &own.server);
        let password = server
            .filter(|own| own.user.as_ref() == Some(&login.user))
            .and_then(|own| own.password.clone());
        if server.is_none() || password.is_some() {
            // A client that prefers another plugin keeps its proof back until it is asked.
            if login.plugin != greeting.plugin && !has_password(&login.proof) {
                self.ask_again(&mut login, greeting).await?;
            }
        }
        let is_relayed = self.upstream.is_some() && password.is_none();
        let mut live = None;
        if let Some(mut upstream) = self.upstream.take() {
            call::admit(&self.stand_in.broker()?, &request)?;
            if let Some(name) = self
                .stand_in
                .broker()?
                .with_todays_ids(&request)?
                .headers
                .get(DATABASE)
            {
                login.database = login.database.map(|_| String::from_utf8_lossy(name).into());
            }
            let outcome = self
                .log_in_live(&mut upstream, &mut login, password)
                .await?;
            live = Some(call::with_failure(outcome.map(|end| {
                let after = end.status().unwrap_or(status::USUAL);
                store_answer("", &[end], Format::Text, [status::USUAL, after])
            }))?);
            self.upstream = Some(upstream);
        }
        let (parts, status) = match self.respond(request.clone(), live).await? {
            Ok(response) => load_answer(
                &response,
                Format::Text,
                status::USUAL,
                Tolerance::ALL,
                &mut Default::default(),
            )
            .map_err(corrupt)?,
            Err(error) => (vec![Part::Failed(unreachable(&error, "08S01"))], 0),
        };
        let is_in = matches!(parts[..], [Part::Done(_)]);
        if is_in {
            self.stand_in
                .see_login(&request, has_password(&login.proof))?;
            if !is_relayed && login.plugin == plugin::CACHING_SHA2 && has_password(&login.proof) {
                self.client.write(plugin::FAST_SUCCESS);
            }
        }
        Part::write_all(&parts, Format::Text, status, self.client);
        request.headers.remove(OPTIONS);
        let (stand_in, sessions) = (self.stand_in.clone(), self.sessions.clone());
        Ok(
            is_in
                .then(|| Database::new(stand_in, sessions, request.headers, status, self.upstream)),
        )
    }

    fn request(&self, login: &Login) -> Result<Request, Error> {
        let mut options = Headers::new();
        for (capability, name) in [
            (capability::FOUND_ROWS, "found-rows"),
            (capability::IGNORE_SPACE, "ignore-space"),
            (capability::MULTI_STATEMENTS, "multi-statements"),
        ] {
            if login.has(capability) {
                options.append(OPTIONS, name);
            }
        }
        let names = [
            Some(&*login.user),
            login.database.as_deref().or(Some(NO_DATABASE)),
        ];
        let of_url = self.stand_in.url.as_ref().map(url::names);
        Ok(login::request(
            &self.stand_in.broker()?,
            self.stand_in,
            (MYSQL, options),
            names,
            of_url,
        ))
    }

    /// Gives how the login has ended. The inner error is the real server's side's.
    async fn log_in_live(
        &mut self,
        upstream: &mut Upstream,
        login: &mut Login,
        password: Option<Bytes>,
    ) -> Result<Result<Part, Error>, End> {
        for part in [
            login.user.as_bytes(),
            login.database.as_deref().unwrap_or_default().as_bytes(),
            password.as_ref().unwrap_or(&login.proof),
        ] {
            upstream
                .server
                .admit_login(&self.stand_in.broker()?, part)?;
        }
        // A server with TLS would expect the client's password as it is, and one without would not.
        let is_optional = password.is_none() && upstream.server.tls == Tls::Preferred;
        let secure = async {
            match !upstream.has_tls
                && !is_optional
                && upstream
                    .server
                    .wants_tls(upstream.greeting.has_tls)
                    .map_err(refused)?
            {
                true => upstream.start_tls(login).await,
                false => Ok(()),
            }
        };
        if let Err(error) = secure.await {
            return Ok(Err(error));
        }
        let Greeting { plugin, nonce, .. } = upstream.greeting.clone();
        let (way, is_private) = (AuthSwitch { plugin, nonce }, upstream.is_private());
        let mut prover = password.map(|password| Prover {
            password,
            way,
            is_private,
        });
        let mut outgoing = login.clone();
        if let Some(prover) = &prover {
            (outgoing.proof, outgoing.plugin) = (prover.proof()?.into(), prover.way.plugin.clone());
        }
        upstream
            .packets
            .write(&outgoing.to_packet(upstream.has_tls));
        loop {
            let challenge = match upstream.challenge().await {
                Ok(Ok(challenge)) => challenge,
                Ok(Err(end)) => return Ok(Ok(end)),
                Err(error) => return Ok(Err(error)),
            };
            let answer = match &mut prover {
                Some(prover) => prover.answer(&challenge)?.map(Bytes::from),
                None => self.relay(&challenge, login).await?,
            };
            if let Some(answer) = answer {
                upstream
                    .server
                    .admit_login(&self.stand_in.broker()?, &answer)?;
                upstream.packets.write(&answer);
            }
        }
    }

    /// Gives a challenge to the client, and takes its answer if that needs one.
    async fn relay(&mut self, challenge: &[u8], login: &mut Login) -> Result<Option<Bytes>, End> {
        self.client.write(challenge);
        if challenge == plugin::FAST_SUCCESS {
            return Ok(None);
        }
        let answer = self.client.read().await?;
        if challenge.first() == Some(&AuthSwitch::TAG) && !has_password(&login.proof) {
            login.proof = answer.clone();
        }
        Ok(Some(answer))
    }
}
