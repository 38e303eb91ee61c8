//! Cutting a stream into messages, in either direction.

use std::io;

use bytes::{Buf, Bytes};

use super::startup::Opening;
use crate::syntax::MAX_BODY;
use crate::wire::connection::{Connection, Malformed, WireError};

impl Connection {
    pub(crate) async fn opening(&mut self) -> Result<Opening, WireError> {
        let head = self.peek::<8>().await?;
        if Opening::starts(&head) != Some(true) {
            let problem = "the first bytes are not those of Postgres's protocol, version 3";
            return Err(Malformed::new(problem).into());
        }
        let length = (&head[..]).get_u32() as usize;
        Ok(Opening::parse(self.take(length).await?.slice(4..))?)
    }

    pub(crate) async fn message<M>(
        &mut self,
        parse: fn(u8, Bytes) -> Result<M, Malformed>,
    ) -> Result<M, WireError> {
        let [tag, length @ ..] = self.peek::<5>().await?;
        let malformed = |problem: String| {
            let tag = tag.escape_ascii();
            Malformed(format!(
                "a message of type '{tag}' can't be read: {problem}"
            ))
        };
        let length = u32::from_be_bytes(length) as usize;
        if !(4..=MAX_BODY).contains(&length) {
            let limit = MAX_BODY >> 20;
            let problem = format!("its length, {length}, is not from 4 bytes to {limit} MiB");
            return Err(match length {
                ..4 => WireError::Malformed(malformed(problem)),
                _ => WireError::TooLarge(malformed(problem)),
            });
        }
        let body = self.take(1 + length).await?.slice(5..);
        Ok(parse(tag, body).map_err(|problem| malformed(problem.0))?)
    }

    /// The type of the next message, which stays to be taken.
    pub(crate) async fn next_type(&mut self) -> io::Result<u8> {
        Ok(self.peek::<1>().await?[0])
    }
}
