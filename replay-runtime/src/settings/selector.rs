//! Selectors: `header:NAME`, `query:NAME`, `path`, and body paths such as `$.items[*].id`.
//!
//! The syntax is checked by `const` functions, so that `#[cassette]` refuses a bad selector at
//! compile time.

use crate::exchange::{Error, ErrorKind, shorten};
use crate::syntax::path::PathStep;

/// One bit of a `u64` for each place in a selector.
const MAX_SEGMENTS: usize = 63;

/// The selectors of one setting.
#[derive(Clone, Default)]
pub(crate) struct Selectors {
    headers: Vec<String>,
    queries: Vec<String>,
    bodies: Vec<Vec<Segment<Vec<u8>>>>,
    pub(crate) has_path: bool,
}

#[derive(Clone, Copy)]
struct Segment<Name> {
    test: Test<Name>,
    at_any_depth: bool,
}

#[derive(Clone, Copy)]
enum Test<Name> {
    Key(Name),
    Index(usize),
    Any,
}

/// How a body path stands to a set of selectors.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reach {
    Outside,
    /// Something below it may be selected.
    OnTheWay,
    /// It, or a value around it, is selected.
    Selected,
}

impl Selectors {
    pub(crate) fn parse(option: &str, texts: &[String]) -> Result<Self, Error> {
        let mut selectors = Self::default();
        for text in texts {
            if let Some(problem) = problem(option, text) {
                return Err(Error::new(
                    ErrorKind::Settings,
                    format!("`{option}` has `{}`: {problem}", shorten(text, 80)),
                ));
            }
            match (text.split_once(':'), text.as_bytes()) {
                (_, [b'$', rest @ ..]) => selectors.bodies.push(segments(rest)),
                (Some(("header", name)), _) => {
                    selectors.headers.push(name.trim().to_ascii_lowercase())
                }
                (Some((_, name)), _) => selectors.queries.push(name.trim().to_owned()),
                (None, _) => selectors.has_path = true,
            }
        }
        Ok(selectors)
    }

    pub(crate) fn headers(&self) -> &[String] {
        &self.headers
    }

    pub(crate) fn has_header(&self, name: &str) -> bool {
        !self.headers.is_empty() && self.headers.iter().any(|own| own == name)
    }

    pub(crate) fn has_query(&self, name: &[u8]) -> bool {
        !self.queries.is_empty() && self.queries.iter().any(|own| own.as_bytes() == name)
    }

    pub(crate) fn reach_bodies(&self) -> bool {
        !self.bodies.is_empty()
    }

