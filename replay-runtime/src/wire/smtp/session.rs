//! The server's side of the protocol, for one client.

use std::sync::Arc;

use futures_util::FutureExt;

use super::envelope::{Address, Attempts, Envelope, MAIL, POSITION, RCPT};
use super::login::{self, Login, Logins};
use super::message;
use super::reply::{Reply, UNREADABLE, read_line};
use super::upstream::{STARTTLS, Upstream, offers};
use crate::broker::Broker;
use crate::broker::conditions::Question;
use crate::exchange::{Error, ErrorKind, Request, Response, TransportErrorKind};
use crate::net::Stream;
use crate::protocol::smtp::NAME;
use crate::wire::call;
use crate::wire::connection::{Connection, Malformed};
use crate::wire::end::End;
use crate::wire::protocol::Service;
use crate::wire::queue::Queue;
use crate::wire::stand_in::StandIn;
use crate::wire::starttls::StartTls;

/// The extensions that a client is told of. Others, such as CHUNKING, would change the dialogue.
const EXTENSIONS: [&str; 7] = [
    "8BITMIME",
    "DSN",
    "ENHANCEDSTATUSCODES",
    "PIPELINING",
    "REQUIRETLS",
    "SIZE",
    "SMTPUTF8",
];

/// What a client is told if the real server has closed the connection, or can't be reached.
const UNAVAILABLE: &str = "4.4.1 The server can't be reached";

/// What all the sessions with one server share.
struct Mailer {
    stand_in: Arc<StandIn>,
    attempts: Attempts,
    logins: Logins,
}

/// One client's session.
struct Session<'a> {
    mailer: &'a Mailer,
    client: Connection,
    tls: StartTls<'a>,
    /// Set if calls go live.
    upstream: Option<Upstream>,
    has_said_hello: bool,
    has_login: bool,
    envelope: Option<Envelope>,
}

pub(super) fn service(_: &Broker, stand_in: Arc<StandIn>) -> Service {
    let mailer = Arc::new(Mailer {
        stand_in,
        attempts: Attempts::default(),
        logins: Logins::default(),
    });
    Arc::new(move |stream| serve(stream, mailer.clone()).boxed())
}

async fn serve(stream: Stream, mailer: Arc<Mailer>) {
    let mut session = Session {
        mailer: &mailer,
        client: Connection::new(stream),
        tls: StartTls::new(&mailer.stand_in, NAME),
        upstream: None,
        has_said_hello: false,
        has_login: false,
        envelope: None,
    };
    if let Err(end) = session.run().await {
        let code = if matches!(end, End::Malformed(_)) {
            500
        } else {
            554
        };
        if let Some(report) = end.report(&mailer.stand_in, "SMTP") {
            Reply::new(code, &report).write(&mut session.client.output);
        }
    }
    session.client.close().await;
    if let Some(upstream) = session.upstream {
        upstream.quit().await;
    }
}

