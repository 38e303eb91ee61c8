//! One connection to the real server.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::reply::Reply;
use super::url::{OPPORTUNISTIC, TLS};
use crate::broker::Broker;
use crate::exchange::Error;
use crate::net::Stream;
use crate::wire::call::Admitted;
use crate::wire::connection::Connection;
use crate::wire::end::{from_server, refused};
use crate::wire::real_server::{RealServer, Tls};

pub(super) const STARTTLS: &str = "STARTTLS";

/// The client's side of a session with the real server.
pub(super) struct Upstream {
    connection: Connection,
    pub(super) server: RealServer,
    /// Set once the TLS and the login of the server's URL have been seen to, or if it has no URL.
    is_set_up: bool,
    /// The last EHLO or HELO.
    hello: String,
}

impl Upstream {
    /// Connects, and gives the server's greeting too.
    pub(super) async fn open(
        server: RealServer,
        is_intercepted: bool,
    ) -> Result<(Self, Reply), Error> {
        let stream = match is_intercepted || server.scheme == "smtps" {
            true => server.connect().await,
            false => server.dialer.open(&server.endpoint).await,
        };
        let mut upstream = Self {
            connection: Connection::new(stream.map_err(refused)?),
            server,
            is_set_up: is_intercepted,
            hello: "EHLO localhost".into(),
        };
        let greeting = upstream.reply().await?;
        Ok((upstream, greeting))
    }

    /// Sends a command that delivers nothing.
    pub(super) async fn ask(&mut self, line: &str) -> Result<Reply, Error> {
        // A value of a cassette, or a stray carriage return, must not start another command.
        let line = line.replace(['\r', '\n'], " ") + "\r\n";
        self.connection.output.extend_from_slice(line.as_bytes());
        self.reply().await
    }

    /// Sends a message, whose envelope the server has accepted.
    pub(super) async fn deliver(&mut self, _: &Admitted, message: &[u8]) -> Result<Reply, Error> {
        let reply = self.ask("DATA").await?;
        if reply.code != 354 {
            self.ask("RSET").await?;
            return Ok(reply);
        }
        let output = &mut self.connection.output;
        for line in message.split_inclusive(|byte| *byte == b'\n') {
            if line.starts_with(b".") {
                output.extend_from_slice(b".");
            }
            output.extend_from_slice(line);
        }
        output.extend_from_slice(b".\r\n");
        self.reply().await
    }

    /// Passes a client's EHLO or HELO on. The first also starts the TLS and the login of the URL.
    pub(super) async fn hello(&mut self, broker: &Broker, line: &str) -> Result<Reply, Error> {
        if self.is_set_up {
            line.clone_into(&mut self.hello);
            return self.ask(line).await;
        }
        let name = line.split_once(' ').map_or("localhost", |(_, name)| name);
        let hello = format!("EHLO {name}");
        let mut reply = self.ask(&hello).await?;
        let is_offered = offers(&reply, STARTTLS).is_some();
        if self.server.scheme != "smtps" && self.server.wants_tls(is_offered).map_err(refused)? {
            if self
                .server
                .parameters
                .get(TLS)
                .is_some_and(|own| own == OPPORTUNISTIC)
            {
                self.server.tls = Tls::Verified;
            }
            self.start_tls().await?;
            reply = self.ask(&hello).await?;
        }
        if let Some(refusal) = self.log_in(broker, &reply).await? {
            return Ok(refusal);
        }
        self.is_set_up = true;
        Ok(reply)
    }

    /// Asks for TLS, and gives the connection on which it is to start.
    pub(super) async fn request_tls(&mut self) -> Result<Stream, Error> {
        let reply = self.ask(STARTTLS).await?;
        if !reply.is_positive() {
            return Err(refused(format!("it has refused TLS: {reply}")));
        }
        let stream = self.connection.take_stream().await;
        stream.map_err(|error| from_server(error, "SMTP"))
    }

    /// Goes on with the TLS of a client's choice: on `secured`, or else on a new connection.
    pub(super) async fn resume(
        &mut self,
        server: RealServer,
        secured: Option<Stream>,
    ) -> Result<(), Error> {
        self.server = server;
        if let Some(stream) = secured {
            self.connection = Connection::new(stream);
            return Ok(());
        }
        let stream = self.server.dialer.open(&self.server.endpoint).await;
        self.connection = Connection::new(stream.map_err(refused)?);
        self.reply().await?;
        self.ask(&self.hello.clone()).await?;
        self.start_tls().await
    }

    pub(super) async fn quit(mut self) {
        self.connection.output.extend_from_slice(b"QUIT\r\n");
        self.connection.close().await;
    }

    async fn start_tls(&mut self) -> Result<(), Error> {
        let stream = self.request_tls().await?;
        self.connection = Connection::new(self.server.secure(stream).await.map_err(refused)?);
        Ok(())
    }

    /// Logs in as the URL says. Gives the server's refusal, if there is one.
    async fn log_in(&mut self, broker: &Broker, hello: &Reply) -> Result<Option<Reply>, Error> {
        let Some(password) = self.server.password.clone() else {
            return Ok(None);
        };
        let user = self.server.user.clone().unwrap_or_default();
        self.server.admit_login(broker, user.as_bytes())?;
        self.server.admit_login(broker, &password)?;
        let mechanisms = offers(hello, "AUTH")
            .unwrap_or_default()
            .to_ascii_uppercase();
        let steps = if mechanisms.contains("LOGIN") && !mechanisms.contains("PLAIN") {
            vec![
                "AUTH LOGIN".into(),
                STANDARD.encode(user),
                STANDARD.encode(password),
            ]
        } else {
            let login = [b"", user.as_bytes(), &password].join(&0);
            vec![format!("AUTH PLAIN {}", STANDARD.encode(login))]
        };
        let mut reply = Reply::ok();
        for step in steps {
            reply = self.ask(&step).await?;
            if reply.code != 334 {
                break;
            }
        }
        Ok((!reply.is_positive()).then_some(reply))
    }

    async fn reply(&mut self) -> Result<Reply, Error> {
        let reply = Reply::read(&mut self.connection).await;
        reply.map_err(|error| from_server(error, "SMTP"))
    }
}

/// The parameters of an extension, if a reply to EHLO lists it.
pub(super) fn offers<'r>(hello: &'r Reply, extension: &str) -> Option<&'r str> {
    hello.lines.iter().skip(1).find_map(|line| {
        let (name, parameters) = line.split_once(' ').unwrap_or((line, ""));
        name.eq_ignore_ascii_case(extension).then_some(parameters)
    })
}
