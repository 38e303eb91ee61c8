//! Values that are new on every run, and calls that carry them.

use std::time::{SystemTime, UNIX_EPOCH};

use replay_runtime::{Broker, Client, Request, Response};
use serde_json::Value;

use crate::support::messages::{json_of, pieces};
use crate::support::tape::Tape;

pub fn generating(items: &'static [&'static str]) -> Tape {
    Tape::new().with(move |builder| builder.generated(items))
}

pub fn new_id() -> String {
    uuid::Uuid::new_v4().to_string()
}

pub fn now_millis() -> u64 {
    let since_epoch = SystemTime::now().duration_since(UNIX_EPOCH).unwrap();
    since_epoch.as_millis() as u64
}

/// Makes one call, which the service would answer with `live`, and gives the JSON of its answer.
#[track_caller]
pub fn call(request: Request, live: Response) -> Value {
    let client = Client::new(move |_: &Request| Ok(pieces(&live)));
    let client = client.with_broker(Broker::current().unwrap());
    json_of(&client.send(request).unwrap())
}
