//! The names in a database's entry that its rules depend on.

/// What sqlx's timing of a migration is called among the parameters.
pub(super) const MIGRATION_TIME: &str = "sqlx_execution_time";

/// The actions that both databases have, or that a rule depends on.
pub(crate) mod action {
    /// Opens a session.
    pub(crate) const CONNECT: &str = "CONNECT";
    /// Asks for the types of a statement's parameters and columns.
    pub(crate) const DESCRIBE: &str = "DESCRIBE";
    /// A simple query, which may be several statements.
    pub(crate) const QUERY: &str = "QUERY";
    /// A prepared statement, or more rows of its portal.
    pub(crate) const EXECUTE: &str = "EXECUTE";

    /// Stays open for a session's notifications.
    pub(crate) const NOTIFICATIONS: &str = "NOTIFICATIONS";
    /// Asks for the columns of a table, which the SQL does not list.
    pub(crate) const COLUMNS: &str = "COLUMNS";

    pub(in crate::protocol::sql) fn runs_sql(action: &str) -> bool {
        action == QUERY || action == EXECUTE
    }
}

/// The headers of a response that give its shape and its effect.
pub(crate) mod header {
    pub(crate) use crate::protocol::names::COLUMNS;
    /// The types of a statement's parameters.
    pub(crate) const PARAMETERS: &str = "parameters";
    /// The state of the transaction afterwards, unless it is the one that would be expected.
    pub(crate) const TRANSACTION: &str = "transaction";
}
