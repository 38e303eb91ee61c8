//! Following `mod` from the root of a crate, to find the lines that only tests have.

use std::collections::HashMap;
use std::fs;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};

/// The last words of the attributes that make a function a test or a part of one.
const TEST_ATTRIBUTES: [&str; 5] = ["cassette", "fixture", "rstest", "test", "test_case"];

/// The source files of some crates.
#[derive(Default)]
pub(super) struct Modules {
    /// The lines of test code in each file, by its canonical path.
    test_lines: HashMap<PathBuf, Vec<RangeInclusive<usize>>>,
    /// The files that are test code as a whole.
    test_files: Vec<PathBuf>,
}

/// Where some tokens are.
#[derive(Clone)]
struct Scope<'a> {
    file: &'a Path,
    /// Holds the files of the modules that are declared here.
    folder: PathBuf,
    /// What a `#[path]` here is relative to.
    path_base: PathBuf,
    is_test: bool,
}

/// What the attributes of the item that is being read have said.
#[derive(Default)]
struct Attributes {
    /// The line of the one that makes the item test code.
    test_from: Option<usize>,
    path: Option<String>,
}

impl Modules {
    /// Takes the root of each crate, and whether all of that crate is test code.
    pub(super) fn read(roots: &[(PathBuf, bool)]) -> Self {
        let mut modules = Self::default();
        for (root, is_test) in roots {
            modules.read_file(root, root.with_file_name(""), *is_test);
        }
        modules
    }

    /// `None` for a file of some other crate. One that tests share with other code is not theirs.
    pub(super) fn is_test(&self, file: &Path, line: usize) -> Option<bool> {
        let file = file.canonicalize().ok()?;
        match self.test_lines.get(&file) {
            Some(ranges) => Some(ranges.iter().any(|lines| lines.contains(&line))),
            None => self.test_files.contains(&file).then_some(true),
        }
    }

    fn read_file(&mut self, path: &Path, folder: PathBuf, is_test: bool) {
        let Ok(file) = path.canonicalize() else {
            return;
        };
        if self.test_lines.contains_key(&file) || (is_test && self.test_files.contains(&file)) {
            return;
        }
        if is_test {
            self.test_files.push(file.clone());
        } else {
            self.test_lines.insert(file.clone(), Vec::new());
        }
        let scope = Scope {
            file: &file,
            folder,
            path_base: path.with_file_name(""),
            is_test,
        };
        // It has been compiled, so it can be read.
        let text = fs::read_to_string(&file).unwrap_or_default();
        self.read_items(text.parse().unwrap_or_default(), scope, 1..=usize::MAX);
    }

    /// Reads the tokens of a file or a group, which take up `lines`.
    fn read_items(
        &mut self,
        tokens: TokenStream,
        mut scope: Scope<'_>,
        lines: RangeInclusive<usize>,
    ) {
        let tokens = Vec::from_iter(tokens);
        let mut attributes = Attributes::default();
        for (at, token) in tokens.iter().enumerate() {
            let before = &tokens[..at];
            let mut inner = scope.clone();
            inner.is_test |= attributes.test_from.is_some();
            let ends_item = match token {
                TokenTree::Group(group) if follows(before, "#") => {
                    attributes.add(group);
                    false
                }
                TokenTree::Group(group) if follows(before, "#!") => {
                    if is_test_attribute(group) {
                        self.add_test_lines(&scope, lines.clone());
                        scope.is_test = true;
                    }
                    false
                }
                TokenTree::Group(group) => {
                    if let Some(name) = module_name(before) {
                        inner.folder.push(attributes.path.take().unwrap_or(name));
                        inner.path_base.clone_from(&inner.folder);
                    }
                    let span = group.span();
                    self.read_items(group.stream(), inner, span.start().line..=span.end().line);
                    group.delimiter() == Delimiter::Brace
                }
                TokenTree::Punct(punct) if punct.as_char() == ';' => {
                    if let Some(name) = module_name(before) {
                        self.read_module(&name, attributes.path.take(), &inner);
                    }
                    true
                }
                _ => false,
            };
            if ends_item && let Some(first) = std::mem::take(&mut attributes).test_from {
                self.add_test_lines(&scope, first..=token.span().end().line);
            }
        }
    }

    fn read_module(&mut self, name: &str, path: Option<String>, scope: &Scope<'_>) {
        if let Some(path) = path {
            let file = scope.path_base.join(path);
            return self.read_file(&file, file.with_file_name(""), scope.is_test);
        }
        let folder = scope.folder.join(name);
        for file in [folder.with_extension("rs"), folder.join("mod.rs")] {
            self.read_file(&file, folder.clone(), scope.is_test);
        }
    }

