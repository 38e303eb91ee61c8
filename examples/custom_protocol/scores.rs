//! The code under test, and the live responder that speaks its protocol.

use std::io::{BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpStream};

use replay_runtime::{Client, Error, ErrorKind, Request, ResponseChunk, TransportError};

const PROTOCOL: &str = "scores";

pub struct Scores {
    client: Client,
}

impl Scores {
    pub fn new(client: Client) -> Self {
        Self { client }
    }

    /// Adds to a team's points, and gives its new total.
    pub fn add(&self, team: &str, points: u32) -> Result<String, Error> {
        let response = self
            .client
            .send(Request::new(PROTOCOL, "ADD", team).with_body(points.to_string()))?;
        Ok(text(&response.body()))
    }

    /// A line for each team, best first. It is safe to ask twice, so one failure is forgiven.
    pub fn ranking(&self) -> Result<Vec<String>, Error> {
        let ask = || self.client.send(Request::new(PROTOCOL, "RANK", "all"));
        let response = match ask() {
            Err(error) if error.kind() == ErrorKind::Transport => ask(),
            other => other,
        }?;
        Ok(response.chunks().iter().map(|line| text(line)).collect())
    }
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// The live responder: writes the command, then yields each line of the answer as it arrives.
pub fn send(
    address: SocketAddr,
    request: &Request,
) -> Result<impl Iterator<Item = Result<ResponseChunk, TransportError>> + use<>, TransportError> {
    let mut stream = TcpStream::connect(address)?;
    writeln!(
        stream,
        "{} {} {}",
        request.action(),
        request.target(),
        text(request.body())
    )?;
    Ok(BufReader::new(stream)
        .lines()
        .map(|line| Ok(ResponseChunk::data(line?))))
}
