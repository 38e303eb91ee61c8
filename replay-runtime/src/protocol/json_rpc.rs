//! The ids of JSON-RPC, which pair an answer with its request and say nothing else.

use crate::syntax::path::PathStep;
use crate::syntax::tree::Node;

/// Whether a node is the id of a request, alone or in a batch.
pub(crate) fn is_request_id(node: Node<'_>) -> bool {
    is_id(node) && node.sibling(b"jsonrpc").is_some() && node.sibling(b"method").is_some()
}

/// Whether a node is the id of an answer. Some servers leave out `jsonrpc`.
pub(crate) fn is_response_id(node: Node<'_>) -> bool {
    is_id(node) && (node.sibling(b"result").is_some() || node.sibling(b"error").is_some())
}

fn is_id(node: Node<'_>) -> bool {
    matches!(node.own_name(), Some(b"id"))
        && node.kind().is_value()
        && matches!(node.path()[..], [_] | [PathStep::Index(_), _])
}
