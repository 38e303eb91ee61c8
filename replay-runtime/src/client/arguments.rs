//! A function's arguments, as a request.

use serde::Serialize;
use serde::ser::Error as _;

use super::some_nulls;
use crate::exchange::Request;
use crate::protocol::function;

/// Arguments in JSON. This is text, since a `Value` would change floats and refuse large integers.
#[derive(Default)]
pub(super) struct Arguments {
    json: Vec<u8>,
    /// The paths at which `null` is a `Some`.
    some_nulls: Vec<String>,
}

impl Arguments {
    /// All the arguments, as one value.
    pub(super) fn of(value: &(impl Serialize + ?Sized)) -> serde_json::Result<Self> {
        Self::at("$", value)
    }

    fn at(path: &str, value: &(impl Serialize + ?Sized)) -> serde_json::Result<Self> {
        let json = serde_json::to_vec(value)?;
        let some_nulls = some_nulls::find(path, value, &json)?;
        Ok(Self { json, some_nulls })
    }

    /// Adds a member to an object of arguments. `name` is an identifier, and so needs no escaping.
    pub(super) fn with_member(
        mut self,
        name: &str,
        value: &(impl Serialize + ?Sized),
    ) -> serde_json::Result<Self> {
        let member = Self::at(&format!("$.{name}"), value)
            .map_err(|error| serde_json::Error::custom(format_args!("`{name}`: {error}")))?;
        // A comma takes the place of the closing brace, if there is one yet.
        let opening = if self.json.pop().is_some() { ',' } else { '{' };
        self.json
            .extend(format!("{opening}\"{name}\":").into_bytes());
        self.json.extend(member.json);
        self.json.push(b'}');
        self.some_nulls.extend(member.some_nulls);
        Ok(self)
    }

    pub(super) fn add_to(self, request: &mut Request) {
        if self.json != b"null" {
            request.body = self.json.into();
        }
        if !self.some_nulls.is_empty() {
            request
                .headers
                .append(function::SOME_NULLS, self.some_nulls.join(" "));
        }
    }
}
