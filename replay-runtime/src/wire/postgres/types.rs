//! Postgres's types, by name and by OID.
//!
//! A server gives a user's type a new OID each time the schema is made. Clients and cassettes see
//! one that is worked out from the type's name.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use bytes::Buf;
use postgres_types::Kind;
use sha2::{Digest, Sha256};

/// The OIDs that names are turned into. They fit the signed integers that some clients use.
pub(super) const STABLE_OIDS: Range<u32> = 1_000_000_000..2_000_000_000;

/// The OIDs that are fixed in Postgres's source.
const BUILT_IN_OIDS: Range<u32> = 0..10_000;

/// The OIDs of the types that most tables have. Going through all takes milliseconds.
const USUAL_OIDS: [u32; 22] = [
    16, 17, 18, 19, 20, 21, 23, 25, 26, 114, 700, 701, 1009, 1042, 1043, 1082, 1114, 1184, 1700,
    2278, 2950, 3802,
];

static USUAL: LazyLock<HashMap<String, u32>> = LazyLock::new(|| by_name(USUAL_OIDS));
static BUILT_IN: LazyLock<HashMap<String, u32>> = LazyLock::new(|| by_name(BUILT_IN_OIDS));

/// A type, such as `int4`, `text[]` or `public.mood`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Type {
    name: String,
    oid: u32,
}

impl Type {
    /// A type that is not built in has its number for a name.
    pub(super) fn from_oid(oid: u32) -> Self {
        let name = built_in_name(oid).unwrap_or_else(|| oid.to_string());
        Self { name, oid }
    }

    pub(super) fn named(name: &str) -> Self {
        let built_in = USUAL.get(name).or_else(|| BUILT_IN.get(name));
        let known = built_in.copied().or_else(|| name.parse().ok());
        Self {
            name: name.to_owned(),
            oid: known.unwrap_or_else(|| stable_oid(name)),
        }
    }

    pub(super) fn name(&self) -> &str {
        &self.name
    }

    pub(super) fn oid(&self) -> u32 {
        self.oid
    }

    /// The type of an array's elements.
    pub(super) fn element(&self) -> Option<Self> {
        self.name.strip_suffix("[]").map(Self::named)
    }

    /// The bytes that the server keeps a value in, or -1 if that varies.
    pub(super) fn size(&self) -> i16 {
        match self.name() {
            "bool" | "char" => 1,
            "int2" => 2,
            "int4" | "oid" | "float4" | "date" | "regclass" | "regtype" | "void" | "xid" => 4,
            "macaddr" | "tid" => 6,
            "int8" | "float8" | "money" | "time" | "timestamp" | "timestamptz" => 8,
            "timetz" => 12,
            "interval" | "point" | "uuid" => 16,
            "name" => 64,
            _ => -1,
        }
    }
}

pub(super) fn stable_oid(name: &str) -> u32 {
    let hash = Sha256::digest(name).as_slice().get_u32();
    STABLE_OIDS.start + hash % (STABLE_OIDS.end - STABLE_OIDS.start)
}

fn by_name(oids: impl IntoIterator<Item = u32>) -> HashMap<String, u32> {
    let named = |oid| Some((built_in_name(oid)?, oid));
    oids.into_iter().filter_map(named).collect()
}

fn built_in_name(oid: u32) -> Option<String> {
    let ty = postgres_types::Type::from_oid(oid)?;
    Some(match (ty.name().strip_prefix('_'), ty.kind()) {
        (Some(element), Kind::Array(_) | Kind::Pseudo) => format!("{element}[]"),
        _ => ty.name().to_owned(),
    })
}
