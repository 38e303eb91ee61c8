//! Set-up that tests share, with a cassette of its own.

use std::panic::Location;

use super::announce::announce;
use super::enclosing_test::{Host, Hosted};
use super::environment::cassette_dir;
use super::file_name::{cassette_file, check_name};
use super::{claims, current};
use crate::broker::{Broker, Mode};
use crate::cassette::FileStore;
use crate::exchange::Error;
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
    let Some(run) = SetUp::start(name, Location::caller()) else {
        return set_up();
    };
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
        let Some(run) = SetUp::start(&name, caller) else {
            return set_up.await;
        };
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
    hosted: Hosted,
}

impl SetUp {
    /// Gives nothing under `intercept`, where each test has a process and so a set-up of its own.
    #[track_caller]
    fn start(name: &str, caller: &Location<'_>) -> Option<Self> {
        let starter = Broker::current();
        let host = Host::of(starter.as_ref());
        if host.is_intercepted {
            return None;
        }
        match open(name, caller, &host, starter.as_ref()) {
            Ok(broker) => Some(Self {
                hosted: host.admit(&broker),
                broker,
                starter,
            }),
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
        if self.broker.mode().records() {
            // A set-up that failed may still return. Only its test can tell, by passing.
            if self.broker.was_stored() && self.hosted.host().save_later(&self.broker) {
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
    host: &Host,
    starter: Option<&Broker>,
) -> Result<Broker, Error> {
    check_name(name)?;
    let file = cassette_file(&cassette_dir(&host.package), name);
    let label = format!("shared({name:?})");
    let mode = match starter {
        // A new test is going to call the service, which needs a real token.
        Some(test) if test.mode() == Mode::Auto && !test.was_stored() => Mode::Record,
        Some(test) => test.mode(),
        None => Mode::from_env()?,
    };
    let broker = Broker::builder(FileStore::new(&file).shown_from(&host.package))
        .mode(mode)
        .settings(Settings::discover(&host.package)?)
        .label(&label)
        .rerun(&host.command)
        .set_up(name, starter)
        .build()?;
    if mode.records() {
        claims::claim(&file, &label, &host.package, caller.file())?;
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
