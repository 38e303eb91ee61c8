//! rustls, always with a provider that is passed explicitly: a process-wide default belongs to the
//! user.

use std::sync::Arc;

use tokio_rustls::rustls::ClientConfig;
use tokio_rustls::rustls::crypto::CryptoProvider;
use tokio_rustls::rustls::pki_types::CertificateDer;
use tokio_rustls::rustls::pki_types::pem::PemObject;

use super::verifier::ServiceVerifier;
use crate::exchange::{Error, ErrorKind};

pub(super) type Root = CertificateDer<'static>;

pub(super) fn provider() -> Result<Arc<CryptoProvider>, Error> {
    let available: &[fn() -> CryptoProvider] = &[
        #[cfg(feature = "ring")]
        #[allow(deprecated, reason = "the user has chosen it")]
        tokio_rustls::rustls::crypto::ring::default_provider,
        #[cfg(feature = "aws-lc-rs")]
        tokio_rustls::rustls::crypto::aws_lc_rs::default_provider,
    ];
    available
        .first()
        .map(|provider| Arc::new(provider()))
        .ok_or_else(no_provider)
}

pub(super) fn no_provider() -> Error {
    Error::new(
        ErrorKind::Settings,
        "TLS needs a provider. Turn on replay-runtime's feature `aws-lc-rs` or `ring`.",
    )
}

pub(super) fn failed(error: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Settings, format!("can't set up TLS: {error}"))
}

/// `origin` says where the text came from.
pub(crate) fn parse_roots(pem: &[u8], origin: &str) -> Result<Vec<Root>, Error> {
    let pem = pem.strip_prefix("\u{feff}".as_bytes()).unwrap_or(pem);
    let roots = Root::pem_slice_iter(pem)
        .collect::<Result<Vec<_>, _>>()
        .ok()
        .filter(|roots| !roots.is_empty());
    roots.ok_or_else(|| {
        Error::new(
            ErrorKind::Settings,
            format!("{origin} must hold certificates in PEM form"),
        )
    })
}

/// Verifies servers against the system's roots and `extra_roots`.
pub(super) fn verifying(extra_roots: &[Root]) -> Result<ClientConfig, Error> {
    let provider = provider()?;
    let verifier = ServiceVerifier::new(extra_roots, provider.clone());
    let builder = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .map_err(failed)?;
    Ok(builder
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier.map_err(failed)?))
        .with_no_client_auth())
}
