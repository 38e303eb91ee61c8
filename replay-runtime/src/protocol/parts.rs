//! Every text of a request or a response, one at a time, to look at or to edit.

use std::borrow::Cow;

use bytes::Bytes;

use super::names::remove_checksums;
use super::rules::Protocol;
use crate::exchange::{Error, Headers, Request, Response};
use crate::syntax::coding::{Coding, DecodeError, MAX_CODINGS};
use crate::syntax::edit::{self, Edit};
use crate::syntax::protobuf::NAMES_HEADER;
use crate::syntax::tree::Tree;
use crate::syntax::{Media, batches, is_text, too_large};

/// A longer sequence of documents is read in batches, so a streamed text is joined only within each.
const LONGEST_WHOLE: usize = 4 << 20;

/// One text of a request or a response: its target, a header's value, or its body.
#[derive(Clone, Copy)]
pub(crate) struct MessagePart<'a> {
    pub(crate) role: Role<'a>,
    /// A body has its content codings undone. It is whole, unless it is a long sequence of JSON
    /// documents, which comes in batches.
    pub(crate) text: &'a [u8],
}

/// Which text of its message a part is.
#[derive(Clone, Copy)]
pub(crate) enum Role<'a> {
    Target(&'static dyn Protocol),
    Header(&'a str),
    Body {
        media: Media<'a>,
        is_coded: bool,
        /// It is a response's, and so may be a stream.
        is_answer: bool,
    },
    /// A body that can't be decoded, with the name of its coding.
    Opaque(&'a str),
    /// What a transport said about a failure.
    Message,
}

impl<'a> MessagePart<'a> {
    /// Whether replacing some bytes with others would break the whole.
    pub(crate) fn is_binary(&self) -> bool {
        match self.role {
            Role::Opaque(_) => true,
            Role::Body { media, .. } => match media {
                Media::Grpc { .. } | Media::EventFrames => true,
                Media::Connect { is_json: false }
                | Media::Protobuf
                | Media::Binary(_)
                | Media::Http
                | Media::Other
                | Media::Unstated => !is_text(self.text),
                _ => false,
            },
            _ => false,
        }
    }

    /// The fields of this part.
    pub(crate) fn tree(&self) -> Result<Tree<'a>, Error> {
        match self.role {
            Role::Target(protocol) => {
                let text = str::from_utf8(self.text).unwrap_or("");
                match protocol.named_literals(text).as_slice() {
                    [] => Tree::of_target(self.text, protocol.split_target(text).query),
                    literals => Tree::of_statement(self.text, literals),
                }
            }
            Role::Header(_) | Role::Message => Tree::of_value(self.text),
            Role::Body {
                media,
                is_answer: true,
                ..
            } => Tree::of_stream(self.text, media),
            Role::Body { media, .. } => Tree::of_body(self.text, media),
            Role::Opaque(_) => Tree::of_body(self.text, Media::Protobuf),
        }
    }
}

/// Looks at one part, and gives the edits to make in it.
pub(crate) type Editor<'e> = &'e mut dyn FnMut(MessagePart<'_>) -> Result<Vec<Edit>, Error>;

pub(crate) fn edit_request<'r>(
    request: &'r Request,
    editor: Editor<'_>,
) -> Result<Cow<'r, Request>, Error> {
    let mut edited = Cow::Borrowed(request);
    let role = Role::Target(request.rules());
    if let Some(target) = edit_text(role, request.target.as_bytes(), editor)? {
        edited.to_mut().target = String::from_utf8_lossy(&target).into_owned();
    }
    if let Some(headers) = edit_headers(&request.headers, editor)? {
        edited.to_mut().headers = headers;
    }
    if !request.body.is_empty()
        && let Some(body) = edit_body(
            &request.headers,
            std::slice::from_ref(&request.body),
            Message::Request,
            editor,
        )?
    {
        let Request {
            headers,
            body: stored,
            ..
        } = edited.to_mut();
        *stored = body.into_chunks(headers).concat().into();
    }
    Ok(edited)
}

pub(crate) fn edit_request_headers<'r>(
    request: &'r Request,
    editor: Editor<'_>,
) -> Result<Cow<'r, Request>, Error> {
    let mut edited = Cow::Borrowed(request);
    if let Some(headers) = edit_headers(&request.headers, editor)? {
        edited.to_mut().headers = headers;
    }
    Ok(edited)
}

/// Edits in place. The caller makes `content-length` fit.
pub(crate) fn edit_response(response: &mut Response, editor: Editor<'_>) -> Result<(), Error> {
    if let Some(headers) = edit_headers(&response.headers, editor)? {
        response.headers = headers;
    }
    if !response.chunks.is_empty()
        && let Some(body) = edit_body(
            &response.headers,
            &response.chunks,
            Message::Response {
                is_partial: response.error.is_some(),
            },
            editor,
        )?
    {
        response.chunks = body.into_chunks(&mut response.headers);
        remove_checksums(response);
    }
    if let Some(trailers) = edit_headers(&response.trailers, editor)? {
        response.trailers = trailers;
    }
    if let Some(error) = &mut response.error
        && let Some(message) = edit_text(Role::Message, error.message.as_bytes(), editor)?
    {
        error.message = String::from_utf8_lossy(&message).into_owned();
    }
    Ok(())
}

fn edit_text(role: Role<'_>, text: &[u8], editor: Editor<'_>) -> Result<Option<Vec<u8>>, Error> {
    let edits = editor(MessagePart { role, text })?;
    Ok(if edits.is_empty() {
        None
    } else {
        Some(edit::apply(text, edits))
    })
}

