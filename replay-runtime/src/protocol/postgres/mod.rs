//! Postgres, recorded at the wire. The target is the SQL, and the body is its parameters.

#[cfg(feature = "postgres")]
pub(crate) mod catalog;
mod effects;
mod faults;
mod incidental;
mod naming;
mod rules;
mod sql;
mod vocabulary;
mod writes;

#[cfg(feature = "postgres")]
pub(crate) use effects::runs_unknown_code;
#[cfg(feature = "postgres")]
pub(crate) use naming::{name_list, parameter_names};
pub(super) use rules::Postgres;
#[cfg(feature = "postgres")]
pub(crate) use sql::{Token, statements, tokens};
pub(crate) use vocabulary::NAME;
#[cfg(feature = "postgres")]
pub(crate) use vocabulary::{action, header};
#[cfg(feature = "postgres")]
pub(crate) use writes::writes;
