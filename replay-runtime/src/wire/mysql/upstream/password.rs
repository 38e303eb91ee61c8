//! Proving to a server that we have the password of its URL.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bytes::Bytes;
use num_bigint::BigUint;

use crate::exchange::{Error, ErrorKind};
use crate::net::tls;
use crate::wire::mysql::packets::{AuthSwitch, plugin};

/// The length of a SHA-1 digest.
const DIGEST: usize = 20;

/// One login.
pub(crate) struct Prover {
    pub(crate) password: Bytes,
    pub(crate) way: AuthSwitch,
    /// Whether the password may be sent as it is.
    pub(crate) is_private: bool,
}

impl Prover {
    /// What to send first for the current plugin.
    pub(crate) fn proof(&self) -> Result<Vec<u8>, Error> {
        let (password, nonce) = (&self.password[..], &self.way.nonce[..]);
        Ok(match &*self.way.plugin {
            _ if password.is_empty() => Vec::new(),
            plugin::NATIVE => xor(
                &sha1(password),
                &sha1(&[nonce, &sha1(&sha1(password))].concat()),
            ),
            plugin::CACHING_SHA2 => xor(
                &sha256(password),
                &sha256(&[&sha256(&sha256(password)), nonce].concat()),
            ),
            "mysql_clear_password" | "sha256_password" if self.is_private => self.terminated(),
            // This asks for the server's key.
            "sha256_password" => vec![1],
            _ => return Err(self.unsupported()),
        })
    }

    /// The answer to a server's packet, if it needs one.
    pub(crate) fn answer(&mut self, packet: &Bytes) -> Result<Option<Vec<u8>>, Error> {
        Ok(Some(match &packet[..] {
            [AuthSwitch::TAG, ..] => {
                self.way = AuthSwitch::parse(packet);
                self.proof()?
            }
            plugin::FAST_SUCCESS => return Ok(None),
            // The server has no digest of the password at hand, and needs all of it.
            [1, 4] if self.is_private => self.terminated(),
            [1, 4] => vec![2],
            [1, key @ ..] => {
                let mut seed = [0; DIGEST];
                let is_random = tls::provider()?.secure_random.fill(&mut seed).is_ok();
                let encrypted = encrypt(key, &xor(&self.terminated(), &self.way.nonce), &seed);
                encrypted
                    .filter(|_| is_random)
                    .ok_or_else(|| self.unsupported())?
            }
            _ => return Err(self.unsupported()),
        }))
    }

    fn terminated(&self) -> Vec<u8> {
        [&self.password[..], &[0]].concat()
    }

    fn unsupported(&self) -> Error {
        let report = format!(
            "can't log in to the real MySQL server with its plugin {}. Leave the password out of \
             the server's URL, and give it to the client.",
            self.way.plugin.escape_debug()
        );
        Error::new(ErrorKind::Settings, report)
    }
}

fn sha1(bytes: &[u8]) -> Vec<u8> {
    <sha1::Sha1 as sha1::Digest>::digest(bytes).to_vec()
}

fn sha256(bytes: &[u8]) -> Vec<u8> {
    <sha2::Sha256 as sha2::Digest>::digest(bytes).to_vec()
}

fn xor(bytes: &[u8], mask: &[u8]) -> Vec<u8> {
    bytes
        .iter()
        .zip(mask.iter().cycle())
        .map(|(byte, mask)| byte ^ mask)
        .collect()
}

/// RSA with OAEP and SHA-1, as RFC 8017 has it. No provider of TLS encrypts with RSA.
fn encrypt(key: &[u8], message: &[u8], seed: &[u8]) -> Option<Vec<u8>> {
    let (modulus, exponent) = public_key(key)?;
    let size = usize::try_from(modulus.bits().div_ceil(8))
        .ok()
        .filter(|own| *own <= 2048 && exponent.bits() <= 64)?;
    let padding = vec![0; size.checked_sub(message.len() + 2 * DIGEST + 2)?];
    let masked = |bytes: &[u8], seed: &[u8]| {
        let blocks = (0..=(bytes.len() / DIGEST) as u32)
            .map(|count| sha1(&[seed, &count.to_be_bytes()].concat()));
        xor(bytes, &Vec::from_iter(blocks).concat())
    };
    let block = masked(&[&sha1(b""), &padding, &[1][..], message].concat(), seed);
    let encoded = BigUint::from_bytes_be(&[masked(seed, &block), block].concat());
    let encrypted = encoded.modpow(&exponent, &modulus).to_bytes_be();
    Some([vec![0; size - encrypted.len()], encrypted].concat())
}

/// The modulus and the exponent of a `PUBLIC KEY` in PEM form.
fn public_key(pem: &[u8]) -> Option<(BigUint, BigUint)> {
    let lines = str::from_utf8(pem).ok()?.trim_end_matches('\0').lines();
    let der = STANDARD
        .decode(String::from_iter(lines.filter(|own| !own.starts_with('-'))))
        .ok()?;
    let mut info = element(&mut &der[..])?;
    let (_algorithm, bits) = (element(&mut info)?, element(&mut info)?);
    let mut key = element(&mut bits.get(1..)?)?;
    let mut number = || element(&mut key).map(BigUint::from_bytes_be);
    number().zip(number())
}

/// The content of the next element of DER.
fn element<'d>(der: &mut &'d [u8]) -> Option<&'d [u8]> {
    let length = match *der.split_off(..2)? {
        [_, long @ 0x81..=0x82] => {
            let digits = der.split_off(..usize::from(long - 0x80))?;
            digits
                .iter()
                .fold(0, |length, digit| length << 8 | usize::from(*digit))
        }
        [_, short] => short.into(),
        _ => return None,
    };
    der.split_off(..length)
}
