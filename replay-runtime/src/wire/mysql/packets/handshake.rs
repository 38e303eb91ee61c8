//! The packets that open a session.

use bytes::{BufMut, Bytes};

use super::answer::status;
use super::fields::{Fields, put_counted, put_terminated};
use crate::wire::connection::Malformed;
use crate::wire::sql::FixedFields;

const PROTOCOL_VERSION: u8 = 10;

/// The flags with which each side says what it can do.
pub(crate) mod capability {
    /// Without it, MariaDB's drivers would look for its extensions.
    const PLAIN_MYSQL: u32 = 1;
    pub(crate) const FOUND_ROWS: u32 = 1 << 1;
    const LONG_FLAG: u32 = 1 << 2;
    pub(crate) const WITH_DATABASE: u32 = 1 << 3;
    pub(crate) const COMPRESS: u32 = 1 << 5 | 1 << 26;
    pub(crate) const IGNORE_SPACE: u32 = 1 << 8;
    pub(crate) const PROTOCOL_41: u32 = 1 << 9;
    const INTERACTIVE: u32 = 1 << 10;
    pub(crate) const TLS: u32 = 1 << 11;
    const TRANSACTIONS: u32 = 1 << 13;
    const SECURE_CONNECTION: u32 = 1 << 15;
    pub(crate) const MULTI_STATEMENTS: u32 = 1 << 16;
    const MULTI_RESULTS: u32 = 1 << 17 | 1 << 18;
    const PLUGINS: u32 = 1 << 19;
    pub(crate) const LONG_AUTH_DATA: u32 = 1 << 21;

    /// What is always asked of a real server.
    pub(crate) const NEEDED: u32 = PLAIN_MYSQL
        | LONG_FLAG
        | PROTOCOL_41
        | TRANSACTIONS
        | SECURE_CONNECTION
        | PLUGINS
        | LONG_AUTH_DATA;

    /// What is asked of it if the client has asked.
    pub(crate) const PASSED_ON: u32 =
        FOUND_ROWS | IGNORE_SPACE | INTERACTIVE | MULTI_STATEMENTS | MULTI_RESULTS;

    pub(crate) const OFFERED: u32 = NEEDED | PASSED_ON | WITH_DATABASE;
}

/// The ways to log in.
pub(crate) mod plugin {
    pub(crate) const NATIVE: &str = "mysql_native_password";
    pub(crate) const CACHING_SHA2: &str = "caching_sha2_password";

    /// In that last one, a server's packet that says that the password was right.
    pub(crate) const FAST_SUCCESS: &[u8] = &[1, 3];
}

/// A server's first packet.
#[derive(Clone, Default)]
pub(crate) struct Greeting {
    pub(crate) version: String,
    pub(crate) session_id: u32,
    pub(crate) nonce: Bytes,
    pub(crate) has_tls: bool,
    pub(crate) collation: u8,
    pub(crate) plugin: String,
}

/// A client's answer to it. One that asks for TLS first sends only the start.
#[derive(Clone, Default)]
pub(crate) struct Login {
    pub(crate) capabilities: u32,
    largest_packet: u32,
    collation: u8,
    pub(crate) user: String,
    pub(crate) proof: Bytes,
    pub(crate) database: Option<String>,
    pub(crate) plugin: String,
}

/// A server's request to log in another way.
pub(crate) struct AuthSwitch {
    pub(crate) plugin: String,
    pub(crate) nonce: Bytes,
}

/// Whether a server's first bytes are a greeting, or an error in its place.
pub(crate) fn is_greeting(bytes: &[u8]) -> Option<bool> {
    match bytes {
        [_, 0, 0, 0, first, ..] => Some(matches!(*first, PROTOCOL_VERSION | 0xff)),
        _ if bytes.iter().skip(1).all(|byte| *byte == 0) => None,
        _ => Some(false),
    }
}

