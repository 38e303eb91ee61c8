//! One conformance suite, run through every HTTP adapter.

#[path = "../support/mod.rs"]
mod support;

/// Makes one test for each adapter out of each `async fn(Rig)` named.
macro_rules! through {
    (every_adapter: $($case:ident),+ $(,)?) => {
        through!([middleware, server, proxy, client, layer]: $($case),+);
    };
    ($adapters:tt: $($case:ident),+ $(,)?) => {
        $(through!(@case $case $adapters);)+
    };
    (@case $case:ident [$($adapter:ident),+]) => {
        mod $case {
            $(#[test]
            fn $adapter() {
                let rig = crate::rig::Rig::new(stringify!($adapter).into());
                crate::support::runtime::block_on(super::$case(rig));
            })+
        }
    };
}

mod adapters;
mod answer;
mod rig;

mod blocking;
mod bodies;
mod concurrent;
mod expiry;
mod failures;
mod faults;
mod frozen;
mod grpc;
mod handwritten;
mod https;
mod left_early;
mod lifecycle;
mod links;
mod logins;
mod matching;
mod outbound_proxy;
mod paused_clock;
mod quirks;
mod requests;
mod rivals;
mod routing;
mod secrets;
mod server;
mod shared_client;
mod streams;
mod wire;
