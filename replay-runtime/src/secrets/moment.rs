//! Where in a run a message is.

/// Which message of a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Side {
    Request,
    Response,
}

/// A point in a run: one side of the call with this index.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Moment {
    pub(super) call: usize,
    pub(super) side: Side,
}

impl Moment {
    pub(super) fn request(call: usize) -> Self {
        Self {
            call,
            side: Side::Request,
        }
    }

    pub(super) fn response(call: usize) -> Self {
        Self {
            call,
            side: Side::Response,
        }
    }
}
