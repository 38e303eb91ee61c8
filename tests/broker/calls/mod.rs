//! The path of a call: modes, responders, matching, queues and the verdict.

mod concurrency;
mod functions;
mod keys;
mod ledger;
mod matching;
mod modes;
mod order;
mod queues;
mod responders;
mod routing;
mod streams;
mod stubs;
mod verify;
