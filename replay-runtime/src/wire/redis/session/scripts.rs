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

use crate::broker::Broker;
use crate::exchange::Error;
use crate::wire::redis::caller::{Caller, store_once};
use crate::wire::redis::entry::{reply, request};
use crate::wire::redis::resp::command::{Command, Operation};
use crate::wire::redis::resp::frame::Frame;

/// What the clients of one server have done with scripts.
#[derive(Clone, Default)]
pub(crate) struct Scripts(Arc<Mutex<ScriptHistory>>);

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
pub(crate) enum Folded {
    Reply(Frame),
    Call(Command),
}

impl Scripts {
    /// Those that are still missing when `broker` finishes are stored as such.
    pub(crate) fn of(broker: &Broker) -> Self {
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

    pub(crate) async fn fold(
        &self,
        command: Command,
        caller: &mut Caller<'_>,
    ) -> Result<Folded, Error> {
        // These reach the real server before the call that is stored, or in place of it.
        let is_live_script = command.name.starts_with("EVAL") && caller.broker.goes_live();
        if is_live_script || matches!(command.name.as_str(), "SCRIPT LOAD" | "SCRIPT EXISTS") {
            let operation = Operation::Single(command.clone());
            caller
                .broker
                .admit(&request::encode(&operation, caller.setup))?;
        }
        match (command.name.as_str(), &command.arguments[..]) {
            ("SCRIPT LOAD", [source]) => return self.load(source, caller).await.map(Folded::Reply),
            ("SCRIPT EXISTS", digests @ [_, ..]) => {
                let mut flags = Vec::new();
                for digest in digests {
                    flags.push(Frame::Integer(self.exists(digest, caller).await?.into()));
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
                if !self.exists(digest, caller).await? {
                    self.history().turned_away.push(command);
                    let error = Frame::error("NOSCRIPT No matching script. Please use EVAL.");
                    return Ok(Folded::Reply(error));
                }
            }
            ("EVAL" | "EVAL_RO", [source, rest @ ..]) => {
                let arguments = [digest_of(source)].into_iter().chain(rest.iter().cloned());
                let by_digest = Command::new(&command.name.replace("EVAL", "EVALSHA"), arguments);
                if self.take_first_try(&by_digest).is_some() {
                    let reply = self.load(source, caller).await?;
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

    async fn exists(&self, digest: &[u8], caller: &mut Caller<'_>) -> Result<bool, Error> {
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
        let operation = Operation::Single(question);
        let outcome = caller.upstream.call(&operation, caller.setup).await;
        let is_missing = match outcome {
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

    async fn load(&self, source: &Bytes, caller: &mut Caller<'_>) -> Result<Frame, Error> {
        let digest = digest_of(source);
        let by_digest = request::encode_command(&Command::new("SCRIPT LOAD", [digest.clone()]));
        if caller.broker.goes_live() {
            let operation = Operation::Single(Command::new("SCRIPT LOAD", [source.clone()]));
            let outcome = caller.upstream.call(&operation, caller.setup).await;
            if !matches!(&outcome, Ok(reply) if reply.as_error().is_none()) {
                let chunk = outcome.clone().map(|reply| reply::encode_plain(&reply));
                store_once(caller.broker, &by_digest, chunk)?;
                return outcome;
            }
        } else if let Some(failure) = caller.broker.peek(&by_digest) {
            return match failure.error() {
                Some(error) => Err(error.clone().into()),
                None => reply::decode(&failure.body()),
            };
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
            let _ = store_once(broker, &question, Ok(reply::encode_plain(&absence())));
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
