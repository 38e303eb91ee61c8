//! The broker of the code that is running now.

use std::cell::RefCell;
use std::fmt;
use std::marker::PhantomData;
use std::pin::Pin;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll};

use tokio::{runtime, task};

use crate::broker::{Broker, WeakBroker};

thread_local! {
    /// Each entered broker, and the task that entered it. Another task that this thread runs may be
    /// another test's.
    static ENTERED: RefCell<Vec<(Broker, Option<task::Id>)>> = const { RefCell::new(Vec::new()) };
}

/// The runtimes that belong to one test each.
static RUNTIMES: Mutex<Vec<(runtime::Id, WeakBroker)>> = Mutex::new(Vec::new());

impl Broker {
    /// The broker that this thread or task entered, or else that of the test which owns the current
    /// tokio runtime.
    pub fn current() -> Option<Self> {
        entered_here().or_else(owner_of_runtime)
    }

    /// Makes this the current broker of this thread or task, until the guard is dropped.
    pub fn enter(&self) -> Entered {
        ENTERED.with_borrow_mut(|entered| entered.push((self.clone(), task::try_id())));
        Entered {
            broker: self.downgrade(),
            on_its_thread: PhantomData,
        }
    }

    pub(crate) fn bind_future<F>(self, future: F) -> Bound<F> {
        Bound {
            future: Box::pin(future),
            broker: Some(self),
        }
    }
}

fn entered_here() -> Option<Broker> {
    let task = task::try_id();
    let entered = ENTERED.try_with(|entered| match entered.borrow().last() {
        Some((broker, owner)) if *owner == task => Some(broker.clone()),
        _ => None,
    });
    entered.ok().flatten()
}

fn owner_of_runtime() -> Option<Broker> {
    let current = runtime::Handle::try_current().ok()?.id();
    let runtimes = runtimes();
    let (_, owner) = runtimes.iter().find(|(runtime, _)| *runtime == current)?;
    owner.upgrade()
}

fn runtimes() -> MutexGuard<'static, Vec<(runtime::Id, WeakBroker)>> {
    RUNTIMES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Keeps a broker current. See [`Broker::enter`].
#[must_use = "the broker is current only until this is dropped"]
pub struct Entered {
    broker: WeakBroker,
    on_its_thread: PhantomData<*const ()>,
}

impl Drop for Entered {
    fn drop(&mut self) {
        // The broker is dropped outside the borrow, as its closures may hold guards of their own.
        let _left = ENTERED.try_with(|entered| {
            let mut entered = entered.borrow_mut();
            entered
                .iter()
                .rposition(|(broker, _)| broker.is(&self.broker))
                .map(|place| entered.remove(place))
        });
    }
}

impl fmt::Debug for Entered {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Entered").finish_non_exhaustive()
    }
}

/// Ties a closure to the current broker, whichever thread runs it.
///
/// ```
/// # fn body() {
/// std::thread::spawn(replay_runtime::bind(|| replay_runtime::call("pid", &(), std::process::id)));
/// # }
/// ```
pub fn bind<T>(closure: impl FnOnce() -> T) -> impl FnOnce() -> T {
    let broker = Broker::current();
    move || {
        let _entered = broker.as_ref().map(Broker::enter);
        closure()
    }
}

/// Ties a future to the current broker, whichever runtime polls it.
pub trait InCassette: Future + Sized {
    /// This future, with the broker that is current now entered for each poll.
    fn in_cassette(self) -> Bound<Self> {
        Bound {
            future: Box::pin(self),
            broker: Broker::current(),
        }
    }
}

impl<F: Future> InCassette for F {}

/// The future of [`InCassette::in_cassette`].
#[must_use = "futures do nothing unless polled"]
pub struct Bound<F> {
    future: Pin<Box<F>>,
    broker: Option<Broker>,
}

impl<F: Future> Future for Bound<F> {
    type Output = F::Output;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<F::Output> {
        let _entered = self.broker.as_ref().map(Broker::enter);
        self.future.as_mut().poll(context)
    }
}

impl<F> fmt::Debug for Bound<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Bound")
            .field("broker", &self.broker)
            .finish_non_exhaustive()
    }
}

/// Gives the runtime that polls `body`, and so every task spawned on it, to the current test.
pub async fn own_runtime<F: Future>(body: F) -> F::Output {
    if let (Some(broker), Ok(handle)) = (Broker::current(), runtime::Handle::try_current()) {
        runtimes().push((handle.id(), broker.downgrade()));
        broker.hold(OwnedRuntime(handle.id()));
    }
    body.await
}

/// Takes a runtime off the list when its test ends.
struct OwnedRuntime(runtime::Id);

impl Drop for OwnedRuntime {
    fn drop(&mut self) {
        runtimes().retain(|(runtime, _)| *runtime != self.0);
    }
}
