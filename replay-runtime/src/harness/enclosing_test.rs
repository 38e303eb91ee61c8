//! The test in which a shared set-up happens to run.

use std::mem;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::announce::announce;
use super::environment;
use crate::broker::{Broker, WeakBroker};
use crate::exchange::Error;

/// The host of each running test and set-up.
static HOSTS: Mutex<Vec<(WeakBroker, Arc<Host>)>> = Mutex::new(Vec::new());

/// What a set-up needs to know of the test that runs it.
pub(super) struct Host {
    pub(super) package: PathBuf,
    /// The command that runs the test.
    pub(super) command: String,
    pub(super) is_intercepted: bool,
    /// The set-ups that are saved if the test passes. `None` if no verdict is to come.
    unsaved: Mutex<Option<Vec<Broker>>>,
}

/// Keeps a broker on the list of its host.
pub(super) struct Hosted {
    broker: WeakBroker,
    host: Arc<Host>,
}

impl Host {
    /// Makes the test of `broker` a host.
    pub(super) fn open(broker: &Broker, package: PathBuf, command: String) -> Hosted {
        let host = Self {
            package,
            command,
            is_intercepted: broker.settings().intercept == Some(true),
            unsaved: Mutex::new(Some(Vec::new())),
        };
        Arc::new(host).admit(broker)
    }

    /// The host of a broker. Outside `#[cassette]`, it is the package that Cargo is running.
    pub(super) fn of(broker: Option<&Broker>) -> Arc<Self> {
        for (guest, host) in lock(&HOSTS).iter() {
            if broker.is_some_and(|broker| broker.is(guest)) {
                return host.clone();
            }
        }
        Arc::new(Self {
            package: environment::running_package_folder(),
            command: "cargo test".to_owned(),
            is_intercepted: false,
            unsaved: Mutex::new(None),
        })
    }

    /// Makes this the host of whatever `broker`'s code starts.
    pub(super) fn admit(self: Arc<Self>, broker: &Broker) -> Hosted {
        lock(&HOSTS).push((broker.downgrade(), self.clone()));
        Hosted {
            broker: broker.downgrade(),
            host: self,
        }
    }

    /// Leaves the saving of a set-up to the test's verdict, unless none is to come.
    pub(super) fn save_later(&self, set_up: &Broker) -> bool {
        let mut unsaved = lock(&self.unsaved);
        unsaved
            .as_mut()
            .map(|all| all.push(set_up.clone()))
            .is_some()
    }

    /// Saves the set-ups that `test` has run, now that it has passed.
    pub(super) fn save_set_ups(&self, test: &Broker) -> Result<(), Error> {
        let unsaved = mem::take(&mut *lock(&self.unsaved));
        for set_up in unsaved.unwrap_or_default() {
            announce(&set_up.save_set_up(Some(test))?);
        }
        Ok(())
    }
}

impl Hosted {
    pub(super) fn host(&self) -> &Host {
        &self.host
    }
}

impl Drop for Hosted {
    fn drop(&mut self) {
        lock(&HOSTS).retain(|(guest, _)| !guest.is(&self.broker));
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
