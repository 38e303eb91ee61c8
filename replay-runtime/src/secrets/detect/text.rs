//! The secrets in a text that has no structure we parse.

use std::cell::OnceCell;
use std::ops::Range;

use super::finder::{Finder, Reason};
use super::looks::Looks;
use super::names::{self, Naming};
use super::table::Context;
use crate::secrets::assignments::{self, Assignment, Notation, is_name_byte};
use crate::secrets::spans::{bare_end, quoted};
use crate::syntax::tree::{Node, NodeKind};
use crate::syntax::{find, run_end, run_start};

/// No name with a value is shorter.
const SHORTEST: usize = "pwd=x".len();

impl<'t> Finder<'t, '_> {
    /// `text` is the value of `node`, and `around` the context of that.
    pub(super) fn free_text(&mut self, node: Node<'t>, text: &[u8], around: Context) {
        if text.len() < SHORTEST {
            return;
        }
        let redact = &self.policy.redact;
        // In JSON that does not parse, a selector's path can't be followed.
        let is_broken_json = matches!(text, [b'{' | b'[', ..]) && node.kind() != NodeKind::String;
        let is_selected =
            |name: &[u8]| redact.reach_bodies() && redact.ends_in(name, !is_broken_json);
        let is_wanted = |name: &[u8]| {
            names::judge_parameter(name, || true) > Naming::Harmless || is_selected(name)
        };
        let is_signed = OnceCell::new();
        let mut take = |mut found: Assignment<'_>| {
            let naming = match found.notation {
                Notation::Parameter if self.policy.public.has_query(found.name) => return None,
                Notation::Parameter => names::judge_parameter(found.name, || {
                    *is_signed.get_or_init(|| names::is_signed(text))
                }),
                _ => names::judge(found.name),
            };
            if found.notation == Notation::Line
                && let Some(block) = block_scalar(text, &found.value)
            {
                found.value = block;
            }
            let value = found.decode(text, &text[found.value.clone()]);
            let context = context_of(&found, text, node, around);
            let reason = if is_selected(found.name) {
                Reason::Selected
            } else {
                self.weigh(naming, context, looks_of(&found, &value, context), &value)?
            };
            let secret = self.candidate(node, found.name, &value, None);
            self.add(node, Some(found.value.clone()), secret, reason);
            (reason != Reason::Dummy).then_some(found.value.end)
        };
        assignments::scan(text, &is_wanted, &mut take);
        options(text, &mut take);
    }
}

fn context_of(found: &Assignment<'_>, text: &[u8], node: Node<'_>, around: Context) -> Context {
    // The lines inside a string are more often source code than settings.
    let is_file = node.kind() != NodeKind::String;
    let is_statement = text[..found.value.start].ends_with(b" = ");
    match found.notation {
        Notation::Prose => Context::Prose,
        Notation::QuotedLine | Notation::Line if !is_file => Context::Prose,
        Notation::Line if is_statement || around == Context::Prose => Context::Prose,
        // A type after a colon looks like a setting.
        Notation::Line => Context::Received,
        _ => around,
    }
}

fn looks_of(found: &Assignment<'_>, value: &[u8], context: Context) -> Looks {
    match Looks::of(found.name, value) {
        looks if context != Context::Prose => looks,
        _ if found.is_call => Looks::Data,
        // Operators are signs too.
        Looks::Mixed if !value.iter().any(u8::is_ascii_digit) => Looks::Word,
        looks => looks,
    }
}

/// The lines of a YAML block scalar, if `value` is the `|` or `>-` that starts one.
fn block_scalar(text: &[u8], value: &Range<usize>) -> Option<Range<usize>> {
    if !matches!(
        text[value.clone()],
        [b'|' | b'>'] | [b'|' | b'>', b'-' | b'+']
    ) {
        return None;
    }
    let indent_at = |line: usize| run_end(text, line, |byte| byte == b' ') - line;
    let outer = indent_at(run_start(text, value.start, |byte| byte != b'\n'));
    let start = run_end(text, value.end, |byte| byte.is_ascii_whitespace());
    let inner = start - run_start(text, start, |byte| byte == b' ');
    let mut end = start;
    let mut line = start - inner;
    while inner > outer && line < text.len() && indent_at(line) >= inner {
        let line_end = run_end(text, line, |byte| byte != b'\n');
        end = text[..line_end].trim_ascii_end().len();
        line = line_end + 1;
    }
    (start < end).then_some(start..end)
}

/// Offers each `--name value` of a command line.
fn options<'x>(text: &'x [u8], take: &mut dyn FnMut(Assignment<'x>) -> Option<usize>) {
    let mut at = 0;
    while let Some(offset) = find(&text[at..], b" --") {
        let start = at + offset + " --".len();
        at = run_end(text, start, is_name_byte);
        let name = &text[start..at];
        if text.get(at) == Some(&b' ') && names::judge(name) > Naming::Harmless {
            let value = match quoted(text, at + 1) {
                Some((value, _)) => value,
                None => at + 1..bare_end(text, at + 1),
            };
            let option = Assignment {
                name,
                value,
                notation: Notation::Prose,
                is_call: false,
            };
            at = take(option).unwrap_or(at);
        }
    }
}
