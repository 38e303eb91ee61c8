//! TLS between `http::client()` and its own listener, without keys or certificates.
//!
//! reqwest must speak TLS for an `https` URL, but both ends are in this process, and a plain `http`
//! URL takes the same way unencrypted. Real keys would only cost time, so the key exchange and the
//! signature here are empty. They have a number from TLS's range for private use, which no real
//! server accepts.

mod suite;
mod verifier;

use std::sync::Arc;

use once_cell::sync::OnceCell;
use tokio_rustls::rustls::client::Resumption;
use tokio_rustls::rustls::crypto::{
    ActiveKeyExchange, CryptoProvider, GetRandomFailed, SecureRandom, SharedSecret,
    SupportedKxGroup,
};
use tokio_rustls::rustls::server::{ClientHello, ResolvesServerCert};
use tokio_rustls::rustls::sign::{CertifiedKey, Signer, SigningKey};
use tokio_rustls::rustls::version::TLS13;
use tokio_rustls::rustls::{
    self, ClientConfig, NamedGroup, ServerConfig, SignatureAlgorithm, SignatureScheme,
};

use self::verifier::AnyCertificate;
use super::tls;
use crate::exchange::Error;

const GROUP: NamedGroup = NamedGroup::Unknown(0xfe7e);
const SCHEME: SignatureScheme = SignatureScheme::Unknown(0xfe7e);
/// The key share, the certificate and the signature, none of which may be empty.
const FILLER: &[u8] = &[0];

#[cfg_attr(not(feature = "reqwest"), allow(dead_code))]
pub(crate) fn client_config() -> Result<ClientConfig, Error> {
    let mut config = ClientConfig::builder_with_provider(provider()?)
        .with_protocol_versions(&[&TLS13])
        .map_err(tls::failed)?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(AnyCertificate(vec![SCHEME])))
        .with_no_client_auth();
    config.resumption = Resumption::disabled();
    Ok(config)
}

/// The server's side, if `hello` comes from a client with [`client_config`].
pub(crate) fn server_config(hello: &ClientHello<'_>) -> Result<Option<Arc<ServerConfig>>, Error> {
    static CONFIG: OnceCell<Arc<ServerConfig>> = OnceCell::new();
    if hello.signature_schemes() != [SCHEME] {
        return Ok(None);
    }
    let config = CONFIG.get_or_try_init(|| {
        let mut config = ServerConfig::builder_with_provider(provider()?)
            .with_protocol_versions(&[&TLS13])
            .map_err(tls::failed)?
            .with_no_client_auth()
            .with_cert_resolver(Arc::new(Keyless));
        config.send_tls13_tickets = 0;
        Ok::<_, Error>(Arc::new(config))
    })?;
    Ok(Some(config.clone()))
}

fn provider() -> Result<Arc<CryptoProvider>, Error> {
    let mut provider = Arc::unwrap_or_clone(tls::provider()?);
    provider.cipher_suites = suite::without_keys(&provider).into_iter().collect();
    provider.kx_groups = vec![&Keyless];
    provider.secure_random = &Keyless;
    Ok(Arc::new(provider))
}

/// Plays each part of a handshake that would need a key.
#[derive(Debug)]
struct Keyless;

impl SecureRandom for Keyless {
    fn fill(&self, bytes: &mut [u8]) -> Result<(), GetRandomFailed> {
        bytes.fill(0);
        Ok(())
    }
}

impl SupportedKxGroup for Keyless {
    fn start(&self) -> Result<Box<dyn ActiveKeyExchange>, rustls::Error> {
        Ok(Box::new(Self))
    }

    fn name(&self) -> NamedGroup {
        GROUP
    }
}

impl ActiveKeyExchange for Keyless {
    fn complete(self: Box<Self>, _: &[u8]) -> Result<SharedSecret, rustls::Error> {
        Ok(FILLER.into())
    }

    fn pub_key(&self) -> &[u8] {
        FILLER
    }

    fn group(&self) -> NamedGroup {
        GROUP
    }
}

impl ResolvesServerCert for Keyless {
    fn resolve(&self, _: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        let key = CertifiedKey::new(vec![FILLER.into()], Arc::new(Self));
        Some(Arc::new(key))
    }
}

impl SigningKey for Keyless {
    fn choose_scheme(&self, _: &[SignatureScheme]) -> Option<Box<dyn Signer>> {
        Some(Box::new(Self))
    }

    fn algorithm(&self) -> SignatureAlgorithm {
        SignatureAlgorithm::Anonymous
    }
}

impl Signer for Keyless {
    fn sign(&self, _: &[u8]) -> Result<Vec<u8>, rustls::Error> {
        Ok(FILLER.to_vec())
    }

    fn scheme(&self) -> SignatureScheme {
        SCHEME
    }
}
