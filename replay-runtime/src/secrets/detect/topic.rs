//! What a call's path, or a function's name, says about values whose own names say too little.

use super::evidence::Evidence;
use super::looks::is_uuid;
use super::names::words::{has_word, is_listed, words};
use super::names::{self, Naming};
use crate::exchange::Request;
use crate::protocol::names::squash;
use crate::secrets::moment::Side;
use crate::syntax::tree::{Node, NodeKind};

/// Words of a name whose call takes a secret and gives something else, as `user_for_token` does.
const USES: &[&str] = words! {
    by check count decode delete for from hash parse revoke validate verify with
};

/// What a call is about.
#[derive(PartialEq, Eq)]
pub(crate) struct Topic {
    /// What it makes of a field that is only called `key`.
    pub(super) bare_key: Naming,
    /// The name of the secret that it asks for, as `access_token()` and `POST /token` do.
    secret: Option<Vec<u8>>,
    is_login: bool,
}

/// The topic of most calls.
pub(crate) static NO_TOPIC: Topic = Topic {
    bare_key: Naming::Common,
    secret: None,
    is_login: false,
};

impl Topic {
    pub(crate) fn of(request: &Request) -> Self {
        let path = request.target.split('?').next().unwrap_or_default();
        let name = request.rules().operation_name(request).as_bytes();
        let is_secret = names::names_a_secret(name) && !has_word(USES, name);
        Self {
            bare_key: names::judge_key_at(path.as_bytes()),
            secret: is_secret.then(|| name.to_vec()),
            is_login: is_login(name),
        }
    }

    /// The evidence that the call itself gives for a text in one of its bodies.
    pub(super) fn evidence<'t>(&self, node: Node<'t>, side: Side) -> Option<Evidence<'t>> {
        let Self {
            secret, is_login, ..
        } = self;
        let is_text = || node.is_leaf() && matches!(node.kind(), NodeKind::String | NodeKind::Text);
        if !((*is_login || secret.is_some()) && is_text()) {
            return None;
        }
        let (name, value) = (node.name().unwrap_or_default(), node.value());
        let is_numbered = node.is_in_protobuf() && name.iter().all(u8::is_ascii_digit);
        let is_result =
            || matches!(name, b"" | b"Ok") && node.path().len() == usize::from(!name.is_empty());
        let (naming, name): (_, &[u8]) = match (side, secret) {
            // Binary data, or the id of a user or a device.
            _ if is_numbered && (value.starts_with(b"\\x") || is_uuid(&value)) => return None,
            (Side::Request, _) => {
                let is_address = value.contains(&b'@') && value.contains(&b'.');
                let takes_password = *is_login || secret.as_deref().is_some_and(names::is_password);
                let is_password = is_numbered && takes_password && !is_address;
                // The first text most often says who logs in, so it must look like a password.
                let naming = match follows_a_text(node) {
                    true => Naming::Password,
                    false => Naming::Ambiguous,
                };
                is_password.then_some((naming, &b"password"[..]))?
            }
            _ if is_numbered => (Naming::Generic, b"token"),
            (_, Some(secret)) if is_result() => (Naming::Ambiguous, secret),
            // A login may give a user's id instead.
            _ if is_result() => (Naming::Generic, b"token"),
            _ if *is_login && is_listed(words!(session sessionid sid), &squash(name)) => {
                (Naming::Hint, name)
            }
            _ => return None,
        };
        Evidence::new(naming, name.to_vec().into())
    }
}

/// Whether a field of a protobuf message comes after one that is a string.
fn follows_a_text(field: Node<'_>) -> bool {
    let mut fields = field.parent().into_iter().flat_map(Node::children);
    let first = fields.find(|own| own.kind() == NodeKind::String);
    first.is_some_and(|first| first.field_number() < field.field_number())
}

fn is_login(name: &[u8]) -> bool {
    has_word(words!(authenticate login logon signin), name)
        || is_listed(words!(login signin), &squash(name))
}
