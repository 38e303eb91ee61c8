//! The way to the real server.

use std::collections::VecDeque;
use std::sync::Arc;

use tokio::io::{AsyncWrite, AsyncWriteExt, ReadHalf, WriteHalf};

use super::resp::command::{Command, Operation};
use super::resp::frame::{Frame, Version};
use super::resp::reader::{ReadError, Reader};
use super::session::state::{NO_CLUSTER, Setup};
use crate::exchange::{Error, ErrorKind, TransportError, TransportErrorKind};
use crate::net::Stream;
use crate::wire::call::Admitted;
use crate::wire::stand_in::StandIn;

/// The connection to the real server that serves one client. It is opened on first use.
pub(super) struct Upstream {
    stand_in: Arc<StandIn>,
    link: Option<Link>,
}

/// An open connection to the real server.
pub(super) struct Link {
    pub(super) replies: Replies,
    pub(super) writer: WriteHalf<Stream>,
    setup: Setup,
    /// The reply to the `HELLO` that has set its version, until a client gets it.
    greeting: Option<Frame>,
    /// The commands that have been sent ahead of their calls, whose replies come first.
    ahead: VecDeque<Command>,
}

/// The half of a [`Link`] that reads.
pub(super) struct Replies(Reader<ReadHalf<Stream>>);

impl Upstream {
    pub(super) fn new(stand_in: Arc<StandIn>) -> Self {
        Self {
            stand_in,
            link: None,
        }
    }

    /// If the server rejects the password or the database, that is the reply.
    pub(super) async fn call(
        &mut self,
        _: &Admitted,
        operation: &Operation,
        setup: &Setup,
    ) -> Result<Frame, Error> {
        // It is kept only if the call ends well, since nobody knows its state otherwise.
        let mut link = match self.take_link(setup).await? {
            Ok(link) => link,
            Err(rejection) => return Ok(rejection),
        };
        let (reply, may_have_selected) = match operation {
            Operation::Single(command) if link.ahead.contains(command) => {
                while link.ahead.pop_front().as_ref() != Some(command) {
                    link.replies.next().await?;
                }
                (link.replies.next().await?, false)
            }
            Operation::Single(command) => (link.call(&[command]).await?, false),
            Operation::Transaction(queued) => {
                let multi = Command::new("MULTI", []);
                let exec = Command::new("EXEC", []);
                let commands: Vec<_> = [&multi].into_iter().chain(queued).chain([&exec]).collect();
                let selects = queued.iter().any(|command| command.name == "SELECT");
                (link.call(&commands).await?, selects)
            }
        };
        if !may_have_selected {
            self.link = Some(link);
        }
        Ok(reply)
    }

    /// Brings the connection to `setup`. Gives the server's error, if it rejects that.
    pub(super) async fn set_up(&mut self, setup: &Setup) -> Result<Frame, Error> {
        Ok(match self.take_link(setup).await? {
            Ok(link) => {
                self.link = Some(link);
                Frame::Null
            }
            Err(rejection) => rejection,
        })
    }

    /// Likewise, and gives the server's reply to `HELLO`.
    pub(super) async fn greet(&mut self, setup: &Setup) -> Result<Frame, Error> {
        let mut link = match self.take_link(setup).await? {
            Ok(link) => link,
            Err(rejection) => return Ok(rejection),
        };
        let greeting = match link.greeting.take() {
            Some(greeting) => greeting,
            None => link.call(&[&hello(setup.version)]).await?,
        };
        self.link = Some(link);
        Ok(greeting)
    }

    pub(super) fn is_ahead(&self) -> bool {
        self.link
            .as_ref()
            .is_some_and(|link| !link.ahead.is_empty())
    }

    /// Sends a pipeline as one, so that it takes one round trip. Each command's call must follow,
    /// and it finds out if anything has gone wrong.
    pub(super) async fn send_ahead(&mut self, commands: Vec<(Admitted, Command)>, setup: &Setup) {
        if let Ok(Ok(mut link)) = self.take_link(setup).await {
            link.ahead
                .extend(commands.into_iter().map(|(_, command)| command));
            let _ = send(&mut link.writer, &Vec::from_iter(&link.ahead)).await;
            self.link = Some(link);
        }
    }

