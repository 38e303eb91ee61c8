//! What a session has in place of a database: the broker, and behind it the real server.
//!
//! A client gets what was read back from an entry while recording too, so replay can't differ.

mod answer;
mod call;
mod connect;
mod history;
mod identity;
mod notifications;
mod purpose;
mod relay;
mod session_settings;
mod site;
mod sqlx_types;
mod starvation;
mod transaction;

pub(super) use call::{Call, Reply, action};
pub(super) use connect::Connecting;
pub(super) use identity::{Defaults, recorded_names};
pub(super) use purpose::Sql;
pub(super) use relay::Database;
pub(super) use site::Site;
