//! Signs of a secret in bytes that we can't parse, and so can't edit.

use super::finder::{Detection, Finder};
use super::names::{self, Naming};
use super::text::assignments::is_name_byte;
use crate::secrets::moment::Side;
use crate::settings::Policy;
use crate::syntax::tree::Node;
use crate::syntax::{escapes, run_end};

/// A shorter name turns up by chance in megabytes of noise.
const SHORTEST: usize = 5;

/// The name of a secret in a node of binary data, or one that `redact` selects.
pub(crate) fn secret_name_in(node: Node<'_>, side: Side, policy: &Policy) -> Option<Vec<u8>> {
    let bytes = node.value();
    if escapes::is_utf16(&bytes) {
        let mut narrow = bytes.into_owned();
        narrow.retain(|byte| !matches!(byte, 0 | 0xfe | 0xff));
        return assigned_name(node, &narrow, side, policy);
    }
    let is_secret = |name: &[u8]| {
        policy.redact.ends_in(name, false)
            || matches!(name, b"token" | b"secret")
            || names::judge(name) >= Naming::Secret
    };
    field_name(&bytes, policy, &is_secret)
        .map(|word| safe_to_show(word, policy))
        .or_else(|| assigned_name(node, &bytes, side, policy))
}

/// Without the format, a word such as `rootpwd` may as well be the password as its name. So a report
/// gets only the part that is in our own rules, or in the user's.
fn safe_to_show(word: &[u8], policy: &Policy) -> Vec<u8> {
    let noun = names::noun_in(word);
    if policy.redact.ends_in(word, false) || word.eq_ignore_ascii_case(noun.as_bytes()) {
        return word.to_vec();
    }
    format!("…{noun}").into_bytes()
}

/// The name of a secret that some text among the bytes assigns, as in `password=…`.
fn assigned_name(node: Node<'_>, text: &[u8], side: Side, policy: &Policy) -> Option<Vec<u8>> {
    let mut finder = Finder::new(policy, side, true);
    finder.free_text(node, text, finder.field_context());
    let real = finder.found.into_iter().find(Detection::is_real);
    Some(real?.secret.name)
}

/// A name as binary formats write a key: after its length, or between bytes that are not text.
fn field_name<'b>(
    bytes: &'b [u8],
    policy: &Policy,
    is_secret: &dyn Fn(&[u8]) -> bool,
) -> Option<&'b [u8]> {
    let has_selectors = policy.redact.reach_bodies();
    let shortest = if has_selectors { 3 } else { SHORTEST };
    let mut end = 0;
    while end < bytes.len() {
        let start = run_end(bytes, end, |byte| !is_name_byte(byte));
        end = run_end(bytes, start, is_name_byte);
        let word = &bytes[start..end];
        if word.len() < shortest || !(has_selectors || names::may_be_in(word)) {
            continue;
        }
        let is_text =
            |own: Option<&u8>| own.is_some_and(|b| *b == b' ' || b.is_ascii_punctuation());
        let is_in_text = is_text(bytes[..start].last()) || is_text(bytes.get(end));
        if !is_in_text && word.len() >= SHORTEST && is_secret(word) {
            return Some(word);
        }
        // CBOR, MessagePack and protobuf have a short string's length in the low five bits of the
        // byte before it. That byte may be a letter.
        for prefix in start.saturating_sub(1)..end {
            let length = usize::from(bytes[prefix] & 31);
            let is_length = matches!(bytes[prefix] >> 5, 0 | 3 | 5) && length >= shortest;
            if let Some(name) = bytes[..end].get(prefix + 1..prefix + 1 + length)
                && is_length
                && is_secret(name)
            {
                return Some(name);
            }
        }
    }
    None
}
