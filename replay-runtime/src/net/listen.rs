//! The options of a listener, for every protocol. Each adapter adds the method that starts its own.

use std::fmt;
use std::sync::Arc;

use super::listener::Listener;
use crate::broker::Broker;
use crate::exchange::Error;
use crate::harness::no_broker;

/// Takes a line about each exchange.
pub(crate) type Observer = Arc<dyn Fn(&str) + Send + Sync>;

/// A socket that has its port, and the options for the adapter that is to serve it.
pub(crate) struct Listening {
    pub(crate) broker: Broker,
    pub(crate) listener: Listener,
    pub(crate) extra_roots: Vec<String>,
    pub(crate) observer: Option<Observer>,
}

/// Starts a `Server` or a `Proxy` with options.
///
/// A listener binds 127.0.0.1 only and runs on a thread of its own. It stops when its broker
/// finishes or is dropped, whether or not its handle is kept.
///
/// ```no_run
/// # #[cfg(feature = "server")] {
/// use replay_runtime::http::Listen;
///
/// let listen = Listen::new().port(8080).on_exchange(|line| eprintln!("{line}"));
/// let server = listen.server("https://api.github.com")?;
/// # }
/// # Ok::<(), replay_runtime::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Listen {
    broker: Option<Broker>,
    port: u16,
    extra_roots: Vec<String>,
    observer: Option<Observer>,
}

impl Listen {
    /// For the current test's broker, on a free port.
    ///
    /// ```
    /// # #[cfg(feature = "server")] {
    /// # use replay_runtime::*;
    /// # let store = MemoryStore::from_bytes(r#"{"format": 3, "entries": []}"#);
    /// # let broker = Broker::builder(store).build()?;
    /// # let _entered = broker.enter();
    /// let server = http::Listen::new().server("https://shop.test")?;
    /// # }
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    pub fn new() -> Self {
        Self::default()
    }

    /// Serves this broker, whichever is current.
    ///
    /// ```
    /// # #[cfg(feature = "server")] {
    /// # use replay_runtime::*;
    /// # let store = MemoryStore::from_bytes(r#"{"format": 3, "entries": []}"#);
    /// # let broker = Broker::builder(store).build()?;
    /// # let _entered = broker.enter();
    /// let server = http::Listen::new().with_broker(broker).server("https://shop.test")?;
    /// # }
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    #[must_use]
    pub fn with_broker(self, broker: Broker) -> Self {
        Self {
            broker: Some(broker),
            ..self
        }
    }

    /// Listens on this port. `0` means any free one.
    ///
    /// ```no_run
    /// # #[cfg(feature = "server")] {
    /// # use replay_runtime::*;
    /// # let store = MemoryStore::from_bytes(r#"{"format": 3, "entries": []}"#);
    /// # let broker = Broker::builder(store).build()?;
    /// # let _entered = broker.enter();
    /// let server = http::Listen::new().port(8080).server("https://shop.test")?;
    /// assert_eq!(server.url(), "http://127.0.0.1:8080");
    /// # }
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    #[must_use]
    pub fn port(self, port: u16) -> Self {
        Self { port, ..self }
    }

    /// Trusts these PEM certificates upstream, besides the system's and those of the setting
    /// `extra_roots`.
    ///
    /// ```no_run
    /// # #[cfg(feature = "server")] {
    /// # use replay_runtime::*;
    /// # let store = MemoryStore::from_bytes(r#"{"format": 3, "entries": []}"#);
    /// # let broker = Broker::builder(store).build()?;
    /// # let _entered = broker.enter();
    /// let root = std::fs::read_to_string("tests/private-ca.pem")?;
    /// let server = http::Listen::new().extra_root(root).server("https://shop.test")?;
    /// # }
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[must_use]
    pub fn extra_root(mut self, pem: impl Into<String>) -> Self {
        self.extra_roots.push(pem.into());
        self
    }

    /// Calls `log` with a line about each exchange. The line holds no secret and no control
    /// character.
    ///
    /// ```
    /// # #[cfg(feature = "server")] {
    /// # use replay_runtime::*;
    /// # let store = MemoryStore::from_bytes(r#"{"format": 3, "entries": []}"#);
    /// # let broker = Broker::builder(store).build()?;
    /// # let _entered = broker.enter();
    /// let listen = http::Listen::new().on_exchange(|line| eprintln!("{line}"));
    /// let server = listen.server("https://shop.test")?;
    /// # }
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    #[must_use]
    pub fn on_exchange(self, log: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self {
            observer: Some(Arc::new(log)),
            ..self
        }
    }

    pub(crate) fn bind(self) -> Result<Listening, Error> {
        let broker = self
            .broker
            .or_else(Broker::current)
            .filter(|broker| !broker.is_finished());
        broker.iter().for_each(Broker::see_thread);
        Ok(Listening {
            broker: broker.ok_or_else(|| no_broker("this listener"))?,
            listener: Listener::bind(self.port)?,
            extra_roots: self.extra_roots,
            observer: self.observer,
        })
    }
}

impl fmt::Debug for Listen {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Listen")
            .field("broker", &self.broker)
            .field("port", &self.port)
            .finish_non_exhaustive()
    }
}
