//! Comparing a credential header with the recorded one. Both are redacted, so a value is free, but
//! not its presence, its scheme, or which issued token it is.

use std::collections::BTreeMap;

use crate::protocol::names::{CredentialSyntax, credential_syntax, squash};
use crate::syntax::find;
use crate::values::labels::issued_secrets;
use crate::values::placeholder::redacted::{self, ANY, is_numbered};

/// What is wrong with a credential header.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum CredentialFault {
    Missing,
    Empty,
    /// One of its cookies is gone.
    MissingCookie,
    OtherScheme,
    OtherToken,
    /// The call was recorded with no credentials.
    Unexpected,
}

/// How a credential stands to the recorded one, from best to worst.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Likeness {
    Same,
    /// It is another, as a dummy in the place of a real key is.
    Interchangeable,
    /// It is no fault of credentials, but a difference like that of any other header.
    Doubtful,
    Refused(CredentialFault),
}

pub(crate) fn compare(name: &str, recorded: &[u8], sent: &[u8]) -> Likeness {
    if recorded == sent {
        return Likeness::Same;
    }
    match credential_syntax(name) {
        Some(CredentialSyntax::Cookies) => compare_cookies(recorded, sent),
        _ if !is_empty(name, recorded) && is_empty(name, sent) => {
            Likeness::Refused(CredentialFault::Empty)
        }
        Some(CredentialSyntax::Scheme) if !scheme(recorded).eq_ignore_ascii_case(scheme(sent)) => {
            Likeness::Refused(CredentialFault::OtherScheme)
        }
        _ => compare_tokens(recorded, sent),
    }
}

/// Whether a header has no value, or only a scheme.
pub(crate) fn is_empty(name: &str, value: &[u8]) -> bool {
    const SCHEMES: [&[u8]; 4] = [b"basic", b"bearer", b"digest", b"token"];
    let value = value.trim_ascii();
    let has_scheme = credential_syntax(name) == Some(CredentialSyntax::Scheme);
    value.is_empty() || (has_scheme && SCHEMES.iter().any(|own| value.eq_ignore_ascii_case(own)))
}

/// The word before the credentials, if there is one.
fn scheme(value: &[u8]) -> &[u8] {
    let value = value.trim_ascii();
    let space = value.iter().position(|byte| *byte == b' ');
    &value[..space.unwrap_or(0)]
}

fn compare_tokens(recorded: &[u8], sent: &[u8]) -> Likeness {
    let recorded_tokens = issued_secrets(recorded);
    let sent_tokens = issued_secrets(sent);
    let is_other_variable = variable(recorded)
        .zip(variable(sent))
        .is_some_and(|(recorded, sent)| recorded != sent);
    if is_other_variable || recorded_tokens.iter().any(|own| !sent_tokens.contains(own)) {
        return Likeness::Refused(CredentialFault::OtherToken);
    }
    let takes_any = plain(recorded).any(|found| found == ANY.as_bytes());
    if sent_tokens.len() > recorded_tokens.len() && !takes_any {
        return Likeness::Doubtful;
    }
    Likeness::Interchangeable
}

fn plain(value: &[u8]) -> impl Iterator<Item = &[u8]> {
    let spans = redacted::plain_in(value).into_iter();
    spans.map(|span| &value[span])
}

/// The placeholder of what `secret` gave out, if a value holds one.
fn variable(value: &[u8]) -> Option<&[u8]> {
    plain(value).find(|own| own.contains(&b'_') && *own != ANY.as_bytes() && !is_numbered(own))
}

/// A cookie jar sends its cookies in any order.
fn compare_cookies(recorded: &[u8], sent: &[u8]) -> Likeness {
    let recorded = cookies(recorded);
    let sent = cookies(sent);
    let mut likeness = Likeness::Same;
    for (name, recorded) in &recorded {
        let Some(sent) = sent.get(name) else {
            return Likeness::Refused(CredentialFault::MissingCookie);
        };
        if recorded == sent {
            continue;
        }
        let recorded = recorded.join(&b' ');
        let sent = sent.join(&b' ');
        if sent.is_empty() {
            return Likeness::Refused(CredentialFault::Empty);
        }
        match compare_tokens(&recorded, &sent) {
            // A preference such as `lang=en` is stored as it is, and may choose the answer.
            _ if plain(&recorded).next().is_none() && !has_token(&recorded) => {
                likeness = Likeness::Doubtful;
            }
            // The client's own cookie may have had the value of an issued one, such as `1`.
            Likeness::Refused(_) if !is_named_after(&recorded, name) && !has_token(&sent) => {
                likeness = Likeness::Doubtful;
            }
            refused @ Likeness::Refused(_) => return refused,
            other if likeness != Likeness::Doubtful => likeness = other,
            _ => {}
        }
    }
    if sent.len() > recorded.len() {
        return Likeness::Doubtful;
    }
    likeness
}

fn has_token(value: &[u8]) -> bool {
    !issued_secrets(value).is_empty()
}

/// Whether a placeholder has the name of this cookie in it.
fn is_named_after(placeholder: &[u8], cookie: &[u8]) -> bool {
    let placeholder = squash(placeholder);
    find(&placeholder, &squash(cookie)).is_some()
}

/// The values of each name, in order.
fn cookies(header: &[u8]) -> BTreeMap<&[u8], Vec<&[u8]>> {
    let mut all = BTreeMap::<_, Vec<_>>::new();
    let pairs = header.split(|byte| *byte == b';').map(<[u8]>::trim_ascii);
    for pair in pairs.filter(|pair| !pair.is_empty()) {
        let sign = pair.iter().position(|byte| *byte == b'=');
        let (name, value) = sign.map_or((&b""[..], pair), |at| (&pair[..at], &pair[at + 1..]));
        all.entry(name).or_default().push(value);
    }
    all.values_mut().for_each(|values| values.sort());
    all
}
