//! Adapters for HTTP clients. Each is behind a feature, and all of them read and write the same
//! cassettes.
//!
//! A call that the broker refuses, such as a miss, gets `500 Internal Server Error` with the report
//! as its body and the [kind](crate::ErrorKind::as_str) in the header `x-cassette-error`. The test
//! then fails at its end, whatever the caller did with that response.

pub(crate) mod body;
mod call;
#[cfg(feature = "reqwest")]
mod client;
#[cfg(feature = "_grpc")]
mod dispatch;
#[cfg(feature = "_grpc")]
mod grpc;
#[cfg(feature = "tower")]
mod layer;
#[cfg(feature = "_listener")]
pub(crate) mod listener;
mod live;
#[cfg(any(feature = "intercept", feature = "middleware", feature = "tower"))]
pub(crate) mod live_mark;
mod message;
#[cfg(feature = "middleware")]
mod middleware;
#[cfg(feature = "_grpc")]
mod received;
mod respond;
#[cfg(feature = "websocket")]
pub(crate) mod websocket;

#[cfg(feature = "tower")]
pub use body::Body;
#[cfg(feature = "reqwest")]
pub use client::{blocking, client, client_builder};
#[cfg(feature = "tower")]
pub use layer::{Layer, Service};
#[cfg(any(feature = "server", feature = "proxy"))]
pub use listener::Listen;
#[cfg(feature = "proxy")]
pub use listener::Proxy;
#[cfg(feature = "server")]
pub use listener::Server;
#[cfg(feature = "middleware")]
pub use middleware::Middleware;

type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// A response, which may be a marked fault, or the failure that came in its place.
type Reply = Result<http::Response<body::Body>, crate::exchange::TransportError>;
