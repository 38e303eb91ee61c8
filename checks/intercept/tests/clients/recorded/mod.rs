//! Each of these records one cassette, and replays it.

mod children;
mod grpc;
mod libraries;
