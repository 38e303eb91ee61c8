//! Redis, as its adapter records it. The action is a command, and the target its first argument.

use std::borrow::Cow;
use std::mem;

use serde_json::Value;

use super::rules::Protocol;
use crate::exchange::{Request, Response};
use crate::syntax::url::Target;

/// Not `redis`: programs use that name for calls of their own, which keep the generic rules.
pub(crate) const NAME: &str = "redis-wire";

/// The action of `MULTI` to `EXEC`. Its target lists the commands between.
pub(crate) const TRANSACTION: &str = "MULTI";
pub(crate) const COMMAND_SEPARATOR: &str = ", ";
/// The action of the entry that holds the database and RESP version of a server's URL.
pub(crate) const URL_OPTIONS: &str = "URL";

// The members that mark a reply's order as meaningless.
pub(crate) const SET: &str = "set";
pub(crate) const UNORDERED: &str = "unordered";
/// The member that holds the reply to `INFO`.
pub(crate) const INFO: &str = "info";

/// The commands that change no data, apart from those whose name ends in `_RO` or `SUBSCRIBE`.
const READS: &str = "\
    BITCOUNT BITPOS COMMAND DBSIZE DUMP ECHO EXISTS EXPIRETIME GEODIST GEOHASH GEOPOS GEOSEARCH \
    GET GETBIT GETRANGE HEXISTS HEXPIRETIME HGET HGETALL HKEYS HLEN HMGET HPEXPIRETIME HPTTL \
    HRANDFIELD HSCAN HSTRLEN HTTL HVALS INFO KEYS LASTSAVE LCS LINDEX LLEN LPOS LRANGE MGET \
    OBJECT PEXPIRETIME PFCOUNT PING PTTL PUBSUB RANDOMKEY ROLE SCAN SCARD SDIFF SELECT SINTER \
    SINTERCARD SISMEMBER SMEMBERS SMISMEMBER SRANDMEMBER SSCAN STRLEN SUBSTR SUNION TIME TOUCH \
    TTL TYPE UNWATCH WAIT WAITAOF WATCH XINFO XLEN XPENDING XRANGE XREAD XREVRANGE ZCARD ZCOUNT \
    ZDIFF ZINTER ZINTERCARD ZLEXCOUNT ZMSCORE ZRANDMEMBER ZRANGE ZRANGEBYLEX ZRANGEBYSCORE ZRANK \
    ZREVRANGE ZREVRANGEBYLEX ZREVRANGEBYSCORE ZREVRANK ZSCAN ZSCORE ZUNION \
    FT.AGGREGATE FT.INFO FT.SEARCH JSON.GET JSON.MGET JSON.TYPE";

/// The subcommands that change no data, of commands that have others which do.
const READING_SUBCOMMANDS: &[&str] = &[
    "ACL WHOAMI",
    "CLIENT INFO",
    "CLIENT LIST",
    "CONFIG GET",
    "FUNCTION LIST",
    "MEMORY USAGE",
    "SCRIPT EXISTS",
    "SCRIPT LOAD",
];

/// The rules for Redis.
pub(super) struct Redis;

impl Protocol for Redis {
    fn title(&self, request: &Request) -> String {
        format!("redis {} {}", request.action, request.target)
    }

    fn action_noun(&self) -> &'static str {
        "command"
    }

    fn path_noun(&self) -> &'static str {
        "key"
    }

    fn split_target<'a>(&self, target: &'a str) -> Target<'a> {
        Target::opaque(target)
    }

    /// An idempotency key that is written to Redis is data like any other.
    fn is_volatile_field(&self, _: &[u8]) -> bool {
        false
    }

    fn steady_response<'r>(&self, response: &'r Response) -> Cow<'r, Response> {
        let mut response = response.clone();
        for chunk in &mut response.chunks {
            if let Ok(mut reply) = serde_json::from_slice(chunk) {
                steady(&mut reply);
                *chunk = reply.to_string().into();
            }
        }
        Cow::Owned(response)
    }

    fn mutates(&self, request: &Request) -> bool {
        match request.action.as_str() {
            URL_OPTIONS => false,
            TRANSACTION => !request
                .target
                .split_terminator(COMMAND_SEPARATOR)
                .all(only_reads),
            command => !only_reads(command),
        }
    }

    /// Replayed writes never reach the server, so a new call would find it in another state.
    fn allows_auto(&self) -> bool {
        false
    }

    /// A message may arrive before or after its subscriber's next command.
    fn is_duplex(&self) -> bool {
        true
    }

    /// A subscription has no end but the one that its client gives it.
    fn shows_its_end(&self, response: &Response) -> bool {
        !response.chunks.is_empty()
    }

    /// The host is no part of a request.
    fn has_destination(&self) -> bool {
        false
    }
}

fn only_reads(command: &str) -> bool {
    let family = command.split(' ').next().unwrap_or_default();
    command.ends_with("_RO")
        || command.ends_with("SUBSCRIBE")
        || READING_SUBCOMMANDS.contains(&command)
        || READS.split(' ').any(|read| read == family)
}

/// Takes out of a reply what changes each time a server starts: the order of its hash tables, and
/// all of `INFO` but the version.
fn steady(reply: &mut Value) {
    match reply {
        Value::Array(items) => items.iter_mut().for_each(steady),
        Value::Object(members) => {
            let mut sorted: Vec<_> = mem::take(members).into_iter().collect();
            // The user's build may have serde_json keep the order of members.
            sorted.sort_by(|(one, _), (other, _)| one.cmp(other));
            for (name, value) in &mut sorted {
                steady(value);
                match (name.as_str(), value) {
                    (SET | UNORDERED, Value::Array(items)) => {
                        items.sort_by_cached_key(Value::to_string);
                    }
                    (INFO, info) => keep_version(info),
                    _ => {}
                }
            }
            members.extend(sorted);
        }
        _ => {}
    }
}

fn keep_version(info: &mut Value) {
    let text = info.to_string();
    let mut lines = text.split("\\r\\n");
    if let Some(version) = lines.find(|line| line.starts_with("redis_version:")) {
        *info = version.into();
    }
}
