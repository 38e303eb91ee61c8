//! The names in a Postgres entry that its rules depend on.

/// Plain `postgres` is left to those who have given that name to a protocol of their own.
pub(crate) const NAME: &str = "postgres-wire";

/// What sqlx's timing of a migration is called among the parameters.
pub(super) const MIGRATION_TIME: &str = "sqlx_execution_time";

/// The actions that run their SQL.
pub(crate) mod action {
    /// A simple query, which may be several statements.
    pub(crate) const QUERY: &str = "QUERY";
    /// A prepared statement, or more rows of its portal.
    pub(crate) const EXECUTE: &str = "EXECUTE";

    /// Stays open for a session's notifications.
    pub(crate) const NOTIFICATIONS: &str = "NOTIFICATIONS";
    /// Asks for the columns of a table, which the SQL does not list.
    pub(crate) const COLUMNS: &str = "COLUMNS";

    pub(in crate::protocol::postgres) fn runs_sql(action: &str) -> bool {
        action == QUERY || action == EXECUTE
    }
}

/// The headers of a response that give its shape and its effect.
pub(crate) mod header {
    /// The names and types of a result's columns, once for each result.
    pub(crate) const COLUMNS: &str = "columns";
    /// The types of a statement's parameters.
    pub(crate) const PARAMETERS: &str = "parameters";
    /// The state of the transaction afterwards, unless it is the one that would be expected.
    pub(crate) const TRANSACTION: &str = "transaction";
}
