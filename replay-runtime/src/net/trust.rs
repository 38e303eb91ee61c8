//! Whom a client of ours trusts, and who it may say that it is.

use std::fs;
use std::sync::Arc;

use once_cell::sync::OnceCell;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::rustls::sign::CertifiedKey;

use super::tls::{self, Root};
use super::verifier::ServiceVerifier;
use crate::broker::Broker;
use crate::exchange::{Error, ErrorKind};

/// Which of `client_certificates` a server gets, if it asks for one.
#[derive(Clone, Debug, Default)]
pub(crate) enum Identity {
    /// One whose issuer it names, or else the first. A stand-in's client has no way to say.
    #[default]
    Fitting,
    /// The one that an intercepted client has shown, if any.
    #[cfg_attr(not(feature = "intercept"), allow(dead_code))]
    Shown(Option<Arc<CertifiedKey>>),
}

/// The settings `extra_roots` and `client_certificates`, as read from their files.
#[derive(Default)]
pub(super) struct Trust {
    extra_roots: Vec<Root>,
    /// Made on first use, as it reads the system's roots.
    verifier: OnceCell<Arc<ServiceVerifier>>,
    pub(super) identities: Vec<Arc<CertifiedKey>>,
}

impl Trust {
    pub(super) fn new(broker: &Broker, extra_pems: &[String]) -> Result<Self, Error> {
        let mut trust = Self::default();
        for path in broker.extra_roots() {
            let pem = read(path, "extra_roots")?;
            trust.extra_roots.extend(tls::parse_roots(&pem, path)?);
        }
        for pem in extra_pems {
            let origin = "the text given to `extra_root`";
            trust
                .extra_roots
                .extend(tls::parse_roots(pem.as_bytes(), origin)?);
        }
        if broker.goes_live() {
            trust.identities = read_identities(&broker.settings().client_certificates)?;
        }
        Ok(trust)
    }

    pub(super) fn verifier(&self) -> Result<Arc<ServiceVerifier>, Error> {
        let new = || {
            let verifier = ServiceVerifier::new(&self.extra_roots, tls::provider()?);
            verifier.map(Arc::new).map_err(tls::failed)
        };
        self.verifier.get_or_try_init(new).cloned()
    }
}

fn read(path: &str, setting: &str) -> Result<Vec<u8>, Error> {
    let text = fs::read(path).map_err(|error| {
        let report = format!("can't read {path}, from `{setting}`: {error}");
        Error::new(ErrorKind::Settings, report)
    })?;
    Ok(text
        .strip_prefix("\u{feff}".as_bytes())
        .unwrap_or(&text)
        .to_vec())
}

/// A file holds a chain of certificates, a key, or both.
fn read_identities(paths: &[String]) -> Result<Vec<Arc<CertifiedKey>>, Error> {
    let refuse = |path: &str, problem: &str| {
        let report = format!("{path}, from `client_certificates`, {problem}");
        Error::new(ErrorKind::Settings, report)
    };
    let (mut chains, mut keys) = (Vec::new(), Vec::new());
    for path in paths {
        let pem = read(path, "client_certificates")?;
        let chain = Vec::from_iter(CertificateDer::pem_slice_iter(&pem).map_while(Result::ok));
        if let Ok(key) = PrivateKeyDer::from_pem_slice(&pem) {
            let key = tls::provider()?.key_provider.load_private_key(key);
            keys.push(key.map_err(|error| refuse(path, &format!("has an unusable key: {error}")))?);
        } else if chain.is_empty() {
            return Err(refuse(
                path,
                "must hold a certificate or an unencrypted key in PEM form",
            ));
        }
        chains.extend((!chain.is_empty()).then_some((path, chain)));
    }
    let pair = |(path, chain): (&String, Vec<CertificateDer<'static>>)| {
        let mut pairs = keys
            .iter()
            .map(|key| CertifiedKey::new(chain.clone(), key.clone()));
        let identity = pairs.find(|pair| pair.keys_match().is_ok()).map(Arc::new);
        identity.ok_or_else(|| refuse(path, "has a certificate whose key is in none of the files"))
    };
    chains.into_iter().map(pair).collect()
}