    pub(crate) fn select(&self, path: &[PathStep<'_>]) -> bool {
        self.reach_bodies() && self.reach(path) == Reach::Selected
    }

    /// Whether a body selector ends in this name, for text in which a field has no path.
    pub(crate) fn ends_in(&self, name: &[u8], only_at_any_depth: bool) -> bool {
        let mut ends = self.bodies.iter().filter_map(|segments| segments.last());
        ends.any(|end| {
            (end.at_any_depth || !only_at_any_depth)
                && matches!(&end.test, Test::Key(key) if key == name)
        })
    }

    /// Whether a selector spells out the way through this value, rather than searching below it
    /// with `..`.
    pub(crate) fn leads_through(&self, path: &[PathStep<'_>]) -> bool {
        self.bodies.iter().any(|segments| {
            segments.len() > path.len()
                && segments
                    .iter()
                    .zip(path)
                    .all(|(segment, step)| segment.test.passes(step))
        })
    }

    /// Whether a selector ends at this very value, and not at one around it.
    pub(crate) fn select_exactly(&self, path: &[PathStep<'_>]) -> bool {
        self.bodies.iter().any(|segments| {
            let states =
                (0..path.len()).fold(1, |states, depth| advance_at(segments, states, path, depth));
            states & (1 << segments.len()) != 0
        })
    }

    pub(crate) fn reach(&self, path: &[PathStep<'_>]) -> Reach {
        let mut reach = Reach::Outside;
        for segments in &self.bodies {
            // Bit `n` is set while the path so far can have matched `n` segments.
            let mut states = 1_u64;
            let whole = 1 << segments.len();
            for depth in 0..path.len() {
                states = (states & whole) | advance_at(segments, states, path, depth);
            }
            if states & whole != 0 {
                return Reach::Selected;
            } else if states != 0 {
                reach = Reach::OnTheWay;
            }
        }
        reach
    }
}

/// With no schema, a protobuf field is a list only while it has several values. So a selector may
/// have the step into that list, or not.
fn advance_at(
    segments: &[Segment<Vec<u8>>],
    states: u64,
    path: &[PathStep<'_>],
    depth: usize,
) -> u64 {
    let next = advance(segments, states, &path[depth]);
    match (&path[depth], path.get(depth + 1)) {
        (PathStep::Index(_), _) if depth > 0 && path[depth - 1].is_numbered() => next | states,
        (_, Some(PathStep::Index(_))) => next,
        (step, _) if !step.is_numbered() => next,
        (_, Some(_)) => next | advance(segments, next, &PathStep::Index(0)),
        // It may be the list itself, which `[0]` must not select.
        (_, None) => next | advance(segments, next, &PathStep::Index(usize::MAX)),
    }
}

/// The states that one more step of a path leads to. Bit `n` means that `n` segments have matched.
fn advance(segments: &[Segment<Vec<u8>>], states: u64, step: &PathStep<'_>) -> u64 {
    let mut next = 0;
    for (matched, segment) in segments.iter().enumerate() {
        let state = states & (1 << matched);
        if segment.at_any_depth {
            next |= state;
        }
        if state != 0 && segment.test.passes(step) {
            next |= state << 1;
        }
    }
    next
}

impl Test<Vec<u8>> {
    fn passes(&self, step: &PathStep<'_>) -> bool {
        match (self, step) {
            (Self::Key(name), _) => step.has_name(name),
            (Self::Index(own), PathStep::Index(index)) => own == index,
            (test, _) => matches!(test, Self::Any),
        }
    }
}

fn segments(mut text: &[u8]) -> Vec<Segment<Vec<u8>>> {
    let mut all = Vec::new();
    while let Some((Segment { test, at_any_depth }, rest)) = segment(text) {
        let test = match test {
            Test::Key(name) => Test::Key(name.to_vec()),
            Test::Index(index) => Test::Index(index),
            Test::Any => Test::Any,
        };
        all.push(Segment { test, at_any_depth });
        text = rest;
    }
    all
}

/// Fails the build if `selector` is not valid for `option`.
#[track_caller]
pub const fn check_selector(option: &str, selector: &str) {
    if let Some(problem) = problem(option, selector) {
        panic!("{}", problem);
    }
}

const fn problem(option: &str, selector: &str) -> Option<&'static str> {
    match (selector.as_bytes(), option.as_bytes()) {
        ([b'q', b'u', b'e', b'r', b'y', b':', ..], b"drop" | b"keep" | b"volatile") => {
            Some("this setting selects response fields, and a response has no query")
        }
        ([b'h', b'e', b'a', b'd', b'e', b'r', b':', ..], b"unordered") => {
            Some("this setting selects arrays and repeated parameters, and not headers")
        }
        (
            [b'q', b'u', b'e', b'r', b'y', b':', _, ..]
            | [b'h', b'e', b'a', b'd', b'e', b'r', b':', _, ..],
            _,
        ) => None,
        (b"path", b"public") | (b"uuid" | b"time" | b"port", b"generated") => None,
        ([b'$', rest @ ..], _) => {
            let mut rest = rest;
            let mut count = 0;
            while let Some((_, after)) = segment(rest) {
                rest = after;
                count += 1;
            }
            match rest {
                [] if count <= MAX_SEGMENTS => None,
                [] => Some("a body path has at most 63 steps"),
                _ => Some(
                    "a body path is `$` and then `.name`, `..name`, `.*`, `[0]`, `[*]` or \
                     `['any name']`",
                ),
            }
        }
        (_, b"generated") => Some(
            "an item is `uuid`, `time`, `port`, `header:NAME`, `query:NAME`, or a body path such as \
             `$.order.id`",
        ),
        _ => Some(
            "a selector is `header:NAME`, `query:NAME`, or a body path such as \
             `$.items[*].id` or `$..token`",
        ),
    }
}

/// The segment that `text` starts with, and what follows it.
const fn segment(text: &[u8]) -> Option<(Segment<&[u8]>, &[u8])> {
    let (at_any_depth, is_dotted, text) = match text {
        [b'.', b'.', rest @ ..] => (true, true, rest),
        [b'.', rest @ ..] => (false, true, rest),
        _ => (false, false, text),
    };
    let (test, rest) = match text {
        [b'[', b'*', b']', rest @ ..] => (Test::Any, rest),
        [b'[', quote @ (b'\'' | b'"'), rest @ ..] => match split_before(rest, &[*quote]) {
            (name, [_, b']', rest @ ..]) => (Test::Key(name), rest),
            _ => return None,
        },
        [b'[', rest @ ..] => match split_before(rest, b"]") {
            (digits, [_, rest @ ..]) => match str::from_utf8(digits) {
                Ok(digits) => match usize::from_str_radix(digits, 10) {
                    Ok(index) => (Test::Index(index), rest),
                    Err(_) => return None,
                },
                Err(_) => return None,
            },
            _ => return None,
        },
        _ if !is_dotted => return None,
        _ => match split_before(text, b".[] ,") {
            ([], _) => return None,
            (b"*", rest) => (Test::Any, rest),
            (name, rest) => (Test::Key(name), rest),
        },
    };
    Some((Segment { test, at_any_depth }, rest))
}

const fn split_before<'a>(text: &'a [u8], stops: &[u8]) -> (&'a [u8], &'a [u8]) {
    let mut at = 0;
    while at < text.len() {
        let mut stop = 0;
        while stop < stops.len() {
            if text[at] == stops[stop] {
                return text.split_at(at);
            }
            stop += 1;
        }
        at += 1;
    }
    (text, &[])
}
