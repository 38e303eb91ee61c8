//! Keeping the server's cache of scripts out of the cassette.
//!
//! A client sends `EVALSHA`. If the server lacks the script, the client loads it, or sends `EVAL`,
//! and tries again. Only the attempt that runs is stored, as `EVALSHA`, so a cold server gives the
//! same file as a warm one. In replay every script is taken to be there, and every one to load.
//! The exceptions are stored: a script that was never loaded, and one that did not compile.

use std::collections::{BTreeSet, HashSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytes::Bytes;
use sha1::{Digest, Sha1};

use super::state::Setup;
use crate::broker::Broker;
use crate::exchange::Error;
use crate::wire::call::{self, Admitted};
use crate::wire::redis::entry::{reply, request};
use crate::wire::redis::resp::command::{Command, Operation};
use crate::wire::redis::resp::frame::Frame;
use crate::wire::redis::upstream::Upstream;

/// What the clients of one server have done with scripts.
#[derive(Clone, Default)]
pub(super) struct Scripts(Arc<Mutex<ScriptHistory>>);

/// Scripts are known by their SHA-1, in lower-case hex.
#[derive(Default)]
struct ScriptHistory {
    loaded: HashSet<Bytes>,
    /// Whether `SCRIPT FLUSH` has made `loaded` all that the server has.
    is_flushed: bool,
    /// The scripts that the real server lacked, and that have not been loaded since.
    missing: BTreeSet<Bytes>,
    /// The calls that got `NOSCRIPT`, and have not been tried again.
    turned_away: Vec<Command>,
}

/// What is left to do about a command.
pub(super) enum Folded {
    Reply(Frame),
    Call(Command),
}

/// What it takes to ask about a script for one client.
pub(super) struct Caller<'a> {
    pub(super) broker: &'a Broker,
    pub(super) upstream: &'a mut Upstream,
    pub(super) setup: &'a Setup,
}

impl Caller<'_> {
    /// Runs the guards on the client's command, before any other is sent on its behalf.
    fn admit(&self, command: &Command) -> Result<Admitted, Error> {
        let operation = Operation::Single(command.clone());
        call::admit(self.broker, &request::encode(&operation, self.setup))
    }

    async fn send(&mut self, client_command: &Command, command: Command) -> Result<Frame, Error> {
        let admitted = self.admit(client_command)?;
        let operation = Operation::Single(command);
        self.upstream.call(&admitted, &operation, self.setup).await
    }
}

impl Scripts {
    /// Those that are still missing when `broker` finishes are stored as such.
    pub(super) fn of(broker: &Broker) -> Self {
        let scripts = Self::default();
        let at_the_end = scripts.clone();
        let weak_broker = broker.downgrade();
        broker.before_finish(move || {
            if let Some(broker) = weak_broker.upgrade() {
                at_the_end.store_missing(&broker);
            }
        });
        scripts
    }

    /// Whether a command is about scripts, so that [`fold`](Self::fold) may change it.
    pub(super) fn covers(command: &Command) -> bool {
        command.name.starts_with("EVAL") || command.name.starts_with("SCRIPT")
    }

