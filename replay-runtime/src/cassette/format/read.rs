//! Reading a cassette in one pass.

use bytes::Bytes;

use super::conversations::{ConversationIds, Turn};
use super::diagnose::Flaw;
use super::learned;
use super::limits::{MAX_FILE, file_too_large};
use super::read_order::order;
use super::read_side_file::side_file;
use super::read_values::{
    FieldNames, Read, body, flag, headers, members, named, number, text, texts,
};
use super::reference::{self, Reference};
use super::side_file::{Message, SideFile, Split, UnreadBody};
use crate::cassette::entry::{Entry, StoredRequest};
use crate::cassette::migrate::{Format, Provenance};
use crate::cassette::model::Cassette;
use crate::exchange::{
    Error, ErrorKind, Headers, Request, Response, TransportError, TransportErrorKind,
};
use crate::order::placement::{Placement, Usage};
use crate::settings::Summary;
use crate::syntax::MAX_BODY;
use crate::syntax::json::Cursor;
use crate::values::learned::Learned;
use crate::values::template::Blank;

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// Reads a file that stands alone. `location` names it in errors.
pub(in crate::cassette) fn read(file: &[u8], location: &str) -> Result<Cassette, Error> {
    let outline = Outline::read(file, location)?;
    let elsewhere = match (&outline.cassette.unread[..], &outline.references[..]) {
        ([], []) => return Ok(outline.into_cassette()),
        (_, []) => "bodies in side files",
        _ => "its set-up in a shared file",
    };
    let report = format!("{location} has {elsewhere}. Open it with `FileStore`.");
    Err(Error::new(ErrorKind::Corrupt, report))
}

/// Reads a file, and leaves a stand-in for each body or set-up that is in another.
pub(in crate::cassette) fn read_outline(file: &[u8], location: &str) -> Result<Cassette, Error> {
    Outline::read(file, location).map(Outline::into_cassette)
}

/// What one file holds by itself.
#[derive(Default)]
pub(super) struct Outline {
    pub(super) cassette: Cassette,
    /// One for each entry. A conversation may go on in another file.
    pub(super) turns: Vec<Option<Turn>>,
    /// Each with the position of its stand-in.
    pub(super) references: Vec<(usize, Reference)>,
}

impl Outline {
    pub(super) fn read(file: &[u8], location: &str) -> Result<Self, Error> {
        if file.len() > MAX_FILE {
            return Err(file_too_large(location));
        }
        let file = file.strip_prefix(BYTE_ORDER_MARK).unwrap_or(file);
        outline(file).map_err(|flaw| flaw.explain(file, location))
    }

    pub(super) fn into_cassette(mut self) -> Cassette {
        let mut conversations = ConversationIds::default();
        for (entry, turn) in self.cassette.entries.iter_mut().zip(self.turns) {
            entry.placement.conversation = turn.map(|turn| conversations.of(turn));
        }
        self.cassette
    }
}

