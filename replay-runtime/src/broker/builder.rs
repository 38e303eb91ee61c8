//! Describing a broker.

use std::fmt;

use futures_util::Stream;

use super::examples::{as_option, example, with_a_shop};
use super::handle::Broker;
use super::handover;
use super::hooks::Hooks;
use super::mode::Mode;
use super::review::state::Review;
use super::run::Run;
use crate::cassette::{Cassette, CassetteStore, Storage};
use crate::exchange::{Error, Request, Response, ResponseChunk, TransportError};
use crate::report::RunInfo;
use crate::settings::{Policy, Settings};

/// Describes a [`Broker`]. Each setting of `cassette.toml` is a method of the same name, and lists
/// add up.
///
/// ```
/// use replay_runtime::{Broker, MemoryStore, Mode};
///
/// let builder = Broker::builder(MemoryStore::new()).mode(Mode::Record);
/// let broker = builder.ignore(["query:nonce"]).max_calls(10).build()?;
/// # Ok::<(), replay_runtime::Error>(())
/// ```
#[must_use]
pub struct BrokerBuilder {
    store: Storage,
    mode: Mode,
    own: Settings,
    shared: Settings,
    hooks: Hooks,
    label: Option<String>,
    rerun: String,
    set_up: Option<String>,
    review: Option<Review>,
}

/// A cassette that is tried before it is saved.
struct Unsaved {
    cassette: Cassette,
    location: String,
}

impl CassetteStore for Unsaved {
    fn load(&self) -> Result<Option<Cassette>, Error> {
        Ok(Some(self.cassette.clone()))
    }

    fn save(&self, _: &Cassette) -> Result<(), Error> {
        Err(Error::new(
            crate::exchange::ErrorKind::Io,
            "a rehearsal saves nothing",
        ))
    }

    fn location(&self) -> String {
        self.location.clone()
    }
}

