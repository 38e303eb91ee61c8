//! Finding what JSON can't tell apart: `None`, and a `Some` of anything that is written as `null`,
//! such as `Some(None)`, `Some(())` or `Some(Value::Null)`.

use std::fmt::Display;

use serde::de::DeserializeOwned;
use serde::ser::{self, Serialize, Serializer};
use serde_json::{Error, Result};

use super::exact;
use crate::syntax;

/// The path below `root` of each `Some` in `value` that is written as `null`, in sorted order.
/// `json` is `value` as it is written.
pub(super) fn find(
    root: &str,
    value: &(impl Serialize + ?Sized),
    json: &[u8],
) -> Result<Vec<String>> {
    let mut found = Vec::new();
    if syntax::find(json, b"null").is_some() {
        value.serialize(Finder::at(root.to_owned(), &mut found))?;
    }
    found.sort();
    Ok(found)
}

/// The path of a `Some` in `value` that reading `json` back would turn into `None`.
pub(super) fn first_lost<T: Serialize + DeserializeOwned>(
    value: &T,
    json: &[u8],
) -> Option<String> {
    let before = find("$", value, json)
        .ok()
        .filter(|paths| !paths.is_empty())?;
    // A type's own `Deserialize` may keep them, as it does for a field that is left out when
    // `None`.
    let after = find("$", &exact::from_slice::<T>(json).ok()?, json).ok()?;
    if after.len() >= before.len() {
        return None;
    }
    let same = before.iter().zip(&after).take_while(|(a, b)| a == b);
    Some(before[same.count()].clone())
}

/// Walks one value as serde_json would, and writes nothing.
struct Finder<'a> {
    path: String,
    /// How many `Some`s are directly around the value.
    somes: usize,
    /// How many of its elements have been seen.
    elements: usize,
    /// The key of the map entry whose value comes next.
    key: String,
    found: &'a mut Vec<String>,
}

impl<'a> Finder<'a> {
    fn at(path: String, found: &'a mut Vec<String>) -> Self {
        Self {
            path,
            somes: 0,
            elements: 0,
            key: String::new(),
            found,
        }
    }

    fn null(self) -> Result<()> {
        self.found.extend(vec![self.path; self.somes]);
        Ok(())
    }

    fn variant(self, name: &str) -> Self {
        Self::at(format!("{}.{name}", self.path), self.found)
    }

    fn member(&mut self, name: impl Display, value: &(impl Serialize + ?Sized)) -> Result<()> {
        value.serialize(Finder::at(format!("{}.{name}", self.path), self.found))
    }

    fn element(&mut self, value: &(impl Serialize + ?Sized)) -> Result<()> {
        let path = format!("{}[{}]", self.path, self.elements);
        self.elements += 1;
        value.serialize(Finder::at(path, self.found))
    }
}

/// Values that are never `null`, and hold no other.
macro_rules! scalars {
    ($($method:ident($($parameter:ty),*))*) => {$(
        fn $method(self, $(_: $parameter),*) -> Result<()> {
            Ok(())
        }
    )*};
}

impl Serializer for Finder<'_> {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    scalars! {
        serialize_bool(bool) serialize_char(char) serialize_str(&str) serialize_bytes(&[u8])
        serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64)
        serialize_u8(u8) serialize_u16(u16) serialize_u32(u32) serialize_u64(u64)
        serialize_i128(i128) serialize_u128(u128)
        serialize_unit_variant(&'static str, u32, &'static str)
    }

    fn serialize_f32(self, float: f32) -> Result<()> {
        self.serialize_f64(float.into())
    }

    fn serialize_f64(self, float: f64) -> Result<()> {
        if float.is_finite() {
            Ok(())
        } else {
            self.null()
        }
    }

    fn serialize_none(self) -> Result<()> {
        self.null()
    }

    fn serialize_unit(self) -> Result<()> {
        self.null()
    }

    fn serialize_unit_struct(self, _: &'static str) -> Result<()> {
        self.null()
    }

    fn serialize_some<T: Serialize + ?Sized>(mut self, value: &T) -> Result<()> {
        self.somes += 1;
        value.serialize(self)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        value: &T,
    ) -> Result<()> {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        value: &T,
    ) -> Result<()> {
        value.serialize(self.variant(variant))
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Self> {
        Ok(self)
    }

    fn serialize_tuple(self, _: usize) -> Result<Self> {
        Ok(self)
    }

    fn serialize_tuple_struct(self, _: &'static str, _: usize) -> Result<Self> {
        Ok(self)
    }

    fn serialize_tuple_variant(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Result<Self> {
        Ok(self.variant(variant))
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Self> {
        Ok(self)
    }

    fn serialize_struct(self, _: &'static str, _: usize) -> Result<Self> {
        Ok(self)
    }

    fn serialize_struct_variant(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Result<Self> {
        Ok(self.variant(variant))
    }
}

/// Implements serde's traits for lists and structs, each by one method of `Finder`.
macro_rules! containers {
    ($($container:ident::$method:ident($($name:ident)?) => $visit:ident)*) => {$(
        impl ser::$container for Finder<'_> {
            type Ok = ();
            type Error = Error;

            fn $method<T>(&mut self, $($name: &'static str,)? value: &T) -> Result<()>
            where
                T: Serialize + ?Sized,
            {
                self.$visit($($name,)? value)
            }

            fn end(self) -> Result<()> {
                Ok(())
            }
        }
    )*};
}

containers! {
    SerializeSeq::serialize_element() => element
    SerializeTuple::serialize_element() => element
    SerializeTupleStruct::serialize_field() => element
    SerializeTupleVariant::serialize_field() => element
    SerializeStruct::serialize_field(name) => member
    SerializeStructVariant::serialize_field(name) => member
}

impl ser::SerializeMap for Finder<'_> {
    type Ok = ();
    type Error = Error;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<()> {
        self.key = serde_json::to_string(key)?.trim_matches('"').to_owned();
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        let key = std::mem::take(&mut self.key);
        self.member(key, value)
    }

    fn end(self) -> Result<()> {
        Ok(())
    }
}
