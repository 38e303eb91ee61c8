//! The values that a JSON-RPC client counts or makes up for one call, and that its server echoes:
//! the id, and the progress token of the Model Context Protocol.

use crate::syntax::path::PathStep;
use crate::syntax::tree::Node;

pub(crate) const PROGRESS_TOKEN: &[u8] = b"progressToken";

pub(crate) fn is_request_id(node: Node<'_>) -> bool {
    request_id_name(node).is_some()
}

/// The name of a node, if it is one of the two in a request.
pub(crate) fn request_id_name(node: Node<'_>) -> Option<&'static [u8]> {
    if is_id(node) && is_beside_method(node) {
        return Some(b"id");
    }
    let is_meta = |own: &Node<'_>| own.own_name() == Some(b"_meta");
    is_token_in(node, || node.parent().filter(is_meta)?.parent()).then_some(PROGRESS_TOKEN)
}

/// Whether a node echoes one of the two: in a response, or in a notification of progress.
pub(crate) fn is_response_id(node: Node<'_>) -> bool {
    is_id(node) && (node.sibling(b"result").is_some() || node.sibling(b"error").is_some())
        || is_token_in(node, || node.parent())
}

fn is_token_in<'t>(node: Node<'t>, params: impl FnOnce() -> Option<Node<'t>>) -> bool {
    node.own_name() == Some(PROGRESS_TOKEN)
        && node.kind().is_value()
        && params().is_some_and(|own| own.own_name() == Some(b"params") && is_beside_method(own))
}

fn is_beside_method(node: Node<'_>) -> bool {
    node.sibling(b"jsonrpc").is_some() && node.sibling(b"method").is_some()
}

/// Whether a node is the `id` of a message, which may be one of a batch.
fn is_id(node: Node<'_>) -> bool {
    matches!(node.own_name(), Some(b"id"))
        && node.kind().is_value()
        && matches!(node.path()[..], [_] | [PathStep::Index(_), _])
}
