//! The report of a call that the cassette can't answer.

use super::advice::Advice;
use super::nearest::Candidate;
use super::{MOST_LINES, Report, list};
use crate::broker::{Run, State};
use crate::exchange::{Error, ErrorKind, Request, counted, shorten};
use crate::matching::Excerpt;

/// How many characters of a difference fit on one line.
const LINE_WIDTH: usize = 96;

impl Run {
    pub(in crate::broker) fn miss(
        &self,
        state: &mut State,
        request: &Request,
        key: &[u8],
    ) -> Error {
        let request = match self.policy.normalized(request) {
            Ok(normal) => normal,
            Err(error) => return error,
        };
        let mut report = Report::new(
            ErrorKind::Miss,
            "cassette miss: no recorded call matches this request",
        );
        report = report.about(self.title_of_raw(state, &request));
        let candidates = self.nearest(state, &request, key);
        for (
            rank,
            Candidate {
                entry,
                mismatches,
                is_used,
            },
        ) in candidates.iter().enumerate()
        {
            let (lead, legend, most) = if rank == 0 {
                ("nearest", "\n  recorded → sent:", 8)
            } else {
                ("also near", "", 2)
            };
            let used = if *is_used { "  (already used)" } else { "" };
            let lines = list(mismatches, most, "difference", |mismatch| {
                lay_out(&Excerpt::of(&mismatch.difference, &mut state.registry))
            });
            report = report.and(format!(
                "{lead:<9} {}{used}{legend}{lines}",
                self.cite(state, *entry)
            ));
        }
        if self.entries().is_empty() {
            report = report.and("The cassette holds no calls.");
        } else if candidates.is_empty()
            && self.entries().iter().any(|entry| entry.request().is_none())
        {
            report = report.and(self.sealed_hints(state, &request));
        } else if candidates.is_empty() {
            report = report.and("The cassette holds only calls of other protocols.");
        }
        let (record, auto) = (self.context.command("1"), self.context.command("auto"));
        let record = format!(
            "If the request is right, record again, or record only what is new:\n    {record}\n    {auto}"
        );
        match candidates
            .first()
            .and_then(|nearest| nearest.advice(&mut state.registry))
        {
            Some(Advice::Likely(advice)) => report.and(advice).and(record),
            Some(Advice::Possible(advice)) => report.and(record).and(advice),
            None => report.and(record),
        }
        .render(&self.context)
    }

    pub(in crate::broker) fn used_up(
        &self,
        state: &mut State,
        request: &Request,
        last: usize,
        recorded: usize,
        asked: usize,
    ) -> Error {
        let headline = format!(
            "cassette miss: this call was recorded {}, asked for {asked}",
            counted(recorded, "time")
        );
        Report::new(ErrorKind::Miss, headline)
            .about(self.title_of_raw(state, request))
            .and(format!("last      {}", self.cite(state, last)))
            .and(format!(
                "If the extra call is right, record again:\n    {}",
                self.context.command("1")
            ))
            .and("If the number of calls varies, as in polling, set `allow_repeats`.")
            .render(&self.context)
    }

    /// A sealed cassette has no request to compare with, so this shows all that was matched on.
    fn sealed_hints(&self, state: &mut State, request: &Request) -> String {
        let unused: Vec<usize> = state.shelf.unused().collect();
        let mut text =
            String::from("The cassette is sealed, so it holds no requests to compare with.");
        if !request.body.is_empty() && !request.rules().title_has_body() {
            text += &format!(
                "\n  The body that was sent:\n    {}",
                shorten(&state.registry.mask(&request.body), 400)
            );
        }
        if !unused.is_empty() {
            text += &format!(
                "\n  Not used yet:{}",
                list(&unused, MOST_LINES, "entry", |index| self
                    .cite(state, *index))
            );
        }
        text + "\n  If a field differs on every run, `ignore` it and record again."
    }
}

/// One line, or for long values one above the other, with a mark where they part.
fn lay_out(excerpt: &Excerpt) -> String {
    let (line, Excerpt { place, old, new }) = (excerpt.to_string(), excerpt);
    match line.chars().count() <= LINE_WIDTH {
        true => line,
        false => format!(
            "{place}:\n        {old}\n      → {new}\n        {}^",
            " ".repeat(excerpt.column())
        ),
    }
}
