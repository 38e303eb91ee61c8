//! The proxy's certificate authority. Its key is made once in a process, and is given only to the
//! processes of its intercepted tests. Under `cargo cassette trust` it comes from a file instead.

mod signer;
mod x509;

use std::collections::hash_map::{Entry, HashMap};
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::{env, fs};

use once_cell::sync::OnceCell;
use tokio_rustls::rustls::ServerConfig;
#[cfg(feature = "intercept")]
use tokio_rustls::rustls::pki_types::TrustAnchor;

use tokio_rustls::rustls::server::danger::ClientCertVerifier;
use tokio_rustls::rustls::server::{ClientHello, ResolvesServerCert};
use tokio_rustls::rustls::sign::CertifiedKey;

use self::signer::Signer;
use super::handshake::Flaw;
use super::tls;
use crate::exchange::Error;
use crate::host::lock;

/// Names the file of a key that clients with built-in roots have been built to trust.
#[cfg_attr(not(feature = "intercept"), allow(unreachable_pub))]
pub const KEY_VARIABLE: &str = "CASSETTE_AUTHORITY_KEY";

const NAME: &str = "replay-runtime proxy";

/// The key of a parent's authority, in PEM form.
static INHERITED_KEY: OnceCell<String> = OnceCell::new();

/// Certifies any host, to the clients that trust its certificate.
pub(crate) struct Authority {
    signer: Signer,
    #[cfg_attr(not(feature = "proxy"), allow(dead_code))]
    pub(crate) pem: String,
    hosts: Mutex<HashMap<Subject, Arc<OneCertificate>>>,
}

/// The names in a certificate, and what is wrong with it.
type Subject = (Vec<String>, Option<Flaw>);

/// Shows every client the same.
#[derive(Debug)]
struct OneCertificate(Arc<CertifiedKey>);

impl ResolvesServerCert for OneCertificate {
    fn resolve(&self, _: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        Some(self.0.clone())
    }
}

impl Authority {
    pub(crate) fn get() -> Result<&'static Self, Error> {
        static AUTHORITY: OnceCell<Authority> = OnceCell::new();
        AUTHORITY.get_or_try_init(|| {
            let file = env::var_os(KEY_VARIABLE).filter(|path| !path.is_empty());
            match (INHERITED_KEY.get(), file) {
                (None, Some(file)) => Self::from_key_file(Path::new(&file)),
                (key, _) => Self::new(NAME, key.map(String::as_str)),
            }
        })
    }

    /// The authority of a process in which [`KEY_VARIABLE`] names `file`.
    fn from_key_file(file: &Path) -> Result<Self, Error> {
        let key = fs::read_to_string(file).map_err(tls::failed);
        key.and_then(|key| Self::new(NAME, Some(&key)))
            .map_err(|error| {
                let report = format!("{error} ({KEY_VARIABLE} names {})", file.display());
                Error::new(error.kind(), report)
            })
    }

    /// One that no client trusts, to pass for a server whose certificate is not trusted either.
    fn untrusted() -> Result<&'static Self, Error> {
        static AUTHORITY: OnceCell<Authority> = OnceCell::new();
        AUTHORITY.get_or_try_init(|| Self::new("replay-runtime, for an untrusted server", None))
    }

    fn new(name: &'static str, key_pem: Option<&str>) -> Result<Self, Error> {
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
        self.signer.key_pem.clone()
    }

    /// A new key, in the form that the file in [`KEY_VARIABLE`] holds.
    #[cfg(feature = "intercept")]
    pub(crate) fn new_key_pem() -> Result<String, Error> {
        Ok(Self::new(NAME, None)?.key_pem())
    }

    /// The anchor and the certificate of the authority whose key is in `file`.
    #[cfg(feature = "intercept")]
    pub(crate) fn anchor_of(file: &Path) -> Result<(TrustAnchor<'static>, Vec<u8>), Error> {
        let pem = Self::from_key_file(file)?.pem;
        let root = tls::parse_roots(pem.as_bytes(), NAME)?.remove(0);
        let mut store = tokio_rustls::rustls::RootCertStore::empty();
        store.add(root.clone()).map_err(tls::failed)?;
        Ok((store.roots.remove(0), root.to_vec()))
    }

    /// Makes this process's authority one that the clients of another's trust.
    #[cfg(feature = "intercept")]
    pub(crate) fn inherit(key_pem: String) {
        INHERITED_KEY.get_or_init(|| key_pem);
    }

    /// What a server needs to pass for one with these names, whose certificate has this flaw.
    pub(crate) fn impersonate(
        names: &[String],
        flaw: Option<Flaw>,
        clients: Arc<dyn ClientCertVerifier>,
    ) -> Result<ServerConfig, Error> {
        let authority = match flaw {
            Some(Flaw::Untrusted) => Self::untrusted()?,
            _ => Self::get()?,
        };
        let provider = tls::provider()?;
        let mut hosts = lock(&authority.hosts);
        let certificate = match hosts.entry((names.to_vec(), flaw)) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let (certificate, key) = authority.signer.certify(names, flaw)?;
                let key = provider
                    .key_provider
                    .load_private_key(key)
                    .map_err(tls::failed)?;
                new.insert(Arc::new(OneCertificate(
                    CertifiedKey::new(vec![certificate], key).into(),
                )))
            }
        };
        let builder =
            ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
        let builder = builder
            .map_err(tls::failed)?
            .with_client_cert_verifier(clients);
        let mut config = builder.with_cert_resolver(certificate.clone());
        // HTTP/2 is for the clients that offer nothing else, as gRPC's do.
        config.alpn_protocols = vec!["http/1.1".into(), "h2".into(), "http/1.0".into()];
        // No later connection has this configuration, so none could resume a session.
        config.send_tls13_tickets = 0;
        Ok(config)
    }
}
