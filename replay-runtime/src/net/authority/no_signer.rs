//! With no TLS provider, rcgen has no keys, and starting a proxy is an error that names the
//! features.

use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};

use crate::exchange::Error;

/// A signer that can't be made.
pub(super) enum Signer {}

impl Signer {
    pub(super) fn new(_: &str, _: Option<&str>) -> Result<(Self, String), Error> {
        Err(super::tls::no_provider())
    }

    #[cfg(feature = "intercept")]
    pub(super) fn key_pem(&self) -> String {
        match *self {}
    }

    pub(super) fn certify(
        &self,
        _: &str,
    ) -> Result<(CertificateDer<'static>, PrivateKeyDer<'static>), Error> {
        match *self {}
    }
}
