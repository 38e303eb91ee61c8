//! DNS records, and their form in a cassette: a JSON list of `[name, type, field, ...]`.
//!
//! The time to live is left out, and the records are sorted, since both change with every answer.

use std::fmt;
use std::net::Ipv4Addr;

use replay_seccomp::LookupError;
use serde_json::{Value, json};

use self::Field::{Bytes, Long, Name, Short, Text, Texts};

/// What a name server has said.
pub(in crate::intercept::network) type Answer = Result<Vec<Record>, LookupError>;

const ERRORS: [(LookupError, &str); 3] = [
    (LookupError::NoSuchName, "no such name"),
    (LookupError::NoAddress, "no address"),
    (LookupError::Failed, "no answer"),
];

/// The types whose data people read, or holds a name that a server may have shortened.
const TYPES: [(u16, &str, &[Field]); 10] = [
    (2, "NS", &[Name]),
    (5, "CNAME", &[Name]),
    (6, "SOA", &[Name, Name, Long, Long, Long, Long, Long]),
    (12, "PTR", &[Name]),
    (15, "MX", &[Short, Name]),
    (16, "TXT", &[Texts]),
    (33, "SRV", &[Short, Short, Short, Name]),
    (35, "NAPTR", &[Short, Short, Text, Text, Text, Name]),
    (39, "DNAME", &[Name]),
    (257, "CAA", &[Bytes]),
];

/// A part of a record's data.
#[derive(Clone, Copy)]
pub(super) enum Field {
    Short,
    Long,
    Name,
    /// With its length in front. Each byte is the character of its number.
    Text,
    /// As many as there are.
    Texts,
    /// All that is left, in hexadecimal.
    Bytes,
}

/// The number that says what a record holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::intercept::network) struct RecordType(pub(super) u16);

/// One record.
#[derive(Clone, Debug, PartialEq)]
pub(in crate::intercept::network) struct Record {
    pub(super) name: String,
    pub(super) record_type: RecordType,
    pub(super) fields: Vec<Value>,
}

impl RecordType {
    pub(in crate::intercept::network) const A: Self = Self(1);
    pub(super) const CNAME: Self = Self(5);
    pub(in crate::intercept::network) const SOA: Self = Self(6);
    pub(in crate::intercept::network) const PTR: Self = Self(12);
    pub(in crate::intercept::network) const AAAA: Self = Self(28);
    pub(in crate::intercept::network) const SVCB: Self = Self(64);
    pub(in crate::intercept::network) const HTTPS: Self = Self(65);

    pub(super) fn fields(self) -> &'static [Field] {
        let known = TYPES.iter().find(|(number, ..)| *number == self.0);
        known.map_or(&[Bytes], |(.., fields)| fields)
    }

    fn parse(text: &str) -> Option<Self> {
        match TYPES.iter().find(|(_, name, _)| *name == text) {
            Some((number, ..)) => Some(Self(*number)),
            None => text.strip_prefix("TYPE")?.parse().ok().map(Self),
        }
    }
}

impl fmt::Display for RecordType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match TYPES.iter().find(|(number, ..)| *number == self.0) {
            Some((_, name, _)) => f.write_str(name),
            None => write!(f, "TYPE{}", self.0),
        }
    }
}

pub(in crate::intercept::network) fn address(name: &str, address: Ipv4Addr) -> Record {
    Record {
        name: name.to_owned(),
        record_type: RecordType::A,
        fields: vec![hex::encode(address.octets()).into()],
    }
}

pub(in crate::intercept::network) fn to_text(answer: &Answer) -> String {
    let row = |record: &Record| {
        let head = [json!(record.name), json!(record.record_type.to_string())];
        Value::from_iter(head.into_iter().chain(record.fields.iter().cloned()))
    };
    match answer {
        Ok(records) => Value::from_iter(records.iter().map(row)).to_string(),
        Err(error) => {
            let words = ERRORS.iter().filter(|(own, _)| own == error);
            words.map(|(_, words)| *words).collect()
        }
    }
}

/// What a person has made unreadable is a server's failure.
pub(in crate::intercept::network) fn from_text(text: &str) -> Answer {
    if let Some((error, _)) = ERRORS.iter().find(|(_, words)| *words == text) {
        return Err(*error);
    }
    let record = |row: &Vec<Value>| {
        let ([name, record_type], fields) = row.split_first_chunk()?;
        Some(Record {
            name: name.as_str()?.to_owned(),
            record_type: RecordType::parse(record_type.as_str()?)?,
            fields: fields.to_vec(),
        })
    };
    let rows = serde_json::from_str::<Vec<Vec<Value>>>(text).ok();
    let records = rows.and_then(|rows| rows.iter().map(record).collect());
    records.ok_or(LookupError::Failed)
}
