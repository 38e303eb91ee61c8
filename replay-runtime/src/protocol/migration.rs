//! The parts that calls have in building a schema.

/// The request headers that say where a schema is built. Each test may have a place of its own.
pub(crate) const PLACE_HEADERS: [&str; 4] = ["database", "options", "server", "settings"];

/// What a statement does in a migration. `table` is the one in which a tool lists what it has done.
#[derive(Clone, PartialEq, Eq)]
pub(crate) enum MigrationPart {
    /// It makes the database, takes a lock, or asks for the database's name or search path.
    Preparation,
    /// It sets the search path again, which a migration may have changed.
    SearchPath,
    Unlock,
    /// It begins a transaction.
    Begin,
    /// It ends one.
    End,
    /// It makes the table unless that exists, which every tool does first.
    Start {
        table: String,
    },
    /// It notes a migration in the table.
    Record {
        table: String,
        name: Option<String>,
    },
    /// It uses the table in another way.
    Bookkeeping {
        table: String,
    },
    /// It holds this many statements that change a schema.
    Changes(usize),
}

impl MigrationPart {
    /// The tool's table, if the statement uses one.
    pub(crate) fn table(&self) -> Option<&str> {
        match self {
            Self::Start { table } | Self::Record { table, .. } | Self::Bookkeeping { table } => {
                Some(table)
            }
            _ => None,
        }
    }

    /// Whether it only goes around the statements that do the work.
    pub(crate) fn is_frame(&self) -> bool {
        matches!(
            self,
            Self::Preparation | Self::SearchPath | Self::Unlock | Self::Begin | Self::End
        )
    }
}
