//! Redis, as its adapter records it. The action is a command, and the target its first argument.

use std::borrow::Cow;
use std::mem;
use std::time::Duration;

use serde_json::Value;

use super::injection::{Injection, Repetition};
use super::rules::{Protocol, Unnamed};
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

/// The commands whose arguments are members of a collection.
const MEMBER_COMMANDS: &str = "HDEL HGET LPUSH RPUSH SADD SISMEMBER SREM ZRANK ZREM ZSCORE";
/// Parts of the names of the commands that take amounts.
const AMOUNT_COMMANDS: &str = "BIT DECR EXPIRE INCR INDEX POP RANGE SCAN TRIM";
/// Parts of the names of the commands that give values. Any other number in a reply is a count.
const VALUE_COMMANDS: &str = "INCR EVAL FCALL MULTI GET POP MEMBERS RANGE";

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

/// The commands that add, take or count once more each time that they are sent.
const ACCUMULATING: &str = "\
    APPEND BLMOVE BLMPOP BLPOP BRPOP BRPOPLPUSH BZMPOP BZPOPMAX BZPOPMIN DECR DECRBY HINCRBY \
    HINCRBYFLOAT INCR INCRBY INCRBYFLOAT LINSERT LMOVE LMPOP LPOP LPUSH LPUSHX PUBLISH RPOP \
    RPOPLPUSH RPUSH RPUSHX SPOP SPUBLISH XADD ZINCRBY ZMPOP ZPOPMAX ZPOPMIN \
    JSON.ARRAPPEND JSON.NUMINCRBY";

/// The commands whose reply may be held back until another client acts. So may that of `XREAD`.
const BLOCKING: &str = "BLMOVE BLMPOP BLPOP BRPOP BRPOPLPUSH BZMPOP BZPOPMAX BZPOPMIN WAIT WAITAOF";

/// Half of the time that redis-rs gives a reply.
const LONGEST_HOLD: Duration = Duration::from_millis(250);

/// The reply of a server that has just restarted.
const LOADING: &str = r#"{"error":"LOADING Redis is loading the dataset in memory"}"#;

/// The rules for Redis.
pub(super) struct Redis;

impl Protocol for Redis {
    fn unnamed_values(&self, request: &Request) -> [Unnamed; 2] {
        let has = |parts: &str| parts.split(' ').any(|part| request.action.contains(part));
        let arguments = if MEMBER_COMMANDS
            .split(' ')
            .any(|name| name == request.action)
        {
            Unnamed::Id
        } else if has(AMOUNT_COMMANDS) {
            Unnamed::Amount
        } else {
            Unnamed::Anything
        };
        let answers = if has(VALUE_COMMANDS) {
            Unnamed::Anything
        } else {
            Unnamed::Amount
        };
        [arguments, answers]
    }

    fn is_batch(&self, request: &Request) -> bool {
        request.action == TRANSACTION
    }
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

    /// So is the id of a JSON-RPC request that is put in a queue.
    fn carries_json_rpc(&self) -> bool {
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

    fn waits_for_others(&self, request: &Request) -> bool {
        if !may_wait(&request.action) {
            return false;
        }
        let has_block_option = || {
            request
                .body
                .windows(7)
                .any(|own| own.eq_ignore_ascii_case(b"\"BLOCK\""))
        };
        BLOCKING.split(' ').any(|name| name == request.action)
            || (request.action.starts_with("XREAD")
                && (request.target.eq_ignore_ascii_case("BLOCK") || has_block_option()))
    }

    fn longest_hold(&self, request: &Request) -> Option<Duration> {
        (!self.waits_for_others(request)).then_some(LONGEST_HOLD)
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

    /// A timeout would tell a client no more than a lost answer does.
    fn fail(&self, fault: Injection, request: &Request, recorded: &Response) -> Option<Response> {
        let is_subscription = request.action.ends_with("SUBSCRIBE");
        match fault {
            Injection::Refused | Injection::Lost => fault.in_messages(recorded),
            Injection::CutShort if is_subscription => fault.in_messages(recorded),
            Injection::Unavailable if !is_subscription => Some(Response::new().with_chunk(LOADING)),
            _ => None,
        }
    }

    fn is_failure(&self, response: &Response) -> bool {
        let reply: Value = serde_json::from_slice(&response.body()).unwrap_or_default();
        response.error.is_some() || reply.get("error").is_some()
    }

    fn repetition(&self, request: &Request) -> Repetition {
        let commands = match request.action.as_str() {
            TRANSACTION => &request.target,
            command => command,
        };
        let mut commands = commands.split(COMMAND_SEPARATOR);
        if commands.clone().any(accumulates) {
            Repetition::Harmful
        } else if commands.any(is_script) {
            Repetition::Unknown
        } else {
            Repetition::Harmless
        }
    }
}

/// Whether a command's name leaves it open that it waits for others. This is asked several times
/// for each call, so it is quick.
pub(crate) fn may_wait(command: &str) -> bool {
    matches!(command.as_bytes(), [b'B' | b'W' | b'X', ..])
}

fn accumulates(command: &str) -> bool {
    ACCUMULATING.split(' ').any(|known| known == command)
}

fn is_script(command: &str) -> bool {
    matches!(command, "EVAL" | "EVALSHA" | "FCALL")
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
