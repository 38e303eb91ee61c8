//! The first message of a connection, which has no tag.

use std::collections::BTreeMap;

use bytes::{BufMut, Bytes, BytesMut};

use super::fields::{FieldReader, FieldWriter, Malformed, put_with_length};

const MAJOR_VERSION: u32 = 3;
const CANCEL_CODE: u32 = 80_877_102;
const TLS_CODE: u32 = 80_877_103;
const GSS_CODE: u32 = 80_877_104;

/// The lengths that a server accepts.
const LENGTHS: std::ops::RangeInclusive<u32> = 8..=10_000;

/// What a client opens a connection with.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Opening {
    Startup(Startup),
    /// Asks to cancel what the session with this key is doing.
    Cancel(Bytes),
    TlsRequest,
    GssRequest,
}

/// Asks for a session.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Startup {
    pub(crate) minor_version: u32,
    /// The user, the database, and any settings.
    pub(crate) parameters: BTreeMap<String, String>,
}

impl Opening {
    /// Whether these bytes, a length and a code, start an opening. `None` if it takes more to tell.
    pub(crate) fn starts(bytes: &[u8]) -> Option<bool> {
        if bytes.iter().take(2).any(|byte| *byte != 0) {
            return Some(false);
        }
        let both = u64::from_be_bytes(*bytes.first_chunk()?);
        let length = (both >> 32) as u32;
        let code = both as u32;
        let is_known = code >> 16 == MAJOR_VERSION || (CANCEL_CODE..=GSS_CODE).contains(&code);
        Some(LENGTHS.contains(&length) && is_known)
    }

    /// `body` is what follows the length.
    pub(super) fn parse(body: Bytes) -> Result<Self, Malformed> {
        let mut fields = FieldReader(body);
        let opening = match fields.u32()? {
            CANCEL_CODE => Self::Cancel(fields.rest()),
            TLS_CODE => Self::TlsRequest,
            GSS_CODE => Self::GssRequest,
            version => {
                let mut parameters = BTreeMap::new();
                loop {
                    let name = fields.string()?;
                    if name.is_empty() {
                        break;
                    }
                    parameters.insert(name, fields.string()?);
                }
                Self::Startup(Startup {
                    minor_version: version & 0xffff,
                    parameters,
                })
            }
        };
        fields.end().map(|()| opening)
    }

    pub(crate) fn write(&self, out: &mut BytesMut) {
        put_with_length(out, |out| match self {
            Self::Startup(startup) => {
                out.put_u32(MAJOR_VERSION << 16 | startup.minor_version);
                for (name, value) in &startup.parameters {
                    out.put_string(name);
                    out.put_string(value);
                }
                out.put_u8(0);
            }
            Self::Cancel(key) => {
                out.put_u32(CANCEL_CODE);
                out.put_slice(key);
            }
            Self::TlsRequest => out.put_u32(TLS_CODE),
            Self::GssRequest => out.put_u32(GSS_CODE),
        });
    }
}