macro_rules! setter {
    ($(#[$doc:meta])* $name:ident: flag) => {
        $(#[$doc])*
        pub fn $name(mut self, on: bool) -> Self {
            self.own.$name = Some(on);
            self
        }
    };
    ($(#[$doc:meta])* $name:ident: count) => {
        $(#[$doc])*
        pub fn $name(mut self, count: usize) -> Self {
            self.own.$name = Some(count);
            self
        }
    };
    ($(#[$doc:meta])* $name:ident: text) => {
        $(#[$doc])*
        pub fn $name(mut self, text: impl Into<String>) -> Self {
            self.own.$name = Some(text.into());
            self
        }
    };
    ($(#[$doc:meta])* $name:ident: map) => {
        $(#[$doc])*
        pub fn $name(
            mut self,
            pairs: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
        ) -> Self {
            for (name, text) in pairs {
                self.own.$name.push((name.as_ref().into(), text.as_ref().into()));
            }
            self
        }
    };
    ($(#[$doc:meta])* $name:ident: $list:ident) => {
        $(#[$doc])*
        pub fn $name(mut self, items: impl IntoIterator<Item: AsRef<str>>) -> Self {
            self.own.$name.extend(items.into_iter().map(|item| item.as_ref().into()));
            self
        }
    };
}

macro_rules! setters {
    ({} $($(#[$doc:meta])* $name:ident: $kind:ident,)*) => {
        /// The settings.
        ///
        /// In these examples `builder()` is a builder for one cassette, and `file()` that cassette's
        /// text. `record` and `replay` build a broker, send it the requests and finish it. The
        /// service answers `{"seller": "Ada", "stock": 9}`, with one less in stock each time.
        impl BrokerBuilder {
            $(setter!($(#[$doc])* #[doc = ""] #[doc = example!($name)] $name: $kind);)*
        }
    };
}

impl Broker {
    /// Starts to describe a broker for the cassette in `store`.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// let broker = Broker::builder(MemoryStore::new()).mode(Mode::Record).build()?;
    /// assert!(broker.finish()?.saved());
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    pub fn builder(store: impl CassetteStore) -> BrokerBuilder {
        BrokerBuilder {
            store: Storage::new(store),
            mode: Mode::default(),
            own: Settings::default(),
            shared: Settings::default(),
            hooks: Hooks::default(),
            label: None,
            rerun: "cargo test".into(),
            set_up: None,
            review: None,
        }
    }
}

impl BrokerBuilder {
    /// The mode, which is [`Mode::Replay`] unless set. [`Mode::from_env`] reads `RECORD`.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// let broker = Broker::builder(MemoryStore::new()).mode(Mode::Auto).build()?;
    /// assert_eq!(broker.mode(), Mode::Auto);
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    pub fn mode(self, mode: Mode) -> Self {
        Self { mode, ..self }
    }

    /// Settings from `cassette.toml`. This builder's own methods win over them.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// let settings = Settings::discover(env!("CARGO_MANIFEST_DIR"))?;
    /// let builder = Broker::builder(MemoryStore::new()).settings(settings).max_calls(3);
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    pub fn settings(mut self, mut settings: Settings) -> Self {
        settings.lay_over(self.shared);
        self.shared = settings;
        self
    }

    /// The test's name in reports.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// # let store = MemoryStore::new();
    /// # let broker = Broker::builder(store.clone()).mode(Mode::Record).build()?;
    /// # let entered = broker.enter();
    /// # call("stock", "tea", || [9]);
    /// # drop(entered);
    /// # broker.finish()?;
    /// let broker = Broker::builder(store).label("shop::checkout").build()?;
    /// assert!(broker.finish().unwrap_err().to_string().contains("shop::checkout"));
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    pub fn label(self, label: impl Into<String>) -> Self {
        Self {
            label: Some(label.into()),
            ..self
        }
    }

    /// The command that reports put after `RECORD=1`.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// let error = Broker::builder(MemoryStore::new()).rerun("make test").build().unwrap_err();
    /// assert!(error.to_string().contains("RECORD=1 make test"));
    /// ```
    pub fn rerun(self, command: impl Into<String>) -> Self {
        Self {
            rerun: command.into(),
            ..self
        }
    }

    /// Makes the live calls of a [`Client`](crate::Client) that has no responder of its own. Replay
    /// never runs it.
    ///
    /// ```
    /// # use replay_runtime::{Broker, MemoryStore};
    /// # let builder = Broker::builder(MemoryStore::new());
    /// use replay_runtime::ResponseChunk;
    ///
    /// builder.responder(|request| Ok([ResponseChunk::data(request.body().clone())]));
    /// ```
    pub fn responder<F, I>(mut self, responder: F) -> Self
    where
        F: Fn(&Request) -> Result<I, TransportError> + Send + Sync + 'static,
        I: IntoIterator<
                Item: Into<Result<ResponseChunk, TransportError>>,
                IntoIter: Send + 'static,
            >,
    {
        self.hooks.responders.set_blocking(responder);
        self
    }

    /// Like [`responder`](Self::responder), for asynchronous calls.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// # let builder = Broker::builder(MemoryStore::new());
    /// use futures_util::stream;
    ///
    /// let builder = builder.async_responder(|request| {
    ///     let body = request.body().clone();
    ///     stream::once(async { ResponseChunk::data(body) })
    /// });
    /// ```
    pub fn async_responder<F, S>(mut self, responder: F) -> Self
    where
        F: Fn(&Request) -> S + Send + Sync + 'static,
        S: Stream<Item: Into<Result<ResponseChunk, TransportError>>> + Send + 'static,
    {
        self.hooks.responders.set_async(responder);
        self
    }

    /// Adds a guard that refuses a call, in every mode, by giving a reason.
    ///
    /// ```
    /// # use replay_runtime::{Broker, MemoryStore};
    /// # let builder = Broker::builder(MemoryStore::new());
    /// builder.admit(|request| match request.target().contains("/admin") {
    ///     true => Err("tests keep out of /admin".into()),
    ///     false => Ok(()),
    /// });
    /// ```
    pub fn admit(
        mut self,
        guard: impl Fn(&Request) -> Result<(), String> + Send + Sync + 'static,
    ) -> Self {
        self.hooks.admit.push(Box::new(guard));
        self
    }

    /// Refuses a mutating call, in every mode, unless it has an idempotency key and `is_persisted`
    /// confirms it.
    ///
    /// ```
    /// # use replay_runtime::{Broker, MemoryStore};
    /// # let builder = Broker::builder(MemoryStore::new());
    /// let persisted = ["order-1"];
    /// builder.checkpoint(move |key| persisted.contains(&key));
    /// ```
    pub fn checkpoint(
        mut self,
        is_persisted: impl Fn(&str) -> bool + Send + Sync + 'static,
    ) -> Self {
        self.hooks.checkpoint = Some(Box::new(is_persisted));
        self
    }

    /// Says which calls mutate, for `read_only`, [`checkpoint`](Self::checkpoint) and the order that
    /// calls keep. Without it, HTTP calls do by their method, a database's by their statement or
    /// command, [`call`](crate::call)s never do, and other protocols' always do.
    ///
    /// ```
    /// # use replay_runtime::{Broker, MemoryStore};
    /// # let builder = Broker::builder(MemoryStore::new());
    /// builder.mutating(|request| request.action() != "GET" && !request.target().ends_with("/search"));
    /// ```
    pub fn mutating(mut self, mutates: impl Fn(&Request) -> bool + Send + Sync + 'static) -> Self {
        self.hooks.mutating = Some(Box::new(mutates));
        self
    }

    /// Adds a change to each request before it is matched and stored. The service gets the request
    /// as it was.
    ///
    /// ```
    /// # use replay_runtime::{Broker, MemoryStore};
    /// # let builder = Broker::builder(MemoryStore::new());
    /// builder.normalize(|request| {
    ///     let target = request.target().replace("/eu/", "/us/");
    ///     request.with_target(target)
    /// });
    /// ```
    pub fn normalize(
        mut self,
        normalizer: impl Fn(Request) -> Request + Send + Sync + 'static,
    ) -> Self {
        self.hooks.normalizers.push(Box::new(normalizer));
        self
    }

    /// Adds a change to each whole live response, for the caller and the cassette alike.
    ///
    /// `label` is part of the policy digest: change it when the closure changes, and old entries
    /// are refused.
    ///
    /// ```
    /// # use replay_runtime::{Broker, MemoryStore};
    /// # let builder = Broker::builder(MemoryStore::new());
    /// use replay_runtime::Response;
    ///
    /// builder.filter("status only", |_request, response| {
    ///     Response::new().with_status(response.status().unwrap_or(200))
    /// });
    /// ```
    pub fn filter(
        mut self,
        label: &str,
        filter: impl Fn(&Request, Response) -> Response + Send + Sync + 'static,
    ) -> Self {
        self.hooks
            .filters
            .push((label.to_owned(), Box::new(filter)));
        self
    }

    /// Describes the shared set-up `name`. It reaches services in the same way as `test`.
    pub(crate) fn set_up(mut self, name: &str, test: Option<&Broker>) -> Self {
        self.set_up = Some(name.to_owned());
        if let Some(test) = test {
            self.hooks.responders = test.responders().clone();
            self.own.extra_roots = test.extra_roots().to_vec();
            self.own.client_certificates = test.settings().client_certificates.clone();
            self.own.intercept = test.settings().intercept;
        }
        self
    }

    /// Lets `cargo cassette review` reach the cassette. `describe` is given the mode, and may
    /// choose another.
    pub(crate) fn reviewed(mut self, describe: impl FnOnce(&mut Mode) -> Option<Review>) -> Self {
        self.review = describe(&mut self.mode);
        self
    }

    /// Takes this cassette for what the store holds.
    pub(crate) fn replaying(mut self, cassette: Cassette) -> Self {
        self.review = None;
        self.store = Storage::new(Unsaved {
            cassette,
            location: self.store.location(),
        });
        self
    }

    pub(crate) fn intercepts(&self) -> bool {
        self.own.intercept.or(self.shared.intercept) == Some(true)
    }

    /// Whether `intercept` is on by an option, and not by default or by a file.
    #[cfg(feature = "intercept")]
    pub(crate) fn asks_to_intercept(&self) -> bool {
        self.own.intercept == Some(true)
    }

    /// Whether the run must not be live at the same time as another test's.
    #[cfg(feature = "intercept")]
    pub(crate) fn takes_turns(&self) -> bool {
        let in_parallel = self
            .own
            .record_in_parallel
            .or(self.shared.record_in_parallel);
        self.mode.goes_live() && in_parallel != Some(true)
    }

    /// Whether any call may need a connection, be it only one that passes through.
    #[cfg(feature = "intercept")]
    pub(crate) fn may_dial(&self) -> bool {
        let passes = |settings: &Settings| !settings.pass_through.is_empty();
        self.mode.goes_live() || passes(&self.own) || passes(&self.shared)
    }

    /// Checks the settings and loads the cassette.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// let builder = Broker::builder(MemoryStore::new()).ignore(["nonce"]);
    /// assert_eq!(builder.build().unwrap_err().kind(), ErrorKind::Settings);
    /// ```
    pub fn build(mut self) -> Result<Broker, Error> {
        self.own.lay_over(self.shared);
        let labels: Vec<&str> = self
            .hooks
            .filters
            .iter()
            .map(|(label, _)| &label[..])
            .collect();
        let policy = Policy::new(self.own, &labels)?;
        let info = RunInfo {
            label: self.label,
            location: self.store.location(),
            rerun: self.rerun,
            is_reviewable: self.review.is_some(),
        };
        let mut run = Run::start(self.mode, policy, self.hooks, self.store, info, self.review)?;
        if let Some(name) = self.set_up {
            handover::begin(&mut run, name);
        }
        Ok(Broker::new(run))
    }
}

crate::__settings_table! { setters! {} }

impl fmt::Debug for BrokerBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BrokerBuilder")
            .field("mode", &self.mode)
            .field("cassette", &self.store.location())
            .finish_non_exhaustive()
    }
}
