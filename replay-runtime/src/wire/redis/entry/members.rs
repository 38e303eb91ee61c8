//! A key's name for the members of its set, list or hash, as in `SADD api_keys …`.
//!
//! Only a key that may be a secret's labels them, since a collection may have thousands.

use bytes::Bytes;

use super::stored::{BASE64, FIELD, MAP, PAIRS, Stored};
use crate::protocol::redis::{SET, UNORDERED};
use crate::protocol::telling::telling_segment;
use crate::wire::redis::resp::command::Command;

/// The last words of a hash's fields that say something about a secret.
const DESCRIPTIONS: &str =
    "at count created email expires host id name owner scope time type updated url user username";
/// The fields that hold the secret itself, in a hash such as `otp:ada`.
const CONTENTS: &str = "code data key value";

/// Whether the argument at `index` is a member of such a key.
pub(super) fn is_secret_member(command: &Command, index: usize) -> bool {
    let arguments = &command.arguments;
    let is_member = match command.name.as_str() {
        "BF.ADD" | "BF.EXISTS" | "LPUSH" | "LPUSHX" | "PFADD" | "PUBLISH" | "RPUSH" | "RPUSHX"
        | "SADD" | "SISMEMBER" | "SMISMEMBER" | "SPUBLISH" | "SREM" | "ZMSCORE" | "ZREM"
        | "ZSCORE" => index >= 1,
        "LPOS" | "ZRANK" | "ZREVRANK" => index == 1,
        "JSON.SET" | "LREM" | "LSET" | "RESTORE" | "SETRANGE" | "SMOVE" | "ZINCRBY" => index == 2,
        "LINSERT" => index >= 2,
        // Options come first, and then a score before each member.
        "ZADD" => {
            index >= 2 && (arguments.len() - index) % 2 == 1 && is_score(&arguments[index - 1])
        }
        _ => false,
    };
    is_member && telling_segment(&arguments[0]).is_some()
}

fn is_score(argument: &[u8]) -> bool {
    str::from_utf8(argument).is_ok_and(|text| text.parse::<f64>().is_ok())
}

/// Labels the members in a reply, which has its other labels already.
pub(super) fn label_reply(reply: Stored, command: &Command) -> Stored {
    let Some(key) = command.arguments.first() else {
        return reply;
    };
    let name = command.name.as_str();
    let has_scores = command.has_option("WITHSCORES")
        || name.contains("ZPOP")
        || name.contains("ZMPOP")
        || name == "ZSCAN";
    let members = |reply, key: &Bytes| match telling_segment(key) {
        Some(_) => label_members(reply, key, has_scores),
        None => reply,
    };
    match (name, reply) {
        ("HGET" | "HGETALL" | "HGETDEL" | "HGETEX" | "HMGET" | "HSCAN", reply) => {
            label_fields(reply, key)
        }
        ("HVALS", reply) if is_plural(key) => members(reply, key),
        // These answer with a cursor, or with the key that had something, and then the members.
        (
            "BLMPOP" | "BLPOP" | "BRPOP" | "BZMPOP" | "BZPOPMAX" | "BZPOPMIN" | "LMPOP" | "SSCAN"
            | "ZMPOP" | "ZSCAN",
            Stored::Array(mut items),
        ) => {
            if let [Stored::String(first), second, ..] = &mut items[..] {
                let key = if name.ends_with("SCAN") { key } else { &*first };
                *second = members(std::mem::replace(second, Stored::Null), key);
            }
            Stored::Array(items)
        }
        (
            "BLMOVE" | "BRPOPLPUSH" | "DUMP" | "GETRANGE" | "JSON.GET" | "LINDEX" | "LMOVE"
            | "LPOP" | "LRANGE" | "RPOP" | "RPOPLPUSH" | "SDIFF" | "SINTER" | "SMEMBERS" | "SPOP"
            | "SRANDMEMBER" | "SUNION" | "ZPOPMAX" | "ZPOPMIN" | "ZRANDMEMBER" | "ZRANGE"
            | "ZRANGEBYLEX" | "ZRANGEBYSCORE" | "ZREVRANGE" | "ZREVRANGEBYLEX" | "ZREVRANGEBYSCORE",
            reply,
        ) => members(reply, key),
        (_, reply) => reply,
    }
}

/// Labels the payload of a published message with its channel.
pub(super) fn label_message(mut message: Stored) -> Stored {
    if message.has_tag(&["push"]) {
        return message.map_members(|_, inner| label_message(inner));
    }
    if let Stored::Array(items) = &mut message
        && let [Stored::String(kind), .., Stored::String(channel), payload] = &mut items[..]
        && kind.ends_with(b"message")
        && telling_segment(channel).is_some()
    {
        *payload = std::mem::replace(payload, Stored::Null).of_key(channel);
    }
    message
}

fn label_members(reply: Stored, key: &Bytes, has_scores: bool) -> Stored {
    match reply {
        Stored::Array(items) => {
            let label = |(index, item)| match item {
                Stored::String(_) if has_scores && index % 2 == 1 => item,
                _ => label_members(item, key, has_scores),
            };
            Stored::Array(items.into_iter().enumerate().map(label).collect())
        }
        Stored::String(_) => reply.of_key(key),
        _ if reply.has_tag(&[BASE64]) => reply.of_key(key),
        _ if reply.has_tag(&[SET, UNORDERED]) => {
            reply.map_members(|_, inner| label_members(inner, key, has_scores))
        }
        _ => reply,
    }
}

/// Labels those values of a hash that its key names: each of `api_keys`, and `code` of `otp:ada`.
pub(super) fn label_fields(stored: Stored, key: &Bytes) -> Stored {
    let label = |field: &Bytes, value: Stored| {
        let field = String::from_utf8_lossy(field).to_ascii_lowercase();
        let last = field.rsplit(['_', '-']).next().unwrap_or_default();
        let is_named = CONTENTS.split(' ').any(|own| own == field)
            || (is_plural(key) && !DESCRIPTIONS.split(' ').any(|own| own == last));
        if is_named {
            label_members(value, key, false)
        } else {
            value
        }
    };
    match stored {
        _ if telling_segment(key).is_none() => stored,
        Stored::Array(items) => Stored::Array(
            items
                .into_iter()
                .map(|item| label_fields(item, key))
                .collect(),
        ),
        _ if stored.has_tag(&[FIELD, MAP, PAIRS]) => {
            stored.map_members(|_, fields| fields.map_members(label))
        }
        _ => stored,
    }
}

fn is_plural(key: &[u8]) -> bool {
    telling_segment(key).is_some_and(|segment| segment.ends_with(['s', 'S']))
}
