//! The rules of docs/architecture.md about which file may import from which.

mod imports;

use std::collections::{BTreeMap, BTreeSet};

use self::imports::{Crate, ModulePath};

/// Each imports only from those before it.
const LAYERS: &[&str] = &[
    "exchange", "syntax", "order", "host", "protocol", "settings", "values", "secrets", "matching",
    "cassette", "report", "broker", "harness", "net", "wire",
];

/// Every other folder is an adapter, and comes after them all.
fn rank(folder: &str) -> usize {
    LAYERS
        .iter()
        .position(|layer| *layer == folder)
        .unwrap_or(LAYERS.len())
}

#[test]
fn each_layer_imports_only_from_those_before_it() {
    let runtime = Crate::read("replay-runtime");
    let mut violations = BTreeSet::new();
    for (module, code) in &runtime.sources {
        let Some(own) = module.first() else { continue };
        if module.last().is_some_and(|name| name == "tests") {
            continue;
        }
        for after in code.split("crate::").skip(1) {
            let used = after
                .split(|c: char| !c.is_alphanumeric() && c != '_')
                .next()
                .unwrap();
            // The settings table is a macro, and so is exported at the root.
            if rank(used) > rank(own) && used != "__settings_table" {
                violations.insert(format!("{} uses crate::{used}", module.join("::")));
            }
        }
    }
    assert_eq!(violations, BTreeSet::new());
}

#[test]
fn no_layer_between_protocol_and_the_adapters_names_a_protocol() {
    let runtime = Crate::read("replay-runtime");
    let neutral = rank("protocol") + 1..rank("wire");
    let mut violations = Vec::new();
    for (module, code) in &runtime.sources {
        let is_neutral = module
            .first()
            .is_some_and(|own| neutral.contains(&rank(own)));
        for protocol in [
            "http",
            "function",
            "postgres",
            "redis",
            "smtp",
            "sql",
            "websocket",
        ] {
            if is_neutral && code.contains(&format!("protocol::{protocol}")) {
                violations.push(format!("{} names {protocol}", module.join("::")));
            }
        }
    }
    assert_eq!(violations, [""; 0]);
}

/// Each use of one of `words` in the folders that `is_checked` chooses.
fn uses_of(words: &[&str], is_checked: impl Fn(&str) -> bool) -> Vec<String> {
    let mut uses = Vec::new();
    for (module, code) in &Crate::read("replay-runtime").sources {
        if module.first().is_some_and(|folder| is_checked(folder)) {
            let used = words.iter().filter(|word| code.contains(**word));
            uses.extend(used.map(|word| format!("{} uses {word}", module.join("::"))));
        }
    }
    uses
}

#[test]
fn only_host_asks_the_machine() {
    let words = [
        "SystemTime::now",
        "Instant",
        ".elapsed()",
        "thread::sleep",
        "tokio::time",
        "futures_timer",
        "\"/proc",
    ];
    let goes_through_host = |folder: &str| {
        folder != "host" && (rank(folder) <= rank("broker") || ["client", "http"].contains(&folder))
    };
    assert_eq!(uses_of(&words, goes_through_host), [""; 0]);
    for word in words {
        assert_ne!(
            uses_of(&[word], |folder| folder == "host"),
            [""; 0],
            "{word}"
        );
    }
}

#[test]
fn order_names_no_clock_thread_or_runtime() {
    let words = [
        "Instant",
        "SystemTime",
        "thread::",
        "std::thread",
        "std::sync",
        "tokio",
        "futures",
        "async ",
        "Waker",
    ];
    assert_eq!(uses_of(&words, |folder| folder == "order"), [""; 0]);
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let mut circles = Vec::new();
    for name in ["replay-runtime", "replay-macros", "replay-cli", "benches"] {
        let sources = Crate::read(name);
        let modules = sources.sources.keys();
        let graph = modules.map(|module| (module.clone(), sources.imported_by(module)));
        for module in in_circles(graph.collect()) {
            circles.push(format!("{name}: {}", module.join("::")));
        }
    }
    assert_eq!(circles, [""; 0]);
}

/// What is left once every module that imports nothing, or that nothing imports, is taken away.
fn in_circles(mut graph: BTreeMap<ModulePath, BTreeSet<ModulePath>>) -> Vec<ModulePath> {
    loop {
        let before = graph.clone();
        graph.retain(|module, imported| {
            imported.iter().any(|other| before.contains_key(other))
                && before.values().any(|imported| imported.contains(module))
        });
        if graph.len() == before.len() {
            return graph.into_keys().collect();
        }
    }
}
