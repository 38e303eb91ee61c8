//! Faults as typed data, and their text. A fault holds only values that have been redacted.

mod advice;
mod causes;
mod cures;
mod evidence;
mod fault;
mod layout;
mod miss;
mod nearest;
mod order;
mod refusal;
pub(crate) mod rehearsal;
mod replaced;

pub(crate) use self::evidence::Evidence;
pub(crate) use self::fault::Fault;
pub(crate) use self::layout::{RunInfo, list_changes};
pub(crate) use self::refusal::Refusal;
pub(crate) use self::replaced::list_replaced;
