//! Where a redacted response says that a credential expires.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;

use crate::exchange::{Error, Response};
use crate::protocol::Protocol;
use crate::protocol::names::squash;
use crate::protocol::parts::{MessagePart, Role, edit_response};
use crate::syntax::date::{self, Seconds};
use crate::syntax::edit::Edit;
use crate::syntax::find;
use crate::syntax::tree::{Node, NodeKind};
use crate::values::placeholder::stand_in::{stand_in_jwts, stand_ins};

/// How the placeholder of an issued secret starts.
const ISSUED: &[u8] = b"REDACTED_";

/// Takes an expiry, and gives the one to write in its place, if any.
type Mover<'a> = &'a mut dyn FnMut(Seconds) -> Option<Seconds>;

/// Shows `mover` the expiry of each cookie, of each JWT, and beside each issued secret.
pub(super) fn move_expiries(
    response: &mut Response,
    protocol: &dyn Protocol,
    mover: Mover<'_>,
) -> Result<(), Error> {
    edit_response(response, &mut |part| {
        let mut edits = in_jwts(part.text, mover);
        match part.role {
            Role::Header(name) => {
                if let Some(span) = protocol.expiry_in_header(name, part.text)
                    && let Some(moved) = moved(&part.text[span.clone()], mover)
                {
                    edits.push(Edit::new(span, moved));
                }
            }
            Role::Body { .. } if holds_secret(part.text) => edits.extend(in_fields(part, mover)?),
            _ => {}
        }
        Ok(edits)
    })
}

fn moved(text: &[u8], mover: Mover<'_>) -> Option<String> {
    date::spell_like(text, mover(date::parse(text)?)?)
}

/// A JWT's stand-in has no claim but `exp`.
fn in_jwts(text: &[u8], mover: Mover<'_>) -> Vec<Edit> {
    let tokens = stand_in_jwts(text).into_iter();
    let edits = tokens.filter_map(|token| {
        let expiry = mover(token.expiry? as Seconds)?;
        let claims = URL_SAFE_NO_PAD.encode(format!(r#"{{"exp":{expiry}}}"#));
        let mut segments: Vec<&[u8]> = text[token.span.clone()]
            .split(|byte| *byte == b'.')
            .collect();
        *segments.get_mut(1)? = claims.as_bytes();
        Some(Edit::new(token.span, segments.join(&b'.')))
    });
    edits.collect()
}

/// Only a field beside a secret counts. Any other expiry is data, which a test may assert on.
fn in_fields(part: MessagePart<'_>, mover: Mover<'_>) -> Result<Vec<Edit>, Error> {
    let tree = part.tree()?;
    let is_secret = |field: Node<'_>| field.text().is_some_and(|text| holds_secret(&text));
    let mut patches = Vec::new();
    for object in tree.nodes().filter(|node| node.children().any(is_secret)) {
        for field in object.children().filter(|field| names_expiry(*field)) {
            let value = match field.kind() {
                NodeKind::Element => field.children().last().unwrap_or(field),
                _ => field,
            };
            if value.kind().is_value()
                && let Some(moved) = moved(&value.value(), mover)
            {
                patches.push(value.replace(moved.as_bytes()));
            }
        }
    }
    tree.resolve(patches)
}

fn holds_secret(text: &[u8]) -> bool {
    find(text, ISSUED).is_some() || !stand_ins(text).is_empty()
}

fn names_expiry(field: Node<'_>) -> bool {
    let name = squash(field.name().unwrap_or_default());
    find(&name, b"expir").is_some() || matches!(&name[..], b"exp" | b"validuntil" | b"notafter")
}
