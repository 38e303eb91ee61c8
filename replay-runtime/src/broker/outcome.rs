//! What a run that passed has to say.

use std::fmt;

use super::mode::Mode;
use crate::cassette::{Change, Format};
use crate::exchange::{counted, printable};
use crate::report::{list_changes, list_replaced};
use crate::secrets::Finding;

const CHANGED_SET_UP: &str = "  A test that was recorded with an old value of this set-up must be \
                              recorded again.\n  If a value is new each time, name it in \
                              cassette.toml: in `redact` if tests use it, or else in `volatile`.";
const NOT_ROUTED: &str = "A client that is not routed through replay_runtime is not recorded, and \
                          reaches the network in replay too. Give it an adapter, or set \
                          `intercept`.";

/// How a run that passed has ended. `Display` gives what to tell the user, which is nothing after
/// an ordinary replay.
///
/// ```
/// use replay_runtime::{Broker, MemoryStore, Mode, call};
///
/// let broker = Broker::builder(MemoryStore::new()).mode(Mode::Record).build()?;
/// let entered = broker.enter();
/// call("price", "tea", || 250);
/// drop(entered);
/// let outcome = broker.finish()?;
/// assert!(outcome.saved());
/// println!("{outcome}");
/// # Ok::<(), replay_runtime::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Outcome {
    mode: Mode,
    location: String,
    pub(super) calls: usize,
    /// The cassette held no calls, and the test made none.
    pub(super) was_idle: bool,
    /// No call can have gone unnoticed.
    pub(super) is_intercepted: bool,
    pub(super) saved: bool,
    /// How many answers came from a pending recording.
    pub(super) reused: usize,
    /// The format of the old file, if it was an older one.
    pub(super) upgraded_from: Option<Format>,
    pub(super) unused: Vec<String>,
    pub(super) changes: Vec<Change>,
    pub(super) replaced: Vec<Finding>,
    /// The lines that say what its rehearsal has learned.
    pub(super) learned: String,
}

impl Outcome {
    pub(super) fn new(mode: Mode, location: &str) -> Self {
        let location = printable(location).into_owned();
        Self {
            mode,
            location,
            calls: 0,
            was_idle: false,
            is_intercepted: false,
            saved: false,
            reused: 0,
            upgraded_from: None,
            unused: Vec::new(),
            changes: Vec::new(),
            replaced: Vec::new(),
            learned: String::new(),
        }
    }

    /// Whether the cassette was written. One that has not changed is left alone.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// # let broker = Broker::builder(MemoryStore::new()).mode(Mode::Record).build()?;
    /// assert!(broker.finish()?.saved());
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    pub fn saved(&self) -> bool {
        self.saved
    }

    /// The recorded calls that were not made, under `allow_unused`.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// # let store = MemoryStore::new();
    /// # let broker = Broker::builder(store.clone()).mode(Mode::Record).build()?;
    /// # let entered = broker.enter();
    /// # call("stock", "tea", || [9]);
    /// # drop(entered);
    /// # broker.finish()?;
    /// let outcome = Broker::builder(store).allow_unused(true).build()?.finish()?;
    /// assert!(outcome.unused()[0].contains("stock"));
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    pub fn unused(&self) -> &[String] {
        &self.unused
    }

    /// What `verify` found changed but not broken.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// # let store = MemoryStore::new();
    /// # let broker = Broker::builder(store.clone()).mode(Mode::Record).build()?;
    /// # let entered = broker.enter();
    /// # call("stock", "tea", || [9]);
    /// # drop(entered);
    /// # broker.finish()?;
    /// let broker = Broker::builder(store).mode(Mode::Verify).build()?;
    /// let _entered = broker.enter();
    /// assert_eq!(call("stock", "tea", || [8]), [9]);
    /// assert_eq!(broker.finish()?.changes().len(), 1);
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    pub fn changes(&self) -> &[Change] {
        &self.changes
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let location = &self.location;
        let calls = counted(self.calls, "call");
        if self.mode.verifies() {
            write!(f, "cassette: verified {location} ({calls})")?;
            if !self.changes.is_empty() {
                write!(f, ", with changes{}", list_changes(&self.changes))?;
            }
        } else if self.mode.records() {
            if self.saved {
                write!(f, "cassette: wrote {location} ({calls})")?;
                if let Some(Format(old)) = self.upgraded_from {
                    let new = Format::NEWEST.0;
                    write!(f, ", and upgraded it from format {old} to format {new}")?;
                }
            } else {
                write!(f, "cassette: {location} is up to date ({calls})")?;
            }
            if !self.changes.is_empty() {
                let changes = list_changes(&self.changes);
                write!(f, ", with changes{changes}\n{CHANGED_SET_UP}")?;
            } else if self.calls == 0 && !self.is_intercepted {
                write!(f, ". {NOT_ROUTED}")?;
            }
            if self.reused > 0 {
                let answers = counted(self.reused, "answer");
                write!(f, "\n  {answers} came from its pending recording")?;
            }
            f.write_str(&self.learned)?;
            f.write_str(&list_replaced(&self.replaced))?;
        } else if self.was_idle && !self.is_intercepted {
            write!(f, "cassette: {location} holds no calls. {NOT_ROUTED}")?;
        }
        Ok(())
    }
}