    /// A connection with this setup, or the error with which the server rejected it.
    pub(super) async fn take_link(&mut self, setup: &Setup) -> Result<Result<Link, Frame>, Error> {
        let server = self.stand_in.real_server.as_ref();
        let server = server.ok_or_else(|| refused("replay makes no connection"))?;
        let mut link = match self.link.take() {
            Some(link) => link,
            None => Link::over(server.connect().await.map_err(refused)?),
        };
        let mut setup = setup.clone();
        if let Some(password) = server.password.clone() {
            let user = server.user.clone().map(Into::into);
            setup.credentials = user.into_iter().chain([password]).collect();
        }
        if link.setup.credentials != setup.credentials {
            server.admit_login(&self.stand_in.broker()?, &setup.credentials.join(&b' '))?;
        }
        for command in changes(&link.setup, &setup) {
            let reply = link.call(&[&command]).await?;
            if reply.as_error().is_some() {
                return Ok(Err(reply));
            }
            if command.name == "HELLO" {
                link.greeting = Some(reply);
            }
        }
        link.setup = setup;
        Ok(Ok(link))
    }

    pub(super) fn disconnect(&mut self) {
        self.link = None;
    }
}

/// The commands that take a connection from one setup to another.
fn changes(from: &Setup, to: &Setup) -> Vec<Command> {
    let mut commands = Vec::new();
    if from.credentials != to.credentials {
        commands.push(Command::new("AUTH", to.credentials.clone()));
    }
    if from.version != to.version {
        commands.push(hello(to.version));
    }
    if from.database != to.database {
        commands.push(Command::new("SELECT", [to.database.to_string().into()]));
    }
    commands
}

fn hello(version: Version) -> Command {
    Command::new("HELLO", [version.number().to_string().into()])
}

impl Link {
    fn over(stream: Stream) -> Self {
        let (reader, writer) = tokio::io::split(stream);
        Self {
            replies: Replies(Reader::new(reader)),
            writer,
            setup: Setup::default(),
            greeting: None,
            ahead: VecDeque::new(),
        }
    }

    /// Sends the commands together, and gives the reply to the last.
    async fn call(&mut self, commands: &[&Command]) -> Result<Frame, Error> {
        // Their calls have been refused.
        while self.ahead.pop_front().is_some() {
            self.replies.next().await?;
        }
        send(&mut self.writer, commands).await?;
        let mut reply = Frame::Null;
        for _ in commands {
            reply = self.replies.next().await?;
        }
        Ok(reply)
    }
}

pub(super) async fn send(
    writer: &mut (impl AsyncWrite + Unpin),
    commands: &[&Command],
) -> Result<(), TransportError> {
    let mut bytes = Vec::new();
    for command in commands {
        command.write(&mut bytes);
    }
    writer.write_all(&bytes).await?;
    Ok(writer.flush().await?)
}

impl Replies {
    pub(super) async fn next(&mut self) -> Result<Frame, Error> {
        let reply = self.0.reply().await.map_err(|error| match error {
            ReadError::Io(error) => TransportError::from(error).into(),
            ReadError::Limit(error) => error,
            ReadError::Malformed(problem) => Error::new(
                ErrorKind::Uninspectable,
                format!("the server's reply is not RESP: {problem}. Check its URL."),
            ),
        })?;
        let text = reply.as_error().unwrap_or_default();
        if text.starts_with(b"MOVED ") || text.starts_with(b"ASK ") {
            let report = format!("{NO_CLUSTER}.");
            return Err(Error::new(ErrorKind::Uninspectable, report));
        }
        Ok(reply)
    }
}

fn refused(cause: impl ToString) -> TransportError {
    TransportError::new(TransportErrorKind::Refused, cause.to_string())
}
