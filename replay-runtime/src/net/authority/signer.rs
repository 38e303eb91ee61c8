//! Making certificates.

use std::time::{Duration, SystemTime};

use rcgen::{
    BasicConstraints, CertificateParams, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair,
    KeyUsagePurpose,
};
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};

use crate::exchange::Error;
use crate::net::tls::failed;

/// Apple's platforms refuse a server certificate that is valid for much longer.
const VALIDITY: Duration = Duration::from_secs(180 * 24 * 60 * 60);

pub(super) struct Signer(Issuer<'static, KeyPair>);

impl Signer {
    /// With its certificate, in PEM form.
    pub(super) fn new() -> Result<(Self, String), Error> {
        let (mut params, key) = (
            CertificateParams::default(),
            KeyPair::generate().map_err(failed)?,
        );
        params
            .distinguished_name
            .push(DnType::CommonName, "replay-runtime proxy");
        params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        params.key_usages = vec![KeyUsagePurpose::KeyCertSign, KeyUsagePurpose::CrlSign];
        let pem = params.self_signed(&key).map_err(failed)?.pem();
        Ok((Self(Issuer::new(params, key)), pem))
    }

    pub(super) fn certify(
        &self,
        host: &str,
    ) -> Result<(CertificateDer<'static>, PrivateKeyDer<'static>), Error> {
        let mut params = CertificateParams::new([host.to_owned()]).map_err(failed)?;
        params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        // Python's strict verification asks for this.
        params.use_authority_key_identifier_extension = true;
        let now = SystemTime::now();
        (params.not_before, params.not_after) = ((now - VALIDITY).into(), (now + VALIDITY).into());
        let key = KeyPair::generate().map_err(failed)?;
        Ok((
            params.signed_by(&key, &self.0).map_err(failed)?.into(),
            key.into(),
        ))
    }
}
