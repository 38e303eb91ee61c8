//! The tests of `intercept` that need its system call filter.
//!
//! Rust's own harness can't skip a test at run time. This one reports them as ignored on a system
//! that has no filter. A new test must be added to the list in `main`.

mod addresses;
mod blocking;
#[path = "../../workflow/child.rs"]
#[allow(dead_code, reason = "each test binary uses its own part")]
mod child;
mod clients;
#[path = "../../postgres/fake.rs"]
#[allow(dead_code, reason = "each test binary uses its own part")]
mod fake_postgres;
mod names;
#[path = "../package.rs"]
mod package;
mod postgres;
mod protocols;
mod redis;
mod subjects;
#[path = "../../support/mod.rs"]
mod support;
#[cfg(unix)]
mod unix;

use libtest_mimic::{Arguments, Trial};

/// A test for each call, named after it.
macro_rules! trials {
    ($($call:expr),* $(,)?) => {
        vec![$(Trial::test(stringify!($call).replace('\n', " ").replace("()", ""), || {
            $call;
            Ok(())
        })),*]
    };
}

fn main() {
    const UNKNOWN: &str = "speaks a protocol that can't be recorded";
    #[cfg_attr(not(unix), allow(unused_mut))]
    let mut tests = trials![
        postgres::a_client_that_demands_verified_tls_logs_in_only_to_a_trusted_server(),
        addresses::a_datagram_is_blocked_however_it_is_addressed("sendto"),
        addresses::a_datagram_is_blocked_however_it_is_addressed("sendmsg"),
        addresses::a_datagram_is_blocked_however_it_is_addressed("sendmmsg"),
        addresses::pass_through_takes_any_spelling_of_its_address(),
        addresses::connecting_to_an_unspecified_address_only_disconnects(),
        blocking::a_connection_is_blocked_in_every_mode("ping ", UNKNOWN),
        // The test ends at once after this write.
        blocking::a_connection_is_blocked_in_every_mode("write ", UNKNOWN),
        blocking::a_connection_is_blocked_in_every_mode("child ping ", UNKNOWN),
        blocking::a_connection_is_blocked_in_every_mode(
            "distrust https://",
            "rustls-tls-native-roots"
        ),
        blocking::a_client_that_waits_for_a_greeting_is_not_left_hanging(),
        blocking::a_datagram_is_blocked_in_every_mode("udp"),
        blocking::a_datagram_is_blocked_in_every_mode("connected-udp"),
        blocking::a_datagram_is_blocked_in_every_mode("child udp"),
        blocking::connecting_a_udp_socket_only_to_learn_a_route_is_no_fault(),
        clients::a_tests_own_clients_threads_and_children_are_recorded(),
        clients::a_service_that_speaks_only_http2_is_recorded(),
        names::each_name_gets_one_loopback_address(),
        names::a_call_to_a_names_address_is_a_call_to_that_name(),
        names::a_query_for_anything_but_an_address_is_blocked(),
        protocols::a_websocket_is_recorded(),
        redis::redis_is_recorded_without_its_address_or_its_password(),
    ];
    #[cfg(unix)]
    tests.extend(trials![
        unix::http_is_recorded_and_replay_reaches_nobody(""),
        unix::http_is_recorded_and_replay_reaches_nobody("child "),
        unix::a_call_that_was_not_recorded_is_not_made(),
        unix::postgres_is_recorded(),
        unix::a_datagram_is_blocked(),
        unix::the_tests_own_socket_and_a_missing_one_are_left_alone(),
    ]);
    let subjects = trials![
        subjects::script::in_a_cassette(),
        subjects::script::as_a_program(),
    ];

    let is_skipped = !package::has_filter();
    let tests = tests
        .into_iter()
        .map(|test| test.with_ignored_flag(is_skipped));
    let subjects = subjects
        .into_iter()
        .map(|test| test.with_ignored_flag(true));
    libtest_mimic::run(&Arguments::from_args(), tests.chain(subjects).collect()).exit();
}
