//! The messages of a WebSocket, which Chrome and mitmproxy add to the entry of its handshake.

use replay_runtime::__cli::CapturedMessage;

use crate::document::{Node, Remark};

const TEXT: i64 = 1;
const BINARY: i64 = 2;

/// `None` if the item is no open socket, or the file does not have its messages.
pub(in crate::formats) fn list(item: &Node) -> Option<&Node> {
    let status = item.get("response")?.get("status")?.integer().ok();
    item.get("_webSocketMessages")
        .filter(|_| status == Some(101))
}

/// Pings, close frames and the browser's notes of errors are left out.
pub(in crate::formats) fn messages(list: &Node) -> Result<Vec<CapturedMessage>, Remark> {
    let mut messages = Vec::new();
    for item in list.list()? {
        let opcode = item.get("opcode").map_or(Ok(TEXT), Node::integer)?;
        let is_sent = match item.require("type")?.text()? {
            "send" => true,
            "receive" => false,
            _ => continue,
        };
        let data = match (opcode, item.get("data")) {
            (BINARY, Some(data)) => data.base64()?,
            (TEXT | BINARY, _) => item.bytes_of("data")?,
            _ => continue,
        };
        messages.push(CapturedMessage {
            is_sent,
            is_text: opcode == TEXT,
            data,
        });
    }
    Ok(messages)
}
