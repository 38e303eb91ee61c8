//! What the way to a service was like: a refused connection, a name's records, a bad certificate.

use super::Protocol;
use crate::exchange::Request;

pub(crate) const NAME: &str = "network";

/// The rules for a condition of the network. The action says what was tried, and the target where.
pub(super) struct Network;

impl Protocol for Network {
    fn mutates(&self, _: &Request) -> bool {
        false
    }
}
