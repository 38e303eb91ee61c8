//! Version 3 of Postgres's wire protocol: its messages, and a stream of them.

mod backend;
mod fields;
mod framing;
mod frontend;
mod startup;

pub(super) use backend::{Backend, CopyShape, Diagnostic, Field, Status};
pub(super) use fields::{FieldReader, FieldWriter, Format, put_message};
pub(super) use frontend::{Bind, Frontend, Object, Parse};
pub(crate) use startup::{Opening, Startup};

pub(super) use crate::wire::connection::{Connection, WireError};
