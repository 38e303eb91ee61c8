//! Answers each call of a run from a stub, the cassette or the service, and gives the verdict.

mod answer;
mod builder;
#[cfg(feature = "_duplex")]
pub(crate) mod duplex;
mod finish;
mod guards;
mod handle;
mod handover;
mod hooks;
mod journal;
mod ledger;
mod live;
mod mode;
mod outbound;
mod outcome;
mod playback;
mod replay;
mod route;
mod run;
mod save;
#[cfg(any(feature = "_http", feature = "_duplex"))]
mod source;
mod stream_filter;
mod stub;
mod timer;
mod verify;

pub(crate) use self::answer::{Answer, ready_answer};
pub use self::builder::BrokerBuilder;
pub use self::handle::Broker;
pub(crate) use self::handle::WeakBroker;
pub(crate) use self::hooks::Responders;
pub(crate) use self::live::LiveCall;
pub use self::mode::Mode;
pub use self::outcome::Outcome;
pub(crate) use self::route::Route;
pub use self::stub::Stub;
pub(crate) use self::timer::{Timer, Wait};
