//! The cassettes that a package's source could own under any features, on any system.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::tokens::{self, Test, Words};
use crate::failure::{Failure, Result};
use crate::project::files;
use crate::project::workspace::Package;

/// All names are in lower case.
pub(super) struct Source {
    crates: HashSet<String>,
    tests: Vec<Test>,
    identifiers: HashSet<String>,
    /// Each string, with the first place that has it.
    strings: HashMap<String, String>,
}

impl Source {
    pub(super) fn read(package: &Package) -> Result<Self> {
        let target_folders = package
            .targets
            .iter()
            .filter_map(|target| target.src_path.parent());
        let outside = target_folders.filter(|folder| {
            !folder.starts_with(package.folder()) || folder.iter().any(|part| part == "..")
        });
        let paths: BTreeSet<_> = outside
            .chain([package.folder()])
            .flat_map(files::walk)
            .collect::<Result<_>>()?;
        let mut words = Words::default();
        for path in paths
            .iter()
            .filter(|path| files::has_extension(path, &["rs"]))
        {
            let bytes = std::fs::read(path).map_err(|error| Failure::io(path, &error))?;
            tokens::collect(
                &String::from_utf8_lossy(&bytes),
                &files::shortened(path),
                &mut words,
            );
        }
        let Words {
            mut tests,
            attribute_names,
            identifiers,
            strings,
        } = words;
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
            identifiers,
            strings,
        })
    }

    /// The place of the code that may own the cassette of this name.
    pub(super) fn owner_of(&self, name: &str) -> Option<&str> {
        if let Some(test) = self.tests.iter().find(|test| self.may_own(test, name)) {
            return Some(&test.place);
        }
        // A macro of the user's, or a helper that opens a store, is given the name from elsewhere.
        let takes_names = self.identifiers.contains("filestore")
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

    fn may_own(&self, test: &Test, name: &str) -> bool {
        match (&test.name, &test.function) {
            (Some(template), Some(function)) if !test.has_cases => {
                template.replace("{test}", function) == name
            }
            (Some(template), _) => match template
                .split_once("{test}")
                .zip(template.rsplit_once("{test}"))
            {
                Some(((start, _), (_, end))) => name.starts_with(start) && name.ends_with(end),
                None => template == name,
            },
            (None, function) => {
                let segments: Vec<_> = name.split('/').collect();
                // The cases of a parameterised test are in a module that is named after its function.
                let shortest = if test.has_cases {
                    2
                } else {
                    segments.len().max(2)
                };
                let paths = (shortest..=segments.len()).map(|length| &segments[1..length]);
                let is_test = |path: &[&str]| {
                    function
                        .as_deref()
                        .is_none_or(|function| path.last() == Some(&function))
                };
                let mut paths = paths.filter(|path| {
                    path.iter()
                        .all(|segment| self.identifiers.contains(*segment))
                });
                self.crates.contains(segments[0]) && paths.any(is_test)
            }
        }
    }
}
