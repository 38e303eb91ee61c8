//! Reading and editing bodies, whatever is nested in whatever.

#[path = "../support/mod.rs"]
mod support;

mod framing;
mod json;
mod limits;
mod protobuf;
