//! `cargo cassette serve`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use clap::Args;
use replay_runtime::__cli::{finish_without_saving, reviewed, serve, socket_origin};
use replay_runtime::http::Listen;
use replay_runtime::{Entry, Mode, Request};

use crate::failure::{Failure, Result, Status};
use crate::output::terminal;
use crate::project::files;
use crate::signals::Stop;
use crate::{session, signals};

const EXAMPLES: &str = "\
Examples:
  RECORD=1 cargo cassette serve api.json --upstream https://api.example.com
  cargo cassette serve api.json --port 8080
  RECORD=1 cargo cassette serve db.json --upstream \"$DATABASE_URL\"";

/// Serve a cassette on 127.0.0.1, until SIGINT, SIGTERM or SIGHUP
///
/// The first line of standard output is the server's URL, and the log goes to standard error. When
/// stopped, it saves if recording, lists unused entries, and exits with 1 if a call missed or was
/// refused. After SIGHUP, a recording that would replace a cassette is kept as pending instead.
#[derive(Debug, Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Serve {
    /// The cassette
    file: PathBuf,
    /// The real service, whose scheme is the one served; not needed to replay a cassette with one
    #[arg(long, value_name = "URL")]
    upstream: Option<String>,
    /// The port to listen on [default: a free one]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Fail if a recorded call is left out or reordered, as a test does
    #[arg(long)]
    strict: bool,
}

impl Serve {
    pub(crate) fn run(self) -> Result<Status> {
        let rerun = format!(
            "cargo cassette serve {} --upstream URL",
            session::quoted(&self.file)
        );
        let settings = files::settings_for(&self.file)?;
        let mut builder = session::builder(&self.file, "serve", settings)?.rerun(rerun);
        if !self.strict {
            builder = builder.allow_unused(true);
        }
        // Such a run saves only the entries of its own calls.
        let drops_unused = match Mode::from_env()? {
            Mode::Record => true,
            Mode::Auto => self.strict,
            _ => false,
        };
        let replaces = drops_unused && self.file.exists();
        if replaces {
            builder = reviewed(builder, Path::new("."), &self.file);
        }
        let broker = builder.build()?;
        let upstream = match (self.upstream, broker.mode()) {
            (Some(upstream), _) => upstream,
            (None, Mode::Replay) => only_origin(&self.file)?,
            // Where live calls go is never left to a file, which anyone may have written.
            (None, _) => {
                return Err(Failure::misuse(
                    "RECORD sends calls to the real service; pass --upstream URL",
                ));
            }
        };
        let was_called = Arc::new(AtomicBool::new(false));
        let seen = was_called.clone();
        let listen = Listen::new()
            .with_broker(broker.clone())
            .on_exchange(move |line| {
                seen.store(true, Ordering::SeqCst);
                terminal::log(line);
            });
        let url = serve(listen.port(self.port.unwrap_or(0)), &upstream).map_err(Failure::misuse)?;
        let stop = signals::catching(async |mut signals| {
            terminal::text(&url)?;
            terminal::log(format!(
                "serving {} in {} mode; stop with Ctrl-C",
                self.file.display(),
                broker.mode()
            ));
            Ok(signals.next().await)
        })?;
        if drops_unused && !was_called.load(Ordering::SeqCst) {
            let file = self.file.display();
            terminal::warning(format!("no call was made, so {file} was not written"));
            return Ok(Status::Success);
        }
        // A terminal that has closed is no sign that the recording is complete.
        let result = if replaces && matches!(stop, Stop::Hangup) {
            finish_without_saving(&broker)?;
            let cause = "it was not replaced, since the server was stopped by a hangup";
            Err(Failure::finding(cause).in_file(&self.file))
        } else {
            session::finish(&broker)
        };
        result.inspect_err(|_| session::tell_of_pending(&broker))
    }
}

fn only_origin(file: &Path) -> Result<String> {
    let unknown =
        |cause: &str| Failure::misuse(format!("{cause}; pass --upstream URL")).in_file(file);
    let cassette = files::load(file)?;
    let mut origins = BTreeSet::new();
    for entry in cassette.entries() {
        let Some(request) = entry.request() else {
            return Err(unknown("a sealed cassette does not say its origin"));
        };
        origins.extend(match request.protocol() {
            "http" => Some(origin(request.target())),
            other => socket_origin(other),
        });
    }
    if origins.len() > 1 {
        let count = origins.len();
        let list = Vec::from_iter(origins).join(", ");
        return Err(unknown(&format!(
            "this cassette has {count} origins ({list})"
        )));
    }
    let origin = origins.pop_first().unwrap_or_default();
    Ok(match origin.strip_prefix("http") {
        Some(rest) if cassette.entries().iter().all(is_of_a_websocket) => format!("ws{rest}"),
        _ => origin,
    })
}

fn is_of_a_websocket(entry: &Entry) -> bool {
    let protocol = entry.request().map(Request::protocol);
    protocol == Some("websocket-wire") || entry.response().status() == Some(101)
}

/// Without user information or a default port. Empty for a target that is only a path.
fn origin(target: &str) -> String {
    let (scheme, rest) = match target.split_once("://") {
        Some(parts) if !target.starts_with('/') => parts,
        _ => return String::new(),
    };
    let scheme = scheme.to_ascii_lowercase();
    let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
    let host = authority.rsplit('@').next().unwrap_or_default();
    let default_port = if scheme == "https" { ":443" } else { ":80" };
    let host = host.strip_suffix(default_port).unwrap_or(host);
    format!("{scheme}://{}", host.to_ascii_lowercase())
}
