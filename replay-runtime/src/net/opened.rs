//! Connections to a real server that were opened as their clients connected.
//!
//! A client's calls use one before they open another, so the server gets as many as without us.

#![cfg_attr(not(feature = "intercept"), allow(dead_code))]

use std::sync::{Arc, Mutex, Weak};

use super::endpoint::{Endpoint, Stream};
use crate::host::lock;

/// A connection to this endpoint, or one whose TLS is done.
type Slot = Mutex<Option<(Option<Endpoint>, Stream)>>;

/// The connections that nothing has taken yet.
#[derive(Clone, Default)]
pub(crate) struct Opened(Arc<Mutex<Vec<Weak<Slot>>>>);

/// Closes its connection when it is dropped, unless that has been taken.
pub(crate) struct Offer {
    _slot: Arc<Slot>,
}

impl Opened {
    /// `endpoint` is `None` for a connection that has its TLS already.
    pub(crate) fn offer(&self, endpoint: Option<Endpoint>, stream: Stream) -> Offer {
        let slot = Arc::new(Mutex::new(Some((endpoint, stream))));
        let mut slots = lock(&self.0);
        slots.retain(|slot| slot.strong_count() > 0);
        slots.push(Arc::downgrade(&slot));
        Offer { _slot: slot }
    }

    /// The latest is the likeliest to be the caller's own.
    pub(crate) fn take(&self, endpoint: Option<&Endpoint>) -> Option<Stream> {
        let take = |slot: Arc<Slot>| lock(&slot).take_if(|(own, _)| own.as_ref() == endpoint);
        let slots = lock(&self.0);
        let (_, stream) = slots
            .iter()
            .rev()
            .filter_map(Weak::upgrade)
            .find_map(take)?;
        Some(stream)
    }
}