fn edit_headers(headers: &Headers, editor: Editor<'_>) -> Result<Option<Headers>, Error> {
    let mut edited = None;
    for (index, (name, value)) in headers.0.iter().enumerate() {
        if name != NAMES_HEADER
            && let Some(value) = edit_text(Role::Header(name), value, editor)?
        {
            edited.get_or_insert_with(|| headers.clone()).0[index].1 = value;
        }
    }
    Ok(edited)
}

/// A body after its edits, and the codings to put back on it.
struct EditedBody {
    plain: Vec<Bytes>,
    /// Outermost first.
    codings: Vec<Coding>,
}

impl EditedBody {
    /// Encodes the body as it was. With no encoder for that, it stays plain and `headers` say so.
    fn into_chunks(self, headers: &mut Headers) -> Vec<Bytes> {
        if self.codings.is_empty() {
            return self.plain;
        }
        let coded = self
            .codings
            .iter()
            .rev()
            .try_fold(self.plain.concat(), |body, coding| coding.encode(&body));
        coded.map(|body| vec![body.into()]).unwrap_or_else(|| {
            headers.remove("content-encoding");
            self.plain
        })
    }
}

/// Whose body it is.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Message {
    Request,
    Response { is_partial: bool },
}

fn edit_body(
    headers: &Headers,
    chunks: &[Bytes],
    message: Message,
    editor: Editor<'_>,
) -> Result<Option<EditedBody>, Error> {
    let joined = if let [only] = chunks {
        only.clone()
    } else {
        chunks.concat().into()
    };
    let is_partial = message == Message::Response { is_partial: true };
    let (plain, codings) = decode(headers, joined, is_partial)?;
    let codings = match codings {
        Ok(codings) => codings,
        Err(name) => {
            return editor(MessagePart {
                role: Role::Opaque(&name),
                text: &plain,
            })
            .map(|_| None);
        }
    };
    let is_coded = !codings.is_empty();
    let (media, is_answer) = (Media::of(headers), message != Message::Request);
    let edits = edit_batches(
        &plain,
        media,
        Role::Body {
            media,
            is_coded,
            is_answer,
        },
        editor,
    )?;
    let edits = with_lengths(&plain, media, edits)?;
    Ok(match (edits.is_empty(), is_coded) {
        (true, _) => None,
        (false, true) => Some(EditedBody {
            plain: vec![edit::apply(&plain, edits).into()],
            codings,
        }),
        (false, false) => Some(EditedBody {
            plain: edit::apply_to_chunks(chunks, &plain, edits),
            codings,
        }),
    })
}

fn edit_batches(
    body: &[u8],
    media: Media<'_>,
    role: Role<'_>,
    editor: Editor<'_>,
) -> Result<Vec<Edit>, Error> {
    let may_be_json = matches!(
        media,
        Media::JsonLines | Media::Json | Media::Text | Media::Unstated | Media::Other
    );
    if body.len() <= LONGEST_WHOLE || !may_be_json {
        return editor(MessagePart { role, text: body });
    }
    let mut edits = Vec::new();
    for batch in batches::of_documents(body) {
        let text = &body[batch.clone()];
        for mut edit in editor(MessagePart { role, text })? {
            edit.span = batch.start + edit.span.start..batch.start + edit.span.end;
            edits.push(edit);
        }
    }
    Ok(edits)
}

/// Adds the edits that keep the lengths inside a body true, where `edits` leave one out.
fn with_lengths(body: &[u8], media: Media<'_>, edits: Vec<Edit>) -> Result<Vec<Edit>, Error> {
    if edits.is_empty() || !media.states_lengths() {
        return Ok(edits);
    }
    Tree::of_body(body, media)?.with_lengths(edits)
}

/// The codings that were undone, outermost first, or the name of one that could not be.
pub(crate) type Undone = Result<Vec<Coding>, String>;

/// Undoes the declared codings of a body, and those of a compressed file.
pub(crate) fn decode(
    headers: &Headers,
    mut body: Bytes,
    is_partial: bool,
) -> Result<(Bytes, Undone), Error> {
    let mut declared = match Coding::declared(headers) {
        Ok(declared) => declared,
        Err(unknown) if !body.is_empty() => return Ok((body, Err(unknown))),
        Err(_) => Vec::new(),
    };
    let mut undone = Vec::new();
    let is_range = headers.get("content-range").is_some();
    loop {
        let is_file = declared.is_empty();
        let Some(coding) = declared.pop().or_else(|| Coding::sniff(&body)) else {
            break;
        };
        match coding.decode(&body) {
            (_, Err(DecodeError::TooLarge)) => return Err(too_large()),
            _ if undone.len() == MAX_CODINGS => {
                return Ok((
                    body,
                    Err(format!("over {MAX_CODINGS} layers of compression")),
                ));
            }
            (plain, Ok(())) => body = plain.into(),
            // The header is wrong, and the body is there for all to read.
            _ if str::from_utf8(&body).is_ok() => break,
            (plain, _) if is_partial && coding != Coding::Zstd => body = plain.into(),
            // The start of a file stays as it is. Its tree has as much as can be read of it.
            _ if (is_file || is_range)
                && Coding::sniff(&body) == Some(coding)
                && coding.is_start(&body) =>
            {
                break;
            }
            _ if is_range => return Ok((body, Err(format!("a range of {} data", coding.name())))),
            _ => {
                return Ok((
                    body,
                    Err(format!("incomplete or corrupt {}", coding.name())),
                ));
            }
        }
        undone.push(coding);
    }
    Ok((body, Ok(undone)))
}
