//! The trait, and the code under test that uses it.

#[derive(Debug)]
pub struct StockError(pub String);

impl std::fmt::Display for StockError {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.0)
    }
}

// Behind `cfg_attr`, the library can stay a dev-dependency. The error is not a serde type, so its
// message is stored.
#[cfg_attr(test, replay_runtime::replayable(error_from = StockError))]
pub trait Stock {
    fn count(&self, part: &str) -> Result<Option<i64>, StockError>;
    fn set(&mut self, part: &str, count: i64) -> Result<(), StockError>;
}

/// Takes `wanted` parts out of stock, if there are that many.
pub fn ship(stock: &mut dyn Stock, part: &str, wanted: i64) -> Result<bool, StockError> {
    match stock.count(part)? {
        Some(count) if count >= wanted => stock.set(part, count - wanted).map(|()| true),
        _ => Ok(false),
    }
}
