//! The names in a stored entry.

use crate::protocol::sql::header;
use crate::wire::mysql::packets::status;

/// The action of the entry that says which server it is.
pub(crate) const GREETING: &str = "GREETING";

// The keys of a chunk.
pub(super) const ROWS: &str = "rows";
/// More rows of the same result follow, or an error does.
pub(super) const CONTINUES: &str = "continues";
pub(super) const OUT_PARAMETERS: &str = "out_parameters";
pub(super) const AFFECTED: &str = "affected";
pub(super) const LAST_INSERT_ID: &str = "last_insert_id";
pub(super) const WARNINGS: &str = "warnings";
pub(super) const INFO: &str = "info";
pub(super) const ERROR: &str = "error";

/// A flag of a session's status, which a response has as a header if it has changed.
pub(super) struct Flag {
    pub(super) bit: u16,
    pub(super) header: &'static str,
    /// The header's value if the bit is clear, and if it is set.
    pub(super) values: [&'static str; 2],
    /// The variable that sets it. An answer to a SET is stored once, so it must say this always.
    pub(super) variable: Option<&'static str>,
}

pub(super) const FLAGS: [Flag; 3] = [
    Flag {
        bit: status::IN_TRANSACTION,
        header: header::TRANSACTION,
        values: ["idle", "open"],
        variable: None,
    },
    Flag {
        bit: status::AUTOCOMMIT,
        header: "autocommit",
        values: ["off", "on"],
        variable: Some("autocommit"),
    },
    Flag {
        bit: status::NO_BACKSLASH_ESCAPES,
        header: "backslash-escapes",
        values: ["on", "off"],
        variable: Some("sql_mode"),
    },
];
