//! The cassettes that a package's source could own under any features, on any system.

use std::collections::{BTreeSet, HashMap, HashSet};

use cargo_metadata::Package;

use super::tokens::{self, SourceTokens, TestAttribute};
use crate::failure::{Failure, Result};
use crate::project::paths;
use crate::project::workspace::package_folder;

/// The names that a package's source holds, in lower case.
pub(super) struct PackageSource {
    crates: HashSet<String>,
    tests: Vec<TestAttribute>,
    set_ups: HashSet<Option<String>>,
    identifiers: HashSet<String>,
    /// Each string, with the first place that has it.
    strings: HashMap<String, String>,
}

impl PackageSource {
    pub(super) fn read(package: &Package) -> Result<Self> {
        let target_folders = package
            .targets
            .iter()
            .filter_map(|target| target.src_path.as_std_path().parent());
        let outside = target_folders.filter(|folder| {
            !folder.starts_with(package_folder(package)) || folder.iter().any(|part| part == "..")
        });
        let files: BTreeSet<_> = outside
            .chain([package_folder(package)])
            .flat_map(paths::walk)
            .collect::<Result<_>>()?;
        let mut found = SourceTokens::default();
        for path in files
            .iter()
            .filter(|path| paths::has_extension(path, &["rs"]))
        {
            let bytes = std::fs::read(path).map_err(|error| Failure::io(path, &error))?;
            tokens::collect(
                &String::from_utf8_lossy(&bytes),
                &paths::shortened(path),
                &mut found,
            );
        }
        let SourceTokens {
            mut tests,
            attribute_names,
            set_ups,
            identifiers,
            strings,
        } = found;
        tests.retain(|test| {
            test.attribute == "cassette" || attribute_names.contains(&test.attribute)
        });
        let crates = package
            .targets
            .iter()
            .map(|target| target.name.replace('-', "_").to_lowercase())
            .collect();
        Ok(Self {
            crates,
            tests,
            set_ups,
            identifiers,
            strings,
        })
    }

    /// The place of the code that may own the cassette of this name.
    pub(super) fn owner_of(&self, name: &str) -> Option<&str> {
        if let Some(test) = self.tests.iter().find(|test| self.may_own(test, name)) {
            return Some(&test.place);
        }
        if self.set_ups.contains(&Some(name.to_owned())) {
            return self.strings.get(name).map(String::as_str);
        }
        // A macro of the user's, or a helper that opens a store, is given the name from elsewhere.
        let takes_names = self.identifiers.contains("filestore")
            || self.set_ups.contains(&None)
            || self.tests.iter().any(|test| test.is_generated);
        let mut tails = name
            .match_indices('/')
            .map(|(at, _)| &name[at + 1..])
            .chain([name]);
        tails
            .find_map(|tail| self.strings.get(tail))
            .filter(|_| takes_names)
            .map(String::as_str)
    }

    fn may_own(&self, test: &TestAttribute, name: &str) -> bool {
        match (&test.name, &test.function) {
            (Some(template), Some(function)) if !test.has_cases => {
                template.replace("{test}", function) == name
            }
            (Some(template), _) => fits_template(name, template),
            (None, _) => self.may_be_path_of(test, name),
        }
    }

    /// Whether `name` could be the module path of a test whose cassette has no given name.
    fn may_be_path_of(&self, test: &TestAttribute, name: &str) -> bool {
        let segments: Vec<_> = name.split('/').collect();
        if !self.crates.contains(segments[0]) {
            return false;
        }
        for (index, segment) in segments.iter().enumerate().skip(1) {
            // A module whose name Windows reserves has `_` added to it.
            let spellings = [segment, segment.strip_suffix('_').unwrap_or(segment)];
            if !spellings
                .iter()
                .any(|name| self.identifiers.contains(*name))
            {
                return false;
            }
            let is_function = test
                .function
                .as_deref()
                .is_none_or(|function| function == *segment);
            // The cases of a parameterised test are in a module that is named after its function.
            if is_function && (test.has_cases || index + 1 == segments.len()) {
                return true;
            }
        }
        false
    }
}

/// Whether some case's name, in place of `{test}`, could make `name`.
fn fits_template(name: &str, template: &str) -> bool {
    match (
        template.split_once("{test}"),
        template.rsplit_once("{test}"),
    ) {
        (Some((start, _)), Some((_, end))) => name.starts_with(start) && name.ends_with(end),
        _ => template == name,
    }
}
