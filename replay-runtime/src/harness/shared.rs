//! Set-up that tests share, with a cassette of its own.

use std::collections::BTreeMap;
use std::mem;
use std::panic::Location;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use super::announce::announce;
use super::current::InnerRun;
use super::environment::{self, cassette_dir};
use super::file_name::{cassette_file, check_name};
use super::{claims, current, review};
use crate::broker::{Broker, Mode, WeakBroker};
use crate::cassette::{Cassette, FileStore};
use crate::exchange::Error;
use crate::host::lock;
use crate::settings::Settings;

/// Runs set-up that tests share, such as the body of a `OnceLock`, against the cassette `name`.
///
/// Its calls are then in no test's cassette, so it does not matter which test runs first. The
/// secrets that it obtains are known to every test. Its settings are those of `cassette.toml`.
///
/// ```no_run,test_harness
/// use std::sync::LazyLock;
///
/// use replay_runtime::{call, cassette, shared};
/// # fn log_in() -> String { String::new() }
///
/// static TOKEN: LazyLock<String> =
///     LazyLock::new(|| shared("login", || call("token", &(), log_in)));
///
/// #[cassette]
/// #[test]
/// fn has_a_token() {
///     assert!(!TOKEN.is_empty());
/// }
/// ```
///
/// # Panics
///
/// With the report of a miss or another fault in the set-up.
#[track_caller]
pub fn shared<T>(name: &str, set_up: impl FnOnce() -> T) -> T {
    let run = SetUp::start(name, Location::caller());
    let _new_tasks = current::claim_new_tasks(&run.broker);
    let entered = run.broker.enter();
    let output = set_up();
    drop(entered);
    run.finish();
    output
}

/// Like [`shared`], for a future. The tasks that it spawns on the test's runtime count as its own.
///
/// ```no_run
/// # async fn log_in() -> String { String::new() }
/// static TOKEN: tokio::sync::OnceCell<String> = tokio::sync::OnceCell::const_new();
///
/// async fn token() -> &'static str {
///     TOKEN.get_or_init(|| replay_runtime::shared_async("login", log_in())).await
/// }
/// ```
#[track_caller]
pub fn shared_async<F: Future>(name: &str, set_up: F) -> impl Future<Output = F::Output> + use<F> {
    let name = name.to_owned();
    let caller = Location::caller();
    async move {
        let run = SetUp::start(&name, caller);
        let _new_tasks = current::claim_new_tasks(&run.broker);
        let output = run.broker.clone().bind_future(set_up).await;
        run.finish();
        output
    }
}

/// A set-up that is running.
struct SetUp {
    broker: Broker,
    /// The broker of the code that started it, which its faults fail too.
    starter: Option<Broker>,
    membership: Membership,
    file: PathBuf,
    _inner: InnerRun,
}

/// The recordings of set-ups that are saved only once their tests pass, by their files. A rehearsal
/// needs them before that.
static UNSAVED: Mutex<BTreeMap<PathBuf, Cassette>> = Mutex::new(BTreeMap::new());

pub(super) fn unsaved() -> BTreeMap<PathBuf, Cassette> {
    lock(&UNSAVED).clone()
}

pub(super) fn keep_unsaved(set_ups: impl IntoIterator<Item = (PathBuf, Cassette)>) {
    lock(&UNSAVED).extend(set_ups);
}

impl SetUp {
    #[track_caller]
    fn start(name: &str, caller: &Location<'_>) -> Self {
        let starter = Broker::current();
        let enclosing = EnclosingTest::of(starter.as_ref());
        match open(name, caller, &enclosing, starter.as_ref()) {
            Ok(broker) => Self {
                _inner: InnerRun::start(&broker),
                file: cassette_file(&cassette_dir(&enclosing.package), name),
                membership: enclosing.admit(&broker),
                broker,
                starter,
            },
            Err(error) => fail(starter.as_ref(), error),
        }
    }

    #[track_caller]
    fn finish(self) {
        if let Err(error) = self.try_finish() {
            fail(self.starter.as_ref(), error);
        }
    }

    fn try_finish(&self) -> Result<(), Error> {
        let mut outcome = self.broker.finish()?;
        if self.broker.mode().records() || self.broker.unsaved().is_some() {
            // The process that made the calls has seen to the file.
            if self.broker.was_answered_before() {
                keep_unsaved(self.broker.unsaved().map(|own| (self.file.clone(), own)));
                return Ok(());
            }
            // A set-up that failed may still return. Only its test can tell, by passing.
            if self.broker.was_stored() && self.membership.test.save_later(&self.broker) {
                keep_unsaved(self.broker.unsaved().map(|own| (self.file.clone(), own)));
                return Ok(());
            }
            outcome = self.broker.save_set_up(self.starter.as_ref())?;
        }
        let news = outcome.to_string();
        if !news.is_empty() {
            announce(&news);
        }
        Ok(())
    }
}

