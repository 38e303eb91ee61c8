//! An authority's key, and the certificates that it signs.

use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

use tokio_rustls::rustls::SignatureScheme;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer, PrivatePkcs8KeyDer};
use tokio_rustls::rustls::sign::SigningKey;

use super::x509::{self, Party};
use crate::exchange::Error;
use crate::host::durations::CERTIFICATE_VALIDITY;
use crate::net::handshake::Flaw;
use crate::net::provider::{new_key, provider};
use crate::net::tls::{failed, pem};

/// An authority's own certificate is valid from 1970 to the start of the year 4000.
const ROOT_VALIDITY: Duration = Duration::from_secs(64_060_588_800);

/// The authority's key and name.
pub(super) struct Signer {
    party: Party,
    key: Arc<dyn SigningKey>,
    #[cfg_attr(not(feature = "intercept"), allow(dead_code))]
    pub(super) key_pem: String,
}

impl Signer {
    /// Has this key or a new one. Gives its certificate too, in PEM form.
    pub(super) fn new(name: &'static str, key_pem: Option<&str>) -> Result<(Self, String), Error> {
        let key = match key_pem {
            Some(text) => PrivatePkcs8KeyDer::from_pem_slice(text.as_bytes())
                .map_err(|_| failed("the authority's key is not in PEM form"))?,
            None => new_key()?,
        };
        let key_pem = pem("PRIVATE KEY", key.secret_pkcs8_der());
        let (party, key) = load(name, key)?;
        let signer = Self {
            party,
            key,
            key_pem,
        };
        let root = x509::for_authority(&signer.party, UNIX_EPOCH..UNIX_EPOCH + ROOT_VALIDITY);
        let root = pem("CERTIFICATE", &signer.sign(&root)?);
        Ok((signer, root))
    }

    pub(super) fn certify(
        &self,
        hosts: &[String],
        flaw: Option<Flaw>,
    ) -> Result<(CertificateDer<'static>, PrivateKeyDer<'static>), Error> {
        if !hosts.iter().all(|host| host.is_ascii()) {
            return Err(failed("a certificate can name only an ASCII host"));
        }
        let hosts = &match flaw {
            Some(Flaw::WrongName) => vec!["another-name.invalid"],
            Some(Flaw::NotForAddress) => hosts.iter().skip(1).map(String::as_str).collect(),
            _ => hosts.iter().map(String::as_str).collect(),
        };
        let [earlier, later] = crate::host::clock::both_times();
        let (start, end) = (earlier - CERTIFICATE_VALIDITY, later + CERTIFICATE_VALIDITY);
        let validity = match flaw {
            Some(Flaw::Expired) => start - CERTIFICATE_VALIDITY..start,
            Some(Flaw::NotYetValid) => end..end + CERTIFICATE_VALIDITY,
            _ => start..end,
        };
        let key = new_key()?;
        let (server, _) = load("replay-runtime stand-in", key.clone_key())?;
        let certificate = self.sign(&x509::for_server(&server, hosts, &self.party, validity))?;
        Ok((certificate, key.into()))
    }

    fn sign(&self, unsigned: &[u8]) -> Result<CertificateDer<'static>, Error> {
        let scheme = SignatureScheme::ECDSA_NISTP256_SHA256;
        let signer = self.key.choose_scheme(&[scheme]);
        let signer = signer.ok_or_else(|| failed("the authority's key is not a P-256 key"))?;
        let signature = signer.sign(unsigned).map_err(failed)?;
        Ok(x509::signed(unsigned, &signature).into())
    }
}

fn load(
    name: &'static str,
    key: PrivatePkcs8KeyDer<'static>,
) -> Result<(Party, Arc<dyn SigningKey>), Error> {
    let key = provider()?.key_provider.load_private_key(key.into());
    let key = key.map_err(failed)?;
    let public_key = key.public_key().map(|public| public.to_vec());
    let public_key = public_key.ok_or_else(|| failed("a key has no public part"))?;
    Ok((Party { name, public_key }, key))
}
