//! The state of a client's connection, and the commands that only change or show it.
//!
//! Their usual answers are given here, and never stored: how often a client sends them depends on its pool,
//! and they hold its password.

use bytes::Bytes;

use super::greeting::{self, CLIENT_ID};
use crate::wire::redis::resp::command::{Command, Operation, parse};
use crate::wire::redis::resp::frame::{Frame, Version};

/// What a connection to the real server must be brought to, before it takes a client's command.
#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) struct Setup {
    pub(crate) database: u32,
    pub(crate) version: Version,
    /// The arguments of `AUTH`, if there was one.
    pub(crate) credentials: Vec<Bytes>,
}

/// What is to be done about a command.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Next {
    Reply(Frame),
    /// Make the call, or replay it.
    Call(Operation),
    /// A transaction has ended without running: stop watching keys, and reply.
    Discard(Frame),
    /// Stop watching keys and end any subscription.
    Reset,
    Quit,
    /// The command can't be recorded, for this reason.
    Refuse(&'static str),
}

/// Whether a connection has a subscription, which in RESP2 rules out most commands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Subscribed {
    Yes,
    No,
}

/// What the server would know about one client.
#[derive(Default)]
pub(crate) struct Session {
    pub(crate) setup: Setup,
    name: Option<Bytes>,
    transaction: Transaction,
}

/// How far `MULTI` has come.
#[derive(Default)]
enum Transaction {
    #[default]
    None,
    Queuing(Vec<Command>),
    /// A command was rejected, so `EXEC` will fail.
    Failed,
}

impl Session {
    pub(crate) fn receive(&mut self, command: Command, subscribed: Subscribed) -> Next {
        let name = command.name.as_str();
        let is_restricted = subscribed == Subscribed::Yes && self.setup.version == Version::Resp2;
        if let Some(reason) = refusal(&command) {
            self.fail_transaction();
            return Next::Refuse(reason);
        }
        match (name, &command.arguments[..]) {
            ("QUIT", _) => Next::Quit,
            ("RESET", []) => {
                *self = Self::default();
                Next::Reset
            }
            _ if self.is_in_transaction() => self.queue(command),
            ("PING", [] | [_]) if is_restricted => {
                let message = command.arguments.first().cloned().unwrap_or_default();
                Next::Reply(Frame::array(vec![
                    Frame::bulk("pong"),
                    Frame::bulk(message),
                ]))
            }
            _ if is_restricted && !name.ends_with("SUBSCRIBE") => {
                Next::Reply(Frame::error(&format!(
                    "ERR Can't execute '{}': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / \
                     QUIT / RESET are allowed in this context",
                    name.to_ascii_lowercase()
                )))
            }
            _ => match self.answer(&command) {
                Some(reply) => Next::Reply(reply),
                None => Next::Call(Operation::Single(command)),
            },
        }
    }

    /// Follows a `SELECT` that a transaction has run.
    pub(crate) fn note_results(&mut self, commands: &[Command], results: &Frame) {
        for (command, result) in commands.iter().zip(results.items()) {
            if command.name == "SELECT" && result.as_error().is_none() {
                self.answer(command);
            }
        }
    }

    pub(crate) fn is_in_transaction(&self) -> bool {
        !matches!(self.transaction, Transaction::None)
    }

    pub(crate) fn fail_transaction(&mut self) {
        if let Transaction::Queuing(_) = self.transaction {
            self.transaction = Transaction::Failed;
        }
    }

    fn queue(&mut self, command: Command) -> Next {
        let reply = match command.name.as_str() {
            "EXEC" => {
                return match std::mem::take(&mut self.transaction) {
                    Transaction::Queuing(commands) => Next::Call(Operation::Transaction(commands)),
                    _ => Next::Discard(Frame::error(
                        "EXECABORT Transaction discarded because of previous errors.",
                    )),
                };
            }
            "DISCARD" => {
                self.transaction = Transaction::None;
                return Next::Discard(Frame::status("OK"));
            }
            "MULTI" => Frame::error("ERR MULTI calls can not be nested"),
            "WATCH" => Frame::error("ERR WATCH inside MULTI is not allowed"),
            name if matches!(name, "AUTH" | "HELLO") || name.ends_with("SUBSCRIBE") => {
                self.fail_transaction();
                return Next::Refuse("it is inside MULTI. Send it before or after");
            }
            _ => {
                if let Transaction::Queuing(commands) = &mut self.transaction {
                    commands.push(command);
                }
                Frame::status("QUEUED")
            }
        };
        Next::Reply(reply)
    }

