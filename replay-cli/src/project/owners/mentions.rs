//! Cassettes that code or a script names as a file, such as one that is given to `serve` or `exec`.

use std::collections::HashMap;
use std::path::Path;

use crate::document;
use crate::failure::Result;
use crate::limits::FILE_LIMIT;
use crate::project::paths;

const CODE: [&str; 17] = [
    "bash", "bat", "cjs", "go", "java", "js", "just", "mjs", "mk", "ps1", "py", "rb", "rs", "sh",
    "ts", "yaml", "yml",
];

/// Each file name that ends in `.json`, in lower case and without that ending, with the first place
/// that has it.
pub(super) struct Mentions(HashMap<String, String>);

impl Mentions {
    pub(super) fn read(root: &Path) -> Result<Self> {
        let mut mentions = HashMap::new();
        for path in paths::walk(root) {
            let path = path?;
            if path.extension().is_some() && !paths::has_extension(&path, &CODE) {
                continue;
            }
            let Ok(bytes) = document::read_file(&path, FILE_LIMIT) else {
                continue;
            };
            let Ok(text) = str::from_utf8(&bytes) else {
                continue;
            };
            for (index, line) in text.lines().enumerate() {
                for name in json_names(line) {
                    let place = || format!("{}:{}", paths::shortened(&path).display(), index + 1);
                    mentions.entry(name).or_insert_with(place);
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

/// Only the last segment of each path: whatever leads to it may be in a variable.
fn json_names(line: &str) -> Vec<String> {
    if !line.contains(".json") {
        return Vec::new();
    }
    let is_separator = |c: char| c.is_whitespace() || "\"'`=,;:()[]<>/\\".contains(c);
    line.to_lowercase()
        .split(is_separator)
        .filter_map(|word| word.strip_suffix(".json"))
        .map(str::to_owned)
        .collect()
}
