//! An operation as the broker's request, and back.
//!
//! The action is the command, the target is its first argument, and the body is a JSON array of
//! the others. Values are labelled with their key or field, so that a password is known for one.

use std::collections::HashSet;

use bytes::Bytes;

use super::members::{is_secret_member, label_fields};
use super::stored::{Form, NX, PAIRS, PASSWORD, Stored};
use crate::exchange::{Error, ErrorKind, Request};
use crate::protocol::redis::{COMMAND_SEPARATOR, NAME, TRANSACTION};
use crate::wire::redis::resp::command::{Command, Operation};
use crate::wire::redis::resp::frame::{Frame, Version};
use crate::wire::redis::session::state::Setup;

pub(crate) fn encode(operation: &Operation, setup: &Setup) -> Request {
    encode_as(operation, setup, Form::Newest)
}

pub(crate) fn encode_as(operation: &Operation, setup: &Setup, form: Form) -> Request {
    let mut request = match operation {
        Operation::Single(command) => encode_single(command, form),
        Operation::Transaction(commands) => encode_transaction(commands, form),
    };
    if setup.database != 0 {
        request = request.with_header("database", setup.database.to_string());
    }
    if setup.version == Version::Resp3 {
        request = request.with_header("resp", "3");
    }
    request
}

pub(crate) fn encode_command(command: &Command) -> Request {
    encode_single(command, Form::Newest)
}

fn encode_single(command: &Command, form: Form) -> Request {
    let mut arguments = labelled_arguments(command, form);
    let is_code = matches!(command.name.as_str(), "EVAL" | "EVAL_RO" | "FUNCTION LOAD");
    let mut target = String::new();
    if !is_code
        && let Some(Stored::String(first)) = arguments.first()
        && !first.is_empty()
    {
        target = String::from_utf8_lossy(first).into_owned();
        arguments.remove(0);
    }
    with_items(Request::new(NAME, &command.name, target), arguments, form)
}

/// The target names each kind of command in it, for titles and for `read_only`.
fn encode_transaction(commands: &[Command], form: Form) -> Request {
    let mut names = Vec::new();
    let mut named = HashSet::new();
    let mut items = Vec::new();
    for command in commands {
        if named.insert(&command.name) {
            names.push(command.name.as_str());
        }
        let mut words = vec![Stored::String(command.name.clone().into())];
        words.extend(labelled_arguments(command, form));
        items.push(Stored::Array(words));
    }
    let request = Request::new(NAME, TRANSACTION, names.join(COMMAND_SEPARATOR));
    with_items(request, items, form)
}

fn with_items(request: Request, items: Vec<Stored>, form: Form) -> Request {
    if items.is_empty() {
        return request;
    }
    request.with_body(match form {
        Form::Older => Stored::Array(items).to_json(),
        Form::Newest => Stored::Array(items).with_binary_apart().to_json(),
    })
}

fn labelled_arguments(command: &Command, form: Form) -> Vec<Stored> {
    let arguments = &command.arguments;
    let label = |(index, argument)| {
        let value = Stored::bytes(argument);
        match (command.name.as_str(), index) {
            // A lock's token is made up, and a selector must reach it and no other value.
            ("SET", 1) if arguments[2..].iter().any(is_nx) => {
                value.of_key(&arguments[0]).tagged(NX)
            }
            ("SETNX", 1) => value.of_key(&arguments[0]).tagged(NX),
            ("APPEND" | "GETSET" | "SET", 1) | ("PSETEX" | "SETEX", 2) => {
                value.of_key(&arguments[0])
            }
            ("MSET" | "MSETNX", _) if index % 2 == 1 => value.of_key(&arguments[index - 1]),
            _ if form == Form::Newest && is_secret_member(command, index) => {
                value.of_key(&arguments[0])
            }
            _ if is_password(command, index) => value.tagged(PASSWORD),
            _ => value,
        }
    };
    let mut labelled: Vec<Stored> = arguments.iter().enumerate().map(label).collect();
    if let Some(start) = start_of_pairs(command).filter(|start| *start < labelled.len())
        && let Some(pairs) = Stored::object_of(&labelled[start..])
    {
        labelled.truncate(start);
        labelled.push(match command.name.as_str() {
            "CONFIG SET" => pairs.with_passwords_labelled().tagged(PAIRS),
            _ if form == Form::Newest => label_fields(pairs.tagged(PAIRS), &arguments[0]),
            _ => pairs.tagged(PAIRS),
        });
    }
    labelled
}

