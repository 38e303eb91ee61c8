//! Reads which file of a crate imports from which.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use walkdir::WalkDir;

/// A module's path from its crate's root, such as `["broker", "route"]`.
pub type ModulePath = Vec<String>;

pub struct Crate {
    /// Without comments and unit tests.
    pub sources: BTreeMap<ModulePath, String>,
}

struct Import {
    path: ModulePath,
    is_re_export: bool,
}

impl Crate {
    pub fn read(name: &str) -> Self {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join(name).join("src");
        let mut sources = BTreeMap::new();
        for file in WalkDir::new(&root) {
            let path = file.unwrap().into_path();
            if path.extension().is_none_or(|extension| extension != "rs") {
                continue;
            }
            let relative = path.strip_prefix(&root).unwrap().with_extension("");
            let module = relative
                .iter()
                .map(|part| part.to_str().unwrap().to_owned())
                .filter(|part| !["mod", "lib", "main"].contains(&part.as_str()));
            sources.insert(
                module.collect(),
                code_of(&std::fs::read_to_string(path).unwrap()),
            );
        }
        assert!(sources.len() > 5, "no sources in {name}");
        Self { sources }
    }

    /// The modules that define what `module` imports for its own use.
    pub fn imported_by(&self, module: &ModulePath) -> BTreeSet<ModulePath> {
        let imports = self.imports(module).into_iter();
        imports
            .filter(|import| !import.is_re_export)
            .map(|import| self.home_of(&import.path))
            .filter(|home| home != module)
            .collect()
    }

    fn home_of(&self, path: &[String]) -> ModulePath {
        let is_module = |length: &usize| self.sources.contains_key(&path[..*length]);
        let length = (0..=path.len()).rev().find(is_module).unwrap();
        let module = path[..length].to_vec();
        let Some(item) = path.get(length) else {
            return module;
        };
        let mut imports = self.imports(&module).into_iter();
        match imports.find(|import| import.path.last() == Some(item) && import.path != path) {
            Some(import) => self.home_of(&import.path),
            None => module,
        }
    }

    fn imports(&self, module: &ModulePath) -> Vec<Import> {
        let mut imports = Vec::new();
        for statement in self.sources[module].split(';') {
            let Some((before, tree)) = statement.rsplit_once("use ") else {
                continue;
            };
            let visibility = before.rsplit('\n').next().unwrap().trim();
            if !visibility.is_empty() && !visibility.starts_with("pub") {
                continue;
            }
            for written in flatten(tree) {
                imports.extend(self.resolve(module, &written).map(|path| Import {
                    path,
                    is_re_export: !visibility.is_empty(),
                }));
            }
        }
        imports
    }

    /// Nothing, for an import from another crate.
    fn resolve(&self, module: &ModulePath, written: &str) -> Option<ModulePath> {
        let mut path = module.clone();
        for (index, segment) in written.split("::").enumerate() {
            match segment {
                "crate" => path.clear(),
                "super" => drop(path.pop()),
                "self" => {}
                name => {
                    path.push(name.to_owned());
                    if index == 0 && !self.sources.contains_key(&path) {
                        return None;
                    }
                }
            }
        }
        Some(path)
    }
}

fn code_of(source: &str) -> String {
    let product = source.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let lines = product
        .lines()
        .filter(|line| !line.trim_start().starts_with("//"));
    lines.collect::<Vec<_>>().join("\n")
}

/// Writes `a::{b, c}` as `a::b` and `a::c`.
fn flatten(tree: &str) -> Vec<String> {
    let mut paths = Vec::new();
    let mut prefixes = vec![String::new()];
    for piece in tree.split_inclusive(['{', '}', ',']) {
        let name = piece
            .trim_end_matches(['{', '}', ','])
            .split_whitespace()
            .next();
        let path = name.map(|name| format!("{}{name}", prefixes.last().unwrap()));
        if piece.ends_with('{') {
            prefixes.push(path.unwrap_or_default());
            continue;
        }
        paths.extend(path);
        if piece.ends_with('}') && prefixes.len() > 1 {
            prefixes.pop();
        }
    }
    paths
}
