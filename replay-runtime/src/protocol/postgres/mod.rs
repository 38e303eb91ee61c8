//! What only Postgres has. The rules for its entries are those of [`sql`](super::sql).

#[cfg(feature = "postgres")]
pub(crate) mod catalog;
mod implied;
#[cfg_attr(
    not(feature = "postgres"),
    allow(dead_code, reason = "only the adapter asks a server")
)]
mod questions;

pub(crate) use implied::KnownTables;
#[cfg(feature = "postgres")]
pub(crate) use questions::TableUses;

use super::sql::Dialect;

pub(crate) const NAME: &str = Dialect::Postgres.name();

#[cfg(feature = "postgres")]
pub(crate) fn tokens(sql: &str) -> Vec<super::sql::Token<'_>> {
    Dialect::Postgres.tokens(sql)
}