fn outline(file: &[u8]) -> Read<Outline> {
    if let Err(error) = str::from_utf8(file) {
        let is_cut_short = error.error_len().is_none();
        let at = if is_cut_short {
            file.len()
        } else {
            error.valid_up_to()
        };
        return Err(Flaw::new(at, "the file is not in UTF-8"));
    }
    let mut cursor = Cursor::new(file);
    let Outline {
        mut cassette,
        mut turns,
        mut references,
    } = Outline::default();
    let mut has_format = false;
    let mut has_entries = false;
    members(
        &mut cursor,
        &[
            "format",
            "policy",
            "variables",
            "servers",
            "clock",
            "entries",
        ],
        &mut |cursor, key| {
            match key {
                "format" => {
                    cassette.format = format(cursor, file)?;
                    has_format = true;
                }
                "policy" => cassette.policy = policy(cursor)?,
                "variables" => cassette.surroundings.variables = learned::variables(cursor)?,
                "servers" => cassette.surroundings.servers = learned::servers(cursor)?,
                "clock" => cassette.surroundings.clock = Some(learned::clock(cursor)?),
                _ => {
                    cursor.array(|cursor, index| {
                        let mut side_files = SideFiles {
                            entry: index,
                            unread: &mut cassette.unread,
                        };
                        let (entry, turn, reference) = entry(cursor, file, &mut side_files)?;
                        cassette.entries.push(entry);
                        turns.push(turn);
                        references.extend(reference.map(|own| (index, own)));
                        Read::Ok(())
                    })?;
                    has_entries = true;
                }
            }
            Ok(())
        },
    )?;
    if !has_format || !has_entries {
        return Err(Flaw::new(0, "a cassette has `format` and `entries`"));
    }
    if !cursor.at_end() {
        return Err(cursor.expected("the end of the file").into());
    }
    let format = cassette.format;
    if !format.is_dense() && !cassette.unread.is_empty() {
        return Err(Flaw::new(0, "`side_file` needs `\"format\": 2` or later"));
    }
    if format < Format(3) && !references.is_empty() {
        return Err(Flaw::new(0, "`set_up` needs `\"format\": 3` or later"));
    }
    for entry in &mut cassette.entries {
        if !format.is_dense() && entry.placement != Placement::default() {
            let problem = "`conversation`, `use` and `order` need `\"format\": 2` or later";
            return Err(Flaw::new(0, problem));
        }
        // With sorted keys, `format` comes after the entries.
        if entry.provenance == Provenance::Recorded || !format.is_dense() {
            entry.provenance = format.implies(&entry.match_digest);
        }
    }
    Ok(Outline {
        cassette,
        turns,
        references,
    })
}

fn format(cursor: &mut Cursor<'_>, file: &[u8]) -> Read<Format> {
    let newest = Format::NEWEST.0;
    let problem = format!("`format` must be a number from 1 to {newest}");
    match number(cursor, file, &problem)? {
        version if (1..=newest).contains(&version) => Ok(Format(version)),
        _ => Err(Flaw::new(cursor.position(), problem)),
    }
}

fn policy(cursor: &mut Cursor<'_>) -> Read<Summary> {
    let mut policy = Summary::default();
    members(
        cursor,
        &["rules", "public", "allow_opaque"],
        &mut |cursor, key| {
            match key {
                "rules" => policy.rules = texts(cursor)?,
                "public" => policy.public = texts(cursor)?,
                _ => policy.allow_opaque = flag(cursor)?,
            }
            Ok(())
        },
    )?;
    Ok(policy)
}

/// Where one entry's side files are noted.
struct SideFiles<'a> {
    entry: usize,
    unread: &'a mut Vec<UnreadBody>,
}

impl SideFiles<'_> {
    /// Gives the body's stand-in.
    fn note(&mut self, message: Message, file: SideFile) -> Bytes {
        let stand_in = file.stand_in();
        let entry = self.entry;
        self.unread.push(UnreadBody {
            entry,
            message,
            file,
        });
        stand_in
    }
}