    fn add_test_lines(&mut self, scope: &Scope<'_>, lines: RangeInclusive<usize>) {
        if let Some(ranges) = self.test_lines.get_mut(scope.file) {
            ranges.push(lines);
        }
    }
}

impl Attributes {
    fn add(&mut self, attribute: &Group) {
        if is_test_attribute(attribute) {
            self.test_from.get_or_insert(attribute.span().start().line);
        }
        if let [TokenTree::Ident(name), _, TokenTree::Literal(path)] = &tokens_of(attribute)[..]
            && name == "path"
            && let syn::Lit::Str(path) = syn::Lit::new(path.clone())
        {
            self.path = Some(path.value());
        }
    }
}

fn tokens_of(group: &Group) -> Vec<TokenTree> {
    group.stream().into_iter().collect()
}

/// Whether `before` ends with these punctuation marks.
fn follows(before: &[TokenTree], marks: &str) -> bool {
    let mut last = before.iter().rev();
    let is_mark = |mark| matches!(last.next(), Some(TokenTree::Punct(it)) if it.as_char() == mark);
    marks.chars().rev().all(is_mark)
}

/// The name in `mod name`, if `before` ends with that.
fn module_name(before: &[TokenTree]) -> Option<String> {
    match before {
        [.., TokenTree::Ident(keyword), TokenTree::Ident(name)] if keyword == "mod" => {
            Some(name.to_string().trim_start_matches("r#").to_owned())
        }
        _ => None,
    }
}

fn is_test_attribute(attribute: &Group) -> bool {
    match &tokens_of(attribute)[..] {
        [TokenTree::Ident(name), TokenTree::Group(condition)] if name == "cfg" => {
            names_test(condition)
        }
        [.., TokenTree::Ident(name)] | [.., TokenTree::Ident(name), TokenTree::Group(_)] => {
            TEST_ATTRIBUTES.iter().any(|known| name == known)
        }
        _ => false,
    }
}

/// Whether a condition has `test` outside any `not`. That includes `any(test, feature = "mock")`.
fn names_test(condition: &Group) -> bool {
    let mut is_negated = false;
    condition.stream().into_iter().any(|token| match token {
        TokenTree::Ident(name) => {
            is_negated = name == "not";
            name == "test"
        }
        TokenTree::Group(inner) => !is_negated && names_test(&inner),
        _ => false,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Lines that end in `// own` and `// test` are judged so.
    #[test]
    fn test_code_is_told_from_the_rest_in_any_layout() {
        let files = [
            (
                "lib.rs",
                r#"fn a() {} // own
                #[cfg(test)] mod checks;
                mod net;
                #[cfg(not(test))] fn b() {} // own
                #[cfg(all(unix, any(test, feature = "mock")))]
                impl<A, B> Fake<A, B> {
                    fn c() {} // test
                }
                fn d() {} // own
                #[tokio::test(start_paused = true)]
                async fn e(_: [u8; 2]) {
                    f(); // test
                }
                #[cfg(test)] use g::h;
                fn i() {} // own
                cfg_if! { if #[cfg(unix)] { mod r#unix; } }
                mod inline { #[path = "moved.rs"] mod j; }"#,
            ),
            ("checks.rs", "mod deep; // test"),
            ("checks/deep.rs", "fn a() {} // test"),
            ("net/mod.rs", "mod fake; // own"),
            ("net/fake.rs", "#![cfg(test)]\nfn a() {} // test"),
            ("unix.rs", "fn a() {} // own"),
            ("inline/moved.rs", "fn a() {} // own"),
            ("it.rs", "#[path = \"unix.rs\"] mod shared; // test"),
        ];
        let folder = tempfile::tempdir().unwrap();
        let path = |name| folder.path().join(name);
        for (name, text) in files {
            fs::create_dir_all(path(name).parent().unwrap()).unwrap();
            fs::write(path(name), text).unwrap();
        }
        let modules = Modules::read(&[(path("it.rs"), true), (path("lib.rs"), false)]);
        for (name, text) in files {
            for (line, number) in text.lines().zip(1..) {
                if let Some((_, owner)) = line.split_once("// ") {
                    let is_test = modules.is_test(&path(name), number);
                    assert_eq!(is_test, Some(owner == "test"), "{name}: {line}");
                }
            }
        }
        assert_eq!(modules.is_test(folder.path(), 1), None);
    }
}
