//! Other tools' recordings. Each format's module turns one item of its list into a request and a
//! response.

mod fields;
mod go_vcr;
pub(crate) mod har;
mod http;
mod interposition;
mod losses;
mod origin;
mod reader;
mod ruby_vcr;
mod vcrpy;

use bytes::Bytes;
use replay_runtime::__cli::{Turn, socket_turns};

use self::reader::{Context, ItemReader, Rejection};
use crate::document::{Document, Node, Remark};
use crate::limits::{FILE_LIMIT, MIB};

/// What a file held.
pub(crate) struct ForeignRecording {
    pub(crate) format: &'static str,
    pub(crate) exchanges: Vec<Turn>,
    /// The line on which each exchange starts.
    pub(crate) lines: Vec<usize>,
    /// What was skipped or could not be carried over.
    pub(crate) warnings: Vec<Remark>,
}

/// Whether the document has the outline of a format that [`read`] knows.
pub(crate) fn is_recording(root: &Node) -> bool {
    recognise(root).is_ok()
}

pub(crate) fn read(document: &Document) -> Result<ForeignRecording, Remark> {
    let (format, items, reader) = recognise(&document.root)?;
    let mut context = Context {
        document,
        warnings: Vec::new(),
        named_origins: Default::default(),
    };
    let mut exchanges = Vec::new();
    let mut lines = Vec::new();
    let mut size = 0;
    for item in items {
        match reader(item, &mut context) {
            Ok(exchange) => {
                let (calls, conversation) = match har::socket::list(item) {
                    Some(list) => (
                        socket_turns(exchange, har::socket::messages(list)?),
                        Some(exchanges.len() + 1),
                    ),
                    None => (vec![exchange], None),
                };
                for (request, response) in calls {
                    size += request.body().len();
                    size += response.chunks().iter().map(Bytes::len).sum::<usize>();
                    exchanges.push((request, response, conversation));
                    lines.push(item.line);
                }
            }
            Err(Rejection::Skipped(reason)) => context.warn(item, &format!("skipped: {reason}")),
            Err(Rejection::Malformed(remark)) => return Err(remark),
        }
        if size > FILE_LIMIT {
            let limit = FILE_LIMIT / MIB;
            return Err(item.remark(format!(
                "the bodies so far pass the limit of {limit} MiB; split the file"
            )));
        }
    }
    Ok(ForeignRecording {
        format,
        exchanges,
        lines,
        warnings: context.warnings,
    })
}

fn recognise(root: &Node) -> Result<(&'static str, &[Node], ItemReader), Remark> {
    if let Some(entries) = root.get("log").and_then(|log| log.get("entries")) {
        return Ok(("HAR", entries.list()?, har::read));
    }
    if root.get("http_interactions").is_some() || root.get("recorded_with").is_some() {
        let tool = root.text_of("recorded_with").unwrap_or_default();
        let name = if tool.starts_with("rVCR") {
            "rvcr"
        } else {
            "VCR"
        };
        return Ok((name, root.list_of("http_interactions")?, ruby_vcr::read));
    }
    // Before their versions 1 and 2, vcrpy and Ruby VCR wrote a bare list.
    let items = root
        .get("interactions")
        .map_or(Ok(root.list().unwrap_or_default()), Node::list)?;
    let is_bare = root.get("interactions").is_none();
    let has = |key| {
        items.iter().any(|item| {
            item.get("request")
                .is_some_and(|request| request.get(key).is_some())
        })
    };
    match is_bare {
        true if has("host") && has("path") => Ok(("vcrpy", items, vcrpy::read)),
        true if has("uri") => Ok(("VCR", items, ruby_vcr::read)),
        false if has("action") => Ok(("interposition", items, interposition::read)),
        false if has("url") => Ok(("go-vcr", items, go_vcr::read)),
        false if has("uri") || items.is_empty() => Ok(("vcrpy", items, vcrpy::read)),
        _ if root.get("format").and(root.get("entries")).is_some() => {
            Err(root.remark("this is a cassette already"))
        }
        _ => Err(root.remark(
            "not a recording of vcrpy, Ruby VCR, go-vcr, rvcr, reqwest-vcr, HAR or interposition",
        )),
    }
}
