//! A repository trait over SQLite, recorded with `#[replayable]` and replayed with no database.
//!
//! ```text
//! cargo test --example repository             # replays tests/cassettes/stock/
//! RECORD=1 cargo test --example repository    # records them again, from a real database
//! cargo run --example repository              # the same code, with no cassette
//! ```

mod sqlite;
mod stock;

use sqlite::Sqlite;
use stock::{Stock, StockError, ship};

fn main() -> Result<(), StockError> {
    let mut stock = Sqlite::open()?;
    stock.set("bolt", 10)?;
    println!(
        "shipped: {}, left: {:?}",
        ship(&mut stock, "bolt", 4)?,
        stock.count("bolt")?
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use replay_runtime::{Broker, Mode, cassette};

    use super::stock::ReplayableStock;
    use super::{Sqlite, Stock, StockError, ship};

    fn stock() -> impl Stock {
        let mode = Broker::current().unwrap().mode();
        ReplayableStock::new(move || {
            assert_ne!(mode, Mode::Replay, "replay opens no database");
            Sqlite::open().unwrap()
        })
    }

    #[cassette("stock/{test}")]
    #[test]
    fn ships_only_what_is_in_stock() -> Result<(), StockError> {
        let mut stock = stock();
        stock.set("bolt", 10)?;
        assert!(ship(&mut stock, "bolt", 7)?);
        assert!(!ship(&mut stock, "bolt", 7)?);
        assert!(!ship(&mut stock, "nut", 1)?);
        Ok(())
    }

    #[cassette("stock/{test}")]
    #[test]
    fn the_database_refuses_a_negative_count() {
        let error = stock().set("bolt", -1).unwrap_err();
        assert_eq!(error.0, "CHECK constraint failed: count >= 0");
    }
}
