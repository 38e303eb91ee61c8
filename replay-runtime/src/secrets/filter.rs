//! What is taken out of a response, and the headers that must follow its body.

use bytes::Bytes;

use crate::exchange::{Error, ErrorKind, Headers, Request, Response};
use crate::protocol::names::remove_checksums;
use crate::protocol::{Protocol, parts};
use crate::settings::Policy;
use crate::settings::selector::Reach;
use crate::syntax::action::{FieldAction, Spelling};
use crate::syntax::events::is_whole;
use crate::syntax::path::PathStep;
use crate::syntax::tree::{Node, NodeKind, Tree, reshape};
use crate::syntax::{Media, with_boundary};

/// How the placeholder of a value starts that the client sent, and that a service has echoed.
const ECHOED: &[u8] = b"GENERATED_";

/// A body or an event, without the fields that are taken out.
#[derive(Default)]
pub(crate) struct FilteredBody {
    pub(crate) bytes: Bytes,
    /// The new boundary of a multipart body.
    boundary: Option<String>,
}

impl Policy {
    pub(crate) fn filters_bodies(&self) -> bool {
        self.drop.reach_bodies() || self.keep.reach_bodies()
    }

    pub(crate) fn filters_anything(&self) -> bool {
        !self.settings.drop.is_empty() || !self.settings.keep.is_empty()
    }

    /// Applies `drop` and `keep` to headers or trailers.
    pub(crate) fn filter_headers(&self, protocol: &dyn Protocol, headers: &mut Headers) {
        let is_kept = |name: &str| {
            self.keep.headers().is_empty()
                || self.keep.has_header(name)
                || protocol.is_framing_header(name)
        };
        headers
            .0
            .retain(|(name, _)| is_kept(name) && !self.drop.has_header(name));
    }

    /// Applies `drop` and `keep` to a whole body or a whole event.
    pub(crate) fn filter_body(
        &self,
        body: &Bytes,
        media: Media<'_>,
    ) -> Result<FilteredBody, Error> {
        if self.drop.select(&[]) {
            return Ok(FilteredBody::default());
        }
        let tree = Tree::of_body(body, media)?;
        let reshaped = reshape(tree.root(), Spelling::AsWritten, &mut |path, node| {
            self.filter_action(path, node)
        });
        // A page that happens to be well-formed is still prose.
        let is_page = media == Media::Html && !tree.root().children().any(Node::is_json);
        let has_unparsed = reshaped.has_unparsed || (is_page && !body.is_empty());
        if has_unparsed && self.keep.reach_bodies() && !self.keep.select(&[]) {
            return Err(Error::new(
                ErrorKind::Uninspectable,
                "`keep` can't be applied to a response body that is not made of fields, as JSON, \
                 XML, a form or multipart is, so the body was withheld. Use a `filter` closure \
                 for this response instead.",
            ));
        }
        Ok(FilteredBody {
            bytes: reshaped.text.map_or_else(|| body.clone(), Bytes::from),
            boundary: reshaped.boundary,
        })
    }

    fn filter_action(&self, path: &[PathStep<'_>], node: Node<'_>) -> FieldAction {
        if self.drop.select(path) {
            return FieldAction::Remove;
        }
        if !self.keep.reach_bodies() {
            return FieldAction::Keep;
        }
        match self.keep.reach(path) {
            Reach::Selected => FieldAction::Keep,
            // Without its root, an XML body would not parse.
            _ if node.kind() == NodeKind::Element && path.len() == 1 => FieldAction::Keep,
            _ if node.is_namespace() => FieldAction::KeepIfNeeded,
            // An empty list of the things that are kept is still a list.
            Reach::OnTheWay
                if node.kind().is_container()
                    && (path.is_empty() || self.keep.leads_through(path)) =>
            {
                FieldAction::Keep
            }
            Reach::OnTheWay => FieldAction::KeepIfNeeded,
            Reach::Outside => FieldAction::Remove,
        }
    }

    /// Applies `drop` and `keep` to a whole response.
    pub(crate) fn filter(&self, request: &Request, response: &mut Response) -> Result<(), Error> {
        self.filter_headers(request.rules(), &mut response.headers);
        self.filter_headers(request.rules(), &mut response.trailers);
        if !self.filters_bodies() || response.chunks.is_empty() {
            return Ok(());
        }
        let pieces = pieces(response)?;
        let media = Media::of(&response.headers);
        let mut chunks = Vec::new();
        let mut boundary = None;
        for piece in &pieces {
            // What is left of a document can't be filtered, and may hold a field that should go.
            if response.error.is_none() || !is_fragment(piece, media) {
                let filtered = self.filter_body(piece, media)?;
                chunks.push(filtered.bytes);
                boundary = boundary.or(filtered.boundary);
            }
        }
        if chunks == pieces {
            return Ok(());
        }
        if let Some(boundary) = boundary {
            let content_type = with_boundary(response.headers.text("content-type"), &boundary);
            response.headers.update("content-type", content_type);
        }
        response.headers.remove("content-encoding");
        response.chunks = chunks;
        remove_checksums(response);
        request.rules().repair_length(request, response);
        Ok(())
    }

    /// Gives noise headers their fixed values, and puts headers in the order of the file.
    pub(crate) fn pin_noise(&self, protocol: &dyn Protocol, response: &mut Response) {
        for headers in [&mut response.headers, &mut response.trailers] {
            for (name, value) in &mut headers.0 {
                if let Some(pinned) = protocol.pinned_value(name)
                    && !self.settings.keep_headers.contains(name)
                    && !value.starts_with(ECHOED)
                {
                    *value = pinned.into();
                }
            }
            headers.sort();
        }
    }
}

/// A response's chunks if each can be read alone, or else its whole body, decoded.
fn pieces(response: &Response) -> Result<Vec<Bytes>, Error> {
    let is_partial = response.error.is_some();
    let (plain, codings) = parts::decode(&response.headers, response.body(), is_partial)?;
    let is_coded = codings.is_ok_and(|codings| !codings.is_empty());
    let media = Media::of(&response.headers);
    if !is_coded && response.chunks.iter().all(|chunk| is_whole(chunk, media)) {
        return Ok(response.chunks.clone());
    }
    Ok(vec![plain])
}

/// Whether a piece starts as JSON or an event does, and was cut short.
fn is_fragment(piece: &[u8], media: Media<'_>) -> bool {
    const STARTS: [&[u8]; 4] = [b"{", b"[", b"data:", b"event:"];
    STARTS.iter().any(|start| piece.starts_with(start)) && !is_whole(piece, media)
}
