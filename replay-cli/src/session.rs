//! What `serve` and `exec` share: a broker on one file, and its verdict.

use std::path::Path;

use replay_runtime::__cli::pending_news;
use replay_runtime::{Broker, BrokerBuilder, Mode, Settings};

use crate::failure::{Result, Status};
use crate::output::terminal;
use crate::project::files;

pub(crate) fn builder(file: &Path, command: &str, settings: Settings) -> Result<BrokerBuilder> {
    let builder = Broker::builder(files::store(file)?)
        .mode(Mode::from_env()?)
        .settings(settings);
    Ok(builder.label(format!("cargo cassette {command}")))
}

/// A path as a word of a command that a report suggests.
pub(crate) fn quoted(path: &Path) -> String {
    let text = path.to_string_lossy();
    shlex::try_quote(&text).map_or_else(|_| "FILE".to_owned(), String::from)
}

pub(crate) fn tell_of_pending(broker: &Broker) {
    pending_news(broker).into_iter().for_each(terminal::log);
}

/// Saves if recording, and says what became of the cassette.
pub(crate) fn finish(broker: &Broker) -> Result<Status> {
    let outcome = broker.finish()?;
    let announcement = outcome.to_string();
    if !announcement.is_empty() {
        terminal::log(announcement);
    }
    for call in outcome.unused() {
        terminal::log(format!("unused: {call}"));
    }
    Ok(Status::Success)
}
