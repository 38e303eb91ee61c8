//! How secrets are replaced, so that the recording still replays.

mod environment;
mod filters;
mod functions;
mod idempotence;
mod issued;
mod listed;
mod messages;
mod nested;
mod planted;
mod policies;
mod replayable;
mod shaped;
mod streams;
