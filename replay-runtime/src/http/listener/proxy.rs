//! The adapter for clients that take a proxy.

use std::io::{self, Write};
use std::sync::Arc;

use super::gateway::Gateway;
use super::{Listen, bind};
use crate::broker::Broker;
use crate::exchange::{Error, ErrorKind};
use crate::net::Authority;
use crate::net::variables::{ROOT_VARIABLES, proxy_variables};

/// A loopback HTTP proxy that records and replays whatever is sent through it, HTTPS included.
///
/// ```
/// # fn test() -> Result<(), Box<dyn std::error::Error>> {
/// let proxy = replay_runtime::http::Proxy::start()?;
/// let output = std::process::Command::new("curl")
///     .arg("https://example.com")
///     .envs(proxy.env())
///     .output()?;
/// # Ok(()) }
/// ```
///
/// In replay it neither dials nor resolves anything. When recording it verifies upstream
/// certificates, and honours `HTTPS_PROXY` and its kin. The proxy stops when its test ends;
/// [`Listen`] starts one with options.
#[derive(Clone, Debug)]
pub struct Proxy {
    url: String,
    ca_pem: &'static str,
    ca_file: String,
    /// wget reads no variable for its roots, only a file of settings.
    wgetrc: String,
}

impl Proxy {
    /// Starts a proxy for the current test's broker.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// # let store = MemoryStore::from_bytes(r#"{"format": 3, "entries": []}"#);
    /// # let broker = Broker::builder(store).build()?;
    /// # let _entered = broker.enter();
    /// let proxy = http::Proxy::start()?;
    /// println!("HTTPS_PROXY={}", proxy.url());
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    pub fn start() -> Result<Self, Error> {
        Listen::new().proxy()
    }

    /// `http://127.0.0.1:PORT`, for both HTTP and HTTPS.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// # let store = MemoryStore::from_bytes(r#"{"format": 3, "entries": []}"#);
    /// # let broker = Broker::builder(store).build()?;
    /// # let _entered = broker.enter();
    /// assert!(http::Proxy::start()?.url().starts_with("http://127.0.0.1:"));
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    pub fn url(&self) -> &str {
        &self.url
    }

    /// The root certificate that a client must trust. Its key exists only in this process's memory.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// # let store = MemoryStore::from_bytes(r#"{"format": 3, "entries": []}"#);
    /// # let broker = Broker::builder(store).build()?;
    /// # let _entered = broker.enter();
    /// assert!(http::Proxy::start()?.ca_pem().starts_with("-----BEGIN CERTIFICATE-----"));
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    pub fn ca_pem(&self) -> &str {
        self.ca_pem
    }

    /// The environment variables that send a child process through this proxy and make it trust the
    /// certificate.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// # let store = MemoryStore::from_bytes(r#"{"format": 3, "entries": []}"#);
    /// # let broker = Broker::builder(store).build()?;
    /// # let _entered = broker.enter();
    /// let proxy = http::Proxy::start()?;
    /// assert!(proxy.env().contains(&("HTTPS_PROXY", proxy.url().to_owned())));
    /// let mut program = std::process::Command::new("python3");
    /// program.arg("sync.py").envs(proxy.env());
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    pub fn env(&self) -> Vec<(&'static str, String)> {
        let roots = ROOT_VARIABLES.map(|name| (name, &*self.ca_file));
        proxy_variables(&self.url)
            .into_iter()
            .chain(roots)
            .chain([("WGETRC", &*self.wgetrc)])
            .map(|(name, value)| (name, value.to_owned()))
            .collect()
    }
}

impl Listen {
    /// Starts a [`Proxy`].
    ///
    /// ```
    /// # use replay_runtime::*;
    /// # let store = MemoryStore::from_bytes(r#"{"format": 3, "entries": []}"#);
    /// # let broker = Broker::builder(store).build()?;
    /// # let _entered = broker.enter();
    /// let proxy = http::Listen::new().on_exchange(|line| eprintln!("{line}")).proxy()?;
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    pub fn proxy(self) -> Result<Proxy, Error> {
        let ca_pem = &*Authority::get()?.pem;
        let (broker, url) = self.start_proxy()?;
        let ca_file = temporary_file(&broker, ".pem", ca_pem)?;
        let wgetrc = temporary_file(&broker, ".wgetrc", &format!("ca_certificate = {ca_file}\n"))?;
        Ok(Proxy {
            url,
            ca_pem,
            ca_file,
            wgetrc,
        })
    }

    /// Gives the broker and the proxy's URL.
    pub(in crate::http) fn start_proxy(self) -> Result<(Broker, String), Error> {
        let (broker, listener, relay) = bind(self)?;
        let address = listener.address();
        let gateway = Arc::new(Gateway { relay, address });
        listener.serve(&broker, move |stream| gateway.clone().serve(stream))?;
        Ok((broker, format!("http://{address}")))
    }
}

/// Writes a file that lasts as long as the broker's run, and gives its path.
fn temporary_file(broker: &Broker, suffix: &str, contents: &str) -> Result<String, Error> {
    let failed = |error: io::Error| {
        let report =
            format!("can't write the proxy's certificate to the temporary folder: {error}");
        Error::new(ErrorKind::Io, report)
    };
    let mut builder = tempfile::Builder::new();
    builder.prefix("cassette-ca-").suffix(suffix);
    let mut file = builder.tempfile().map_err(failed)?;
    file.write_all(contents.as_bytes()).map_err(failed)?;
    let path = file.path().display().to_string();
    broker.hold(file.into_temp_path());
    Ok(path)
}
