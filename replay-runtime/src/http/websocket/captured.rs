//! A WebSocket that another tool has captured, as the calls that recording it would have made.

use bytes::Bytes;
use tokio_tungstenite::tungstenite::Message;

use super::handshake::reduce;
use super::message::{to_chunk, to_request};
use crate::exchange::{Request, Response};
use crate::protocol::http::reply::remove_hop_by_hop;
use crate::protocol::websocket::{NAME, OPEN};

/// One whole message.
#[derive(Clone, Debug)]
pub struct CapturedMessage {
    /// Whether the client sent it.
    pub is_sent: bool,
    /// Whether it is text.
    pub is_text: bool,
    /// Its content.
    pub data: Bytes,
}

/// The turns of a socket, from its handshake on.
pub fn socket_turns(
    (mut handshake, mut answer): (Request, Response),
    messages: Vec<CapturedMessage>,
) -> Vec<(Request, Response)> {
    reduce(&mut handshake);
    remove_hop_by_hop(&mut answer.headers);
    for name in ["sec-websocket-accept", "sec-websocket-extensions"] {
        answer.headers.remove(name);
    }
    let url = handshake
        .target
        .split('?')
        .next()
        .unwrap_or_default()
        .to_owned();
    let mut turns = vec![(handshake, answer)];
    let mut turn = (Request::new(NAME, OPEN, &url), Response::new());
    for CapturedMessage {
        is_sent,
        is_text,
        data,
    } in messages
    {
        let message = match is_text {
            true => Message::text(String::from_utf8_lossy(&data).into_owned()),
            false => Message::Binary(data),
        };
        if !is_sent {
            to_chunk(message)
                .into_iter()
                .for_each(|chunk| turn.1.push(chunk));
        } else if let Some(request) = to_request(message, &url) {
            turns.push(std::mem::replace(&mut turn, (request, Response::new())));
        }
    }
    turns.push(turn);
    turns
}