impl Session<'_> {
    async fn run(&mut self) -> Result<(), End> {
        let mut reply = self.greeting().await?;
        let mut goes_on = reply.is_positive();
        while goes_on {
            reply.write(&mut self.client.output);
            let line = read_line(&mut self.client).await?;
            self.mailer.stand_in.backlog.note_progress();
            reply = self.command(&line).await?;
            goes_on = !matches!(reply.code, 221 | 421);
        }
        reply.write(&mut self.client.output);
        Ok(())
    }

    async fn command(&mut self, line: &str) -> Result<Reply, End> {
        let (verb, argument) = line.split_once(' ').unwrap_or((line, ""));
        let out_of_order = |advice| Ok(Reply::new(503, &format!("5.5.1 Send {advice} first")));
        let (verb, is_intercepted) = (
            verb.to_ascii_uppercase(),
            self.mailer.stand_in.is_intercepted,
        );
        match (&*verb, &self.envelope) {
            ("EHLO" | "HELO", _) => self.hello(line, verb == "EHLO").await,
            ("NOOP", _) => self.check(line).await,
            ("QUIT", _) => Ok(Reply::new(221, "Bye")),
            ("RSET", _) => self.reset().await,
            // The first also starts the TLS that the real server's URL asks for.
            _ if !self.has_said_hello && !is_intercepted && verb.len() == 4 => out_of_order("EHLO"),
            (STARTTLS, _) if !self.tls.is_on => self.start_tls().await,
            ("AUTH", _) => self.log_in(line, argument).await,
            (MAIL, Some(_)) => out_of_order("RSET"),
            (MAIL, None) => self.address(MAIL, line, argument).await,
            (RCPT, Some(_)) => self.address(RCPT, line, argument).await,
            (RCPT, None) => out_of_order(MAIL),
            ("DATA", Some(envelope)) if !envelope.recipients.is_empty() => self.send().await,
            ("DATA", _) => out_of_order(RCPT),
            ("EXPN" | "HELP" | "VRFY", _) => {
                self.question(Request::new(NAME, verb, argument)).await
            }
            // It may be a password, so the report does not repeat it.
            _ => Err(Malformed::new("it has sent a line that is no command").into()),
        }
    }

    /// A server's greeting names it and the time, so only a refusal is stored.
    async fn greeting(&mut self) -> Result<Reply, End> {
        let mut live = None;
        if let Some(server) = self.tls.real_server.clone() {
            let opening = Upstream::open(server, self.mailer.stand_in.is_intercepted);
            let opened = self.client.unless_closed(opening).await?;
            live = Some(opened.map(|(upstream, greeting)| {
                self.upstream = Some(upstream);
                greeting
            }));
        }
        let refusal = self.refusal("greeting", live)?;
        Ok(refusal.unwrap_or_else(|| Reply::new(220, "localhost ESMTP")))
    }

    /// A pool checks its connections as often as it likes, so that is no call either.
    async fn check(&mut self, line: &str) -> Result<Reply, End> {
        let live = match &mut self.upstream {
            Some(upstream) => Some(upstream.ask(line).await),
            None => None,
        };
        Ok(self.refusal("NOOP", live)?.unwrap_or_else(Reply::ok))
    }

    /// Stores a reply as a condition unless it is positive, or gives the one that was stored.
    fn refusal(
        &self,
        action: &str,
        live: Option<Result<Reply, Error>>,
    ) -> Result<Option<Reply>, End> {
        let stand_in = &self.mailer.stand_in;
        let (broker, question) = (
            stand_in.broker()?,
            Question::new(action, &stand_in.label(NAME)),
        );
        let reply = match live {
            None => {
                return Ok(broker
                    .recorded_condition(&question)
                    .and_then(|own| Reply::parse(&own)));
            }
            Some(Ok(reply)) => Reply::new(reply.code, &reply.lines.join(" ")),
            Some(Err(error)) if error.transport().is_some() => {
                stand_in.log(|| Request::new(NAME, action, ""), Err(&error));
                Reply::new(421, UNAVAILABLE)
            }
            Some(Err(error)) => return Err(error.into()),
        };
        let refusal = (!reply.is_positive()).then_some(reply);
        broker.note_condition(question, refusal.as_ref().map(Reply::to_string));
        Ok(refusal)
    }

    async fn hello(&mut self, line: &str, is_extended: bool) -> Result<Reply, End> {
        let stand_in = &*self.mailer.stand_in;
        let broker = stand_in.broker()?;
        let request = |has_tls: bool| {
            stand_in.labelled(Request::new(
                NAME,
                "EHLO",
                if has_tls { "with TLS" } else { "" },
            ))
        };
        let (mut request, other) = (request(self.tls.is_on), request(!self.tls.is_on));
        let (mut live, mut offers_tls) = (Response::new(), None);
        if let Some(upstream) = &mut self.upstream {
            call::admit(&broker, &request)?;
            let reply = upstream.hello(&broker, line).await.map(|reply| {
                offers_tls = Some(offers(&reply, STARTTLS).is_some());
                shown(reply, upstream.server.password.is_some()).into_response()
            });
            live = call::with_failure(reply)?;
        } else if broker.peek(&request).is_none() && broker.peek(&other).is_some() {
            // It was recorded through the other kind of adapter, whose client had other TLS.
            request = other;
        }
        let mut reply = self.repeatable(&request, live)?;
        self.envelope = None;
        self.has_said_hello = reply.is_positive();
        if reply.is_positive() && !is_extended {
            reply.lines.truncate(1);
        } else if reply.is_positive() && !self.tls.is_on && self.tls.passes_on_offer(offers_tls) {
            reply.lines.push(STARTTLS.into());
        }
        Ok(reply)
    }

    async fn start_tls(&mut self) -> Result<Reply, End> {
        // A server that was given by its URL already has the TLS which that asks for.
        let mut mirrored = self
            .upstream
            .as_mut()
            .filter(|_| self.mailer.stand_in.is_intercepted);
        let real = match &mut mirrored {
            Some(upstream) => Some(upstream.request_tls().await?),
            None => None,
        };
        Reply::new(220, "2.0.0 Ready to start TLS").write(&mut self.client.output);
        let client = self.client.take_stream().await?;
        let (client, secured) = self.tls.accept_beside(client, real).await?;
        self.client = Connection::new(client);
        if let Some((upstream, server)) = mirrored.zip(self.tls.real_server.clone()) {
            upstream.resume(server, secured).await?;
        }
        self.envelope = None;
        // After the handshake the client speaks first.
        Ok(Reply {
            code: 220,
            lines: Vec::new(),
        })
    }

    async fn log_in(&mut self, line: &str, argument: &str) -> Result<Reply, End> {
        let stand_in = &*self.mailer.stand_in;
        let broker = stand_in.broker()?;
        let (mechanism, first_answer) = argument.split_once(' ').unwrap_or((argument, ""));
        let Some(mut login) = Login::start(mechanism) else {
            return Ok(Reply::new(504, "5.5.4 Unknown mechanism"));
        };
        // The login of a server's URL takes the place of the client's.
        let mut upstream = self
            .upstream
            .as_mut()
            .filter(|own| own.server.password.is_none());
        let mut answer = Some(first_answer.to_owned()).filter(|own| !own.is_empty());
        let mut line = line.to_owned();
        let outcome = loop {
            let decoded = answer.map(|own| login.add(&own)).transpose()?;
            let outcome = match &mut upstream {
                Some(upstream) => {
                    upstream
                        .server
                        .admit_login(&broker, decoded.unwrap_or_default())?;
                    upstream.ask(&line).await
                }
                None => Ok(login.next_reply()),
            };
            match outcome {
                Ok(challenge) if challenge.code == 334 => challenge.write(&mut self.client.output),
                outcome => break outcome,
            }
            line = read_line(&mut self.client).await?;
            if line == "*" {
                if let Some(upstream) = upstream {
                    upstream.ask(&line).await?;
                }
                return Ok(Reply::new(501, "5.7.0 Authentication cancelled"));
            }
            answer = Some(line.clone());
        };
        let live = call::with_failure(outcome.map(Reply::into_response))?;
        let request = stand_in.labelled(login.request(&broker, &self.mailer.logins));
        let reply = self.repeatable(&request, live)?;
        self.has_login |= reply.is_positive();
        Ok(reply)
    }

    async fn reset(&mut self) -> Result<Reply, End> {
        if self.envelope.take().is_some()
            && let Some(upstream) = &mut self.upstream
        {
            upstream.ask("RSET").await?;
        }
        Ok(Reply::ok())
    }

    /// Takes a sender or a recipient. It delivers nothing, so it is sent before it is routed.
    async fn address(
        &mut self,
        verb: &'static str,
        line: &str,
        argument: &str,
    ) -> Result<Reply, End> {
        let stand_in = &*self.mailer.stand_in;
        let (broker, address) = (stand_in.broker()?, Address::parse(verb, argument)?);
        let attempt = self.mailer.attempts.add(stand_in, verb, &address.mailbox);
        let refusal = match &mut self.upstream {
            Some(upstream) => {
                call::admit_unstored(&broker, &attempt.request)?;
                match self.client.unless_closed(upstream.ask(line)).await? {
                    Ok(reply) if reply.is_positive() => None,
                    outcome => Some(call::with_failure(outcome.map(Reply::into_response))?),
                }
            }
            None => attempt.was_refused(&broker).then(Response::new),
        };
        if let Some(live) = refusal {
            let live = live.with_header(POSITION, attempt.position.to_string());
            return self.call(&attempt.request, async |_, _, _| Ok(live)).await;
        }
        match &mut self.envelope {
            Some(envelope) => envelope.recipients.push(address),
            None => {
                self.envelope = Some(Envelope {
                    sender: address,
                    recipients: Vec::new(),
                })
            }
        }
        Ok(Reply::ok())
    }

    async fn send(&mut self) -> Result<Reply, End> {
        Reply::new(354, "End the message with a line that has only a dot")
            .write(&mut self.client.output);
        let text = message::receive(&mut self.client).await?;
        let Some(envelope) = self.envelope.take() else {
            return Err(End::Closed);
        };
        let stand_in = &*self.mailer.stand_in;
        let request = stand_in.labelled(envelope.request().with_body(message::to_json(&text)?));
        stand_in.see_login(&request, self.has_login)?;
        stand_in.see_tls(self.tls.is_on);
        let mut is_sent = false;
        let deliver = async |upstream: &mut Upstream, admitted, outgoing: &Request| {
            is_sent = true;
            for command in envelope.corrections(outgoing) {
                let reply = upstream.ask(&command).await?;
                if !reply.is_positive() {
                    return Ok(reply.into_response());
                }
            }
            let text = match outgoing.body == request.body {
                true => text,
                false => message::with_fields(&text, &outgoing.body)?,
            };
            Ok(upstream.deliver(&admitted, &text).await?.into_response())
        };
        let reply = self.call(&request, deliver).await?;
        // A stub or the cassette has answered, and the server still has the envelope.
        if let Some(upstream) = self.upstream.as_mut().filter(|_| !is_sent) {
            upstream.ask("RSET").await?;
        }
        Ok(reply)
    }

    async fn question(&mut self, request: Request) -> Result<Reply, End> {
        let ask = async |upstream: &mut Upstream, _, outgoing: &Request| {
            let line = format!("{} {}", outgoing.action, outgoing.target);
            Ok(upstream.ask(line.trim_end()).await?.into_response())
        };
        self.call(&self.mailer.stand_in.labelled(request), ask)
            .await
    }

    /// If the client leaves first, the call is recorded as one that it gave up on.
    async fn call(
        &mut self,
        request: &Request,
        send: impl AsyncFnOnce(&mut Upstream, call::Admitted, &Request) -> Result<Response, Error>,
    ) -> Result<Reply, End> {
        let (stand_in, upstream) = (&self.mailer.stand_in, &mut self.upstream);
        let respond = async {
            let route = stand_in.broker()?.route(request)?;
            let send = async |admitted, outgoing: &Request| match upstream {
                Some(upstream) => send(upstream, admitted, outgoing).await,
                None => Err(Error::new(
                    ErrorKind::NoResponder,
                    "in replay, no mail can go live",
                )),
            };
            call::follow(route, &Queue::default(), send).await
        };
        let result = self.client.unless_closed(respond).await?;
        stand_in.log_result(|| request.clone(), &result);
        reply_of(&result?)
    }

    /// For what a client asks on each connection. `live` is the real server's response.
    fn repeatable(&self, request: &Request, live: Response) -> Result<Reply, End> {
        let stand_in = &self.mailer.stand_in;
        let result = call::follow_now(stand_in.broker()?.route_repeatable(request)?, live);
        stand_in.log_result(|| request.clone(), &result);
        reply_of(&result?)
    }
}

