//! Making certificates.

use rcgen::{
    BasicConstraints, CertificateParams, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair,
    KeyUsagePurpose,
};
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};

use crate::exchange::Error;
use crate::host::durations::CERTIFICATE_VALIDITY;
use crate::net::tls::failed;

/// The authority's key and name.
pub(super) struct Signer(Issuer<'static, KeyPair>);

impl Signer {
    /// Has this key or a new one. Gives its certificate too, in PEM form.
    pub(super) fn new(name: &str, key_pem: Option<&str>) -> Result<(Self, String), Error> {
        let key = key_pem.map_or_else(KeyPair::generate, KeyPair::from_pem);
        let key = key.map_err(failed)?;
        let mut params = CertificateParams::default();
        params.distinguished_name.push(DnType::CommonName, name);
        params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        params.key_usages = vec![KeyUsagePurpose::KeyCertSign, KeyUsagePurpose::CrlSign];
        let pem = params.self_signed(&key).map_err(failed)?.pem();
        Ok((Self(Issuer::new(params, key)), pem))
    }

    #[cfg(feature = "intercept")]
    pub(super) fn key_pem(&self) -> String {
        self.0.key().serialize_pem()
    }

    pub(super) fn certify(
        &self,
        host: &str,
    ) -> Result<(CertificateDer<'static>, PrivateKeyDer<'static>), Error> {
        // A client that names no host may have looked `localhost` up in the hosts file.
        let aliases = ["localhost", "127.0.0.1", "::1"];
        let names = if aliases.contains(&host) {
            &aliases[..]
        } else {
            &[host]
        };
        let names: Vec<String> = names.iter().map(|name| name.to_string()).collect();
        let mut params = CertificateParams::new(names).map_err(failed)?;
        params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        // Python's strict verification asks for this.
        params.use_authority_key_identifier_extension = true;
        let [earlier, later] = crate::host::clock::both_times();
        params.not_before = (earlier - CERTIFICATE_VALIDITY).into();
        params.not_after = (later + CERTIFICATE_VALIDITY).into();
        let key = KeyPair::generate().map_err(failed)?;
        Ok((
            params.signed_by(&key, &self.0).map_err(failed)?.into(),
            key.into(),
        ))
    }
}
