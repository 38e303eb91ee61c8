//! `cargo cassette completions`.

use clap::Args;
use clap_complete::Shell;

use crate::failure::{Result, Status};
use crate::output::terminal;

const PROGRAM: &str = "cargo-cassette";
const EXAMPLES: &str = "\
Examples:
  source <(cargo cassette completions bash)
  cargo cassette completions zsh > ~/.zfunc/_cargo-cassette";

/// Print a shell's completion script for cargo-cassette
#[derive(Debug, Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Completions {
    /// The shell
    shell: Shell,
}

impl Completions {
    pub(crate) fn run(self, mut command_line: clap::Command) -> Result<Status> {
        // The generator panics on a closed pipe, so it writes to memory.
        let mut script = Vec::new();
        // With a hyphen in the name, its bash script completes nothing after a subcommand.
        let name = if self.shell == Shell::Bash {
            "cargo_cassette"
        } else {
            PROGRAM
        };
        clap_complete::generate(self.shell, &mut command_line, name, &mut script);
        let script = String::from_utf8_lossy(&script).replace(name, PROGRAM);
        terminal::text(script.trim_end())?;
        Ok(Status::Success)
    }
}
