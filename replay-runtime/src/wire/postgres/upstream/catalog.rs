//! The types and tables that users have made, and the stable OID of each.

use std::collections::HashMap;

use bytes::Bytes;

use crate::wire::postgres::messages::FieldReader;
use crate::wire::postgres::types::{STABLE_OIDS, Type, stable_oid};

/// The first OID that a server gives to something of a user's.
const FIRST_USER_OID: u32 = 16_384;

/// For each type: its OID, its name, its table, its elements' type and the type under a domain.
pub(super) const CATALOG_QUERY: &str = "\
    SELECT t.oid, \
        CASE WHEN n.nspname LIKE 'pg\\_temp\\_%' THEN 'pg_temp' ELSE n.nspname::text END \
            || '.' || coalesce(e.typname || '[]', t.typname), \
        t.typrelid, coalesce(e.oid, 0), t.typbasetype \
    FROM pg_catalog.pg_type t \
    JOIN pg_catalog.pg_namespace n ON n.oid = t.typnamespace \
    LEFT JOIN pg_catalog.pg_type e ON e.oid = t.typelem AND e.typarray = t.oid \
    WHERE t.oid >= 16384";

/// What the binary form of a type is made of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shape {
    Oid,
    Array,
    Record,
    /// It holds no OID.
    Plain,
}

/// One type of a user's.
struct UserType {
    name: String,
    shape: Shape,
    /// For a domain, the type that it restricts. Otherwise 0.
    base: u32,
}

/// What one session knows of its database. All keys but those of `real` are the server's OIDs.
#[derive(Default)]
pub(super) struct Catalog {
    types: HashMap<u32, UserType>,
    stable: HashMap<u32, u32>,
    real: HashMap<u32, u32>,
}

impl Catalog {
    /// Learns from a row of [`CATALOG_QUERY`].
    pub(super) fn add(&mut self, row: Bytes) -> Option<()> {
        let values = FieldReader(row).list(FieldReader::value).ok()?;
        let text = |index: usize| str::from_utf8(values.get(index)?.as_ref()?).ok();
        let number = |index| text(index)?.parse::<u32>().ok();
        let oid = number(0)?;
        let name = text(1)?.to_owned();
        let table = number(2)?;
        self.pair(oid, stable_oid(&name));
        let shape = if table != 0 {
            self.pair(table, stable_oid(&format!("table {name}")));
            Shape::Record
        } else if number(3)? != 0 {
            Shape::Array
        } else {
            Shape::Plain
        };
        let base = number(4)?;
        self.types.insert(oid, UserType { name, shape, base });
        Some(())
    }

    fn pair(&mut self, real: u32, stable: u32) {
        self.stable.insert(real, stable);
        self.real.insert(stable, real);
    }

    /// `None` for what may be a user's, and is not known.
    pub(super) fn stable(&self, real: u32) -> Option<u32> {
        let own = (real < FIRST_USER_OID).then_some(real);
        own.or_else(|| self.stable.get(&real).copied())
    }

    /// `None` for what may be a stable OID, and is not known.
    pub(super) fn real(&self, stable: u32) -> Option<u32> {
        let own = (!STABLE_OIDS.contains(&stable)).then_some(stable);
        own.or_else(|| self.real.get(&stable).copied())
    }

    pub(super) fn stable_type(&self, real: u32) -> Type {
        let user = self.types.get(&real);
        user.map_or_else(|| Type::from_oid(real), |user| Type::named(&user.name))
    }

    pub(super) fn shape(&self, real: u32) -> Shape {
        if let Some(user) = self.types.get(&real) {
            // A domain is made after its base, so this ends.
            let is_domain = (1..real).contains(&user.base);
            return if is_domain {
                self.shape(user.base)
            } else {
                user.shape
            };
        }
        match Type::from_oid(real).name() {
            "oid" | "regtype" | "regclass" => Shape::Oid,
            "record" => Shape::Record,
            "oid[]" | "regtype[]" | "regclass[]" | "record[]" => Shape::Array,
            _ => Shape::Plain,
        }
    }
}
