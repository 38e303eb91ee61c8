//! Answers each call of a run from a stub, the cassette or the service, and gives the verdict.

mod answer;
mod builder;
#[cfg(feature = "_conversations")]
mod conversation;
#[cfg(feature = "_duplex")]
pub(crate) mod duplex;
mod faults;
mod finish;
mod guards;
mod handle;
mod handover;
mod held;
mod history;
mod hooks;
mod journal;
mod ledger;
mod live;
mod mode;
mod order;
mod outbound;
mod outcome;
mod placing;
mod playback;
#[cfg(feature = "_http")]
mod previous;
mod replay;
#[cfg(feature = "_http")]
mod rivals;
mod route;
mod run;
mod save;
#[cfg(any(feature = "_http", feature = "_duplex"))]
mod source;
mod stream_filter;
mod stub;
mod timer;
mod twins;
mod verify;

pub(crate) use self::answer::Answer;
#[cfg(feature = "_listener")]
pub(crate) use self::answer::Source;
#[cfg(feature = "_http")]
pub(crate) use self::answer::ready_answer;
pub use self::builder::BrokerBuilder;
#[cfg(feature = "_conversations")]
pub(crate) use self::conversation::Conversation;
pub(crate) use self::faults::EventSink;
pub use self::faults::FaultPlan;
pub use self::handle::Broker;
pub(crate) use self::handle::WeakBroker;
pub(crate) use self::hooks::Responders;
pub(crate) use self::live::LiveCall;
pub use self::mode::Mode;
pub use self::outcome::Outcome;
#[cfg(feature = "_http")]
pub(crate) use self::rivals::Rivals;
pub(crate) use self::route::Route;
pub use self::stub::Stub;
pub(crate) use self::timer::{Lane, Timer, Wait};
