//! Where in a run a message is.

/// Which message of a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Side {
    Request,
    Response,
}

/// A point in a run: one side of the call with this index.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Moment {
    pub(crate) call: usize,
    pub(crate) side: Side,
}

impl Moment {
    pub(crate) fn request(call: usize) -> Self {
        Self {
            call,
            side: Side::Request,
        }
    }

    pub(crate) fn response(call: usize) -> Self {
        Self {
            call,
            side: Side::Response,
        }
    }
}
