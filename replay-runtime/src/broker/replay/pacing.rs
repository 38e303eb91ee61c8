//! From a cassette to the pacer that keeps its order.

use std::sync::Arc;

pub(crate) use crate::broker::order::Timeline as Pacer;
use crate::cassette::Cassette;

/// `needs_all` says that the test must ask for every entry that is not optional.
pub(crate) fn new_pacer(cassette: &Cassette, needs_all: bool) -> Arc<Pacer> {
    Arc::new(Pacer::new(cassette, needs_all))
}
