//! Writing a cassette. The same cassette always gives the same bytes.

use std::collections::BTreeMap;
use std::slice;

use bytes::Bytes;

use super::conversations::{self, Turn};
use super::learned;
use super::limits::{MAX_FILE, file_too_large};
use super::reference::{self, Reference};
use super::side_file::{MAX_INLINE_BODY, SideFile, Split};
use super::write_body::{Layout, write_body};
use crate::cassette::entry::{Entry, StoredRequest};
use crate::cassette::migrate::Format;
use crate::cassette::model::Cassette;
use crate::cassette::store::side_folder::SideContents;
use crate::exchange::{Error, Headers, Request, Response};
use crate::order::placement::{AnswerPart, Mark, Placement, Usage};
use crate::settings::Summary;
use crate::syntax::Media;
use crate::syntax::json;
use crate::syntax::json::writer::JsonWriter;
use crate::syntax::protobuf::NAMES_HEADER;
use crate::values::template::Blank;

/// One of several chunks takes one line, up to this many bytes.
const LONGEST_LINE: usize = 4000;

/// Where a body goes that is over 1 MiB.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::cassette) enum LargeBodies {
    Inline,
    InSideFiles,
}

/// A cassette's file, and the side files and set-up files that it names.
pub(in crate::cassette) struct Written {
    pub(in crate::cassette) file: Vec<u8>,
    pub(in crate::cassette) side_files: SideContents,
    pub(in crate::cassette) set_ups: BTreeMap<String, Vec<u8>>,
}

/// One item of a file's `entries`.
pub(super) enum Item<'a> {
    Entry(&'a Entry, Option<Turn>),
    /// An entry of a set-up file. It was recorded, even if it has no digest.
    Shared(&'a Entry, Option<Turn>),
    SetUp(Reference),
}

pub(in crate::cassette) fn write(
    cassette: &Cassette,
    large_bodies: LargeBodies,
) -> Result<Written, Error> {
    let entries = cassette
        .entries
        .iter()
        .zip(conversations::turns(&cassette.entries));
    write_items(
        cassette,
        entries.map(|(entry, turn)| Item::Entry(entry, turn)),
        large_bodies,
    )
}

pub(super) fn write_set_up<'a>(
    entries: impl Iterator<Item = (&'a Entry, Option<Turn>)>,
) -> Result<Vec<u8>, Error> {
    let items = entries.map(|(entry, turn)| Item::Shared(entry, turn));
    Ok(write_items(&Cassette::default(), items, LargeBodies::Inline)?.file)
}

/// Writes `cassette` with `items` in the place of its entries.
pub(super) fn write_items<'a>(
    cassette: &Cassette,
    items: impl Iterator<Item = Item<'a>>,
    large_bodies: LargeBodies,
) -> Result<Written, Error> {
    let mut entries = EntryWriter {
        format: cassette.format,
        large_bodies,
        side_files: SideContents::new(),
    };
    let mut writer = JsonWriter::default();
    writer.object(|writer| {
        writer.key("format").literal(cassette.format.0);
        if cassette.policy != Summary::default() {
            writer
                .key("policy")
                .object(|writer| policy(writer, &cassette.policy));
        }
        learned::write_surroundings(writer, &cassette.surroundings);
        writer.key("entries").list(items, |writer, item| {
            if writer.out.len() <= MAX_FILE {
                entries.item(writer, item);
            }
        });
    });
    writer.out.push(b'\n');
    if writer.out.len() > MAX_FILE {
        return Err(file_too_large("the cassette"));
    }
    Ok(Written {
        file: writer.out,
        side_files: entries.side_files,
        set_ups: BTreeMap::new(),
    })
}

/// Writes the parts of a cassette that depend on its format.
struct EntryWriter {
    format: Format,
    large_bodies: LargeBodies,
    side_files: SideContents,
}

impl EntryWriter {
    fn item(&mut self, writer: &mut JsonWriter, item: Item<'_>) {
        match item {
            Item::Entry(entry, turn) => {
                writer.object(|writer| self.entry(writer, entry, turn, false))
            }
            Item::Shared(entry, turn) => {
                writer.object(|writer| self.entry(writer, entry, turn, true))
            }
            Item::SetUp(set_up) => reference::write(writer, &set_up),
        }
    }

    fn entry(
        &mut self,
        writer: &mut JsonWriter,
        entry: &Entry,
        turn: Option<Turn>,
        is_shared: bool,
    ) {
        if !is_shared || !entry.match_digest.is_empty() {
            writer.key("match_digest").text(&entry.match_digest);
        }
        if let Some(digest) = &entry.policy_digest {
            writer.key("policy_digest").text(digest);
        }
        if let Some(version) = &entry.provider_version {
            writer.key("provider_version").text(version);
        }
        if !is_shared && entry.provenance != self.format.implies(&entry.match_digest) {
            writer.key("key_rules").text(entry.provenance.name());
        }
        if entry.is_accepted {
            writer.key("accepted").literal(true);
        }
        match (turn, entry.placement.conversation) {
            (Some(turn), _) if self.format.reuses_conversations() => {
                writer.key("conversation").literal(turn.number);
                if turn.is_first {
                    writer.key("first_turn").literal(true);
                }
            }
            (_, Some(id)) => writer.key("conversation").literal(id),
            (_, None) => {}
        }
        placement(writer, &entry.placement);
        learned::write_entry(writer, &entry.learned);
        match &entry.request {
            StoredRequest::Open(request) => {
                writer
                    .key("request")
                    .object(|writer| self.request(writer, request));
            }
            StoredRequest::Sealed {
                action,
                credentials,
                blanks,
            } => writer.key("sealed").object(|writer| {
                writer.key("action").text(action);
                texts(writer, "credential_digests", credentials);
                if !blanks.is_empty() {
                    writer.key("blanked").list(blanks, blank);
                }
            }),
        }
        writer
            .key("response")
            .object(|writer| self.response(writer, &entry.response));
    }

