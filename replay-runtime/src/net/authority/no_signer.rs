//! With no TLS provider, rcgen has no keys, and starting a proxy is an error that names the
//! features.

use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};

use crate::exchange::Error;

/// A signer that can't be made.
pub(super) enum Signer {}

impl Signer {
    pub(super) fn new() -> Result<(Self, String), Error> {
        Err(super::tls::no_provider())
    }

    pub(super) fn certify(
        &self,
        _: &str,
    ) -> Result<(CertificateDer<'static>, PrivateKeyDer<'static>), Error> {
        match *self {}
    }
}
