//! Asking one question on a terminal.

use std::io::{self, IsTerminal};

use console::{Key, Term};

use super::questions::{Answer, Question};
use crate::failure::Result;
use crate::output::page::Layout;
use crate::output::terminal::{self, BOLD, DIM, PLAIN};

/// Each key, what it does, and its answer.
const KEYS: [(char, &str, Answer); 4] = [
    ('a', "accept", Answer::Accept),
    ('r', "reject", Answer::Reject),
    ('l', "go live and record again", Answer::Record),
    ('s', "skip", Answer::Skip),
];

pub(crate) fn is_there() -> bool {
    io::stdin().is_terminal() && io::stdout().is_terminal()
}

/// `None` if the user wants no more questions.
pub(crate) fn ask(question: &Question) -> Result<Option<Answer>> {
    let offered = Vec::from_iter(KEYS.iter().filter(|(.., answer)| question.takes(*answer)));
    let keys = offered.iter().map(|(key, meaning, _)| (*key, *meaning));
    let keys = Vec::from_iter(
        keys.chain([('d', "details"), ('q', "quit")])
            .map(|(key, meaning)| (format!("  {key} "), meaning)),
    );
    let prompt = Vec::from_iter(
        keys.iter()
            .flat_map(|(key, meaning)| [(BOLD, &key[..]), (PLAIN, *meaning)]),
    );
    terminal::line(&prompt)?;
    loop {
        let pressed = match Term::stdout().read_key() {
            Ok(Key::Char('q' | 'Q' | '\u{4}') | Key::Escape) | Err(_) => return Ok(None),
            Ok(Key::Char(pressed)) => pressed.to_ascii_lowercase(),
            Ok(_) => continue,
        };
        if let Some((_, meaning, answer)) = offered.iter().find(|(key, ..)| *key == pressed) {
            terminal::line(&[(DIM, &format!("  → {meaning}"))])?;
            return Ok(Some(*answer));
        }
        if pressed == 'd' {
            Layout::default().print(None, "", &question.details)?;
            terminal::line(&prompt)?;
        }
    }
}
