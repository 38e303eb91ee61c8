//! What a session has in place of a database: the broker, and behind it the real server.
//!
//! A client gets what was read back from an entry while recording too, so replay can't differ.

mod changes;
mod cluster;
mod columns;
mod identity;
mod notifications;
mod purpose;
mod relay;
mod reported;
mod sqlx_types;
mod step;
mod tables;

pub(super) use cluster::Cluster;
pub(super) use identity::login_request;
pub(super) use purpose::Sql;
pub(super) use relay::Database;
pub(super) use step::{Reply, Step, action};
