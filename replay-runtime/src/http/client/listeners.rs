//! The proxy of each running test, which all of its clients share.

use std::sync::{Mutex, MutexGuard, PoisonError};

use reqwest::Url;

use crate::broker::{Broker, WeakBroker};
use crate::http::BoxError;
use crate::http::listener::Listen;

static PROXIES: Mutex<Vec<(WeakBroker, Url)>> = Mutex::new(Vec::new());

/// The URL of the proxy that serves `broker`, which is started if there is none.
pub(super) fn proxy_for(broker: &Broker) -> Result<Url, BoxError> {
    if let Some((_, url)) = proxies().iter().find(|(owner, _)| owner.is_like(broker)) {
        return Ok(url.clone());
    }
    let (_, url) = Listen::new().with_broker(broker.clone()).start_proxy()?;
    let url = Url::parse(&url)?;
    proxies().push((broker.downgrade(), url.clone()));
    broker.hold(Listing(broker.downgrade()));
    Ok(url)
}

fn proxies() -> MutexGuard<'static, Vec<(WeakBroker, Url)>> {
    PROXIES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Takes a test's proxies off the list when the test ends.
struct Listing(WeakBroker);

impl Drop for Listing {
    fn drop(&mut self) {
        proxies().retain(|(owner, _)| !owner.is(&self.0));
    }
}
