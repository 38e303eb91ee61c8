//! The ids of clients. A real one differs on each run, so a client gets a number of ours, and a
//! command that names one is sent with the real id.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use bytes::Bytes;

use super::greeting::CLIENT_ID;
use crate::host::lock;
use crate::wire::redis::resp::command::{Command, parse};

/// The real id for each one that has been given out, if calls go live.
#[derive(Clone, Default)]
pub(super) struct ClientIds(Arc<Mutex<HashMap<i64, Option<i64>>>>);

impl ClientIds {
    /// The id for the next client that asks.
    pub(super) fn add(&self, real: Option<i64>) -> i64 {
        let mut ids = lock(&self.0);
        let id = CLIENT_ID - 1 - ids.len() as i64;
        ids.insert(id, real);
        id
    }

    pub(super) fn make_real(&self, command: &mut Command) {
        if matches!(
            &command.name[..],
            "CLIENT UNBLOCK" | "CLIENT KILL" | "CLIENT LIST"
        ) {
            for argument in &mut command.arguments {
                if let Some(real) = parse(argument).and_then(|id| *lock(&self.0).get(&id)?) {
                    *argument = Bytes::from(real.to_string());
                }
            }
        }
    }
}
