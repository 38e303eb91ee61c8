//! Titled groups of lines, printed for a terminal or as Markdown.

use clap::Args;
use clap::builder::styling::Style;
use replay_runtime::printable;

use super::terminal::{self, BOLD, PLAIN};
use crate::failure::Result;

/// The parts of one line.
pub(crate) type Line = Vec<(Style, String)>;

pub(crate) fn plain(text: impl Into<String>) -> Line {
    styled(PLAIN, text)
}

pub(crate) fn styled(style: Style, text: impl Into<String>) -> Line {
    vec![(style, text.into())]
}

/// The flags of the commands that print calls.
#[derive(Clone, Copy, Debug, Default, Args)]
pub(crate) struct Layout {
    /// Leave nothing out: each call in whole, however long or often repeated
    #[arg(long)]
    pub(crate) full: bool,
    /// Print Markdown, as for a pull request's summary
    #[arg(long)]
    pub(crate) markdown: bool,
}

impl Layout {
    /// Prints a group of lines. `language` colours it in Markdown.
    pub(crate) fn print(self, title: Option<&str>, language: &str, lines: &[Line]) -> Result<()> {
        if self.markdown {
            return terminal::text(markdown(title, language, lines));
        }
        if let Some(title) = title {
            terminal::line(&[(BOLD.underline(), title)])?;
        }
        lines.iter().try_for_each(|line| {
            terminal::line(&Vec::from_iter(
                line.iter().map(|(style, text)| (*style, &text[..])),
            ))
        })
    }
}

/// All recorded text is inside code, whose backticks it can't match.
fn markdown(title: Option<&str>, language: &str, lines: &[Line]) -> String {
    let one_line = |text: &str| printable(text).replace('\n', "\\n");
    let mut page = String::new();
    if let Some(title) = title.map(one_line) {
        let ticks = ticks_around(&title, 1);
        page += &format!("### {ticks} {title} {ticks}\n\n");
    }
    let mut code = String::new();
    for line in lines {
        code.extend(line.iter().map(|(_, text)| one_line(text)));
        code.push('\n');
    }
    let fence = ticks_around(&code, 3);
    page + &format!("{fence}{language}\n{code}{fence}\n")
}

fn ticks_around(text: &str, fewest: usize) -> String {
    let runs = text.split(|sign| sign != '`').map(str::len);
    "`".repeat(fewest.max(runs.max().unwrap_or(0) + 1))
}

/// The start of `text`, with the count of what is left out.
pub(crate) fn cut(text: &str, most: usize) -> String {
    let count = text.chars().count();
    if count <= most.saturating_add(20) {
        return text.to_owned();
    }
    let start = String::from_iter(text.chars().take(most));
    format!("{start}… ({} more characters)", count - most)
}
