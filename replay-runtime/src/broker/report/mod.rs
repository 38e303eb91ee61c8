//! Reports. Each is gathered as data, from redacted values only, and then laid out in one way.

mod advice;
mod faults;
mod miss;
mod nearest;

use std::fmt::Write;

use super::{Broker, Run, State};
use crate::cassette::{Change, Entry};
use crate::exchange::{Error, ErrorKind, Request, counted, shorten};

/// How many characters of a call's title are shown.
const TITLE_WIDTH: usize = 200;
/// How many lines of a list are shown.
const MOST_LINES: usize = 12;

/// What every report of a run says about it.
pub(super) struct Context {
    pub(super) label: Option<String>,
    pub(super) location: String,
    pub(super) rerun: String,
}

struct Report {
    kind: ErrorKind,
    headline: String,
    request: Option<String>,
    /// The evidence, and then what to do.
    paragraphs: Vec<String>,
}

impl Report {
    fn new(kind: ErrorKind, headline: impl Into<String>) -> Self {
        Self {
            kind,
            headline: headline.into(),
            request: None,
            paragraphs: Vec::new(),
        }
    }

    fn about(self, request: String) -> Self {
        Self {
            request: Some(request),
            ..self
        }
    }

    fn and(mut self, paragraph: impl Into<String>) -> Self {
        self.paragraphs.push(paragraph.into());
        self
    }

    fn render(self, context: &Context) -> Error {
        let mut text = format!("{}\n", self.headline);
        for (name, value) in [
            ("test", &context.label),
            ("cassette", &Some(context.location.clone())),
            ("request", &self.request),
        ] {
            if let Some(value) = value {
                let _ = write!(text, "\n  {name:<8}  {value}");
            }
        }
        for paragraph in self
            .paragraphs
            .iter()
            .filter(|paragraph| !paragraph.is_empty())
        {
            let _ = write!(text, "\n\n  {}", paragraph.trim_start());
        }
        Error::new(self.kind, text)
    }
}

impl Context {
    pub(super) fn command(&self, mode: &str) -> String {
        format!("RECORD={mode} {}", self.rerun)
    }

    pub(super) fn missing(&self) -> Error {
        let advice = format!("Record it, and commit the file:\n    {}", self.command("1"));
        Report::new(ErrorKind::MissingCassette, "there is no cassette to replay")
            .and(advice)
            .render(self)
    }

    pub(super) fn ended(&self) -> Error {
        let advice = "Nothing was sent. Wait for a test's tasks and threads before it returns.";
        Report::new(
            ErrorKind::NoBroker,
            "call refused: its test has already ended",
        )
        .and(advice)
        .render(self)
    }

    pub(super) fn drift(&self, changes: &[Change]) -> Error {
        let mut changes = changes.to_vec();
        changes.sort_by_key(|change| !change.is_breaking());
        Report::new(
            ErrorKind::Drift,
            "the service no longer answers as it was recorded",
        )
        .and(list_changes(&changes))
        .and(format!(
            "Adapt the code to the changes marked breaking, then record again:\n    {}",
            self.command("1")
        ))
        .render(self)
    }

    /// Adds the test and the cassette to an error from a layer that knows neither.
    pub(super) fn locate(&self, error: &Error) -> Error {
        explained(error).render(self)
    }
}

fn explained(error: &Error) -> Report {
    let text = error.to_string();
    let (headline, rest) = text.split_once('\n').unwrap_or((&text, ""));
    Report::new(error.kind(), headline).and(rest)
}

impl Broker {
    /// Notes a fault that arose in the course of a call.
    pub(crate) fn fault_in(&self, request: &Request, error: &Error) -> Error {
        self.fault(
            explained(error)
                .about(self.title(request))
                .render(&self.run.context),
        )
    }

    /// The report of a fault in an entry that has been redacted and scanned.
    pub(super) fn explain(&self, entry: &Entry, error: &Error) -> Error {
        explained(error)
            .about(shorten(&entry.title(), TITLE_WIDTH))
            .render(&self.run.context)
    }

    /// The line that names a call, with no secret in it.
    pub(crate) fn title(&self, request: &Request) -> String {
        self.run.title_of_raw(&mut self.state(), request)
    }

    /// A text with no secret in it.
    pub(crate) fn mask(&self, text: &str) -> String {
        let state = &mut *self.state();
        self.run.catch_up(state);
        state.registry.mask(text.as_bytes())
    }
}

impl Run {
    fn title_of_raw(&self, state: &mut State, request: &Request) -> String {
        self.catch_up(state);
        // The body may be what is wrong with the request. Only a function's arguments are part of its title.
        let is_readable = state
            .registry
            .redact_call(state.calls, request, &self.policy)
            .is_ok();
        let has_arguments = is_readable && request.rules().title_has_body();
        let bare = if has_arguments {
            request.clone()
        } else {
            request.clone().with_body("")
        };
        let title = state.origins.hide_in_request(&bare).and_then(|named| {
            Ok(self
                .policy
                .normalized(
                    &*state
                        .registry
                        .redact_call(state.calls, &named, &self.policy)?,
                )?
                .title())
        });
        shorten(
            &state.registry.mask(title.unwrap_or_default().as_bytes()),
            TITLE_WIDTH,
        )
    }

    pub(super) fn title_of(&self, state: &mut State, index: usize) -> String {
        let entry = &self.entries()[index];
        let redacted = entry.request().and_then(|request| {
            state
                .registry
                .redact_call(state.calls, request, &self.policy)
                .ok()
        });
        shorten(
            &state.registry.mask(
                redacted
                    .map_or_else(|| entry.title(), |request| request.title())
                    .as_bytes(),
            ),
            TITLE_WIDTH,
        )
    }

    /// `entry 3 (line 41)  GET …`
    fn cite(&self, state: &mut State, index: usize) -> String {
        let line = self.entries()[index]
            .line()
            .map_or(String::new(), |line| format!(" (line {line})"));
        format!("entry {}{line}  {}", index + 1, self.title_of(state, index))
    }
}

/// An indented line for each of the first items, and a count of the rest.
fn list<T>(items: &[T], most: usize, noun: &str, mut line: impl FnMut(&T) -> String) -> String {
    let mut text: String = items
        .iter()
        .take(most)
        .map(|item| format!("\n    {}", line(item)))
        .collect();
    if items.len() > most {
        let _ = write!(
            text,
            "\n    and {}",
            counted(items.len() - most, &format!("more {noun}"))
        );
    }
    text
}

pub(super) fn list_changes(changes: &[Change]) -> String {
    let calls: Vec<_> = changes.chunk_by(|a, b| a.call() == b.call()).collect();
    let line = |change: &Change| {
        format!(
            "{change}{}",
            if change.is_breaking() {
                "  (breaking)"
            } else {
                ""
            }
        )
    };
    let mut text: String = calls
        .iter()
        .take(MOST_LINES)
        .map(|own| {
            format!(
                "\n  {}{}",
                own[0].call(),
                list(own, MOST_LINES, "change", line)
            )
        })
        .collect();
    if calls.len() > MOST_LINES {
        let _ = write!(
            text,
            "\n  and {}",
            counted(calls.len() - MOST_LINES, "more call")
        );
    }
    text
}
