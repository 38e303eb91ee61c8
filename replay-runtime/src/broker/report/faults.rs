//! The reports of faults other than a miss.

use super::{MOST_LINES, Report, list};
use crate::broker::guards::Refusal;
use crate::broker::{Run, State};
use crate::exchange::{Error, ErrorKind, Request, counted, shorten};
use crate::settings::Summary;

impl Run {
    pub(in crate::broker) fn refused(
        &self,
        state: &mut State,
        request: &Request,
        refusal: Refusal,
    ) -> Error {
        let title = self.title_of_raw(state, request);
        let reason = shorten(&state.registry.mask(refusal.reason.as_bytes()), 400);
        Report::new(refusal.kind, format!("call refused: {reason}"))
            .about(title)
            .and(refusal.advice)
            .render(&self.context)
    }

    pub(in crate::broker) fn out_of_order(
        &self,
        state: &mut State,
        request: &Request,
        index: usize,
        expected: usize,
    ) -> Error {
        let evidence = match index > expected {
            true => format!(
                "it is entry {}, but the next one is\n    {}",
                index + 1,
                self.cite(state, expected)
            ),
            false => format!(
                "it is entry {}, but it came after\n    {}",
                index + 1,
                self.cite(state, expected - 1)
            ),
        };
        Report::new(
            ErrorKind::OutOfOrder,
            "this call is out of order, and `ordered` is set",
        )
        .about(self.title_of_raw(state, request))
        .and(evidence)
        .and(format!(
            "If the new order is right, record again:\n    {}",
            self.context.command("1")
        ))
        .render(&self.context)
    }

    pub(in crate::broker) fn left_unused(&self, state: &mut State, unused: &[usize]) -> Error {
        Report::new(
            ErrorKind::Unused,
            format!(
                "the test left {} unused",
                counted(unused.len(), "recorded call")
            ),
        )
        .and(format!(
            "never asked for:{}",
            list(unused, MOST_LINES, "entry", |index| self
                .cite(state, *index))
        ))
        .and(format!(
            "If the code is right to make fewer calls, record again:\n    {}",
            self.context.command("1")
        ))
        .and("If the number of calls varies, set `allow_unused`.")
        .render(&self.context)
    }

    /// The entry was recorded under another version or policy.
    pub(in crate::broker) fn stale(
        &self,
        state: &mut State,
        request: &Request,
        index: usize,
    ) -> Error {
        let (entry, record) = (&self.entries()[index], self.context.command("1"));
        let report = if entry.provider_version != self.policy.settings.version {
            let [then, now] =
                [&entry.provider_version, &self.policy.settings.version].map(|version| {
                    version.as_ref().map_or("none".into(), |version| {
                        format!("\"{}\"", shorten(version, 60))
                    })
                });
            Report::new(
                ErrorKind::VersionMismatch,
                "the cassette was recorded under another provider `version`",
            )
            .and(format!("recorded: {then}\n  now:      {now}"))
            .and(format!(
                "Set `version` back, or record against the new one:\n    {record}"
            ))
        } else {
            Report::new(ErrorKind::PolicyMismatch, "the cassette was recorded under another response policy")
                .and(self.policy_changes())
                .and(format!("Change the settings back, or record again:\n    {record}"))
                .and("A rule that was added to cassette.toml can also be applied offline:\n    cargo cassette scrub")
        };
        report
            .about(self.title_of_raw(state, request))
            .render(&self.context)
    }

    fn policy_changes(&self) -> String {
        let then = self
            .cassette
            .as_ref()
            .map_or(&[][..], |cassette| &cassette.policy.rules);
        let added = self
            .policy
            .rules
            .iter()
            .filter(|(setting, value)| !then.contains(&Summary::rule(setting, value)));
        let removed = then
            .iter()
            .filter(|rule| !self.policy.summary.rules.contains(rule));
        let added =
            added.map(|(setting, value)| format!("added    {setting} = {:?}", shorten(value, 120)));
        let removed = removed.map(|rule| {
            format!(
                "removed  a `{}` rule",
                shorten(rule.split(':').next().unwrap_or(""), 20)
            )
        });
        let changes: Vec<String> = added.chain(removed).collect();
        if changes.is_empty() {
            "its `policy_digest` differs".into()
        } else {
            format!(
                "since then:{}",
                list(&changes, MOST_LINES, "rule", String::clone)
            )
        }
    }
}
