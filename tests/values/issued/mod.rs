//! Values that a service issues and the client sends back, such as the id of a new item.

mod polls;
mod programs;
mod renewal;
mod verify;

use replay_runtime::Request;

use crate::support::messages::request;

const OLD: &str = "7f3a91c0-52d4-4b1e-9a77-0be47d52a118";
const NEW: &str = "c41d08be-9f27-4c63-8d15-6a2e90b3f7d4";

fn delete(path: &str) -> Request {
    request("DELETE", path)
}
