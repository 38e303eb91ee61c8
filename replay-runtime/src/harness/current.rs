//! Which test the running code belongs to, and whether a recorded function is live.

use std::cell::RefCell;
use std::fmt;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::marker::PhantomData;
use std::pin::Pin;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll};

use tokio::{runtime, task};

use crate::broker::{Broker, WeakBroker};
use crate::host::lock;

thread_local! {
    /// Each entered broker, and the task that entered it. Another task that this thread runs may be
    /// another test's.
    static ENTERED: RefCell<Vec<(Broker, Option<task::Id>)>> = const { RefCell::new(Vec::new()) };
}

/// The tokio runtimes that each belong to one test. If two claims apply to a task, the later wins.
static RUNTIMES: Mutex<Vec<RuntimeClaim>> = Mutex::new(Vec::new());

/// Gives the tasks of a runtime to a broker.
struct RuntimeClaim {
    runtime: u64,
    owner: WeakBroker,
    /// Only the tasks that were spawned after this one are claimed.
    after: Option<u64>,
}

impl Broker {
    /// The broker that this thread or task entered, or else that of the test which owns the current
    /// tokio runtime.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// # let broker = Broker::builder(MemoryStore::new()).mode(Mode::Record).build()?;
    /// # let _entered = broker.enter();
    /// let is_replay = Broker::current().is_some_and(|broker| broker.mode() == Mode::Replay);
    /// assert!(!is_replay);
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    pub fn current() -> Option<Self> {
        entered_here().or_else(owner_of_runtime)
    }

    /// Makes this the current broker of this thread or task, until the guard is dropped.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// # let broker = Broker::builder(MemoryStore::new()).mode(Mode::Record).build()?;
    /// let _entered = broker.enter();
    /// assert_eq!(call("price", "tea", || 250), 250);
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    pub fn enter(&self) -> Entered {
        self.see_thread();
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
    let current = runtime_number(&runtime::Handle::try_current().ok()?);
    let task = task::try_id().and_then(task_number);
    let applies = |claim: &&RuntimeClaim| claim.runtime == current && claim.after <= task;
    runtimes().iter().rfind(applies)?.owner.upgrade()
}

/// Tells runtimes apart. Before tokio 1.49 they have no ids, and the thread stands for its runtime:
/// a task on another thread then has no owner.
fn runtime_number(handle: &runtime::Handle) -> u64 {
    /// A method of the type itself wins over this one.
    #[allow(dead_code)]
    trait WithoutId {
        fn id(&self) -> std::thread::ThreadId {
            std::thread::current().id()
        }
    }
    impl WithoutId for runtime::Handle {}
    BuildHasherDefault::<DefaultHasher>::new().hash_one(handle.id())
}

/// An older tokio's task ids can't be compared.
fn task_number(task: task::Id) -> Option<u64> {
    task.to_string().parse().ok()
}

fn runtimes() -> MutexGuard<'static, Vec<RuntimeClaim>> {
    RUNTIMES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Keeps a broker current. See [`Broker::enter`].
///
/// ```
/// use replay_runtime::{Broker, MemoryStore, Mode};
///
/// let broker = Broker::builder(MemoryStore::new()).mode(Mode::Record).build()?;
/// let entered = broker.enter();
/// assert!(Broker::current().is_some());
/// drop(entered);
/// assert!(Broker::current().is_none());
/// # Ok::<(), replay_runtime::Error>(())
/// ```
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
///
/// ```no_run
/// # async fn refresh_prices() {}
/// # fn test(other_runtime: tokio::runtime::Handle) {
/// use replay_runtime::InCassette;
///
/// other_runtime.spawn(refresh_prices().in_cassette());
/// # }
/// ```
pub trait InCassette: Future + Sized {
    /// This future, with the broker that is current now entered for each poll.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// # let broker = Broker::builder(MemoryStore::new()).mode(Mode::Record).build()?;
    /// # let _entered = broker.enter();
    /// let price = async { call("price", "tea", || 250) }.in_cassette();
    /// let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    /// assert_eq!(std::thread::spawn(move || runtime.block_on(price)).join().unwrap(), 250);
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    fn in_cassette(self) -> Bound<Self> {
        Bound {
            future: Box::pin(self),
            broker: Broker::current(),
        }
    }
}

impl<F: Future> InCassette for F {}

/// The future of [`InCassette::in_cassette`].
///
/// ```
/// # use replay_runtime::*;
/// fn in_this_test<F: Future>(work: F) -> Bound<F> {
///     work.in_cassette()
/// }
/// ```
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
        broker.hold(OwnedTasks::claim(&handle, &broker, None));
        broker.see_thread();
    }
    body.await
}

