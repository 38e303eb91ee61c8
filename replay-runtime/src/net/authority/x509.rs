//! Writing the two kinds of certificate that we need, as RFC 5280 lays them out. A library for this
//! would add ten packages to each user's lock file.

use std::net::IpAddr;
use std::ops::Range;
use std::time::{SystemTime, UNIX_EPOCH};

use sha2::{Digest, Sha256};

use crate::syntax::date::iso_time;

// DER's tags.
const BOOLEAN: u8 = 0x01;
const INTEGER: u8 = 0x02;
const BIT_STRING: u8 = 0x03;
const OCTET_STRING: u8 = 0x04;
const OBJECT_ID: u8 = 0x06;
const UTF8_STRING: u8 = 0x0c;
const UTC_TIME: u8 = 0x17;
const GENERALIZED_TIME: u8 = 0x18;
const SEQUENCE: u8 = 0x30;
const SET: u8 = 0x31;

// Tags that have a meaning only at their place in a certificate.
const VERSION: u8 = 0xa0;
const EXTENSIONS: u8 = 0xa3;
const KEY_ID: u8 = 0x80;
const DNS_NAME: u8 = 0x82;
const IP_ADDRESS: u8 = 0x87;

// Object identifiers, encoded.
const ECDSA_WITH_SHA256: &[u8] = &[0x2a, 0x86, 0x48, 0xce, 0x3d, 0x04, 0x03, 0x02];
const SERVER_AUTH: &[u8] = &[0x2b, 0x06, 0x01, 0x05, 0x05, 0x07, 0x03, 0x01];
const COMMON_NAME: &[u8] = &[0x55, 0x04, 0x03];
const SUBJECT_KEY_ID: &[u8] = &[0x55, 0x1d, 0x0e];
const KEY_USAGE: &[u8] = &[0x55, 0x1d, 0x0f];
const SUBJECT_ALT_NAME: &[u8] = &[0x55, 0x1d, 0x11];
const BASIC_CONSTRAINTS: &[u8] = &[0x55, 0x1d, 0x13];
const AUTHORITY_KEY_ID: &[u8] = &[0x55, 0x1d, 0x23];
const EXTENDED_KEY_USAGE: &[u8] = &[0x55, 0x1d, 0x25];

/// Whom a certificate is for, or who signs it.
pub(super) struct Party {
    pub(super) name: &'static str,
    /// A SubjectPublicKeyInfo.
    pub(super) public_key: Vec<u8>,
}

impl Party {
    fn key_id(&self) -> Vec<u8> {
        Sha256::digest(&self.public_key)[..16].to_vec()
    }

    fn distinguished_name(&self) -> Vec<u8> {
        let name = der(UTF8_STRING, self.name.as_bytes());
        let attribute = sequence(&[&der(OBJECT_ID, COMMON_NAME), &name]);
        sequence(&[&der(SET, &attribute)])
    }
}

/// The part of an authority's own certificate that is signed. It may certify servers, and no other
/// authority.
pub(super) fn for_authority(authority: &Party, validity: Range<SystemTime>) -> Vec<u8> {
    let is_last_authority = sequence(&[&der(BOOLEAN, &[0xff]), &der(INTEGER, &[0])]);
    // One unused bit, then keyCertSign and cRLSign.
    let signs_certificates = der(BIT_STRING, &[1, 0b0000_0110]);
    let extensions = sequence(&[
        &critical_extension(BASIC_CONSTRAINTS, &is_last_authority),
        &critical_extension(KEY_USAGE, &signs_certificates),
        &extension(SUBJECT_KEY_ID, &der(OCTET_STRING, &authority.key_id())),
    ]);
    unsigned(authority, authority, validity, &extensions)
}

/// The part of a server's certificate that is signed. A host is an ASCII name or an IP address.
pub(super) fn for_server(
    server: &Party,
    hosts: &[&str],
    issuer: &Party,
    validity: Range<SystemTime>,
) -> Vec<u8> {
    let names = hosts.iter().flat_map(|host| match host.parse() {
        Ok(IpAddr::V4(address)) => der(IP_ADDRESS, &address.octets()),
        Ok(IpAddr::V6(address)) => der(IP_ADDRESS, &address.octets()),
        Err(_) => der(DNS_NAME, host.as_bytes()),
    });
    let names: Vec<u8> = names.collect();
    let usage = der(OBJECT_ID, SERVER_AUTH);
    let issuer_id = der(KEY_ID, &issuer.key_id());
    let extensions = sequence(&[
        &extension(SUBJECT_ALT_NAME, &sequence(&[&names])),
        &extension(EXTENDED_KEY_USAGE, &sequence(&[&usage])),
        // Python's strict verification asks for this.
        &extension(AUTHORITY_KEY_ID, &sequence(&[&issuer_id])),
    ]);
    unsigned(server, issuer, validity, &extensions)
}

/// A whole certificate. The signature is by ECDSA with SHA-256.
pub(super) fn signed(unsigned: &[u8], signature: &[u8]) -> Vec<u8> {
    let signature = der(BIT_STRING, &[&[0], signature].concat());
    sequence(&[unsigned, &algorithm(), &signature])
}

fn unsigned(
    subject: &Party,
    issuer: &Party,
    validity: Range<SystemTime>,
    extensions: &[u8],
) -> Vec<u8> {
    // Each certificate has a key of its own. The leading 1 keeps the number positive.
    let serial_number = [&[1], &subject.key_id()[..]].concat();
    sequence(&[
        // Version 3 is written 2.
        &der(VERSION, &der(INTEGER, &[2])),
        &der(INTEGER, &serial_number),
        &algorithm(),
        &issuer.distinguished_name(),
        &sequence(&[&time(validity.start), &time(validity.end)]),
        &subject.distinguished_name(),
        &subject.public_key,
        &der(EXTENSIONS, extensions),
    ])
}

fn algorithm() -> Vec<u8> {
    sequence(&[&der(OBJECT_ID, ECDSA_WITH_SHA256)])
}

fn extension(id: &[u8], value: &[u8]) -> Vec<u8> {
    sequence(&[&der(OBJECT_ID, id), &der(OCTET_STRING, value)])
}

fn critical_extension(id: &[u8], value: &[u8]) -> Vec<u8> {
    let is_critical = der(BOOLEAN, &[0xff]);
    sequence(&[&der(OBJECT_ID, id), &is_critical, &der(OCTET_STRING, value)])
}

/// A year before 2050 must be written with two digits.
fn time(time: SystemTime) -> Vec<u8> {
    let since = time.duration_since(UNIX_EPOCH).unwrap_or_default();
    let iso = iso_time(since.as_millis() as i64);
    let digits = iso.chars().filter(char::is_ascii_digit);
    let text: String = digits.take("YYYYMMDDhhmmss".len()).chain(['Z']).collect();
    if text.as_str() < "2050" {
        der(UTC_TIME, &text.as_bytes()[2..])
    } else {
        der(GENERALIZED_TIME, text.as_bytes())
    }
}

fn sequence(items: &[&[u8]]) -> Vec<u8> {
    der(SEQUENCE, &items.concat())
}

/// A tag, a length and the content. From 128 on, a length starts with the count of its own bytes.
fn der(tag: u8, content: &[u8]) -> Vec<u8> {
    if let Ok(length @ ..0x80) = u8::try_from(content.len()) {
        return [&[tag, length], content].concat();
    }
    let zeros = content.len().leading_zeros() as usize / 8;
    let length = &content.len().to_be_bytes()[zeros..];
    [&[tag, 0x80 | length.len() as u8], length, content].concat()
}
