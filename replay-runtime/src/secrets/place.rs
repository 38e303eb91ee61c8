//! Naming the field that holds a secret, as a selector.

use crate::protocol::parts::Role;
use crate::settings::selector::Selectors;
use crate::syntax::path::{self, PathStep};
use crate::syntax::tree::Node;

/// A field of a message.
pub(super) enum Place<'t> {
    /// A target, before its query.
    Path,
    Query(Vec<u8>),
    Header(&'t str),
    Body(Vec<PathStep<'t>>),
    /// A text that no selector reaches, such as a failure's message.
    Unselectable,
}

impl<'t> Place<'t> {
    /// The place of a node in the tree of a part that has this role.
    pub(super) fn of(role: Role<'t>, node: Node<'t>) -> Self {
        match role {
            Role::Target(_) => match node.path().first() {
                Some(PathStep::Key(name)) => Self::Query(name.to_vec()),
                _ => Self::Path,
            },
            Role::Header(name) => Self::Header(name),
            Role::Body { .. } | Role::Opaque(_) => Self::Body(node.path()),
            Role::Message => Self::Unselectable,
        }
    }

    /// It may hold a secret, where one is a key.
    pub(super) fn selector(&self) -> Option<String> {
        Some(match self {
            Self::Path => "path".to_owned(),
            Self::Query(name) => format!("query:{}", String::from_utf8_lossy(name)),
            Self::Header(name) => format!("header:{name}"),
            Self::Body(path) => path::general(path),
            Self::Unselectable => return None,
        })
    }

    pub(super) fn is_in(&self, selectors: &Selectors) -> bool {
        match self {
            Self::Path => selectors.has_path,
            Self::Query(name) => selectors.has_query(name),
            Self::Header(name) => selectors.has_header(name),
            Self::Body(path) => selectors.select(path),
            Self::Unselectable => false,
        }
    }
}
