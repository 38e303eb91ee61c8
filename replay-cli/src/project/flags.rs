//! Passing flags on to Cargo.

use clap::Args;

/// Cargo's flags that choose features.
#[derive(Debug, Args)]
pub(crate) struct Features {
    /// Build with these features
    #[arg(short = 'F', long)]
    features: Vec<String>,
    /// Build with all features
    #[arg(long)]
    all_features: bool,
    /// Build without the default features
    #[arg(long)]
    no_default_features: bool,
}

impl Features {
    pub(crate) fn flags(&self) -> Vec<String> {
        let mut flags = switches([
            ("--all-features", self.all_features),
            ("--no-default-features", self.no_default_features),
        ]);
        flags.extend(options("--features", &self.features));
        flags
    }
}

/// The flags that are given.
pub(crate) fn switches<const N: usize>(all: [(&str, bool); N]) -> Vec<String> {
    let given = all.into_iter().filter(|(_, is_given)| *is_given);
    given.map(|(flag, _)| flag.to_owned()).collect()
}

/// `flag` before each value.
pub(crate) fn options(flag: &str, values: &[String]) -> impl Iterator<Item = String> {
    values
        .iter()
        .flat_map(move |value| [flag.to_owned(), value.clone()])
}
