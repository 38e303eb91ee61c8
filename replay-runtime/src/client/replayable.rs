//! What the code that `#[replayable]` generates is built on.