/// For a reference to a set-up, the entry is a stand-in.
fn entry(
    cursor: &mut Cursor<'_>,
    file: &[u8],
    side_files: &mut SideFiles<'_>,
) -> Read<(Entry, Option<Turn>, Option<Reference>)> {
    const KEYS: &[&str] = &[
        "match_digest",
        "policy_digest",
        "provider_version",
        "key_rules",
        "accepted",
        "conversation",
        "first_turn",
        "use",
        "order",
        "racing",
        "any_order",
        "values",
        "unordered",
        "request",
        "sealed",
        "response",
        "set_up",
        "with",
    ];
    cursor.peek()?;
    let start = cursor.position();
    let line = Some(cursor.line());
    let mut match_digest = String::new();
    let mut policy_digest = None;
    let mut provider_version = None;
    let mut provenance = Provenance::Recorded;
    let mut conversation = None;
    let mut is_first = false;
    let mut is_accepted = false;
    let mut placement = Placement::default();
    let mut learned = Learned::default();
    let mut open = None;
    let mut sealed = None;
    let mut answer = None;
    let mut set_up = None;
    let mut values = None;
    members(cursor, KEYS, &mut |cursor, key| {
        match key {
            "match_digest" => match_digest = text(cursor)?,
            "request" => open = Some(request(cursor, file, side_files)?),
            "response" => answer = Some(response(cursor, file, side_files)?),
            "policy_digest" => policy_digest = Some(text(cursor)?),
            "provider_version" => provider_version = Some(text(cursor)?),
            "key_rules" => {
                provenance = named(cursor, "value", &Provenance::STATED, Provenance::name)?;
            }
            "conversation" => {
                let problem = "a conversation is a whole number";
                conversation = Some(number(cursor, file, problem)?);
            }
            "accepted" => is_accepted = flag(cursor)?,
            "first_turn" => is_first = flag(cursor)?,
            "use" => placement.usage = named(cursor, "value", &Usage::ALL, Usage::name)?,
            "order" => placement.order = order(cursor, file)?,
            "racing" => placement.is_racing = flag(cursor)?,
            "any_order" => learned.any_order = flag(cursor)?,
            "values" => learned.shapes = learned::shapes(cursor)?,
            "unordered" => learned.unordered = learned::unordered(cursor, file)?,
            "set_up" => set_up = Some(reference::read_name(cursor)?),
            "with" => values = Some(reference::read_values(cursor)?),
            _ => sealed = Some(sealed_request(cursor, file)?),
        }
        Ok(())
    })?;

    let reference = match (set_up, values) {
        (None, None) => None,
        (Some(name), values) if open.is_none() && sealed.is_none() && answer.is_none() => {
            open = Some(Request::new(reference::FOLDER, "FILE", &name));
            answer = Some(Response::new());
            Some(Reference {
                name,
                values: values.unwrap_or_default(),
            })
        }
        _ => {
            return Err(Flaw::new(
                start,
                "a shared set-up has `set_up`, and at most `with`",
            ));
        }
    };

    let request = match (open, sealed) {
        (Some(request), None) => StoredRequest::Open(request),
        (None, Some(sealed)) if !match_digest.is_empty() => sealed,
        _ => {
            let problem = "an entry has either `request`, or `sealed` and `match_digest`";
            return Err(Flaw::new(start, problem));
        }
    };
    let Some(response) = answer else {
        return Err(Flaw::new(start, "this entry has no `response`"));
    };
    placement.conversation = conversation;
    let entry = Entry {
        provenance,
        placement,
        learned,
        is_accepted,
        match_digest,
        policy_digest,
        provider_version,
        request,
        response,
        line,
    };
    Ok((
        entry,
        conversation.map(|number| Turn { number, is_first }),
        reference,
    ))
}

fn request(cursor: &mut Cursor<'_>, file: &[u8], side_files: &mut SideFiles<'_>) -> Read<Request> {
    let start = cursor.position();
    let mut protocol = None;
    let mut action = None;
    let mut target = None;
    let mut own_headers = Headers::new();
    let mut own_body = Bytes::new();
    let mut names = FieldNames::default();
    let mut own_file = None;
    members(
        cursor,
        &[
            "protocol",
            "action",
            "target",
            "headers",
            "body",
            "side_file",
        ],
        &mut |cursor, key| {
            match key {
                "protocol" => protocol = Some(text(cursor)?),
                "action" => action = Some(text(cursor)?),
                "target" => target = Some(text(cursor)?),
                "headers" => own_headers = headers(cursor)?,
                "body" => own_body = body(cursor, &mut names)?,
                _ => own_file = Some(side_file(cursor, file)?),
            }
            Ok(())
        },
    )?;
    names.add_to(&mut own_headers);
    let (Some(protocol), Some(action), Some(target)) = (protocol, action, target) else {
        return Err(Flaw::new(
            start,
            "a request has `protocol`, `action` and `target`",
        ));
    };
    if let Some(own_file) = own_file {
        if !own_body.is_empty() || !matches!(own_file.split, Split::Whole) {
            let problem = "a request has `body`, or a `side_file` with no `split`";
            return Err(Flaw::new(start, problem));
        }
        own_body = side_files.note(Message::Request, own_file);
    }
    Ok(Request {
        protocol,
        action,
        target,
        headers: own_headers,
        body: own_body,
    })
}

