//! Which calls are worth failing.
//!
//! Left out are the calls that a test makes to the application under test, and all but one of the calls
//! that the same code seems to make.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::path::Path;

use replay_runtime::__cli::{LoggedCall, Start};

/// A call that comes before this many different sequels is part of a fixture or of a loop.
const MANY_SEQUELS: usize = 3;
/// Tests that end alike may well do so through different code, so it takes more of those.
const MANY_TESTS: usize = 10;

/// The calls of a test that has had no injection.
pub(super) struct Listed<'a> {
    pub(super) package: &'a Path,
    pub(super) start: &'a Start,
    pub(super) calls: Vec<&'a LoggedCall>,
}

/// Whose call it is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Caller {
    Package,
    /// It goes to the application under test.
    Test,
    /// It goes to a server of the test's own, which may or may not be that application.
    Either,
}

/// What is known of one call.
#[derive(Clone, Copy)]
pub(super) struct Choice {
    pub(super) caller: Caller,
    /// Another call stands for it.
    pub(super) is_repeat: bool,
}

/// One choice for each call of each test.
pub(super) fn choose(tests: &[Listed<'_>]) -> Vec<Vec<Choice>> {
    let routes = Routes::of(tests);
    let choice = |test, call| Choice {
        caller: routes.caller(test, call),
        is_repeat: false,
    };
    let of_test = |test| Vec::from_iter(Listed::each(test).map(|call| choice(test, call)));
    let mut choices = Vec::from_iter(tests.iter().map(of_test));
    for group in groups(tests) {
        let sequels: HashSet<_> = group.iter().map(|own| own.sequel).collect();
        if sequels.len() >= MANY_SEQUELS || group.len() >= MANY_TESTS {
            // The shortest test is the quickest, and has the least to notice a failure by.
            let kept = group.iter().min_by_key(|own| tests[own.test].calls.len());
            for other in group.iter().filter(|own| Some(*own) != kept) {
                choices[other.test][other.call].is_repeat = true;
            }
        }
    }
    choices
}

/// A call among those that are alike.
#[derive(PartialEq)]
struct Member {
    test: usize,
    call: usize,
    /// A hash of the calls after it.
    sequel: u64,
}

/// The calls that are alike, come after calls that are, and are judged by the same settings.
fn groups(tests: &[Listed<'_>]) -> impl Iterator<Item = Vec<Member>> {
    let hasher = RandomState::new();
    let mut groups = HashMap::<_, Vec<Member>>::new();
    for (position, test) in tests.iter().enumerate() {
        let mut sequel = 0;
        // The route on which each of the test's servers is answering. Such a call is logged as it ends.
        let mut routes = HashMap::new();
        for (index, call) in test.calls.iter().enumerate().rev() {
            let before = index.checked_sub(1).map(|own| &test.calls[own].likeness);
            let route = routes.get(&call.during).copied();
            let place = (before, route, index + 1 == test.calls.len());
            let settings = (
                test.package,
                &test.start.accept_findings,
                test.start.expects_panic,
            );
            if !call.likeness.is_empty() {
                let key = (
                    &call.likeness,
                    &call.injections,
                    call.has_failed,
                    place,
                    settings,
                );
                groups.entry(key).or_default().push(Member {
                    test: position,
                    call: index,
                    sequel,
                });
            }
            if call.server.is_some() {
                routes.insert(call.server, &call.title);
            }
            sequel = hasher.hash_one((sequel, &call.likeness));
        }
    }
    Vec::from_iter(groups.into_values()).into_iter()
}

/// What the calls to the tests' own servers have shown, by package and title.
#[derive(Default)]
struct Routes<'a> {
    /// Those of a server that makes calls itself.
    of_applications: HashSet<(&'a Path, &'a str)>,
    /// Those that such a server has called.
    of_mocks: HashSet<(&'a Path, &'a str)>,
}

impl<'a> Routes<'a> {
    fn of(tests: &[Listed<'a>]) -> Self {
        let mut routes = Self::default();
        for test in tests {
            for call in test.each().filter(|call| call.server.is_some()) {
                if test.is_application(call.server) {
                    routes.of_applications.insert((test.package, &call.title));
                } else if call.during.is_some() {
                    routes.of_mocks.insert((test.package, &call.title));
                }
            }
        }
        routes
    }

    fn caller(&self, test: &Listed<'a>, call: &LoggedCall) -> Caller {
        let has_route_among = |routes: &HashSet<(&Path, &str)>| {
            let mut same_server = test.each().filter(|own| own.server == call.server);
            same_server.any(|own| routes.contains(&(test.package, &own.title)))
        };
        if call.server.is_none() || call.during.is_some() {
            Caller::Package
        } else if test.is_application(call.server) {
            Caller::Test
        } else if has_route_among(&self.of_mocks) {
            Caller::Package
        } else if has_route_among(&self.of_applications) {
            Caller::Test
        } else if self.of_applications.iter().any(|own| own.0 == test.package) {
            Caller::Either
        } else {
            Caller::Package
        }
    }
}

impl<'a> Listed<'a> {
    fn each(&self) -> impl Iterator<Item = &'a LoggedCall> {
        self.calls.iter().copied()
    }

    fn is_application(&self, server: Option<u16>) -> bool {
        self.each().any(|call| call.during == server)
    }
}
