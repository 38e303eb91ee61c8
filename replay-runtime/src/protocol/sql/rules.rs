//! How a database differs from a protocol of which nothing is known.

use std::borrow::Cow;
use std::ops::Range;

use super::incidental;

use super::effects;
use super::faults;
use super::naming::named_strings;
use super::tokens::Dialect;
use super::vocabulary::{MIGRATION_TIME, action, header};
use super::writes::writes;
use crate::exchange::{Request, Response};
use crate::order::Effect;
use crate::protocol::injection::{Injection, Repetition};
use crate::protocol::migration::MigrationPart;
use crate::protocol::rules::Protocol;
use crate::syntax::url::Target;

impl Protocol for Dialect {
    fn title(&self, request: &Request) -> String {
        let words: Vec<_> = request.target.split_whitespace().collect();
        let name = self.name().trim_end_matches("-wire");
        format!("{name} {} {}", request.action, words.join(" "))
    }

    fn path_noun(&self) -> &'static str {
        "SQL"
    }

    fn split_target<'a>(&self, target: &'a str) -> Target<'a> {
        Target::opaque(target)
    }

    fn without_traces<'a>(&self, sql: &'a str) -> Cow<'a, str> {
        incidental::without_traces(*self, sql)
    }

    fn compact_target<'a>(&self, sql: &'a str) -> Cow<'a, str> {
        Cow::Owned(self.compact(sql))
    }

    fn effect(&self, request: &Request) -> Effect {
        effects::effect(*self, request)
    }

    fn waits_for_others(&self, request: &Request) -> bool {
        request.action == action::NOTIFICATIONS
    }

    fn migration_part(&self, request: &Request) -> Option<MigrationPart> {
        super::set_up::part(&self.tokens(&request.target), &request.body)
    }

    fn session_names(&self, request: &Request) -> Vec<(Range<usize>, bool)> {
        incidental::session_names(*self, request)
    }

    fn is_volatile_field(&self, name: &[u8]) -> bool {
        name == MIGRATION_TIME.as_bytes()
    }

    fn is_status_header(&self, name: &str) -> bool {
        name == header::COLUMNS || name == header::PARAMETERS
    }

    fn named_literals<'a>(&self, sql: &'a str) -> Vec<(&'a str, Range<usize>)> {
        named_strings(*self, sql)
    }

    fn is_framing_header(&self, _: &str) -> bool {
        true
    }

    fn allows_auto(&self) -> bool {
        false
    }

    fn mutates(&self, request: &Request) -> bool {
        action::runs_sql(&request.action) && writes(&self.tokens(&request.target))
    }

    fn fail(&self, fault: Injection, request: &Request, recorded: &Response) -> Option<Response> {
        faults::fail(*self, fault, request, recorded)
    }

    fn answer_unrecorded(&self, request: &Request) -> Response {
        faults::answer_unrecorded(*self, request)
    }

    fn is_failure(&self, response: &Response) -> bool {
        faults::is_failure(response)
    }

    fn repetition(&self, request: &Request) -> Repetition {
        faults::repetition(*self, request)
    }

    fn is_provisional(&self, opening: &Request, request: &Request) -> bool {
        faults::is_provisional(*self, opening, request)
    }
}