impl Greeting {
    pub(crate) fn parse(mut packet: Bytes) -> Result<Self, Malformed> {
        if packet.byte()? != PROTOCOL_VERSION {
            return Err(Malformed::new("its greeting is not of version 10"));
        }
        let (version, session_id) = (packet.terminated(), u32::from_le_bytes(packet.array()?));
        let start = packet.bytes(9)?.slice(..8);
        let (capabilities, collation) = (
            u32::from(u16::from_le_bytes(packet.array()?)),
            packet.byte()?,
        );
        packet.bytes(4)?;
        let length = usize::from(packet.byte()?).saturating_sub(8).max(13);
        packet.bytes(10)?;
        let end = packet.bytes(length)?;
        Ok(Self {
            version,
            session_id,
            nonce: [&start, &end[..12]].concat().into(),
            has_tls: capabilities & capability::TLS != 0,
            collation,
            plugin: Some(packet.terminated())
                .filter(|own| !own.is_empty())
                .unwrap_or(plugin::NATIVE.into()),
        })
    }

    pub(crate) fn to_packet(&self) -> Vec<u8> {
        let capabilities = capability::OFFERED | if self.has_tls { capability::TLS } else { 0 };
        let mut out = vec![PROTOCOL_VERSION];
        put_terminated(&mut out, &self.version);
        out.put_u32_le(self.session_id);
        put_terminated(&mut out, &self.nonce[..8]);
        out.put_u16_le(capabilities as u16);
        out.put_u8(self.collation);
        out.put_u16_le(status::USUAL);
        out.put_u16_le((capabilities >> 16) as u16);
        out.put_u8(self.nonce.len() as u8 + 1);
        out.put_bytes(0, 10);
        put_terminated(&mut out, &self.nonce[8..]);
        put_terminated(&mut out, &self.plugin);
        out
    }
}

impl Login {
    /// The length of a request for TLS.
    pub(crate) const START: usize = 32;

    pub(crate) fn parse(mut packet: Bytes) -> Result<Self, Malformed> {
        let mut login = Self {
            capabilities: u32::from_le_bytes(packet.array()?),
            largest_packet: u32::from_le_bytes(packet.array()?),
            collation: packet.byte()?,
            ..Self::default()
        };
        if !login.has(capability::PROTOCOL_41) {
            return Err(Malformed::new("its login is older than version 4.1"));
        }
        packet.bytes(23)?;
        if packet.is_empty() && login.has(capability::TLS) {
            return Ok(login);
        }
        login.user = packet.terminated();
        let length = match login.has(capability::LONG_AUTH_DATA) {
            true => packet.number()?.try_into().unwrap_or(usize::MAX),
            false => packet.byte()?.into(),
        };
        login.proof = packet.bytes(length)?;
        if login.has(capability::WITH_DATABASE) {
            login.database = Some(packet.terminated()).filter(|own| !own.is_empty());
        }
        login.plugin = Some(packet.terminated())
            .filter(|own| !own.is_empty())
            .unwrap_or(plugin::NATIVE.into());
        Ok(login)
    }

    pub(crate) fn has(&self, capability: u32) -> bool {
        self.capabilities & capability != 0
    }

    /// The packet for a real server.
    pub(crate) fn to_packet(&self, has_tls: bool) -> Vec<u8> {
        let mut capabilities = capability::NEEDED | (self.capabilities & capability::PASSED_ON);
        capabilities |= capability::WITH_DATABASE | if has_tls { capability::TLS } else { 0 };
        let mut out = Vec::new();
        out.put_u32_le(capabilities);
        out.put_u32_le(self.largest_packet);
        out.put_u8(self.collation);
        out.put_bytes(0, 23);
        put_terminated(&mut out, &self.user);
        put_counted(&mut out, &self.proof);
        put_terminated(&mut out, self.database.as_deref().unwrap_or_default());
        put_terminated(&mut out, &self.plugin);
        out
    }
}

impl AuthSwitch {
    pub(crate) const TAG: u8 = 0xfe;

    pub(crate) fn parse(packet: &Bytes) -> Self {
        let mut rest = packet.slice(1..);
        let plugin = rest.terminated();
        Self {
            plugin,
            nonce: rest.slice(..rest.len().min(20)),
        }
    }

    pub(crate) fn to_packet(&self) -> Vec<u8> {
        let mut out = vec![Self::TAG];
        put_terminated(&mut out, &self.plugin);
        put_terminated(&mut out, &self.nonce);
        out
    }
}
