//! Other tools' recordings. Each format's module turns one item of its list into a request and a response.

mod fields;
mod go_vcr;
pub(crate) mod har;
mod http;
mod interposition;
mod ruby_vcr;
mod vcrpy;

use replay_runtime::{Request, Response};

use crate::coding::MIB;
use crate::document::{Document, FILE_LIMIT, Node, Remark};

/// What a file held.
pub(crate) struct Recording {
    pub(crate) format: &'static str,
    pub(crate) exchanges: Vec<(Request, Response)>,
    /// The line on which each exchange starts.
    pub(crate) lines: Vec<usize>,
    /// What was skipped or could not be carried over.
    pub(crate) warnings: Vec<Remark>,
}

/// What a reader needs besides its item.
struct Context<'a> {
    document: &'a Document,
    warnings: Vec<Remark>,
}

/// Why an item gave no exchange.
enum Rejection {
    /// It is sound, but can't be replayed. The rest of the file is imported.
    Skipped(&'static str),
    /// It is not what its format prescribes. Nothing is imported.
    Malformed(Remark),
}

impl From<Remark> for Rejection {
    fn from(remark: Remark) -> Self {
        Self::Malformed(remark)
    }
}

type Exchange = Result<(Request, Response), Rejection>;
type Reader = fn(&Node, &mut Context<'_>) -> Exchange;

/// Whether the document has the outline of a format that [`read`] knows.
pub(crate) fn is_recording(root: &Node) -> bool {
    recognise(root).is_ok()
}

pub(crate) fn read(document: &Document) -> Result<Recording, Remark> {
    let (format, items, reader) = recognise(&document.root)?;
    let mut context = Context {
        document,
        warnings: Vec::new(),
    };
    let (mut exchanges, mut lines, mut size) = (Vec::new(), Vec::new(), 0);
    for item in items {
        match reader(item, &mut context) {
            Ok((request, response)) => {
                size += request.body().len()
                    + response
                        .chunks()
                        .iter()
                        .map(|chunk| chunk.len())
                        .sum::<usize>();
                exchanges.push((request, response));
                lines.push(item.line);
            }
            Err(Rejection::Skipped(reason)) => context
                .warnings
                .push(item.remark(format!("skipped: {reason}"))),
            Err(Rejection::Malformed(remark)) => return Err(remark),
        }
        if size > FILE_LIMIT {
            let limit = FILE_LIMIT / MIB;
            return Err(item.remark(format!(
                "the bodies so far pass the limit of {limit} MiB; split the file"
            )));
        }
    }
    Ok(Recording {
        format,
        exchanges,
        lines,
        warnings: context.warnings,
    })
}

fn recognise(root: &Node) -> Result<(&'static str, &[Node], Reader), Remark> {
    if let Some(entries) = root.get("log").and_then(|log| log.get("entries")) {
        return Ok(("HAR", entries.list()?, har::read));
    }
    if root
        .get("http_interactions")
        .or(root.get("recorded_with"))
        .is_some()
    {
        let is_rvcr = root
            .text_of("recorded_with")
            .is_some_and(|tool| tool.starts_with("rVCR"));
        return Ok((
            if is_rvcr { "rvcr" } else { "VCR" },
            root.list_of("http_interactions")?,
            ruby_vcr::read,
        ));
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
