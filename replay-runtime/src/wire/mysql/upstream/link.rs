//! One connection to the real server.

use bytes::Bytes;

use crate::exchange::Error;
use crate::net::{Endpoint, Stream};
use crate::wire::call::Admitted;
use crate::wire::connection::{Connection, Malformed, WireError};
use crate::wire::end::{from_server, refused};
use crate::wire::mysql::packets::{
    Description, Done, Failure, Format, Greeting, Login, Packets, Part, code, is_greeting, status,
};
use crate::wire::real_server::RealServer;

/// A connection on which the real server has greeted us.
pub(crate) struct Upstream {
    pub(crate) packets: Packets,
    pub(crate) server: RealServer,
    pub(crate) greeting: Greeting,
    pub(crate) has_tls: bool,
}

fn broken(error: impl Into<WireError>) -> Error {
    from_server(error.into(), "MySQL")
}

impl Upstream {
    /// The inner error is what the server says in the place of a greeting.
    pub(crate) async fn open(server: RealServer) -> Result<Result<Self, Failure>, Error> {
        let stream = server
            .dialer
            .open(&server.endpoint)
            .await
            .map_err(refused)?;
        let mut packets = Packets::of_server(stream);
        // Another protocol's first bytes would be taken for a length that never comes.
        let start = packets.connection.peek::<5>().await.map_err(broken)?;
        if is_greeting(&start) != Some(true) {
            return Err(broken(Malformed::new("its first bytes are no greeting")));
        }
        let packet = packets.read().await.map_err(broken)?;
        if Failure::is_in(&packet) {
            return Failure::parse(packet).map(Err).map_err(broken);
        }
        let greeting = Greeting::parse(packet).map_err(broken)?;
        Ok(Ok(Self {
            packets,
            server,
            greeting,
            has_tls: false,
        }))
    }

    /// Whether the server lets a password be sent as it is.
    pub(crate) fn is_private(&self) -> bool {
        self.has_tls || matches!(self.server.endpoint, Endpoint::Unix(_))
    }

    /// Asks for TLS, and gives the connection on which it is to start.
    pub(crate) async fn request_tls(&mut self, login: &Login) -> Result<Stream, Error> {
        self.packets.write(&login.to_packet(true)[..Login::START]);
        self.packets.connection.take_stream().await.map_err(broken)
    }

    pub(crate) fn resume(&mut self, secured: Stream) {
        (self.packets.connection, self.has_tls) = (Connection::new(secured), true);
    }

    pub(crate) async fn start_tls(&mut self, login: &Login) -> Result<(), Error> {
        let stream = self.request_tls(login).await?;
        self.resume(self.server.secure(stream).await.map_err(refused)?);
        Ok(())
    }

    /// The next packet of a login, or else how that has ended.
    pub(crate) async fn challenge(&mut self) -> Result<Result<Bytes, Part>, Error> {
        let packet = self.packets.read().await.map_err(broken)?;
        Ok(match packet.first() {
            Some(0) => Err(Part::Done(Done::parse(packet).map_err(broken)?)),
            _ if Failure::is_in(&packet) => {
                Err(Part::Failed(Failure::parse(packet).map_err(broken)?))
            }
            _ => Ok(packet),
        })
    }

    /// Gives the answer, and the session's status afterwards. `before` is that so far.
    pub(crate) async fn run(
        &mut self,
        _: &Admitted,
        command: &[u8],
        format: Format,
        before: u16,
    ) -> Result<(Vec<Part>, u16), Error> {
        let parts = self.ask(command, format).await?;
        let mut after = parts.iter().rev().find_map(Part::status).unwrap_or(before);
        // An error has no status, and may have begun or ended a transaction.
        let is_plain = after & (status::IN_TRANSACTION | status::AUTOCOMMIT) == status::AUTOCOMMIT;
        if matches!(parts.last(), Some(Part::Failed(_))) && !is_plain {
            let pong = self.ask(&[code::PING], format).await.unwrap_or_default();
            after = pong.iter().find_map(Part::status).unwrap_or(after);
        }
        Ok((parts, after))
    }

    /// For a command that holds nothing of the test's.
    pub(crate) async fn ask(&mut self, command: &[u8], format: Format) -> Result<Vec<Part>, Error> {
        self.send(command);
        Part::read_all(&mut self.packets, format)
            .await
            .map_err(broken)
    }

    pub(crate) async fn prepare(
        &mut self,
        _: &Admitted,
        sql: &[u8],
    ) -> Result<Result<Description, Failure>, Error> {
        self.send(&[&[code::PREPARE], sql].concat());
        Description::read(&mut self.packets).await.map_err(broken)
    }

    /// It goes out with the next command, and has no answer.
    pub(crate) fn close_statement(&mut self, id: u32) {
        self.send(&[&[code::CLOSE][..], &id.to_le_bytes()].concat());
    }

    pub(crate) async fn quit(mut self) {
        self.send(&[code::QUIT]);
        self.packets.connection.close().await;
    }

    fn send(&mut self, command: &[u8]) {
        self.packets.start_command();
        self.packets.write(command);
    }
}
