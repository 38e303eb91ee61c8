//! The proxy's certificate authority. Its key is made once in a process, and never leaves memory.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use once_cell::sync::OnceCell;
use tokio_rustls::rustls::ServerConfig;

use self::signer::Signer;
use super::tls;
use crate::exchange::Error;

pub(in crate::http) struct Authority {
    signer: Signer,
    pub(in crate::http) pem: String,
    hosts: Mutex<HashMap<String, Arc<ServerConfig>>>,
}

impl Authority {
    pub(in crate::http) fn get() -> Result<&'static Self, Error> {
        static AUTHORITY: OnceCell<Authority> = OnceCell::new();
        AUTHORITY.get_or_try_init(|| Signer::new().map(|(signer, pem)| Self { signer, pem, hosts: Mutex::default() }))
    }

    pub(super) fn impersonate(&self, host: &str) -> Result<Arc<ServerConfig>, Error> {
        let mut hosts = self.hosts.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(config) = hosts.get(host) {
            return Ok(config.clone());
        }
        let (certificate, key) = self.signer.certify(host)?;
        let builder = ServerConfig::builder_with_provider(tls::provider()?).with_safe_default_protocol_versions();
        let builder = builder.map_err(tls::failed)?.with_no_client_auth();
        let mut config = builder.with_single_cert(vec![certificate], key).map_err(tls::failed)?;
        // HTTP/2 is for the clients that offer nothing else, as gRPC's do.
        config.alpn_protocols = vec!["http/1.1".into(), "h2".into(), "http/1.0".into()];
        Ok(hosts.entry(host.to_owned()).or_insert(Arc::new(config)).clone())
    }
}

#[cfg(any(feature = "aws-lc-rs", feature = "ring"))]
mod signer {
    use std::time::{Duration, SystemTime};

    use rcgen::{
        BasicConstraints, CertificateParams, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair, KeyUsagePurpose,
    };
    use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};

    use super::tls::failed;
    use crate::exchange::Error;

    /// Apple's platforms refuse a server certificate that is valid for much longer.
    const VALIDITY: Duration = Duration::from_secs(180 * 24 * 60 * 60);

    pub(super) struct Signer(Issuer<'static, KeyPair>);

    impl Signer {
        /// With its certificate, in PEM form.
        pub(super) fn new() -> Result<(Self, String), Error> {
            let (mut params, key) = (CertificateParams::default(), KeyPair::generate().map_err(failed)?);
            params.distinguished_name.push(DnType::CommonName, "replay-runtime proxy");
            params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
            params.key_usages = vec![KeyUsagePurpose::KeyCertSign, KeyUsagePurpose::CrlSign];
            let pem = params.self_signed(&key).map_err(failed)?.pem();
            Ok((Self(Issuer::new(params, key)), pem))
        }

        pub(super) fn certify(&self, host: &str) -> Result<(CertificateDer<'static>, PrivateKeyDer<'static>), Error> {
            let mut params = CertificateParams::new([host.to_owned()]).map_err(failed)?;
            params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
            // Python's strict verification asks for this.
            params.use_authority_key_identifier_extension = true;
            let now = SystemTime::now();
            (params.not_before, params.not_after) = ((now - VALIDITY).into(), (now + VALIDITY).into());
            let key = KeyPair::generate().map_err(failed)?;
            Ok((params.signed_by(&key, &self.0).map_err(failed)?.into(), key.into()))
        }
    }
}

/// With no provider, rcgen has no keys, and starting a proxy is an error that names the features.
#[cfg(not(any(feature = "aws-lc-rs", feature = "ring")))]
mod signer {
    use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};

    use crate::exchange::Error;

    pub(super) enum Signer {}

    impl Signer {
        pub(super) fn new() -> Result<(Self, String), Error> {
            Err(super::tls::no_provider())
        }

        pub(super) fn certify(&self, _: &str) -> Result<(CertificateDer<'static>, PrivateKeyDer<'static>), Error> {
            match *self {}
        }
    }
}
