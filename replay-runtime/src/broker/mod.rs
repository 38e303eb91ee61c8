//! Answers each call of a run from a stub, the cassette or the service, and gives the verdict.

mod answer;
mod builder;
#[cfg(feature = "_wire")]
pub(crate) mod conditions;
pub(crate) mod conversation;
mod examples;
pub(crate) mod field_names;
mod finish;
mod guards;
mod handle;
mod handover;
mod hooks;
mod ledger;
mod mode;
mod outbound;
mod outcome;
pub(crate) mod record;
pub(crate) mod rehearsal;
pub(crate) mod replay;
pub(crate) mod review;
mod route;
mod run;
pub(crate) mod servers;
mod stub;
mod sweep;
pub(crate) mod verify;

pub(crate) use self::answer::Answer;
#[cfg(feature = "_listener")]
pub(crate) use self::answer::Source;
#[cfg(feature = "_http")]
pub(crate) use self::answer::ready_answer;
pub use self::builder::BrokerBuilder;
#[cfg(any(feature = "_duplex", feature = "_sql"))]
pub(crate) use self::conversation::handle::Conversation;
pub use self::handle::Broker;
pub(crate) use self::handle::WeakBroker;
pub(crate) use self::hooks::Responders;
pub use self::mode::Mode;
pub use self::outcome::Outcome;
pub(crate) use self::record::live::LiveCall;
#[cfg(feature = "_http")]
pub(crate) use self::replay::random_ports::CandidateServers;
pub(crate) use self::route::Route;
pub use self::stub::Stub;
pub use self::sweep::InjectionPlan;
pub(crate) use self::sweep::{Orders, event};
