//! As much of `descriptor.proto` as names the fields of a method's messages.

use std::collections::BTreeMap;

use bytes::Bytes;

use crate::broker::field_names::MethodNames;
use crate::syntax::limits::MAX_PROTOBUF_DEPTH;
use crate::syntax::protobuf::wire::{self, Value};
use crate::syntax::protobuf::{FieldName, Names};

/// Every descriptor has its name in this field.
const NAME: u64 = 1;

const FILE_PACKAGE: u64 = 2;
const FILE_IMPORTS: u64 = 3;
const FILE_MESSAGES: u64 = 4;
const FILE_SERVICES: u64 = 6;
const MESSAGE_FIELDS: u64 = 2;
const MESSAGE_MESSAGES: u64 = 3;
const FIELD_NUMBER: u64 = 3;
const FIELD_LABEL: u64 = 4;
const FIELD_TYPE: u64 = 5;
const FIELD_TYPE_NAME: u64 = 6;
const SERVICE_METHODS: u64 = 2;
const METHOD_INPUT: u64 = 2;
const METHOD_OUTPUT: u64 = 3;

const REPEATED: u64 = 3;
/// `string`, a message and `bytes`. A list of any other type is packed into one value.
const TYPES_WITH_LENGTH: [u64; 3] = [9, 11, 12];

/// The fields of one descriptor.
#[derive(Clone)]
struct Descriptor<'a>(Vec<(u64, Value<'a>)>);

/// Some files, with their messages and services by their full names, which start with a dot.
#[derive(Default)]
pub(super) struct Descriptors<'a> {
    files: Vec<Descriptor<'a>>,
    messages: BTreeMap<String, Descriptor<'a>>,
    services: BTreeMap<String, Descriptor<'a>>,
}

impl<'a> Descriptor<'a> {
    fn texts(&self, number: u64) -> impl Iterator<Item = &'a str> {
        wire::delimited(&self.0, number).filter_map(|bytes| str::from_utf8(bytes).ok())
    }

    fn text(&self, number: u64) -> &'a str {
        self.texts(number).next().unwrap_or("")
    }

    fn number(&self, wanted: u64) -> u64 {
        let found = self.0.iter().find_map(|field| match field {
            (number, Value::Varint(value)) if *number == wanted => Some(*value),
            _ => None,
        });
        found.unwrap_or(0)
    }

    fn inner(&self, number: u64) -> impl Iterator<Item = Self> {
        wire::delimited(&self.0, number)
            .filter_map(wire::read)
            .map(Self)
    }
}

impl<'a> Descriptors<'a> {
    pub(super) fn read(files: &'a [Bytes]) -> Self {
        let mut all = Self::default();
        for file in files
            .iter()
            .filter_map(|file| wire::read(file))
            .map(Descriptor)
        {
            let scope: String = file
                .texts(FILE_PACKAGE)
                .take(1)
                .map(|own| format!(".{own}"))
                .collect();
            for message in file.inner(FILE_MESSAGES) {
                all.add_message(&scope, message, 0);
            }
            let named =
                |service: Descriptor<'a>| (format!("{scope}.{}", service.text(NAME)), service);
            all.services.extend(file.inner(FILE_SERVICES).map(named));
            all.files.push(file);
        }
        all
    }

    fn add_message(&mut self, scope: &str, message: Descriptor<'a>, depth: usize) {
        let name = format!("{scope}.{}", message.text(NAME));
        for inner in message
            .inner(MESSAGE_MESSAGES)
            .filter(|_| depth < MAX_PROTOBUF_DEPTH)
        {
            self.add_message(&name, inner, depth + 1);
        }
        self.messages.insert(name, message);
    }

    pub(super) fn missing_imports(&self) -> Vec<String> {
        let is_missing = |name: &&str| self.files.iter().all(|file| file.text(NAME) != *name);
        let imports = self.files.iter().flat_map(|file| file.texts(FILE_IMPORTS));
        imports.filter(is_missing).map(str::to_owned).collect()
    }

    pub(super) fn names_of(&self, service: &str, method: &str) -> Option<MethodNames> {
        let mut methods = self
            .services
            .get(&format!(".{service}"))?
            .inner(SERVICE_METHODS);
        let method = methods.find(|own| own.text(NAME) == method)?;
        Some(MethodNames {
            request: self.names(method.text(METHOD_INPUT)).to_string(),
            response: self.names(method.text(METHOD_OUTPUT)).to_string(),
        })
    }

    /// The names in a message and in all that it may hold.
    fn names(&self, root: &'a str) -> Names {
        let mut names = Names::default();
        let mut positions = BTreeMap::from([(root, 0)]);
        let mut order = vec![root];
        while let Some(message) = order
            .get(names.types.len())
            .map(|name| self.messages.get(*name))
        {
            let mut fields = BTreeMap::new();
            for field in message
                .into_iter()
                .flat_map(|own| own.inner(MESSAGE_FIELDS))
            {
                let inner = Some(field.text(FIELD_TYPE_NAME))
                    .filter(|own| self.messages.contains_key(*own));
                let position = |inner| {
                    *positions.entry(inner).or_insert_with(|| {
                        order.push(inner);
                        order.len() - 1
                    })
                };
                let name = FieldName {
                    name: field.text(NAME).to_owned(),
                    is_repeated: field.number(FIELD_LABEL) == REPEATED
                        && TYPES_WITH_LENGTH.contains(&field.number(FIELD_TYPE)),
                    message: inner.map(position),
                };
                fields.insert(field.number(FIELD_NUMBER), name);
            }
            names.types.push(fields);
        }
        names
    }
}
