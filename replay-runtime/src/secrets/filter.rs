//! What is taken out of a response, and the headers that must follow its body.

use bytes::Bytes;

use crate::exchange::{Error, ErrorKind, Headers, Request, Response};
use crate::protocol::names::remove_checksums;
use crate::protocol::{Protocol, parts};
use crate::settings::Policy;
use crate::settings::selector::Reach;
use crate::syntax::Media;
use crate::syntax::format1::documents::is_whole;
use crate::syntax::format1::reshape::reshape;
use crate::syntax::json::{FieldAction, JsonType, Spelling};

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

    /// Applies `drop` and `keep` to a whole body or a whole event. Gives a new boundary too, if
    /// there is one.
    pub(crate) fn filter_body(
        &self,
        body: &Bytes,
        media: Media<'_>,
    ) -> Result<(Bytes, Option<String>), Error> {
        if self.drop.select(&[]) {
            return Ok((Bytes::new(), None));
        }
        let mut was_changed = false;
        let reshaped = reshape(body, media, Spelling::AsWritten, &mut |path, kind| {
            let is_container = matches!(kind, JsonType::Object | JsonType::Array);
            let reach = if self.keep.reach_bodies() {
                self.keep.reach(path)
            } else {
                Reach::Selected
            };
            let action = match reach {
                _ if self.drop.select(path) => FieldAction::Remove,
                Reach::Selected => FieldAction::Keep,
                // An empty list of the things that are kept is still a list.
                Reach::OnTheWay
                    if is_container && (path.is_empty() || self.keep.leads_through(path)) =>
                {
                    FieldAction::Keep
                }
                Reach::OnTheWay => FieldAction::KeepIfNeeded,
                Reach::Outside => FieldAction::Remove,
            };
            was_changed |= action != FieldAction::Keep;
            action
        })?;
        if reshaped.has_unparsed && self.keep.reach_bodies() && !self.keep.select(&[]) {
            return Err(Error::new(
                ErrorKind::Uninspectable,
                "`keep` can't be applied to a response body that is not JSON, a form, multipart or a stream of JSON \
                 events, so the body was withheld. Use a `filter` closure for this response instead.",
            ));
        }
        Ok(if was_changed {
            (reshaped.body.into(), reshaped.boundary)
        } else {
            (body.clone(), None)
        })
    }

    /// Applies `drop` and `keep` to a whole response.
    pub(crate) fn filter(&self, request: &Request, response: &mut Response) -> Result<(), Error> {
        self.filter_headers(request.rules(), &mut response.headers);
        self.filter_headers(request.rules(), &mut response.trailers);
        if !self.filters_bodies() || response.chunks.is_empty() {
            return Ok(());
        }
        let (plain, codings) =
            parts::decode(&response.headers, response.body(), response.error.is_some())?;
        let media = Media::of(&response.headers);
        let is_coded = codings.is_ok_and(|codings| !codings.is_empty());
        let stands_alone = |chunk: &Bytes| is_whole(chunk, media);
        let pieces = if !is_coded && response.chunks.iter().all(stands_alone) {
            response.chunks.clone()
        } else {
            vec![plain]
        };
        // What is left of a document that was cut short can't be filtered, and may hold a field
        // that should go.
        let is_fragment = |piece: &Bytes| {
            response.error.is_some()
                && !stands_alone(piece)
                && [&b"{"[..], b"[", b"data:", b"event:"]
                    .iter()
                    .any(|start| piece.starts_with(start))
        };
        let filtered = pieces
            .iter()
            .filter(|piece| !is_fragment(piece))
            .map(|piece| self.filter_body(piece, media))
            .collect::<Result<Vec<_>, _>>()?;
        let (chunks, boundaries): (Vec<Bytes>, Vec<_>) = filtered.into_iter().unzip();
        if chunks == pieces {
            return Ok(());
        }
        if let Some(boundary) = boundaries.into_iter().flatten().next() {
            let essence = response
                .headers
                .text("content-type")
                .split(';')
                .next()
                .unwrap_or("");
            response
                .headers
                .update("content-type", format!("{essence}; boundary={boundary}"));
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
                {
                    *value = pinned.into();
                }
            }
            headers.sort();
        }
    }
}