fn is_nx(option: &Bytes) -> bool {
    option.eq_ignore_ascii_case(b"NX")
}

fn is_password(command: &Command, index: usize) -> bool {
    let follows = |distance: usize, option: &str| {
        let earlier = index.checked_sub(distance).map(|at| &command.arguments[at]);
        earlier.is_some_and(|earlier| earlier.eq_ignore_ascii_case(option.as_bytes()))
    };
    match command.name.as_str() {
        "ACL SETUSER" => matches!(
            command.arguments[index][..],
            [b'>' | b'<' | b'#' | b'!', ..]
        ),
        "MIGRATE" => follows(1, "AUTH") || follows(2, "AUTH2"),
        _ => false,
    }
}

/// Where the fields and values that end a command start. As an object, they match in any order.
fn start_of_pairs(command: &Command) -> Option<usize> {
    let arguments = &command.arguments;
    match command.name.as_str() {
        "CONFIG SET" => Some(0),
        "HMSET" | "HSET" | "HSETNX" => Some(1),
        // They follow `FIELDS` and their number.
        "HSETEX" => (1..arguments.len())
            .find(|index| arguments[*index].eq_ignore_ascii_case(b"FIELDS"))
            .map(|index| index + 2),
        "XADD" => index_of_stream_id(arguments).map(|index| index + 1),
        _ => None,
    }
}

/// In `XADD`, the id follows the key and any options.
fn index_of_stream_id(arguments: &[Bytes]) -> Option<usize> {
    let mut index = 1;
    loop {
        index += match &arguments.get(index)?.to_ascii_uppercase()[..] {
            b"ACKED" | b"DELREF" | b"KEEPREF" | b"NOMKSTREAM" => 1,
            b"MAXLEN" | b"MINID" if matches!(&arguments.get(index + 1)?[..], b"=" | b"~") => 3,
            b"LIMIT" | b"MAXLEN" | b"MINID" => 2,
            _ => return Some(index),
        };
    }
}

/// What to send for a request. Under `verify`, the broker has put today's values in it.
pub(crate) fn decode(request: &Request) -> Result<Operation, Error> {
    let unreadable = || Error::new(ErrorKind::Uninspectable, "this is no Redis command");
    let items = match Stored::from_json(&request.body) {
        Some(Stored::Array(items)) => items,
        _ if request.body.is_empty() => Vec::new(),
        _ => return Err(unreadable()),
    };
    if request.action == TRANSACTION {
        let commands: Option<_> = items.iter().map(decode_queued).collect();
        return commands.map(Operation::Transaction).ok_or_else(unreadable);
    }
    let target = Some(request.target.clone()).filter(|target| !target.is_empty());
    let others = decode_arguments(&items).ok_or_else(unreadable)?;
    let arguments = target.map(Bytes::from).into_iter().chain(others);
    Ok(Operation::Single(Command::new(&request.action, arguments)))
}

fn decode_queued(words: &Stored) -> Option<Command> {
    let Stored::Array(words) = words else {
        return None;
    };
    let [Stored::String(name), arguments @ ..] = &words[..] else {
        return None;
    };
    let name = str::from_utf8(name).ok()?;
    Some(Command::new(name, decode_arguments(arguments)?))
}

fn decode_arguments(items: &[Stored]) -> Option<Vec<Bytes>> {
    let mut frames = Vec::new();
    for item in items {
        match item.to_frame()? {
            Frame::Aggregate(_, pairs) => frames.extend(pairs),
            frame => frames.push(frame),
        }
    }
    let bytes = |frame| match frame {
        Frame::Scalar(_, bytes) => Some(bytes),
        _ => None,
    };
    frames.into_iter().map(bytes).collect()
}
