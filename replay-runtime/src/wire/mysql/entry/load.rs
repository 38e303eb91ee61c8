//! From a stored response to what its client gets. An error says what a hand edit has broken.

use std::borrow::Cow;
use std::str::FromStr;

use super::columns;
use super::value::{Codec, layout_of};
use super::vocabulary::{
    AFFECTED, CONTINUES, ERROR, FLAGS, GREETING, INFO, LAST_INSERT_ID, OUT_PARAMETERS, ROWS,
    WARNINGS,
};
use crate::cassette::{Cassette, Entry};
use crate::exchange::Response;
use crate::protocol::sql::{MYSQL, action, header};
use crate::wire::json;
use crate::wire::mysql::packets::Column;
use crate::wire::mysql::packets::{Description, Done, Failure, Format, Greeting, Part, status};
use crate::wire::sql::{self, ResultLayout, Tolerance};

pub(crate) type Layouts = sql::Layouts<Format, Column, Codec>;

/// The members of a chunk, or of an object in one.
struct Members<'j>(Vec<(Cow<'j, [u8]>, &'j [u8])>);

impl<'j> Members<'j> {
    fn of(json: &'j [u8]) -> Result<Self, String> {
        Ok(Self(
            json::members(json).ok_or("a chunk is not a JSON object")?,
        ))
    }

    fn get(&self, key: &str) -> Option<&'j [u8]> {
        let member = self.0.iter().find(|(own, _)| **own == *key.as_bytes());
        member.map(|(_, value)| *value)
    }

    fn text(&self, key: &str) -> String {
        self.get(key).and_then(json::text).unwrap_or_default()
    }

    /// It is zero if it is absent.
    fn number<N: FromStr + Default>(&self, key: &str) -> Result<N, String> {
        match self.text(key) {
            text if text.is_empty() || text.starts_with("GENERATED_") => Ok(N::default()),
            text => text
                .parse()
                .map_err(|_| format!("`{key}` is not a number that fits")),
        }
    }

    fn failure(&self) -> Result<Option<Failure>, String> {
        let Some(error) = self.get(ERROR).map(Self::of).transpose()? else {
            return Ok(None);
        };
        Ok(Some(Failure::new(
            error.number("code")?,
            &error.text("state"),
            error.text("message"),
        )))
    }
}

/// It has no nonce, which is not stored.
pub(crate) fn load_greeting(response: &Response) -> Result<Result<Greeting, Failure>, String> {
    let body = response.body();
    let members = Members::of(&body)?;
    let greeting = Greeting {
        version: members.text("version"),
        collation: members.number("collation")?,
        plugin: members.text("plugin"),
        ..Greeting::default()
    };
    Ok(members.failure()?.map_or(Ok(greeting), Err))
}

pub(crate) fn load_description(
    response: &Response,
) -> Result<Result<Description, Failure>, String> {
    if let Some(chunk) = response.chunks.first()
        && let Some(failure) = Members::of(chunk)?.failure()?
    {
        return Ok(Err(failure));
    }
    let parameters = response.headers.text(header::PARAMETERS).parse();
    Ok(Ok(Description {
        id: 0,
        parameters: parameters.map_err(|_| "the header `parameters` is not their number")?,
        columns: columns::parse(response.headers.text(header::COLUMNS))?,
    }))
}

/// Gives the session's status afterwards too.
pub(crate) fn load_answer(
    response: &Response,
    format: Format,
    mut session: u16,
    tolerance: Tolerance,
    layouts: &mut Layouts,
) -> Result<(Vec<Part>, u16), String> {
    let mut headers = response
        .headers
        .iter()
        .filter(|(name, _)| *name == header::COLUMNS);
    let (mut parts, mut open) = (Vec::new(), None);
    for chunk in &response.chunks {
        let members = Members::of(chunk)?;
        if let Some(failure) = members.failure()? {
            parts.push(Part::Failed(failure));
            break;
        }
        if let Some(rows) = members.get(ROWS) {
            let layout = match open.take() {
                Some(layout) => layout,
                None => {
                    let text = headers
                        .next()
                        .map(|(_, text)| String::from_utf8_lossy(text));
                    let text = text.unwrap_or_default().into_owned();
                    let layout = layouts.get(text, format, |text| read_layout(text, format))?;
                    parts.push(Part::Columns(layout.columns.clone()));
                    layout
                }
            };
            for row in json::items(rows).ok_or("`rows` is not a list")? {
                parts.push(Part::Row(layout.rows.decode(row, tolerance)?));
            }
            if members.get(CONTINUES).is_some() {
                open = Some(layout);
                continue;
            }
        }
        open = None;
        parts.push(Part::Done(Done {
            affected: members.number(AFFECTED)?,
            last_insert_id: members.number(LAST_INSERT_ID)?,
            status: members
                .get(OUT_PARAMETERS)
                .map_or(0, |_| status::OUT_PARAMETERS),
            warnings: members.number(WARNINGS)?,
            info: members.text(INFO),
        }));
    }
    if !matches!(parts.last(), Some(Part::Done(_) | Part::Failed(_))) {
        return Err("its answer has no end, such as {\"affected\": 0}".into());
    }
    for flag in FLAGS {
        match flag
            .values
            .iter()
            .position(|own| *own == response.headers.text(flag.header))
        {
            Some(0) => session &= !flag.bit,
            Some(_) => session |= flag.bit,
            None => {}
        }
    }
    Ok((parts, session))
}

fn read_layout(text: &str, format: Format) -> Result<ResultLayout<Column, Codec>, String> {
    let columns = columns::parse(text)?;
    if columns.is_empty() {
        return Err("some rows have no header `columns`".into());
    }
    let rows = layout_of(&columns, format);
    Ok(ResultLayout { columns, rows })
}

/// What a cassette's own settings explain.
pub(crate) fn tolerance_for(cassette: &Cassette) -> Tolerance {
    Tolerance {
        absent_values: cassette.policy.removes_fields(),
        ..Tolerance::default()
    }
}

/// The index of each entry that can't be replayed, and why.
pub(crate) fn flaws(cassette: &Cassette) -> Vec<(usize, String)> {
    let tolerance = tolerance_for(cassette);
    let mut layouts = Layouts::default();
    let flaw = |(index, entry): (usize, &Entry)| {
        let request = entry.request().filter(|own| own.protocol == MYSQL)?;
        let response = cassette
            .response(index)
            .ok()
            .filter(|own| own.error.is_none())?;
        let mut answer = |format| load_answer(&response, format, 0, tolerance, &mut layouts).err();
        let problem = match request.action() {
            GREETING => load_greeting(&response).err(),
            action::DESCRIBE => load_description(&response).err(),
            action::EXECUTE => answer(Format::Binary),
            action::CONNECT | action::QUERY => answer(Format::Text),
            _ => None,
        };
        Some((index, problem?))
    };
    cassette
        .entries()
        .iter()
        .enumerate()
        .filter_map(flaw)
        .collect()
}
