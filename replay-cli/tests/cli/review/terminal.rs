//! The questions, on a pseudo-terminal.

use std::fs::File;
use std::io::{Read, Write};
use std::process::Child;

use rustix::fs::{Mode, OFlags};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};

use super::changed::EDITED;
use super::suite::Suite;

const PROMPT_END: &str = "quit";

/// A review, and the side of its terminal at which a person would sit.
struct Terminal {
    review: Child,
    side: File,
}

impl Terminal {
    fn start(suite: &Suite) -> Self {
        let side = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
        grantpt(&side).and_then(|()| unlockpt(&side)).unwrap();
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let own = rustix::fs::open(ptsname(&side, []).unwrap(), flags, Mode::empty()).unwrap();
        let mut command = suite.review_command("");
        command
            .stdin(own.try_clone().unwrap())
            .stdout(own.try_clone().unwrap())
            .stderr(own);
        Self {
            review: command.env("NO_COLOR", "1").spawn().unwrap(),
            side: side.into(),
        }
    }

    /// What is shown up to the next prompt, or up to the end.
    fn screen(&mut self) -> String {
        let (mut shown, mut byte) = (Vec::new(), [0]);
        while !shown.ends_with(PROMPT_END.as_bytes()) && self.side.read_exact(&mut byte).is_ok() {
            shown.extend(byte);
        }
        String::from_utf8(shown).unwrap()
    }

    /// Waits for a question that says `text`, and presses `keys`.
    #[track_caller]
    fn answer(&mut self, text: &str, keys: &str) -> &mut Self {
        let screen = self.screen();
        assert!(
            screen.contains(text) && screen.ends_with(PROMPT_END),
            "{screen}"
        );
        self.side.write_all(keys.as_bytes()).unwrap();
        self
    }

    #[track_caller]
    fn ends(&mut self, text: &str, code: i32) {
        let screen = self.screen();
        assert!(
            screen.contains(text) && !screen.ends_with(PROMPT_END),
            "{screen}"
        );
        assert_eq!(self.review.wait().unwrap().code(), Some(code), "{screen}");
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.review.kill();
        let _ = self.review.wait();
    }
}

#[test]
fn one_key_accepts_an_edit_and_a_rejected_one_holds_back_only_its_cassette() {
    let mut suite = Suite::recorded("chat");
    suite
        .set("PROMPT", EDITED)
        .set("DOGS", " In \u{1b}[2JFrench.");
    Terminal::start(&suite)
        .answer("{+Never lie. +}", "xd")
        .answer("owls.json", "a")
        .answer(r"In \u{1b}[2JFrench.", "r")
        .ends("accepted: 2 cassettes", 0);
    assert_eq!(
        ["cats", "dogs", "owls"].map(|name| suite.marks(name)),
        [2, 0, 2]
    );
    assert_eq!(suite.live_calls(), [""; 0]);
}

#[test]
fn only_the_chosen_test_is_recorded_again() {
    let mut suite = Suite::recorded("chat");
    suite.set("PROMPT", EDITED).set("DOGS", " In French.");
    Terminal::start(&suite)
        .answer("[1/2]", "s")
        .answer("[2/2]", "l")
        .ends("recorded tests/cassettes/dogs.json", 1);
    let calls = suite.live_calls();
    assert!(
        calls.len() == 2 && calls.iter().all(|own| own.contains("dogs")),
        "{calls:?}"
    );
    assert!(
        !suite
            .project
            .read("tests/cassettes/cats.json")
            .contains("Never lie")
    );
}

#[test]
fn quitting_changes_nothing_that_was_not_decided() {
    let mut suite = Suite::recorded("chat_cats");
    let before = suite.files("");
    suite.set("PROMPT", EDITED);
    Terminal::start(&suite)
        .answer("[1/1]", "q")
        .ends("left undecided", 1);
    assert_eq!(suite.files(""), before);
}

#[test]
fn a_cassette_that_is_edited_meanwhile_stays() {
    let mut suite = Suite::recorded("chat_cats");
    suite.set("PROMPT", EDITED);
    let mut terminal = Terminal::start(&suite);
    terminal.answer("[1/1]", "d");
    suite
        .project
        .edit("tests/cassettes/cats.json", "This ", "That ");
    terminal
        .answer("", "a")
        .ends("has changed during the review", 1);
    assert_eq!(suite.marks("cats"), 0);
}

#[test]
fn a_new_test_can_be_recorded_and_if_that_fails_its_recording_accepted() {
    let mut suite = Suite::of("script");
    suite.set("STEPS", "POST /chat a; panic");
    Terminal::start(&suite)
        .answer("no cassette to replay", "al")
        .ends("was not recorded", 1);
    Terminal::start(&suite)
        .answer("This is answer 1.", "a")
        .ends("accepted: 1", 0);
    suite.set("STEPS", "POST /chat a").test("").exits(0);
    assert_eq!(suite.live_calls(), ["POST /chat a"]);
}