    fn request(&mut self, writer: &mut JsonWriter, request: &Request) {
        writer.key("protocol").text(&request.protocol);
        writer.key("action").text(&request.action);
        writer.key("target").text(&request.target);
        self.headers(writer, "headers", &request.headers);
        if self.needs_side_file(request.body.len()) {
            self.side_file(writer, slice::from_ref(&request.body));
        } else if !request.body.is_empty() {
            write_body(
                writer.key("body"),
                &request.body,
                self.media(&request.headers),
                self.layout(),
            );
        }
    }

    fn response(&mut self, writer: &mut JsonWriter, response: &Response) {
        if let Some(status) = response.status {
            writer.key("status").literal(status);
        }
        self.headers(writer, "headers", &response.headers);
        if self.needs_side_file(response.body_len()) {
            self.side_file(writer, &response.chunks);
        } else if !response.chunks.is_empty() {
            self.chunks(
                writer.key("chunks"),
                &response.chunks,
                self.media(&response.headers),
            );
        }
        self.headers(writer, "trailers", &response.trailers);
        if let Some(error) = &response.error {
            writer.key("error").object(|writer| {
                writer.key("kind").text(error.kind().as_str());
                writer.key("message").text(error.message());
            });
        }
    }

    fn headers(&self, writer: &mut JsonWriter, key: &str, headers: &Headers) {
        if headers.is_empty() {
            return;
        }
        let write_value =
            |writer: &mut JsonWriter, (_, value): &(String, Vec<u8>)| match str::from_utf8(value) {
                Ok(text) => writer.text(text),
                Err(_) => write_body(writer, value, Media::Other, self.layout()),
            };
        let mut headers = headers.clone();
        headers.remove(NAMES_HEADER);
        headers.sort();
        writer.key(key).object(|writer| {
            for values in headers.0.chunk_by(|one, next| one.0 == next.0) {
                let writer = writer.key(&values[0].0);
                match values {
                    [only] => write_value(writer, only),
                    _ => writer.list(values, write_value),
                }
            }
        });
    }

    fn chunks(&self, writer: &mut JsonWriter, chunks: &[Bytes], media: Media<'_>) {
        writer.list(chunks, |writer, chunk| {
            let layout = match self.layout() {
                Layout::Dense if chunks.len() > 1 && chunk.len() <= LONGEST_LINE => Layout::OneLine,
                layout => layout,
            };
            write_body(writer, chunk, media, layout);
        });
    }

    fn media<'h>(&self, headers: &'h Headers) -> Media<'h> {
        let is_plain = self.format.has_protobuf() && headers.get("content-encoding").is_none();
        if is_plain {
            Media::of(headers)
        } else {
            Media::Other
        }
    }

    fn layout(&self) -> Layout {
        if self.format.is_dense() {
            Layout::Dense
        } else {
            Layout::Indented
        }
    }

    fn needs_side_file(&self, size: usize) -> bool {
        size > MAX_INLINE_BODY
            && self.format.is_dense()
            && self.large_bodies == LargeBodies::InSideFiles
    }

    fn side_file(&mut self, writer: &mut JsonWriter, chunks: &[Bytes]) {
        let file = SideFile::of(chunks);
        writer.key("side_file").inline_object(|writer| {
            writer.key("name").text(&file.name);
            writer.key("size").literal(file.size);
            writer.key("crc32").literal(file.crc32);
            match &file.split {
                Split::Whole => {}
                Split::Lines => writer.key("split").text("lines"),
                Split::Lengths(lengths) => {
                    let list = serde_json::Value::from(&lengths[..]).to_string();
                    let depth = writer.depth();
                    json::lay_out_densely(list.as_bytes(), depth, &mut writer.key("split").out);
                }
            }
        });
        self.side_files.insert(file.name, chunks.to_vec());
    }
}

fn policy(writer: &mut JsonWriter, policy: &Summary) {
    texts(writer, "rules", &policy.rules);
    texts(writer, "public", &policy.public);
    if policy.allow_opaque {
        writer.key("allow_opaque").literal(true);
    }
}

fn placement(writer: &mut JsonWriter, placement: &Placement) {
    if placement.usage != Usage::Once {
        writer.key("use").text(placement.usage.name());
    }
    if placement.is_racing {
        writer.key("racing").literal(true);
    }
    if !placement.order.is_empty() {
        writer.key("order").list(&placement.order, mark);
    }
}

fn blank(writer: &mut JsonWriter, blank: &Blank) {
    writer.inline_object(|writer| {
        writer.key("place").text(&blank.place);
        if !blank.kept.is_empty() {
            writer.key("kept").literal(format_args!("{:?}", blank.kept));
        }
    });
}

fn mark(writer: &mut JsonWriter, mark: &Mark) {
    writer.inline_object(|writer| {
        match mark.part {
            AnswerPart::Start => writer.key("from").text("start"),
            AnswerPart::Chunk(number) => writer.key("from").literal(number),
            AnswerPart::End => writer.key("from").text("end"),
        }
        writer.key("after_calls").literal(mark.later_calls);
        writer.key("after_answers").literal(mark.earlier_answers);
    });
}

fn texts(writer: &mut JsonWriter, key: &str, texts: &[String]) {
    if !texts.is_empty() {
        writer
            .key(key)
            .list(texts, |writer, text| writer.text(text));
    }
}
