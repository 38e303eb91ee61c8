//! The answer to `HELLO`, in which a server describes itself.

use crate::wire::redis::resp::frame::{Aggregate, Frame, Version};

/// No real client has this id, so a `CLIENT KILL` that names it harms none.
pub(super) const CLIENT_ID: i64 = i32::MAX as i64;

/// A module's `name` and `ver`, each with its value.
const MODULE_FIELDS: usize = 4;

/// For a cassette that has none.
pub(super) fn usual(version: Version) -> Frame {
    let fields = [
        ("server", Frame::bulk("redis")),
        ("version", Frame::bulk("7.0.0")),
        ("proto", Frame::Integer(version.number())),
        ("id", Frame::Integer(CLIENT_ID)),
        ("mode", Frame::bulk("standalone")),
        ("role", Frame::bulk("master")),
        ("modules", Frame::array(Vec::new())),
    ];
    let fields = fields.map(|(name, value)| [Frame::bulk(name), value]);
    Frame::Aggregate(Aggregate::Map, fields.concat())
}

/// A real one, without what differs between connections and restarts. `None` if it has no fields.
pub(super) fn stable(real: Frame) -> Option<Frame> {
    let Frame::Aggregate(kind, mut fields) = real else {
        return None;
    };
    for field in fields.chunks_mut(2) {
        match field {
            [name, id] if *name == Frame::bulk("id") => *id = Frame::Integer(CLIENT_ID),
            [name, Frame::Aggregate(_, modules)] if *name == Frame::bulk("modules") => {
                for module in modules.iter_mut() {
                    // Its path and its arguments follow, and those may hold a password.
                    if let Frame::Aggregate(_, fields) = module {
                        fields.truncate(MODULE_FIELDS);
                    }
                }
                modules.sort_by_cached_key(|module| format!("{module:?}"));
            }
            _ => {}
        }
    }
    Some(Frame::Aggregate(kind, fields))
}
