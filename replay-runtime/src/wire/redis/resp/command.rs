//! What a client asks for.

use std::str::FromStr;

use bytes::Bytes;

use super::frame::{Frame, Version};

/// The commands whose second word is part of their name.
const CONTAINERS: &[&str] = &[
    "ACL", "CLIENT", "CLUSTER", "COMMAND", "CONFIG", "FUNCTION", "LATENCY", "MEMORY", "MODULE",
    "OBJECT", "PUBSUB", "SCRIPT", "SLOWLOG", "XGROUP", "XINFO",
];

/// One command.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Command {
    /// In upper case, with its subcommand: `GET`, `CONFIG GET`.
    pub(crate) name: String,
    pub(crate) arguments: Vec<Bytes>,
}

/// What one entry of a cassette is for.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Operation {
    Single(Command),
    /// The commands between `MULTI` and `EXEC`.
    Transaction(Vec<Command>),
}

impl Command {
    pub(crate) fn new(name: &str, arguments: impl IntoIterator<Item = Bytes>) -> Self {
        Self {
            name: name.to_owned(),
            arguments: arguments.into_iter().collect(),
        }
    }

    /// `None` if the first word can't be a command's name.
    pub(crate) fn from_words(words: Vec<Bytes>) -> Option<Self> {
        let mut words = words.into_iter().peekable();
        let mut name = as_name(&words.next()?)?;
        if CONTAINERS.contains(&name.as_str())
            && let Some(subcommand) = words.peek().and_then(|word| as_name(word))
        {
            name = format!("{name} {subcommand}");
            words.next();
        }
        Some(Self::new(&name, words))
    }

    pub(crate) fn write(&self, out: &mut Vec<u8>) {
        let name = self.name.split(' ').map(str::to_owned).map(Frame::bulk);
        let arguments = self.arguments.iter().cloned().map(Frame::bulk);
        Frame::array(name.chain(arguments).collect()).write(Version::Resp2, out);
    }

    pub(crate) fn has_option(&self, option: &str) -> bool {
        let mut arguments = self.arguments.iter();
        arguments.any(|argument| argument.eq_ignore_ascii_case(option.as_bytes()))
    }
}

pub(crate) fn parse<T: FromStr>(argument: &[u8]) -> Option<T> {
    str::from_utf8(argument).ok()?.parse().ok()
}

fn as_name(word: &[u8]) -> Option<String> {
    let is_name_byte = |byte: &u8| byte.is_ascii_alphanumeric() || b"._-".contains(byte);
    let is_name = !word.is_empty() && word.iter().all(is_name_byte);
    is_name.then(|| String::from_utf8_lossy(word).to_ascii_uppercase())
}
