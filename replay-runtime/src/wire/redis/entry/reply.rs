//! A reply as the broker's response, and back.
//!
//! RESP does not say which key or field a value belongs to, nor that a list has no order. The
//! command does, and the labels pass that on to redaction and to the comparison of recordings.

use super::members::{label_message, label_reply};
use super::stored::{Form, PAIRS, Stored};
use crate::exchange::{Error, ErrorKind, Response};
use crate::protocol::redis::{INFO, UNORDERED};
use crate::wire::redis::resp::command::{Command, Operation};
use crate::wire::redis::resp::frame::Frame;

pub(crate) fn encode(reply: &Frame, operation: &Operation, form: Form) -> Response {
    let label = |reply, command: &Command| match form {
        Form::Older => label(reply, command),
        Form::Newest => label_reply(label(reply, command), command).with_binary_apart(),
    };
    let stored = match (operation, Stored::from_frame(reply)) {
        (_, error) if reply.as_error().is_some() => error,
        (Operation::Single(command), stored) => label(stored, command),
        (Operation::Transaction(commands), stored) => label_last(stored, commands, label),
    };
    to_response(stored)
}

/// For what a subscriber is sent.
pub(crate) fn encode_message(frame: &Frame, form: Form) -> Response {
    match form {
        Form::Older => encode_plain(frame),
        Form::Newest => to_response(label_message(Stored::from_frame(frame)).with_binary_apart()),
    }
}

/// For a reply that holds no data of a user's.
pub(crate) fn encode_plain(frame: &Frame) -> Response {
    to_response(Stored::from_frame(frame))
}

/// A cassette shows only objects and arrays as JSON.
fn to_response(stored: Stored) -> Response {
    Response::new().with_chunk(match stored {
        Stored::Array(_) | Stored::Object(_) => stored.to_json(),
        scalar => scalar.tagged("value").to_json(),
    })
}

/// A reply counts only if its response has ended well.
pub(crate) fn of(response: Response) -> Result<Frame, Error> {
    match response.error {
        Some(failure) => Err(failure.into()),
        None => decode(&response.body()),
    }
}

pub(crate) fn decode(chunk: &[u8]) -> Result<Frame, Error> {
    let frame = Stored::from_json(chunk).and_then(|stored| stored.to_frame());
    frame.ok_or_else(|| {
        let report = "the response is no Redis reply, such as {\"value\": \"Ada\"} or \
                      {\"status\": \"OK\"}. Check the edit, stub, `drop` or `keep` that made it.";
        Error::new(ErrorKind::Corrupt, report)
    })
}

fn label(reply: Stored, command: &Command) -> Stored {
    let arguments = &command.arguments[..];
    match (command.name.as_str(), arguments) {
        ("GET" | "GETDEL" | "GETEX" | "GETSET", [key, ..]) => reply.of_key(key),
        ("SET", [key, ..]) if matches!(reply, Stored::String(_)) => reply.of_key(key),
        ("MGET", _) => label_last(reply, arguments, Stored::of_key),
        ("HGET", [_, field]) => reply.of_field(field),
        ("HGETDEL" | "HGETEX" | "HMGET", _) => label_last(reply, arguments, Stored::of_field),
        ("CONFIG GET", _) => as_pairs(reply).with_passwords_labelled(),
        ("HGETALL", _) => as_pairs(reply),
        ("HKEYS" | "HVALS" | "KEYS" | "PUBSUB CHANNELS", _) => as_unordered(reply),
        ("SDIFF" | "SINTER" | "SMEMBERS" | "SUNION", _) => as_unordered(reply),
        ("HSCAN", _) if !command.has_option("NOVALUES") => label_page(reply, as_pairs),
        ("HSCAN" | "SCAN" | "SSCAN", _) => label_page(reply, as_unordered),
        ("XAUTOCLAIM" | "XCLAIM" | "XRANGE" | "XREAD" | "XREADGROUP" | "XREVRANGE", _) => {
            label_stream_entries(reply)
        }
        ("INFO", _) => reply.tagged(INFO),
        _ => reply,
    }
}

/// Labels the items of an array that has one for each of the last of `names`.
fn label_last<T>(reply: Stored, names: &[T], label: impl Fn(Stored, &T) -> Stored) -> Stored {
    match reply {
        Stored::Array(items) if items.len() <= names.len() => {
            let names = &names[names.len() - items.len()..];
            let pairs = items.into_iter().zip(names);
            Stored::Array(pairs.map(|(item, name)| label(item, name)).collect())
        }
        other => other,
    }
}

/// Labels what follows the cursor in the reply to a scan.
fn label_page(mut reply: Stored, label: fn(Stored) -> Stored) -> Stored {
    if let Stored::Array(items) = &mut reply
        && let Some(page) = items.pop()
    {
        items.push(label(page));
    }
    reply
}

/// A stream's entry is an id and a list of fields and values, at a depth that varies.
fn label_stream_entries(reply: Stored) -> Stored {
    match reply {
        Stored::Array(items) => match &items[..] {
            [Stored::String(_), Stored::Array(fields)]
                if matches!(fields[..], [Stored::String(_), ..]) =>
            {
                label_page(Stored::Array(items), as_pairs)
            }
            _ => Stored::Array(items.into_iter().map(label_stream_entries).collect()),
        },
        Stored::Object(members) => {
            let label = |(name, value)| (name, label_stream_entries(value));
            Stored::Object(members.into_iter().map(label).collect())
        }
        other => other,
    }
}

fn as_pairs(reply: Stored) -> Stored {
    match &reply {
        Stored::Array(items) => Stored::object_of(items).unwrap_or(reply).tagged(PAIRS),
        _ => reply,
    }
}

fn as_unordered(reply: Stored) -> Stored {
    match reply {
        Stored::Array(_) => reply.tagged(UNORDERED),
        other => other,
    }
}
