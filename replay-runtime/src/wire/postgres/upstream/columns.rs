//! The query for a table's columns. It names no table of a user's, so it takes no lock on one.

use bytes::Bytes;

use crate::wire::postgres::entry::Column;
use crate::wire::postgres::messages::{Field, FieldReader, Format};
use crate::wire::postgres::types::Type;

/// `$1` is the schema or NULL, and `$2` the table. A user's type has a new OID each time, so it is
/// given as `unknown`. Servers before version 12 have no `attgenerated`.
pub(super) const COLUMNS_QUERY: &str = "\
    SELECT a.attname, CASE WHEN a.atttypid < 10000 THEN a.atttypid ELSE 705 END, \
    coalesce(pg_catalog.row_to_json(a) ->> 'attgenerated', '') <> '' \
    FROM pg_catalog.pg_attribute a \
    JOIN pg_catalog.pg_class c ON c.oid = a.attrelid \
    JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace \
    WHERE c.relname = $2 AND a.attnum > 0 AND NOT a.attisdropped AND (n.nspname = $1 \
    OR ($1 = 'pg_temp' AND n.oid = pg_catalog.pg_my_temp_schema()) \
    OR ($1 IS NULL AND pg_catalog.pg_table_is_visible(c.oid))) \
    ORDER BY a.attnum";

/// Gives a row if the session may run [`COLUMNS_QUERY`].
pub(super) const PRIVILEGE_QUERY: &str = "\
    SELECT 1 WHERE pg_catalog.has_table_privilege('pg_catalog.pg_attribute', 'SELECT') \
    AND pg_catalog.has_table_privilege('pg_catalog.pg_class', 'SELECT') \
    AND pg_catalog.has_table_privilege('pg_catalog.pg_namespace', 'SELECT')";

/// Reads a row of [`COLUMNS_QUERY`].
pub(super) fn read_column(row: Bytes) -> Option<Column> {
    let values = FieldReader(row).list(FieldReader::value).ok()?;
    let text = |index: usize| str::from_utf8(values.get(index)?.as_ref()?).ok();
    let field = Field {
        name: text(0)?.to_owned(),
        ty: Type::from_oid(text(1)?.parse().ok()?),
        modifier: -1,
        format: Format::Text,
    };
    let is_generated = text(2)? == "t";
    Some(Column {
        field,
        is_generated,
    })
}
