//! Which tests to sweep, in the words of `cargo test`.

use clap::Args;

use crate::project::flags::{Features, options, switches};

/// The flags that go to Cargo and to the test runner.
#[derive(Debug, Args)]
pub(crate) struct Selection {
    /// Sweep only the tests whose names contain one of these
    #[arg(value_name = "TESTNAME")]
    filters: Vec<String>,
    /// Take each TESTNAME as a whole name
    #[arg(long)]
    exact: bool,
    /// Leave out the tests whose names contain this
    #[arg(long, value_name = "TEXT")]
    skip: Vec<String>,
    /// Sweep ignored tests too
    #[arg(long)]
    include_ignored: bool,
    /// More arguments that select tests, as the test runner takes them
    #[arg(last = true, value_name = "ARGS")]
    runner_arguments: Vec<String>,

    /// Sweep this package
    #[arg(short, long, value_name = "SPEC")]
    package: Vec<String>,
    /// Sweep all packages of the workspace
    #[arg(long)]
    workspace: bool,
    /// Leave out this package
    #[arg(long, value_name = "SPEC", requires = "workspace")]
    exclude: Vec<String>,
    /// The path of Cargo.toml
    #[arg(long, value_name = "PATH")]
    pub(super) manifest_path: Option<String>,

    /// Sweep the library's tests
    #[arg(long)]
    lib: bool,
    /// Sweep this binary's tests
    #[arg(long, value_name = "NAME")]
    bin: Vec<String>,
    /// Sweep this example's tests
    #[arg(long, value_name = "NAME")]
    example: Vec<String>,
    /// Sweep the tests of all examples
    #[arg(long)]
    examples: bool,
    /// Sweep this test target
    #[arg(long, value_name = "NAME")]
    test: Vec<String>,

    #[command(flatten)]
    features: Features,
    /// Build with the release profile
    #[arg(long)]
    release: bool,
    /// Refuse to change Cargo.lock
    #[arg(long)]
    locked: bool,
    /// Build without the network
    #[arg(long)]
    offline: bool,
}

impl Selection {
    /// What to build and how, except for the targets. A finding's command repeats these as they
    /// are, since other packages would give other features, and so a new build.
    pub(super) fn build_flags(&self) -> Vec<String> {
        let mut flags = switches([
            ("--workspace", self.workspace),
            ("--release", self.release),
            ("--locked", self.locked),
            ("--offline", self.offline),
        ]);
        flags.extend(options("--manifest-path", self.manifest_path.as_slice()));
        flags.extend(options("--package", &self.package));
        flags.extend(options("--exclude", &self.exclude));
        flags.extend(self.features.flags());
        flags
    }

    pub(super) fn target_flags(&self) -> Vec<String> {
        let mut flags = switches([("--lib", self.lib), ("--examples", self.examples)]);
        flags.extend(options("--bin", &self.bin));
        flags.extend(options("--example", &self.example));
        flags.extend(options("--test", &self.test));
        if flags.is_empty() {
            // All but doctests, which can't be run again by name.
            flags.push("--tests".into());
        }
        flags
    }

    /// The arguments that make a test executable list the selected tests.
    pub(super) fn runner_flags(&self) -> Vec<String> {
        let mut flags = switches([("--exact", self.exact)]);
        flags.extend(options("--skip", &self.skip));
        flags.extend(self.filters.iter().cloned());
        flags.extend(self.runner_arguments.iter().cloned());
        flags
    }

    pub(super) fn takes_ignored(&self) -> bool {
        let asks = |word: &String| word == "--ignored" || word == "--include-ignored";
        self.include_ignored || self.runner_arguments.iter().any(asks)
    }
}
