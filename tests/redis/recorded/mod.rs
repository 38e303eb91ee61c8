//! Tests of a real server's behaviour. To record them, set `REDIS_URL` to an empty Redis 7.

mod blocking;
mod commands;
mod members;
mod packed;
mod scripts;
mod subscriptions;
mod transactions;

use redis::Client;
use replay_runtime::redis::Server;
use replay_runtime::secret;

/// A client that speaks this version of RESP.
fn client(version: u8) -> Client {
    let server = Server::start(&secret("REDIS_URL")).unwrap();
    Client::open(format!("{}?protocol={version}", server.url())).unwrap()
}