    /// The reply, if it is not the real server's to give.
    fn answer(&mut self, command: &Command) -> Option<Frame> {
        match (command.name.as_str(), &command.arguments[..]) {
            ("PING", []) => return Some(Frame::status("PONG")),
            ("PING", [message]) => return Some(Frame::bulk(message.clone())),
            ("HELLO", arguments) => return Some(self.hello(arguments)),
            ("CLIENT ID", []) => return Some(Frame::Integer(CLIENT_ID)),
            ("CLIENT GETNAME", []) => {
                return Some(self.name.clone().map_or(Frame::Null, Frame::bulk));
            }
            ("EXEC" | "DISCARD", _) => {
                return Some(Frame::error(&format!("ERR {} without MULTI", command.name)));
            }
            ("AUTH", credentials @ ([_] | [_, _])) => self.setup.credentials = credentials.into(),
            ("SELECT", [database]) => match parse(database) {
                Some(database) => self.setup.database = database,
                None => return Some(Frame::error("ERR DB index is out of range")),
            },
            ("MULTI", []) => self.transaction = Transaction::Queuing(Vec::new()),
            ("CLIENT SETNAME", [name]) => {
                self.name = Some(name.clone()).filter(|name| !name.is_empty());
            }
            ("CLIENT SETINFO" | "CLIENT NO-EVICT" | "CLIENT NO-TOUCH", _) => {}
            ("CLIENT MAINT_NOTIFICATIONS" | "CLIENT CAPA" | "CLIENT REPLY", _) => {}
            ("AUTH" | "MULTI" | "PING" | "RESET" | "SELECT", _) => {
                return Some(Frame::error(&format!(
                    "ERR wrong number of arguments for '{}' command",
                    command.name.to_ascii_lowercase()
                )));
            }
            _ => return None,
        }
        Some(Frame::status("OK"))
    }

    fn hello(&mut self, arguments: &[Bytes]) -> Frame {
        let mut setup = self.setup.clone();
        setup.version = match arguments.first().map(|version| &version[..]) {
            None => setup.version,
            Some(b"2") => Version::Resp2,
            Some(b"3") => Version::Resp3,
            Some(_) => return Frame::error("NOPROTO unsupported protocol version"),
        };
        let mut options = arguments.get(1..).unwrap_or_default();
        while let [option, values @ ..] = options {
            options = match (&option.to_ascii_uppercase()[..], values) {
                (b"AUTH", [user, password, rest @ ..]) => {
                    setup.credentials = vec![user.clone(), password.clone()];
                    rest
                }
                (b"SETNAME", [name, rest @ ..]) => {
                    self.name = Some(name.clone());
                    rest
                }
                _ => return Frame::error("ERR Syntax error in HELLO option"),
            };
        }
        self.setup = setup;
        greeting::usual(self.setup.version)
    }
}

/// Whether a command is one call whatever came before it, and changes nothing of its connection.
pub(super) fn is_plain(command: &Command) -> bool {
    const OTHERS: &[&str] = &[
        "AUTH",
        "CLIENT",
        "COMMAND",
        "DISCARD",
        "EVALSHA",
        "EVALSHA_RO",
        "EVAL",
        "EVAL_RO",
        "EXEC",
        "HELLO",
        "INFO",
        "MULTI",
        "PING",
        "QUIT",
        "RESET",
        "SCRIPT",
        "SELECT",
        "UNWATCH",
        "WATCH",
    ];
    let family = command.name.split(' ').next().unwrap_or_default();
    !OTHERS.contains(&family) && !family.ends_with("SUBSCRIBE") && refusal(command).is_none()
}

fn refusal(command: &Command) -> Option<&'static str> {
    let family = command.name.split(' ').next().unwrap_or_default();
    match (family, command.name.as_str()) {
        ("ASKING" | "CLUSTER" | "READONLY" | "READWRITE" | "SENTINEL", _) => Some(NO_CLUSTER),
        (_, "CLIENT TRACKING") => Some("client-side caching is not supported. Turn it off"),
        (_, "CLIENT REPLY") if command.has_option("ON") => None,
        (_, "CLIENT REPLY" | "MONITOR" | "PSYNC" | "SCRIPT DEBUG" | "SYNC") => {
            Some("after it, a command no longer has one reply. Leave it out of the test")
        }
        _ => None,
    }
}

pub(crate) const NO_CLUSTER: &str = "Redis Cluster and Sentinel are not supported, as they send \
                                     the client to other addresses. Use a standalone server";
