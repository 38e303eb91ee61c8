//! Growing a tree: each value that may hold a document is parsed in turn, and so are its values.

use std::borrow::Cow;

use super::builder::{Expected, Pending, Slot, TreeBuilder, labels_bytes};
use super::document::{Document, DocumentText, NodeData, NodeId, NodeKind, Notation, Unreadable};
use super::packing::{self, Packing, Unpacked};
use super::parse::{self, Parsed};
use super::quoting::Quoting;
use super::streams;
use crate::exchange::Error;
use crate::syntax::coding::Coding;
use crate::syntax::event_frames;
use crate::syntax::limits::{MAX_BODY, MAX_DOCUMENT_DEPTH, too_large, too_nested};
use crate::syntax::media::Media;
use crate::syntax::protobuf::{self, Names};
use crate::syntax::search::is_text;

use super::node::Node;

/// The most bytes that the decoded texts of one tree may hold together.
const MAX_DECODED: usize = 3 * MAX_BODY;

/// A value to look into, and how far in it is.
#[derive(Clone, Copy)]
struct Host {
    id: NodeId,
    /// How many containers are around it.
    depth: usize,
    /// How many documents are around it.
    level: usize,
}

/// A tree that is being made.
pub(super) struct Growth<'a> {
    documents: Vec<Document<'a>>,
    queue: Vec<(Host, Expected)>,
    decoded_bytes: usize,
    /// Those of the body's protobuf messages.
    names: Names,
}

const ROOT: Host = Host {
    id: NodeId {
        document: 0,
        index: 0,
    },
    depth: 0,
    level: 0,
};

impl<'a> Growth<'a> {
    /// Starts with a root that covers all of `text`.
    pub(super) fn new(text: &'a [u8], kind: NodeKind) -> Result<Self, Error> {
        if text.len() > MAX_DECODED {
            return Err(too_large());
        }
        let root = Document {
            text: DocumentText::Given(text),
            outline: single(text, kind, 0).finish().0,
            host: None,
            packing: None,
            pieces: Vec::new(),
        };
        Ok(Self {
            documents: vec![root],
            queue: Vec::new(),
            decoded_bytes: 0,
            names: Names::default(),
        })
    }

    pub(super) fn read_body(mut self, media: Media<'_>) -> Result<Vec<Document<'a>>, Error> {
        self.whole_body(media)?;
        Ok(self.documents)
    }

    /// Also joins each text that the body sends in pieces.
    pub(super) fn read_stream(mut self, media: Media<'_>) -> Result<Vec<Document<'a>>, Error> {
        self.whole_body(media)?;
        for joined in streams::find(Node::new(&self.documents, ROOT.id)) {
            let host = Host {
                id: joined.pieces[0].0,
                ..ROOT
            };
            let packing = Packing::Joined {
                is_prose: joined.is_prose(),
            };
            let expected = joined.is_prose().then_some(Expected::Value);
            self.set_aside(host, (joined.text, packing), NodeKind::String, expected)?;
            let last = self.documents.len() - 1;
            self.documents[last].pieces = joined.pieces;
        }
        self.finish()
    }

    fn whole_body(&mut self, media: Media<'_>) -> Result<(), Error> {
        if let Media::Grpc { names } = media {
            self.names = Names::parse(names);
        }
        self.body(ROOT, media)?;
        self.look_into_all()
    }

    pub(super) fn read_value(mut self) -> Result<Vec<Document<'a>>, Error> {
        self.value(ROOT)?;
        self.finish()
    }

    pub(super) fn read_parsed(
        mut self,
        parsed: Option<Parsed>,
    ) -> Result<Vec<Document<'a>>, Error> {
        if let Some(parsed) = parsed {
            let text = self.text_of(ROOT)?;
            self.attach(ROOT, text, parsed, None)?;
        }
        self.finish()
    }

