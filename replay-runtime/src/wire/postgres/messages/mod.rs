//! Version 3 of Postgres's wire protocol: its messages, and a stream of them.

mod backend;
mod connection;
mod fields;
mod frontend;
mod startup;

pub(super) use backend::{Backend, CopyShape, Diagnostic, Field, Status};
pub(super) use connection::{Connection, WireError};
pub(super) use fields::{FieldReader, FieldWriter, Format, put_message};
pub(super) use frontend::{Bind, Frontend, Object, Parse};
pub(crate) use startup::{Opening, Startup};
