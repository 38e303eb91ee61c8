//! The proxy's certificate authority. Its key is made once in a process, and is given only to the
//! processes of its intercepted tests.

#[cfg_attr(
    not(any(feature = "aws-lc-rs", feature = "ring")),
    path = "no_signer.rs"
)]
mod signer;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use once_cell::sync::OnceCell;
use tokio_rustls::rustls::ServerConfig;

use self::signer::Signer;
use super::tls;
use crate::exchange::Error;

/// The key of a parent's authority, in PEM form.
static INHERITED_KEY: OnceCell<String> = OnceCell::new();

/// Certifies any host, to the clients that trust its certificate.
pub(crate) struct Authority {
    signer: Signer,
    #[cfg_attr(not(feature = "proxy"), allow(dead_code))]
    pub(crate) pem: String,
    hosts: Mutex<HashMap<String, Arc<ServerConfig>>>,
}

impl Authority {
    pub(crate) fn get() -> Result<&'static Self, Error> {
        static AUTHORITY: OnceCell<Authority> = OnceCell::new();
        let key = || INHERITED_KEY.get().map(String::as_str);
        AUTHORITY.get_or_try_init(|| Self::new("replay-runtime proxy", key()))
    }

    /// One that no client trusts, to pass for a server whose certificate is not trusted either.
    #[cfg(feature = "_starttls")]
    pub(crate) fn untrusted() -> Result<&'static Self, Error> {
        static AUTHORITY: OnceCell<Authority> = OnceCell::new();
        AUTHORITY.get_or_try_init(|| Self::new("replay-runtime, for an untrusted server", None))
    }

    fn new(name: &str, key_pem: Option<&str>) -> Result<Self, Error> {
        let (signer, pem) = Signer::new(name, key_pem)?;
        Ok(Self {
            signer,
            pem,
            hosts: Mutex::default(),
        })
    }

    /// This authority's key, for [`inherit`](Self::inherit).
    #[cfg(feature = "intercept")]
    pub(crate) fn key_pem(&self) -> String {
        self.signer.key_pem()
    }

    /// Makes this process's authority one that the clients of another's trust.
    #[cfg(feature = "intercept")]
    pub(crate) fn inherit(key_pem: String) {
        INHERITED_KEY.get_or_init(|| key_pem);
    }

    /// What a server needs to pass for `host`.
    pub(crate) fn impersonate(&self, host: &str) -> Result<Arc<ServerConfig>, Error> {
        let mut hosts = self.hosts.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(config) = hosts.get(host) {
            return Ok(config.clone());
        }
        let (certificate, key) = self.signer.certify(host)?;
        let builder = ServerConfig::builder_with_provider(tls::provider()?)
            .with_safe_default_protocol_versions();
        let builder = builder.map_err(tls::failed)?.with_no_client_auth();
        let mut config = builder
            .with_single_cert(vec![certificate], key)
            .map_err(tls::failed)?;
        // HTTP/2 is for the clients that offer nothing else, as gRPC's do.
        config.alpn_protocols = vec!["http/1.1".into(), "h2".into(), "http/1.0".into()];
        Ok(hosts
            .entry(host.to_owned())
            .or_insert(Arc::new(config))
            .clone())
    }
}
