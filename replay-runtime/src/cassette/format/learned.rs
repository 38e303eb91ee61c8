//! Reading and writing what rehearsal has learned: of an entry, and of the test's surroundings.

use std::collections::BTreeMap;

use super::diagnose::Flaw;
use super::read_values::{Read, flag, map, members, number, text, texts};
use crate::cassette::model::Server;
use crate::cassette::model::Surroundings;
use crate::syntax::date::{self, Time};
use crate::syntax::json::Cursor;
use crate::syntax::json::writer::JsonWriter;
use crate::values::Placeholder;
use crate::values::learned::{Learned, Shape, Span};
use crate::values::placeholder::{Form, Kind};

pub(super) fn write_entry(writer: &mut JsonWriter, learned: &Learned) {
    if learned.any_order {
        writer.key("any_order").literal(true);
    }
    if !learned.shapes.is_empty() {
        writer.key("values").inline_object(|writer| {
            for (hole, shape) in &learned.shapes {
                writer.key(&hole.spell(Form::Text)).text(&shape.to_string());
            }
        });
    }
    if !learned.unordered.is_empty() {
        writer.key("unordered").inline_object(|writer| {
            for (place, stride) in &learned.unordered {
                writer.key(place).literal(stride);
            }
        });
    }
}

pub(super) fn write_surroundings(writer: &mut JsonWriter, surroundings: &Surroundings) {
    if !surroundings.variables.is_empty() {
        writer.key("variables").object(|writer| {
            for (name, value) in &surroundings.variables {
                writer.key(name).text(value);
            }
        });
    }
    if !surroundings.servers.is_empty() {
        writer
            .key("servers")
            .list(&surroundings.servers, |writer, server| {
                writer.inline_object(|writer| {
                    writer.key("protocol").text(&server.protocol);
                    if !server.names.is_empty() {
                        writer
                            .key("names")
                            .literal(serde_json::Value::from(&server.names[..]));
                    }
                    if server.has_login {
                        writer.key("login").literal(true);
                    }
                });
            });
    }
    if let Some(span) = &surroundings.clock {
        writer.key("clock").inline_object(|writer| {
            writer.key("start").text(&date::iso_time(*span.start()));
            writer.key("end").text(&date::iso_time(*span.end()));
        });
    }
}

pub(super) fn shapes(cursor: &mut Cursor<'_>) -> Read<BTreeMap<Placeholder, Shape>> {
    map(cursor, &mut |cursor, name| {
        let at = cursor.position();
        let is_hole = |own: &Placeholder| {
            matches!(
                own.kind,
                Kind::Learned | Kind::Secret | Kind::Name | Kind::Time
            )
        };
        let problem = "a key of `values` is a placeholder such as `GENERATED_1` or `REDACTED_1`";
        let hole = Placeholder::parse(name.as_bytes()).filter(is_hole);
        let hole = hole.ok_or_else(|| Flaw::new(at, problem))?;
        let problem = "this is no shape of a value. Shapes are such as `uuid`, `number`, `text` and \
                       `unix seconds, now + 5 min`";
        let shape = Shape::parse(&text(cursor)?).ok_or_else(|| Flaw::new(at, problem))?;
        Ok((hole, shape))
    })
}

pub(super) fn unordered(cursor: &mut Cursor<'_>, file: &[u8]) -> Read<BTreeMap<String, usize>> {
    map(cursor, &mut |cursor, place| {
        let problem = "the items that move together are a whole number above 0";
        let stride: std::num::NonZeroUsize = number(cursor, file, problem)?;
        Ok((place, stride.get()))
    })
}

/// A cassette may come from anyone, so it sets a variable only to a placeholder or to a URL. That
/// leaves out a library to preload, or a program to run.
pub(super) fn variables(cursor: &mut Cursor<'_>) -> Read<BTreeMap<String, String>> {
    map(cursor, &mut |cursor, name| {
        let at = cursor.position();
        let value = text(cursor)?;
        if !Surroundings::allows(&name, &value) {
            let problem = "a variable has a plain name, and its value is a placeholder such as \
                           `REDACTED_API_KEY`, or a URL";
            return Err(Flaw::new(at, problem));
        }
        Ok((name, value))
    })
}

pub(super) fn servers(cursor: &mut Cursor<'_>) -> Read<Vec<Server>> {
    let mut servers = Vec::new();
    cursor.array(|cursor, _| {
        let at = cursor.position();
        let mut server = Server::default();
        members(
            cursor,
            &["protocol", "names", "login"],
            &mut |cursor, key| match key {
                "protocol" => text(cursor).map(|own| server.protocol = own),
                "names" => texts(cursor).map(|own| server.names = own),
                _ => flag(cursor).map(|own| server.has_login = own),
            },
        )?;
        if server.protocol.is_empty() {
            return Err(Flaw::new(at, "a server has a `protocol`"));
        }
        servers.push(server);
        Ok(())
    })?;
    Ok(servers)
}

pub(super) fn clock(cursor: &mut Cursor<'_>) -> Read<Span> {
    let at = cursor.position();
    let (mut start, mut end) = (None, None);
    members(cursor, &["start", "end"], &mut |cursor, key| {
        let time = Time::read_iso(text(cursor)?.as_bytes()).map(|own| own.micros / 1000);
        *(if key == "start" { &mut start } else { &mut end }) = time;
        Ok(())
    })?;
    let problem = "`clock` has a `start` and an `end`, each a time such as 2027-01-02T03:04:05Z";
    let (start, end) = start.zip(end).ok_or_else(|| Flaw::new(at, problem))?;
    Ok(start..=end)
}