    fn finish(mut self) -> Result<Vec<Document<'a>>, Error> {
        self.look_into_all()?;
        Ok(self.documents)
    }

    fn look_into_all(&mut self) -> Result<(), Error> {
        while let Some((host, expected)) = self.queue.pop() {
            match expected {
                Expected::Value => self.value(host)?,
                Expected::Body(content_type) => self.body(host, Media::of_part(&content_type))?,
                Expected::Base64Body(content_type) => self.base64_body(host, content_type)?,
                Expected::Message => self.message(host)?,
                Expected::CompressedMessage => self.compressed_message(host)?,
                Expected::ByteList => self.byte_list(host)?,
                Expected::Protobuf => self.protobuf_fields(host)?,
                Expected::EventFrame => self.event_frame(host)?,
                Expected::Bytes => self.bytes(host)?,
            }
        }
        Ok(())
    }

    fn value(&mut self, host: Host) -> Result<(), Error> {
        let text = self.text_of(host)?;
        if let Some(parsed) = parse::value(text.get(), host.depth)? {
            return self.attach(host, text, parsed, None);
        }
        let name = Node::new(&self.documents, host.id).own_name();
        let bytes = match name.is_some_and(labels_bytes) {
            true => packing::from_base64(text.get()),
            false => packing::from_hex(text.get()),
        };
        if let Some(unpacked) = bytes {
            let bytes = &unpacked.0;
            let is_readable = is_text(bytes)
                || Coding::sniff(bytes).is_some()
                || parse::binary_type(bytes).is_some();
            // Other bytes are one value, such as a salt. Only the scan needs to see them.
            return match is_readable {
                true => self.unpack(host, unpacked, Expected::Bytes),
                false => self.set_aside(host, unpacked, NodeKind::Bytes, None),
            };
        }
        if packing::may_be_base64(text.get().trim_ascii_start())
            && let Some(unpacked) = packing::from_base64(text.get())
            && (is_text(&unpacked.0) || Coding::sniff(&unpacked.0).is_some())
        {
            return self.unpack(host, unpacked, Expected::Body(String::new()));
        }
        Ok(())
    }

    fn bytes(&mut self, host: Host) -> Result<(), Error> {
        let text = self.text_of(host)?;
        if let Some(unpacked) = packing::from_file(text.get())? {
            self.node(host).kind = NodeKind::Bytes;
            return self.unpack(host, unpacked, Expected::Bytes);
        }
        let content_type = (!is_text(text.get())).then(|| parse::binary_type(text.get()));
        self.body(host, Media::of_part(content_type.flatten().unwrap_or("")))
    }

    fn protobuf(&mut self, host: Host) -> Result<(), Error> {
        self.node(host).kind = NodeKind::Bytes;
        match protobuf::to_json(self.text_of(host)?.get(), &self.names) {
            Some(json) => self.unpack(host, (json, Packing::Protobuf), Expected::Protobuf),
            None => Ok(()),
        }
    }

    fn protobuf_fields(&mut self, host: Host) -> Result<(), Error> {
        let text = self.text_of(host)?;
        let parsed = parse::protobuf(text.get(), host.depth)?;
        parsed.map_or(Ok(()), |parsed| self.attach(host, text, parsed, None))
    }

    fn event_frame(&mut self, host: Host) -> Result<(), Error> {
        let frame = self.text_of(host)?;
        let payload = event_frames::payload(frame.get()).unwrap_or_default();
        self.unpack(
            host,
            (payload.to_vec(), Packing::EventFrame),
            Expected::Body(String::new()),
        )
    }

    fn body(&mut self, host: Host, media: Media<'_>) -> Result<(), Error> {
        let text = self.text_of(host)?;
        if let Some(parsed) = parse::body(text.get(), media, host.depth)? {
            return self.attach(host, text, parsed, None);
        }
        if let Some(unpacked) = packing::from_file(text.get())? {
            self.node(host).kind = NodeKind::Bytes;
            return self.unpack(host, unpacked, Expected::Body(String::new()));
        }
        match media {
            _ if text.get().is_empty() => {}
            Media::Protobuf => self.protobuf(host)?,
            Media::Binary(dialect) => self.give_up(host, Unreadable::Binary(dialect)),
            _ if media.is_binary(text.get()) => self.node(host).kind = NodeKind::Bytes,
            // A part with no type is a field like any other.
            Media::Field => self.value(host)?,
            _ => {}
        }
        Ok(())
    }

    fn base64_body(&mut self, host: Host, content_type: String) -> Result<(), Error> {
        match packing::from_base64(self.text_of(host)?.get()) {
            Some(unpacked) => self.unpack(host, unpacked, Expected::Body(content_type)),
            None => self.body(host, Media::of_part(&content_type)),
        }
    }

    fn message(&mut self, host: Host) -> Result<(), Error> {
        let text = self.text_of(host)?;
        match parse::message(text.get(), host.depth)? {
            Some(parsed) => self.attach(host, text, parsed, None),
            None => self.protobuf(host),
        }
    }

    fn compressed_message(&mut self, host: Host) -> Result<(), Error> {
        self.node(host).kind = NodeKind::Bytes;
        match packing::from_message(self.text_of(host)?.get())? {
            Some(unpacked) => self.unpack(host, unpacked, Expected::Message),
            None => {
                self.give_up(host, Unreadable::CompressedMessage);
                Ok(())
            }
        }
    }

    fn byte_list(&mut self, host: Host) -> Result<(), Error> {
        match packing::from_byte_list(self.text_of(host)?.get()) {
            Some(unpacked) => self.unpack(host, unpacked, Expected::Body(String::new())),
            None => Ok(()),
        }
    }

    fn node(&mut self, host: Host) -> &mut NodeData {
        &mut self.documents[host.id.document].outline.nodes[host.id.index]
    }

    fn give_up(&mut self, host: Host, problem: Unreadable) {
        let node = self.node(host);
        node.kind = NodeKind::Opaque;
        node.problem = Some(problem);
    }

    fn text_of(&mut self, host: Host) -> Result<DocumentText<'a>, Error> {
        let document = &self.documents[host.id.document];
        let node = &document.outline.nodes[host.id.index];
        match document.value(node) {
            Cow::Borrowed(_) => Ok(document.text.slice(node.span.range())),
            Cow::Owned(decoded) => self.count(decoded),
        }
    }

    fn count(&mut self, decoded: Vec<u8>) -> Result<DocumentText<'a>, Error> {
        self.decoded_bytes += decoded.len();
        if self.decoded_bytes > MAX_DECODED {
            return Err(too_large());
        }
        Ok(DocumentText::Decoded(decoded.into()))
    }

    /// Adds a document with one node, for the text that the host's value was packed from.
    fn unpack(&mut self, host: Host, unpacked: Unpacked, expected: Expected) -> Result<(), Error> {
        let (text, packing) = unpacked;
        let mut builder = single(&text, NodeKind::Text, host.depth);
        builder.expect(expected);
        let parsed = builder.finish();
        let text = self.count(text)?;
        self.attach(host, text, parsed, Some(packing))
    }

    /// Adds such a document without making it the host's content, so that the host stays one value.
    fn set_aside(
        &mut self,
        host: Host,
        (text, packing): Unpacked,
        kind: NodeKind,
        expected: Option<Expected>,
    ) -> Result<(), Error> {
        let mut builder = single(&text, kind, host.depth);
        expected
            .into_iter()
            .for_each(|expected| builder.expect(expected));
        let (parsed, content) = (builder.finish(), self.node(host).nested);
        let text = self.count(text)?;
        self.attach(host, text, parsed, Some(packing))?;
        self.node(host).nested = content;
        Ok(())
    }

    fn attach(
        &mut self,
        host: Host,
        text: DocumentText<'a>,
        (outline, pending): Parsed,
        packing: Option<Packing>,
    ) -> Result<(), Error> {
        if host.level == MAX_DOCUMENT_DEPTH {
            return Err(too_nested());
        }
        let document = self.documents.len();
        self.node(host).nested = document as u32;
        self.documents.push(Document {
            text,
            outline,
            host: Some(host.id),
            pieces: Vec::new(),
            packing,
        });
        for Pending {
            index,
            depth,
            expected,
        } in pending
        {
            let id = NodeId { document, index };
            let level = host.level + 1;
            self.queue.push((Host { id, depth, level }, expected));
        }
        Ok(())
    }
}

fn single(text: &[u8], kind: NodeKind, depth: usize) -> TreeBuilder<'_> {
    let mut builder = TreeBuilder::new(text, Notation::Other, depth);
    builder.leaf(Slot::content(0), kind, Quoting::Verbatim, 0..text.len());
    builder
}