fn reply_of(response: &Response) -> Result<Reply, End> {
    if response.failed_as(TransportErrorKind::Refused) {
        return Ok(Reply::new(421, UNAVAILABLE));
    }
    if response.error.is_some() {
        return Err(End::Closed);
    }
    Reply::of(response).ok_or_else(|| {
        let report = format!(
            "an SMTP entry can't be replayed: {UNREADABLE}. Correct it, or record again with RECORD=1."
        );
        Error::new(ErrorKind::Corrupt, report).into()
    })
}

/// A server's reply to EHLO as a client gets it, without the names of the two machines.
fn shown(hello: Reply, is_logged_in: bool) -> Reply {
    if !hello.is_positive() {
        return hello;
    }
    let mut text = "localhost".to_owned();
    for extension in EXTENSIONS {
        if let Some(parameters) = offers(&hello, extension) {
            text += format!("\n{extension} {parameters}").trim_end();
        }
    }
    let mechanisms = if is_logged_in {
        Some("LOGIN PLAIN")
    } else {
        offers(&hello, "AUTH")
    };
    let known = mechanisms
        .unwrap_or_default()
        .split(' ')
        .filter(|own| login::is_known(own));
    let known = Vec::from_iter(known).join(" ");
    if !known.is_empty() {
        text += &format!("\nAUTH {known}");
    }
    Reply::new(hello.code, &text)
}
