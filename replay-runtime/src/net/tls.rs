//! The client's side of TLS, and certificates in PEM form.

use std::io;
use std::sync::Arc;

use tokio_rustls::TlsConnector;
use tokio_rustls::rustls::ClientConfig;
use tokio_rustls::rustls::client::danger::ServerCertVerifier;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, ServerName};

use super::endpoint::Stream;
pub(crate) use super::provider::provider;
use super::verifier::{AnyCertificate, ServiceVerifier};
use crate::exchange::{Error, ErrorKind};

pub(super) type Root = CertificateDer<'static>;

pub(super) fn failed(error: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Settings, format!("can't set up TLS: {error}"))
}

/// `der` in PEM form, under a label such as `CERTIFICATE`.
#[cfg(feature = "_authority")]
pub(crate) fn pem(label: &str, der: &[u8]) -> String {
    use base64::prelude::{BASE64_STANDARD, Engine};
    let lines = der
        .chunks(48)
        .map(|line| BASE64_STANDARD.encode(line) + "\n");
    let lines: String = lines.collect();
    format!("-----BEGIN {label}-----\n{lines}-----END {label}-----\n")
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
