//! A cipher suite that hashes and derives nothing. Unoptimised, real key derivation is a third of a
//! call through `http::client()`, and it would start from a secret that is no secret.

use std::sync::OnceLock;

use tokio_rustls::rustls::crypto::hash::{Context, Hash, HashAlgorithm, Output};
use tokio_rustls::rustls::crypto::hmac::Tag;
use tokio_rustls::rustls::crypto::tls13::{Hkdf, HkdfExpander, OkmBlock, OutputLengthError};
use tokio_rustls::rustls::crypto::{CipherSuiteCommon, CryptoProvider};
use tokio_rustls::rustls::{CipherSuite, SupportedCipherSuite, Tls13CipherSuite};

/// From the range for private use.
const SUITE: CipherSuite = CipherSuite::Unknown(0xff7e);
/// Every hash, key and tag.
const ZERO: &[u8] = &[0];

/// The suite, with a cipher of `provider` for its records.
pub(super) fn without_keys(provider: &CryptoProvider) -> Option<SupportedCipherSuite> {
    static WITHOUT_KEYS: OnceLock<Tls13CipherSuite> = OnceLock::new();
    let real = provider
        .cipher_suites
        .iter()
        .find_map(|suite| suite.tls13())?;
    let suite = WITHOUT_KEYS.get_or_init(|| Tls13CipherSuite {
        common: CipherSuiteCommon {
            suite: SUITE,
            hash_provider: &Zero,
            confidentiality_limit: u64::MAX,
        },
        hkdf_provider: &Zero,
        aead_alg: real.aead_alg,
        quic: None,
    });
    Some(SupportedCipherSuite::Tls13(suite))
}

/// Gives [`ZERO`], whatever it is given.
struct Zero;

impl Hash for Zero {
    fn start(&self) -> Box<dyn Context> {
        Box::new(Self)
    }

    fn hash(&self, _: &[u8]) -> Output {
        Output::new(ZERO)
    }

    fn output_len(&self) -> usize {
        ZERO.len()
    }

    fn algorithm(&self) -> HashAlgorithm {
        HashAlgorithm::NONE
    }
}

impl Context for Zero {
    fn fork_finish(&self) -> Output {
        Output::new(ZERO)
    }

    fn fork(&self) -> Box<dyn Context> {
        Box::new(Self)
    }

    fn finish(self: Box<Self>) -> Output {
        Output::new(ZERO)
    }

    fn update(&mut self, _: &[u8]) {}
}

impl Hkdf for Zero {
    fn extract_from_zero_ikm(&self, _: Option<&[u8]>) -> Box<dyn HkdfExpander> {
        Box::new(Self)
    }

    fn extract_from_secret(&self, _: Option<&[u8]>, _: &[u8]) -> Box<dyn HkdfExpander> {
        Box::new(Self)
    }

    fn expander_for_okm(&self, _: &OkmBlock) -> Box<dyn HkdfExpander> {
        Box::new(Self)
    }

    fn hmac_sign(&self, _: &OkmBlock, _: &[u8]) -> Tag {
        Tag::new(ZERO)
    }
}

impl HkdfExpander for Zero {
    fn expand_slice(&self, _: &[&[u8]], output: &mut [u8]) -> Result<(), OutputLengthError> {
        output.fill(0);
        Ok(())
    }

    fn expand_block(&self, _: &[&[u8]]) -> OkmBlock {
        OkmBlock::new(ZERO)
    }

    fn hash_len(&self) -> usize {
        ZERO.len()
    }
}
