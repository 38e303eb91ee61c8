//! Cutting a stream into packets, in either direction.

use bytes::{BufMut, Bytes};

use crate::net::Stream;
use crate::syntax::MAX_BODY;
use crate::wire::connection::{Connection, Malformed, WireError};

/// A frame of this length is followed by more of the same packet.
const LONGEST_FRAME: usize = 0xff_ffff;

/// A connection, and the number of its next frame.
pub(crate) struct Packets {
    pub(crate) connection: Connection,
    sequence: u8,
    /// A server that ends a session says why at any time, so only a client's frames must be in turn.
    is_client: bool,
}

impl Packets {
    pub(crate) fn of_client(stream: Stream) -> Self {
        Self {
            is_client: true,
            ..Self::of_server(stream)
        }
    }

    pub(crate) fn of_server(stream: Stream) -> Self {
        Self {
            connection: Connection::new(stream),
            sequence: 0,
            is_client: false,
        }
    }

    /// Each command numbers its frames anew.
    pub(crate) fn start_command(&mut self) {
        self.sequence = 0;
    }

    pub(crate) async fn read(&mut self) -> Result<Bytes, WireError> {
        let mut earlier = Vec::new();
        loop {
            let [low, middle, high, number] = self.connection.peek().await?;
            let length = u32::from_le_bytes([low, middle, high, 0]) as usize;
            let expected = std::mem::replace(&mut self.sequence, number.wrapping_add(1));
            if self.is_client && number != expected {
                return Err(
                    Malformed(format!("packet {number} came where {expected} was due")).into(),
                );
            }
            if earlier.len() + length > MAX_BODY {
                return Err(WireError::TooLarge(Malformed::new("a packet is too large")));
            }
            let frame = self.connection.take(4 + length).await?.slice(4..);
            if earlier.is_empty() && length < LONGEST_FRAME {
                return Ok(frame);
            }
            earlier.extend_from_slice(&frame);
            if length < LONGEST_FRAME {
                return Ok(earlier.into());
            }
        }
    }

    pub(crate) fn write(&mut self, mut packet: &[u8]) {
        loop {
            let (frame, rest) = packet.split_at(packet.len().min(LONGEST_FRAME));
            let output = &mut self.connection.output;
            output.put_uint_le(frame.len() as u64, 3);
            output.put_u8(self.sequence);
            output.put_slice(frame);
            self.sequence = self.sequence.wrapping_add(1);
            if frame.len() < LONGEST_FRAME {
                return;
            }
            packet = rest;
        }
    }
}
