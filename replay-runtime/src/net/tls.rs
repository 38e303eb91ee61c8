//! rustls, always with a provider that is passed explicitly: a process-wide default belongs to the
//! user.

use std::io;
use std::sync::Arc;

use tokio_rustls::TlsConnector;
use tokio_rustls::rustls::ClientConfig;
use tokio_rustls::rustls::client::danger::ServerCertVerifier;
use tokio_rustls::rustls::crypto::CryptoProvider;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, ServerName};

use super::endpoint::Stream;
use super::verifier::{AnyCertificate, ServiceVerifier};
use crate::exchange::{Error, ErrorKind};

pub(super) type Root = CertificateDer<'static>;

pub(crate) fn provider() -> Result<Arc<CryptoProvider>, Error> {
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
    let verifier = ServiceVerifier::new(extra_roots, provider()?);
    client_config(verifier.map_err(failed)?)
}

/// Starts TLS with whoever is at the other end, for a URL that asks for no more.
#[cfg_attr(not(feature = "_wire"), allow(dead_code))]
pub(crate) async fn encrypt(stream: Stream, host: &str) -> io::Result<Stream> {
    let config = provider().and_then(|provider| {
        let algorithms = provider.signature_verification_algorithms;
        client_config(AnyCertificate(algorithms.supported_schemes()))
    });
    handshake(config.map_err(io::Error::other)?, stream, host).await
}

pub(super) async fn handshake(
    config: ClientConfig,
    stream: Stream,
    host: &str,
) -> io::Result<Stream> {
    let name = ServerName::try_from(host.trim_matches(['[', ']']).to_owned());
    let connecting =
        TlsConnector::from(Arc::new(config)).connect(name.map_err(io::Error::other)?, stream);
    Ok(Box::new(connecting.await?))
}

fn client_config(verifier: impl ServerCertVerifier + 'static) -> Result<ClientConfig, Error> {
    let builder = ClientConfig::builder_with_provider(provider()?)
        .with_safe_default_protocol_versions()
        .map_err(failed)?;
    Ok(builder
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier))
        .with_no_client_auth())
}
