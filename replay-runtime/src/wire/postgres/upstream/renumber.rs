//! Replacing the server's OIDs with stable ones in what it sends, and the reverse.

use std::cell::Cell;

use bytes::Bytes;

use super::catalog::{Catalog, Shape};
use crate::protocol::postgres::catalog::sources;
use crate::protocol::postgres::tokens;
use crate::protocol::sql::Token;
use crate::wire::postgres::messages::{Backend, Field, FieldReader, FieldWriter, Format, Frontend};
use crate::wire::postgres::types::Type;
use crate::wire::postgres::value::{BinaryArray, Record};

/// How deep arrays and records are followed into each other.
const MAX_DEPTH: usize = 32;

/// The column in which sqlx asks for a composite type's fields, as text: `{"(name,16390)"}`.
const SQLX_FIELDS: &str = "record_attributes";

/// Whose OIDs a message is to have.
#[derive(Clone, Copy)]
pub(super) enum Toward {
    Server,
    Client,
}

/// One pass over messages.
pub(super) struct Renumbering<'c> {
    catalog: &'c Catalog,
    toward: Toward,
    has_unknown: Cell<bool>,
}

/// Whether numbers in this SQL, or in its parameters, may be OIDs.
pub(super) fn is_about_catalog(sql: &str) -> bool {
    let tokens = tokens(sql);
    let is_cast = |token: &Token<'_>| token.is_any(&["regtype", "regclass", "pg_catalog"]);
    let is_table = |name: &&str| name.starts_with("pg_");
    tokens.iter().any(is_cast) || sources(&tokens).catalog.iter().any(is_table)
}

impl<'c> Renumbering<'c> {
    pub(super) fn new(catalog: &'c Catalog, toward: Toward) -> Self {
        Self {
            catalog,
            toward,
            has_unknown: Cell::new(false),
        }
    }

    /// Whether an OID was left as it is because the catalog does not have it.
    pub(super) fn has_unknown(&self) -> bool {
        self.has_unknown.get()
    }

    /// `parameter_types` are the server's, for the statement that is bound.
    pub(super) fn frontend(&self, message: &Frontend, parameter_types: &[u32]) -> Frontend {
        let mut message = message.clone();
        match &mut message {
            Frontend::Query(sql) => self.sql(sql),
            Frontend::Parse(parse) => {
                self.sql(&mut parse.sql);
                parse.types.iter_mut().for_each(|oid| *oid = self.oid(*oid));
            }
            Frontend::Bind(bind) => {
                for (index, (value, ty)) in bind.values.iter_mut().zip(parameter_types).enumerate()
                {
                    self.value(value, *ty, Format::at(&bind.formats, index), 0);
                }
            }
            _ => {}
        }
        message
    }

    pub(super) fn backend(&self, messages: &[Backend]) -> Vec<Backend> {
        // The columns of the current result that may hold OIDs.
        let mut columns: Vec<(usize, &Field)> = Vec::new();
        let mut renumbered = messages.to_vec();
        for (original, message) in messages.iter().zip(&mut renumbered) {
            if let Backend::RowDescription(fields) = original {
                columns = fields.iter().enumerate().collect();
                columns.retain(|(_, field)| self.catalog.shape(field.ty.oid()) != Shape::Plain);
            }
            match message {
                Backend::ParameterDescription(types) => types.iter_mut().for_each(|ty| self.ty(ty)),
                Backend::RowDescription(fields) => {
                    fields.iter_mut().for_each(|field| self.ty(&mut field.ty));
                }
                Backend::DataRow(row) if !columns.is_empty() => self.row(row, &columns),
                _ => {}
            }
        }
        renumbered
    }

    fn oid(&self, oid: u32) -> u32 {
        let known = match self.toward {
            Toward::Server => self.catalog.real(oid),
            Toward::Client => self.catalog.stable(oid),
        };
        self.has_unknown
            .set(self.has_unknown.get() || known.is_none());
        known.unwrap_or(oid)
    }

    fn ty(&self, ty: &mut Type) {
        if self.oid(ty.oid()) != ty.oid() {
            *ty = self.catalog.stable_type(ty.oid());
        }
    }

    fn sql(&self, sql: &mut String) {
        if is_about_catalog(sql) {
            *sql = String::from_utf8_lossy(&self.numbers(sql.as_bytes())).into_owned();
        }
    }

    /// Takes each number in `text` for an OID.
    fn numbers(&self, text: &[u8]) -> Vec<u8> {
        let mut out = Vec::with_capacity(text.len());
        for run in text.chunk_by(|a, b| a.is_ascii_alphanumeric() == b.is_ascii_alphanumeric()) {
            let number = str::from_utf8(run).ok().filter(|_| run[0].is_ascii_digit());
            match number.and_then(|number| number.parse().ok()) {
                Some(oid) if self.oid(oid) != oid => out.extend(self.oid(oid).to_string().bytes()),
                _ => out.extend_from_slice(run),
            }
        }
        out
    }

    fn row(&self, row: &mut Bytes, columns: &[(usize, &Field)]) {
        let Ok(mut values) = FieldReader(row.clone()).list(FieldReader::value) else {
            return;
        };
        for (index, field) in columns {
            match values.get_mut(*index) {
                Some(Some(text)) if field.name == SQLX_FIELDS && field.format == Format::Text => {
                    *text = self.numbers(text).into();
                }
                Some(value) => self.value(value, field.ty.oid(), field.format, 0),
                None => {}
            }
        }
        let mut out = Vec::new();
        out.put_list(&values, |out, value| out.put_value(value.as_deref()));
        *row = out.into();
    }

    /// `ty` is the server's OID of the value's type.
    fn value(&self, value: &mut Option<Bytes>, ty: u32, format: Format, depth: usize) {
        let Some(bytes) = value.as_mut().filter(|_| depth < MAX_DEPTH) else {
            return;
        };
        let renumbered = match format {
            Format::Binary => self.binary(bytes.clone(), self.catalog.shape(ty), depth),
            Format::Text => {
                let is_oid = matches!(Type::from_oid(ty).name(), "oid" | "oid[]");
                is_oid.then(|| self.numbers(bytes))
            }
        };
        if let Some(renumbered) = renumbered {
            *bytes = renumbered.into();
        }
    }

    fn binary(&self, bytes: Bytes, shape: Shape, depth: usize) -> Option<Vec<u8>> {
        // Renumbers a type, and the values that are of it.
        let inner = |oid: &mut u32, values: &mut [Option<Bytes>]| {
            let old = std::mem::replace(oid, self.oid(*oid));
            let real = match self.toward {
                Toward::Server => *oid,
                Toward::Client => old,
            };
            for value in values {
                self.value(value, real, Format::Binary, depth + 1);
            }
        };
        let mut out = Vec::new();
        match shape {
            Shape::Plain => return None,
            Shape::Oid => {
                let oid = u32::from_be_bytes(bytes[..].try_into().ok()?);
                out.extend(self.oid(oid).to_be_bytes());
            }
            Shape::Array => {
                let mut binary = BinaryArray::parse(bytes)?;
                inner(&mut binary.element_oid, &mut binary.array.elements);
                binary.write(&mut out);
            }
            Shape::Record => {
                let mut record = Record::parse(bytes)?;
                for (oid, value) in &mut record.0 {
                    inner(oid, std::slice::from_mut(value));
                }
                record.write(&mut out);
            }
        }
        Some(out)
    }
}