fn sealed_request(cursor: &mut Cursor<'_>, file: &[u8]) -> Read<StoredRequest> {
    let mut action = String::new();
    let mut credentials = Vec::new();
    let mut blanks = Vec::new();
    members(
        cursor,
        &["action", "credential_digests", "blanked"],
        &mut |cursor, key| {
            match key {
                "action" => action = text(cursor)?,
                "credential_digests" => credentials = texts(cursor)?,
                _ => cursor.array(|cursor, _| blank(cursor, file).map(|one| blanks.push(one)))?,
            }
            Ok(())
        },
    )?;
    Ok(StoredRequest::Sealed {
        action,
        credentials,
        blanks,
    })
}

fn blank(cursor: &mut Cursor<'_>, file: &[u8]) -> Read<Blank> {
    let mut place = String::new();
    let mut kept = Vec::new();
    members(cursor, &["place", "kept"], &mut |cursor, key| match key {
        "place" => text(cursor).map(|text| place = text),
        _ => cursor.array(|cursor, _| {
            number(cursor, file, "a length is a whole number").map(|one| kept.push(one))
        }),
    })?;
    Ok(Blank { place, kept })
}

fn response(
    cursor: &mut Cursor<'_>,
    file: &[u8],
    side_files: &mut SideFiles<'_>,
) -> Read<Response> {
    let start = cursor.position();
    let mut response = Response::new();
    let mut names = FieldNames::default();
    let mut own_file = None;
    members(
        cursor,
        &[
            "status",
            "headers",
            "chunks",
            "side_file",
            "trailers",
            "error",
        ],
        &mut |cursor, key| {
            match key {
                "status" => {
                    let problem = "a status is a number from 0 to 65535";
                    response.status = Some(number(cursor, file, problem)?);
                }
                "headers" => response.headers = headers(cursor)?,
                "chunks" => response.chunks = chunks(cursor, &mut names)?,
                "side_file" => own_file = Some(side_file(cursor, file)?),
                "trailers" => response.trailers = headers(cursor)?,
                _ => response.error = Some(error(cursor)?),
            }
            Ok(())
        },
    )?;
    names.add_to(&mut response.headers);
    if let Some(own_file) = own_file {
        if !response.chunks.is_empty() {
            return Err(Flaw::new(start, "a response has `chunks` or `side_file`"));
        }
        response.chunks = vec![side_files.note(Message::Response, own_file)];
    }
    Ok(response)
}

fn chunks(cursor: &mut Cursor<'_>, names: &mut FieldNames) -> Read<Vec<Bytes>> {
    let mut chunks = Vec::new();
    let mut size = 0;
    cursor.array(|cursor, _| {
        let chunk = body(cursor, names)?;
        size += chunk.len();
        if size > MAX_BODY {
            return Err(Flaw::body_too_large(cursor.position()));
        }
        chunks.push(chunk);
        Ok(())
    })?;
    Ok(chunks)
}

fn error(cursor: &mut Cursor<'_>) -> Read<TransportError> {
    let mut kind = TransportErrorKind::Other;
    let mut message = String::new();
    members(cursor, &["kind", "message"], &mut |cursor, key| {
        match key {
            "kind" => {
                kind = named(
                    cursor,
                    "kind",
                    &TransportErrorKind::ALL,
                    TransportErrorKind::as_str,
                )?
            }
            _ => message = text(cursor)?,
        }
        Ok(())
    })?;
    Ok(TransportError::new(kind, message))
}
