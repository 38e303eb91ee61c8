//! Certificates in PEM form, and what else both sides of TLS need.

use tokio_rustls::rustls::pki_types::CertificateDer;
use tokio_rustls::rustls::pki_types::pem::PemObject;

pub(crate) use super::provider::provider;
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
