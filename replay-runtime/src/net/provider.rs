//! The cryptography behind TLS. It is always passed to rustls explicitly, and by default no provider
//! feature of rustls is on: a second one would make the user's `ClientConfig::builder()` panic.

use std::sync::Arc;

use tokio_rustls::rustls::crypto::CryptoProvider;
#[cfg(feature = "_authority")]
use tokio_rustls::rustls::pki_types::PrivatePkcs8KeyDer;

use crate::exchange::{Error, ErrorKind};

/// One library of cryptography.
struct Library {
    runs_here: fn() -> bool,
    provider: fn() -> CryptoProvider,
    /// Makes a P-256 key in PKCS #8 form, which rustls has no call for.
    #[cfg_attr(not(feature = "_authority"), allow(dead_code))]
    new_key: fn() -> Option<Vec<u8>>,
}

/// The first that runs here is used, so a library that the user has turned on wins.
const LIBRARIES: &[Library] = &[
    #[cfg(feature = "ring")]
    Library {
        runs_here: || true,
        #[allow(deprecated, reason = "the user has chosen it")]
        provider: tokio_rustls::rustls::crypto::ring::default_provider,
        new_key: || {
            use ring::signature::{ECDSA_P256_SHA256_ASN1_SIGNING as P256, EcdsaKeyPair};
            let key = EcdsaKeyPair::generate_pkcs8(&P256, &ring::rand::SystemRandom::new());
            Some(key.ok()?.as_ref().to_vec())
        },
    },
    #[cfg(feature = "aws-lc-rs")]
    Library {
        runs_here: || true,
        provider: tokio_rustls::rustls::crypto::aws_lc_rs::default_provider,
        new_key: || {
            use aws_lc_rs::signature::{ECDSA_P256_SHA256_ASN1_SIGNING as P256, EcdsaKeyPair};
            let key = EcdsaKeyPair::generate_pkcs8(&P256, &aws_lc_rs::rand::SystemRandom::new());
            Some(key.ok()?.as_ref().to_vec())
        },
    },
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    Library {
        // Any other call into graviola panics where this is false.
        runs_here: graviola::util::is_cpu_supported,
        provider: rustls_graviola::default_provider,
        new_key: || {
            use graviola::signing::ecdsa::{P256, SigningKey};
            let key = SigningKey::<P256>::generate().ok()?;
            Some(key.to_pkcs8_der(&mut [0; 256]).ok()?.to_vec())
        },
    },
];

fn library() -> Result<&'static Library, Error> {
    let usable = LIBRARIES.iter().find(|library| (library.runs_here)());
    usable.ok_or_else(|| {
        let report = "graviola, the default TLS library, does not support this processor. Turn on \
            replay-runtime's feature `ring` or `aws-lc-rs`: the one that your own rustls uses, if \
            you have one. For `cargo cassette`, install replay-cli with that feature.";
        Error::new(ErrorKind::Settings, report)
    })
}

pub(crate) fn provider() -> Result<Arc<CryptoProvider>, Error> {
    Ok(Arc::new((library()?.provider)()))
}

/// A new P-256 key.
#[cfg(feature = "_authority")]
pub(super) fn new_key() -> Result<PrivatePkcs8KeyDer<'static>, Error> {
    let key = (library()?.new_key)().map(PrivatePkcs8KeyDer::from);
    key.ok_or_else(|| Error::new(ErrorKind::Io, "can't make a key for TLS"))
}
