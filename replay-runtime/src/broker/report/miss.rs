//! The report of a call that the cassette can't answer.

use super::nearest::Candidate;
use super::{Report, list};
use crate::broker::{Run, State};
use crate::exchange::{Error, ErrorKind, Request, counted, shorten};
use crate::store::describe;

/// More fields than this that differ are another request, not noise.
const MOST_IGNORES: usize = 5;

impl Run {
    pub(in crate::broker) fn miss(&self, state: &mut State, request: &Request, key: &[u8]) -> Error {
        let request = match self.policy.normalized(request) {
            Ok(normal) => normal,
            Err(error) => return error,
        };
        let mut report = Report::new(ErrorKind::Miss, "cassette miss: no recorded call matches this request");
        report = report.about(self.title_of_raw(state, &request));
        let candidates = self.nearest(state, &request, key);
        for (rank, Candidate { entry, mismatches, is_used }) in candidates.iter().enumerate() {
            let (lead, used) =
                (if rank == 0 { "nearest " } else { "also near" }, if *is_used { "  (already used)" } else { "" });
            let lines = list(mismatches, "difference", |mismatch| describe(&mismatch.difference, &mut state.vault));
            let legend = if rank == 0 { "\n  recorded → sent:" } else { "" };
            report = report.and(format!("{lead:<9} {}{used}{legend}{lines}", self.cite(state, *entry)));
        }
        if self.entries().is_empty() {
            report = report.and("The cassette holds no calls.");
        } else if candidates.is_empty() {
            report = report.and(self.sealed_hints(state, &request));
        }
        let (record, auto) = (self.context.command("1"), self.context.command("auto"));
        report = report.and(format!(
            "If the request is right, record again, or record only what is new:\n    {record}\n    {auto}"
        ));
        report
            .and(candidates.first().map_or(String::new(), |nearest| setting_for(nearest, state)))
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
        let headline =
            format!("cassette miss: this call was recorded {}, asked for {asked}", counted(recorded, "time"));
        Report::new(ErrorKind::Miss, headline)
            .about(self.title_of_raw(state, request))
            .and(format!("last      {}", self.cite(state, last)))
            .and(format!("If the extra call is right, record again:\n    {}", self.context.command("1")))
            .and("If the number of calls varies, as in polling, set `allow_repeats`.")
            .render(&self.context)
    }

    /// A sealed cassette has no request to compare with, so this shows all that was matched on.
    fn sealed_hints(&self, state: &mut State, request: &Request) -> String {
        let unused: Vec<usize> = state.shelf.unused().collect();
        let mut text = String::from("The cassette is sealed, so it holds no requests to compare with.");
        if !request.body.is_empty() {
            text += &format!("\n  The body that was sent:\n    {}", shorten(&state.vault.mask(&request.body), 400));
        }
        if !unused.is_empty() {
            text += &format!("\n  Not used yet:{}", list(&unused, "entry", |index| self.cite(state, *index)));
        }
        text + "\n  If a field differs on every run, `ignore` it and record again."
    }
}

/// The setting that would make the nearest entry match, if there is one.
fn setting_for(nearest: &Candidate, state: &mut State) -> String {
    if let [only] = &nearest.mismatches[..]
        && only.difference.place == "origin"
    {
        return "If the address differs between machines, name it and record again:\n    origin_names = { api = \"…\" }".into();
    }
    let Some(mut selectors) =
        nearest.mismatches.iter().map(|mismatch| mismatch.selector.as_ref()).collect::<Option<Vec<_>>>()
    else {
        return String::new();
    };
    selectors.sort();
    selectors.dedup();
    if selectors.is_empty() || selectors.len() > MOST_IGNORES || nearest.is_used {
        return String::new();
    }
    let quoted: Vec<String> = selectors
        .iter()
        .map(|selector| format!("{:?}", shorten(&state.vault.mask(selector.as_bytes()), 120)))
        .collect();
    format!(
        "If what differs is new on every run, leave it out of the match, in #[cassette(…)] or cassette.toml:\n    ignore = [{}]",
        quoted.join(", ")
    )
}
