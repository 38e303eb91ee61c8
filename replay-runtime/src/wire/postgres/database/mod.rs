//! What a session has in place of a database: the broker, and behind it the real server.
//!
//! A client gets what was read back from an entry while recording too, so replay can't differ.

mod answer;
pub(crate) mod cluster;
mod connect;
mod identity;
mod notifications;
mod purpose;
mod relay;
pub(crate) mod revisions;
mod session_settings;
mod sqlx_types;
pub(crate) mod step;
pub(crate) mod transaction;

pub(super) use cluster::Cluster;
pub(super) use connect::Connecting;
pub(super) use identity::{Defaults, recorded_names};
pub(super) use purpose::Sql;
pub(super) use relay::Database;
pub(super) use step::{Reply, Step, action};
