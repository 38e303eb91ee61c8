//! Postgres, recorded at the wire. The target is the SQL, and the body is its parameters.

#[cfg(feature = "postgres")]
pub(crate) mod catalog;
mod effects;
mod faults;
mod implied;
mod incidental;
mod inputs;
mod naming;
#[cfg_attr(
    not(feature = "postgres"),
    allow(dead_code, reason = "only the adapter asks a server")
)]
mod questions;
#[cfg_attr(
    not(feature = "postgres"),
    allow(dead_code, reason = "only the adapter copies rows")
)]
mod results;
mod rules;
mod sql;
mod tables;
mod vocabulary;
mod writes;

#[cfg(feature = "postgres")]
pub(crate) use effects::runs_unknown_code;
pub(crate) use implied::KnownTables;
#[cfg(feature = "postgres")]
pub(crate) use naming::{name_list, named_strings, parameter_inputs, parameter_names};
#[cfg(feature = "postgres")]
pub(crate) use questions::{TableUses, with_columns, without_columns, without_strings};
#[cfg(feature = "postgres")]
pub(crate) use results::{secret_sources, selected};
pub(super) use rules::Postgres;
#[cfg(feature = "postgres")]
pub(crate) use sql::{Token, statements, tokens};
#[cfg(feature = "postgres")]
pub(crate) use tables::Table;
pub(crate) use vocabulary::NAME;
#[cfg(feature = "postgres")]
pub(crate) use vocabulary::{action, header};
#[cfg(feature = "postgres")]
pub(crate) use writes::writes;
