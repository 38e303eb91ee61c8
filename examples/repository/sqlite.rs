//! The real implementation.

use rusqlite::{Connection, OptionalExtension};

use crate::stock::{Stock, StockError};

pub struct Sqlite(Connection);

impl Sqlite {
    pub fn open() -> Result<Self, StockError> {
        let connection = Connection::open_in_memory()?;
        connection.execute(
            "CREATE TABLE stock (part TEXT PRIMARY KEY, count INTEGER CHECK (count >= 0))",
            (),
        )?;
        Ok(Self(connection))
    }
}

impl Stock for Sqlite {
    fn count(&self, part: &str) -> Result<Option<i64>, StockError> {
        Ok(self
            .0
            .query_row("SELECT count FROM stock WHERE part = ?1", [part], |row| {
                row.get(0)
            })
            .optional()?)
    }

    fn set(&mut self, part: &str, count: i64) -> Result<(), StockError> {
        self.0.execute(
            "INSERT OR REPLACE INTO stock VALUES (?1, ?2)",
            (part, count),
        )?;
        Ok(())
    }
}

impl From<rusqlite::Error> for StockError {
    fn from(error: rusqlite::Error) -> Self {
        Self(error.to_string())
    }
}
