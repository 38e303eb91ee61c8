//! The secrets in a text that has no structure we parse.

pub(crate) mod assignments;
mod nearby;
pub(crate) mod spans;
mod yaml;

use std::cell::OnceCell;

use self::assignments::{Assignment, Notation};
use super::finder::{Finder, Reason};
use super::looks::{Looks, is_structured, is_uuid};
use super::names::{self, Naming};
use super::table::Context;

use crate::syntax::tree::{Node, NodeKind};

/// No name with a value is shorter.
const SHORTEST: usize = "pwd=x".len();

/// Of a long value that is no secret, only this much of the end is searched for other names.
const REREAD: usize = 128;

impl<'t> Finder<'t, '_> {
    /// `text` is the value of `node`, and `around` the context of that.
    pub(super) fn free_text(&mut self, node: Node<'t>, text: &[u8], around: Context) {
        if text.len() < SHORTEST {
            return;
        }
        let redact = &self.policy.redact;
        let public = &self.policy.public;
        // In JSON that does not parse, a selector's path can't be followed.
        let is_broken_json = matches!(text, [b'{' | b'[', ..]) && node.kind() != NodeKind::String;
        let is_selected =
            |name: &[u8]| redact.reach_bodies() && redact.ends_in(name, !is_broken_json);
        let is_wanted = |name: &[u8]| {
            names::judge_parameter(name, || true) > Naming::Harmless || is_selected(name)
        };
        let is_message = self.is_body && around == Context::Sent && node.kind() == NodeKind::Text;
        let is_signed = OnceCell::new();
        let mut take = |mut found: Assignment<'_>, naming: Naming| {
            if found.notation == Notation::Line
                && let Some(block) = yaml::block_scalar(text, &found.value)
            {
                found.value = block;
            }
            let value = found.decode(text, &text[found.value.clone()]);
            let context = context_of(&found, text, node, around);
            let reason = if is_selected(found.name) {
                Reason::Selected
            } else {
                self.weigh(
                    naming,
                    context,
                    looks_of(&found, text, &value, context),
                    &value,
                )?
            };
            let secret = self.candidate(node, found.name, &value, None);
            self.add(node, Some(found.value.clone()), secret, reason);
            (reason != Reason::Dummy).then_some(found.value.end)
        };
        assignments::scan(text, &is_wanted, &mut |found| {
            let naming = match found.notation {
                Notation::Parameter if public.has_query(found.name) => return None,
                Notation::Parameter => names::judge_parameter(found.name, || {
                    *is_signed.get_or_init(|| names::is_signed(text))
                }),
                _ => names::judge(found.name),
            };
            // Weighing the rest of `key=key=key=…` again at each sign would take minutes.
            let has_quotes = matches!(text[..found.value.start], [.., b'"' | b'\'' | b'>']);
            let is_long = found.value.len() > 2 * REREAD && !has_quotes;
            let resumed = is_long.then(|| found.value.end - REREAD);
            take(found, naming).or(resumed)
        });
        let has_name = names::may_be_in(text);
        let has_cue = |byte: &u8| matches!(byte, b' ' | b'(' | b':' | 0x80..);
        let mut all = Vec::new();
        if has_name || text.iter().any(has_cue) {
            all = nearby::values(text);
        }
        if has_name && text.contains(&b'\n') {
            all.extend(yaml::labelled(text));
        }
        if is_message {
            all.extend(nearby::logins(text));
        }
        for (found, naming) in all {
            take(found, naming);
        }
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
        Notation::Line | Notation::Nearby => Context::Received,
        _ => around,
    }
}

fn looks_of(found: &Assignment<'_>, text: &[u8], value: &[u8], context: Context) -> Looks {
    let is_path = || text[..found.value.start].ends_with(b":") && is_structured(value);
    match Looks::of(found.name, value) {
        // `scheme://USER:PASSWORD@HOST` and `%s:%s@` are patterns.
        _ if found.is_in_url() && matches!(value, b"PASSWORD" | b"%s") => Looks::Data,
        looks if context != Context::Prose => looks,
        _ if found.is_call => Looks::Data,
        // The rest of a qualified name, as in `token:revoked:7`.
        _ if is_path() && !is_uuid(value) => Looks::Word,
        // Operators are signs too.
        Looks::Mixed if !value.iter().any(u8::is_ascii_digit) => Looks::Word,
        looks => looks,
    }
}
