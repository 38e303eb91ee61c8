//! What a changed call can't get away with, and what a value that changes between runs can.

mod advice;
mod credentials;
mod echoes;
mod generated;
mod headers;
mod mutations;
mod origins;
mod unordered;

use std::time::{SystemTime, UNIX_EPOCH};

use replay_runtime::{Broker, Client, Request, Response};
use serde_json::Value;

use crate::messages::{json_of, pieces};
use crate::support::tape::Tape;

fn generating(items: &'static [&'static str]) -> Tape {
    Tape::new().with(move |builder| builder.generated(items))
}

fn new_id() -> String {
    uuid::Uuid::new_v4().to_string()
}

fn now_millis() -> u64 {
    let since_epoch = SystemTime::now().duration_since(UNIX_EPOCH).unwrap();
    since_epoch.as_millis() as u64
}

/// Makes one call, which the service would answer with `live`, and gives the JSON of its answer.
#[track_caller]
fn call(request: Request, live: Response) -> Value {
    let client = Client::new(move |_: &Request| Ok(pieces(&live)));
    let client = client.with_broker(Broker::current().unwrap());
    json_of(&client.send(request).unwrap())
}
