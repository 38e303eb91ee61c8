//! Whose traffic it is. While a shared set-up or a nested `#[cassette]` function runs, all that is
//! intercepted goes to its cassette, and not to the test's.

use std::sync::{Arc, Mutex};

use super::rules::Rules;
use crate::broker::{Broker, WeakBroker};
use crate::harness::innermost;
use crate::host::lock;

/// The rules for each broker that has been current.
pub(super) struct Scopes {
    pub(super) test: Arc<Rules>,
    inner: Mutex<Vec<Arc<Rules>>>,
}

impl Scopes {
    pub(super) fn new(test: &Broker) -> Arc<Self> {
        Arc::new(Self {
            test: Arc::new(Rules::new(test)),
            inner: Mutex::default(),
        })
    }

    pub(super) fn current(&self) -> Arc<Rules> {
        let Some(broker) = innermost().filter(|broker| !broker.is(&self.test.broker)) else {
            return self.test.clone();
        };
        let mut inner = lock(&self.inner);
        if let Some(rules) = inner.iter().find(|rules| broker.is(&rules.broker)) {
            return rules.clone();
        }
        let rules = Arc::new(Rules::new(&broker));
        inner.push(rules.clone());
        let finished = rules.clone();
        broker.before_finish(move || finished.finish());
        rules
    }

    pub(super) fn broker(&self) -> WeakBroker {
        self.current().broker.clone()
    }

    pub(super) fn passes_through(&self, endpoint: &super::endpoint::Endpoint) -> bool {
        self.test.passes_through(endpoint) || self.current().passes_through(endpoint)
    }
}
