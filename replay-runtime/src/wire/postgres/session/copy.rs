//! COPY FROM STDIN. All of its data is one request, however the client cuts it up.

use bytes::BytesMut;

use super::client::{Client, End};
use crate::syntax::{MAX_BODY, too_large};
use crate::wire::json;
use crate::wire::postgres::database::{Reply, Sql, Step, action};
use crate::wire::postgres::entry::CopyLayout;
use crate::wire::postgres::messages::{Backend, Format, Frontend};

/// What started a COPY, which decides what ends it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    Query,
    Execute,
}

/// Sends a reply, and goes through any COPY that it starts. Says whether there was an error.
pub(super) async fn send_with_copies(
    client: &mut Client<'_>,
    sql: &Sql,
    mut reply: Reply,
    origin: Origin,
) -> Result<bool, End> {
    while let Some(Backend::CopyIn(shape)) = reply.messages.last() {
        let format = shape.format;
        client.send_reply(reply).await?;
        reply = copy_in(client, sql, format, origin).await?;
    }
    let has_error = reply.has_error();
    client.send_reply(reply).await.map(|()| has_error)
}

async fn copy_in(
    client: &mut Client<'_>,
    sql: &Sql,
    format: Format,
    origin: Origin,
) -> Result<Reply, End> {
    let mut data = BytesMut::new();
    let last = loop {
        match client.next().await? {
            Frontend::CopyData(piece) if data.len() + piece.len() > MAX_BODY => {
                return Ok(client.database.refuse(too_large()).await);
            }
            Frontend::CopyData(piece) => data.extend(piece),
            Frontend::Flush | Frontend::Sync => {}
            last @ (Frontend::CopyDone | Frontend::CopyFail(_)) => break last,
            Frontend::Terminate => return Err(End::Closed),
            _ => return Err(End::unrecordable("08P01", "a COPY was left unfinished")),
        }
    };
    let mut step = Step::new(action::COPY, sql, Vec::new());
    if let Frontend::CopyFail(reason) = &last {
        step.body = json::object(|object| object.text("fail", reason)).into();
    } else {
        step.body = CopyLayout::of(&sql.text, sql.copied.as_deref())
            .body(&data, format)
            .into();
        step.messages.push(Frontend::CopyData(data.freeze()));
    }
    step.messages.push(last);
    step.ends_batch = origin == Origin::Query;
    if origin == Origin::Execute && client.syncs_next().await? {
        step.then_sync();
    }
    client.call(step).await
}
