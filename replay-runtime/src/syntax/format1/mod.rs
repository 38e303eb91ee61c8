//! How format 1 looked into a body. It must never change: a sealed entry of that format holds only
//! a digest of the key that this code made.

mod documents;
pub(crate) mod fields;
pub(crate) mod multipart;
pub(crate) mod reshape;

use super::media::Media;

/// What format 1, which knew fewer types, took a body for.
pub(crate) fn media(media: Media<'_>) -> Media<'_> {
    match media {
        Media::Connect { is_json: true } => Media::Json,
        Media::Xml | Media::Html | Media::Field => Media::Text,
        Media::Connect { .. } | Media::Protobuf | Media::Binary(_) | Media::Http => Media::Other,
        known => known,
    }
}
