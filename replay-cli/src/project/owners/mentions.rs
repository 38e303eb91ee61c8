//! Cassettes that code or a script names as a file, such as one that is given to `serve` or `exec`.

use std::collections::HashMap;
use std::path::Path;

use crate::document::{self, FILE_LIMIT};
use crate::failure::Result;
use crate::project::files;

const CODE: [&str; 17] = [
    "bash", "bat", "cjs", "go", "java", "js", "just", "mjs", "mk", "ps1", "py", "rb", "rs", "sh",
    "ts", "yaml", "yml",
];

/// Each file name that ends in `.json`, in lower case and without that ending, with the first place that has it.
pub(super) struct Mentions(HashMap<String, String>);

impl Mentions {
    pub(super) fn read(root: &Path) -> Result<Self> {
        let mut mentions = HashMap::new();
        for path in files::walk(root) {
            let path = path?;
            if path.extension().is_some() && !files::has_extension(&path, &CODE) {
                continue;
            }
            let Ok(bytes) = document::read_file(&path, FILE_LIMIT) else {
                continue;
            };
            let Ok(text) = str::from_utf8(&bytes) else {
                continue;
            };
            for (index, line) in text
                .lines()
                .enumerate()
                .filter(|(_, line)| line.contains(".json"))
            {
                let line = line.to_lowercase().replace("\\\\", "/").replace('\\', "/");
                let words = line.split(|character: char| {
                    character.is_whitespace() || "\"'`=,;:()[]<>".contains(character)
                });
                for stem in words.filter_map(|word| word.strip_suffix(".json")) {
                    let place = || format!("{}:{}", files::shortened(&path).display(), index + 1);
                    // Whatever leads to the cassette folder, and a part of the name too, may be in a variable.
                    mentions
                        .entry(stem.rsplit('/').next().unwrap_or(stem).to_owned())
                        .or_insert_with(place);
                }
            }
        }
        Ok(Self(mentions))
    }

    pub(super) fn of(&self, name: &str) -> Option<&str> {
        self.0
            .get(name.rsplit(['/', ' ']).next()?)
            .map(String::as_str)
    }
}