/// Gives `broker` the tasks that are spawned from now on, if this runtime belongs to one test.
pub(super) fn claim_new_tasks(broker: &Broker) -> Option<OwnedTasks> {
    owner_of_runtime()?;
    let handle = runtime::Handle::try_current().ok()?;
    // tokio numbers tasks in the order they are spawned.
    let latest = handle.spawn(async {}).id();
    Some(OwnedTasks::claim(&handle, broker, task_number(latest)))
}

/// Withdraws a broker's claims when it is dropped.
pub(super) struct OwnedTasks(WeakBroker);

impl OwnedTasks {
    fn claim(handle: &runtime::Handle, broker: &Broker, after: Option<u64>) -> Self {
        runtimes().push(RuntimeClaim {
            runtime: runtime_number(handle),
            owner: broker.downgrade(),
            after,
        });
        Self(broker.downgrade())
    }
}

impl Drop for OwnedTasks {
    fn drop(&mut self) {
        runtimes().retain(|claim| !claim.owner.is(&self.0));
    }
}

static LIVE_FUNCTIONS: AtomicUsize = AtomicUsize::new(0);

/// Marks the real side of a `call` or of a `Client` as running, until it is dropped.
///
/// Replay does not run that code, so `intercept` must not record what it connects to. A socket does
/// not show who uses it, but an intercepted process has only one test.
pub(crate) struct LiveFunction(());

impl LiveFunction {
    pub(crate) fn start() -> Self {
        LIVE_FUNCTIONS.fetch_add(1, Ordering::SeqCst);
        Self(())
    }

    #[cfg(feature = "intercept")]
    pub(crate) fn is_running() -> bool {
        LIVE_FUNCTIONS.load(Ordering::SeqCst) > 0
    }
}

impl Drop for LiveFunction {
    fn drop(&mut self) {
        LIVE_FUNCTIONS.fetch_sub(1, Ordering::SeqCst);
    }
}

static INNER_RUNS: Mutex<Vec<WeakBroker>> = Mutex::new(Vec::new());
static HAS_HAD_INNER_RUN: AtomicBool = AtomicBool::new(false);

/// Marks a shared set-up, or a `#[cassette]` function inside another, as running, until it is
/// dropped. A socket does not show who uses it, so `intercept` gives this run all calls meanwhile.
pub(crate) struct InnerRun(WeakBroker);

impl InnerRun {
    pub(crate) fn start(broker: &Broker) -> Self {
        lock(&INNER_RUNS).push(broker.downgrade());
        HAS_HAD_INNER_RUN.store(true, Ordering::SeqCst);
        Self(broker.downgrade())
    }
}

impl Drop for InnerRun {
    fn drop(&mut self) {
        lock(&INNER_RUNS).retain(|run| !run.is(&self.0));
    }
}

/// The broker of the [`InnerRun`] that began last.
#[cfg(feature = "intercept")]
pub(crate) fn innermost() -> Option<Broker> {
    lock(&INNER_RUNS).last()?.upgrade()
}

/// Whether an [`InnerRun`] has ever begun in this process.
#[cfg(all(feature = "intercept", feature = "reqwest"))]
pub(crate) fn has_had_inner_run() -> bool {
    HAS_HAD_INNER_RUN.load(Ordering::SeqCst)
}
