//! The rules of SQL databases. The target is the SQL, and the body is its parameters.

#![cfg_attr(
    not(all(feature = "mysql", feature = "postgres")),
    allow(dead_code, unused_imports, reason = "each adapter uses its own part")
)]

mod effects;
mod faults;
mod incidental;
mod inputs;
mod naming;
mod results;
mod rules;
mod set_up;
mod spelling;
mod tables;
mod tokens;
mod vocabulary;
mod writes;

pub(crate) use effects::runs_unknown_code;
pub(crate) use naming::{name_list, named_strings, parameter_inputs, parameter_names};
pub(crate) use results::{secret_sources, selected};
pub(crate) use spelling::{with_columns, without_columns, without_strings};
pub(crate) use tables::{Table, created, identifier, list_items, unlisted};
pub(crate) use tokens::{Dialect, Token, statements};
pub(crate) use vocabulary::{action, header};
pub(crate) use writes::writes;

/// The `protocol` of MySQL's and MariaDB's entries.
pub(crate) const MYSQL: &str = Dialect::MySql.name();