impl Drop for SetUp {
    /// A set-up that panics or is cancelled writes nothing, and its faults still count.
    fn drop(&mut self) {
        if !self.broker.is_finished()
            && let Err(error) = self.broker.abandon()
        {
            match &self.starter {
                Some(starter) => drop(starter.fault(error)),
                None => announce(&error),
            }
        }
    }
}

fn open(
    name: &str,
    caller: &Location<'_>,
    enclosing: &EnclosingTest,
    starter: Option<&Broker>,
) -> Result<Broker, Error> {
    check_name(name)?;
    let file = cassette_file(&cassette_dir(&enclosing.package), name);
    let label = format!("shared({name:?})");
    let mode = match starter {
        // A new test is going to call the service, which needs a real token.
        Some(test) if test.mode() == Mode::Auto && !test.was_stored() => Mode::Record,
        Some(test) => test.mode(),
        None => environment::test_mode()?,
    };
    let builder = Broker::builder(FileStore::new(&file).shown_from(&enclosing.package));
    let mut builder = review::reviewed_with(builder, starter, &file);
    if let Some(cassette) = lock(&UNSAVED)
        .get(&file)
        .filter(|_| environment::is_rerun())
    {
        builder = builder.replaying(cassette.clone());
    }
    let broker = builder
        .mode(mode)
        .settings(Settings::discover(&enclosing.package)?)
        .label(&label)
        .rerun(&enclosing.command)
        .set_up(name, starter)
        .build()?;
    if mode.records() {
        claims::claim(&file, &label, &enclosing.package, caller.file())?;
    }
    Ok(broker)
}

#[track_caller]
fn fail(starter: Option<&Broker>, error: Error) -> ! {
    if let Some(starter) = starter {
        starter.fault(error.clone());
    }
    panic!("{error}\n")
}

/// The enclosing test of each running broker. That of a test is the test itself.
static MEMBERS: Mutex<Vec<(WeakBroker, Arc<EnclosingTest>)>> = Mutex::new(Vec::new());

/// Whether the running code belongs to a `#[cassette]` test.
#[cfg(feature = "intercept")]
pub(crate) fn is_inside_test() -> bool {
    let is_member = |broker: Broker| lock(&MEMBERS).iter().any(|(member, _)| broker.is(member));
    Broker::current().is_some_and(is_member)
}

/// What a set-up needs to know of the test that runs it.
pub(super) struct EnclosingTest {
    package: PathBuf,
    /// The command that runs the test.
    command: String,
    /// The set-ups that are saved if the test passes. `None` if no verdict is to come.
    unsaved: Mutex<Option<Vec<Broker>>>,
}

/// Ties a broker to its enclosing test, until it is dropped.
pub(super) struct Membership {
    broker: WeakBroker,
    pub(super) test: Arc<EnclosingTest>,
}

impl EnclosingTest {
    /// Lets set-ups run inside the test that `broker` belongs to.
    pub(super) fn open(broker: &Broker, package: PathBuf, command: String) -> Membership {
        let enclosing = Self {
            package,
            command,
            unsaved: Mutex::new(Some(Vec::new())),
        };
        Arc::new(enclosing).admit(broker)
    }

    /// The test that encloses a broker. Outside `#[cassette]`, it stands for the running package.
    fn of(broker: Option<&Broker>) -> Arc<Self> {
        for (member, enclosing) in lock(&MEMBERS).iter() {
            if broker.is_some_and(|broker| broker.is(member)) {
                return enclosing.clone();
            }
        }
        Arc::new(Self {
            package: environment::running_package_folder(),
            command: environment::cargo_test().to_owned(),
            unsaved: Mutex::new(None),
        })
    }

    /// Makes this the enclosing test of any set-up that `broker`'s code starts.
    fn admit(self: Arc<Self>, broker: &Broker) -> Membership {
        lock(&MEMBERS).push((broker.downgrade(), self.clone()));
        Membership {
            broker: broker.downgrade(),
            test: self,
        }
    }

    /// Leaves the saving of a set-up to the test's verdict, unless none is to come.
    fn save_later(&self, set_up: &Broker) -> bool {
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

impl Drop for Membership {
    fn drop(&mut self) {
        lock(&MEMBERS).retain(|(member, _)| !member.is(&self.broker));
    }
}