    pub(super) async fn fold(
        &self,
        command: Command,
        caller: &mut Caller<'_>,
    ) -> Result<Folded, Error> {
        // Replay sends nothing, and must give the guards' verdict on these all the same.
        let is_unstored = matches!(command.name.as_str(), "SCRIPT LOAD" | "SCRIPT EXISTS");
        if is_unstored && !caller.broker.goes_live() {
            caller.admit(&command)?;
        }
        match (command.name.as_str(), &command.arguments[..]) {
            ("SCRIPT LOAD", [source]) => {
                return self.load(&command, source, caller).await.map(Folded::Reply);
            }
            ("SCRIPT EXISTS", digests @ [_, ..]) => {
                let mut flags = Vec::new();
                for digest in digests {
                    flags.push(Frame::Integer(
                        self.exists(&command, digest, caller).await?.into(),
                    ));
                }
                return Ok(Folded::Reply(Frame::array(flags)));
            }
            ("SCRIPT FLUSH", _) => {
                let mut history = self.history();
                history.loaded.clear();
                history.is_flushed = true;
            }
            ("EVALSHA" | "EVALSHA_RO", [digest, ..]) => {
                self.take_first_try(&command);
                if !self.exists(&command, digest, caller).await? {
                    self.history().turned_away.push(command);
                    let error = Frame::error("NOSCRIPT No matching script. Please use EVAL.");
                    return Ok(Folded::Reply(error));
                }
            }
            ("EVAL" | "EVAL_RO", [source, rest @ ..]) => {
                let arguments = [digest_of(source)].into_iter().chain(rest.iter().cloned());
                let by_digest = Command::new(&command.name.replace("EVAL", "EVALSHA"), arguments);
                if self.take_first_try(&by_digest).is_some() {
                    let reply = self.load(&command, source, caller).await?;
                    return Ok(match reply.as_error() {
                        Some(_) => Folded::Reply(reply),
                        None => Folded::Call(by_digest),
                    });
                }
                self.note_loaded(digest_of(source));
            }
            _ => {}
        }
        Ok(Folded::Call(command))
    }

    async fn exists(
        &self,
        command: &Command,
        digest: &[u8],
        caller: &mut Caller<'_>,
    ) -> Result<bool, Error> {
        let digest = Bytes::from(digest.to_ascii_lowercase());
        let question = existence_of(&digest);
        if !caller.broker.goes_live() {
            let was_missing = caller
                .broker
                .peek(&request::encode_command(&question))
                .is_some();
            let history = self.history();
            return Ok(history.loaded.contains(&digest) || !(was_missing || history.is_flushed));
        }
        let is_missing = match caller.send(command, question).await {
            // The call itself finds the server gone too, and is recorded.
            Err(error) if error.transport().is_some() => false,
            outcome => outcome? == absence(),
        };
        let mut history = self.history();
        if is_missing && !history.loaded.contains(&digest) {
            history.missing.insert(digest);
        }
        Ok(!is_missing)
    }

    async fn load(
        &self,
        command: &Command,
        source: &Bytes,
        caller: &mut Caller<'_>,
    ) -> Result<Frame, Error> {
        let digest = digest_of(source);
        let by_digest = request::encode_command(&Command::new("SCRIPT LOAD", [digest.clone()]));
        if caller.broker.goes_live() {
            let load = Command::new("SCRIPT LOAD", [source.clone()]);
            let outcome = caller.send(command, load).await;
            if !matches!(&outcome, Ok(reply) if reply.as_error().is_none()) {
                let response = outcome.clone().map(|reply| reply::encode_plain(&reply));
                call::store_once(caller.broker, &by_digest, call::with_failure(response)?)?;
                return outcome;
            }
        } else if let Some(failure) = caller.broker.peek(&by_digest) {
            return reply::of(failure);
        }
        self.note_loaded(digest.clone());
        Ok(Frame::bulk(digest))
    }

    fn note_loaded(&self, digest: Bytes) {
        let mut history = self.history();
        history.missing.remove(&digest);
        history.loaded.insert(digest);
    }

    /// Forgets that this call was turned away, if it was.
    fn take_first_try(&self, command: &Command) -> Option<Command> {
        let turned_away = &mut self.history().turned_away;
        let index = turned_away.iter().position(|own| own == command)?;
        Some(turned_away.swap_remove(index))
    }

    fn store_missing(&self, broker: &Broker) {
        let missing = std::mem::take(&mut self.history().missing);
        for digest in &missing {
            let question = request::encode_command(&existence_of(digest));
            // A refusal has already failed the run.
            let _ = call::store_once(broker, &question, reply::encode_plain(&absence()));
        }
    }

    fn history(&self) -> MutexGuard<'_, ScriptHistory> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn existence_of(digest: &Bytes) -> Command {
    Command::new("SCRIPT EXISTS", [digest.clone()])
}

/// The reply to that question for a script that the server lacks.
fn absence() -> Frame {
    Frame::array(vec![Frame::Integer(0)])
}

fn digest_of(source: &[u8]) -> Bytes {
    hex::encode(Sha1::digest(source)).into()
}
