//! The tests of `intercept` that need more than proxy variables. Most run twice: with the system
//! call filter, and with the hooks that take its place.
//!
//! Rust's own harness can't skip a test at run time. This one reports a test as ignored on a system
//! that lacks its back end. A new test must be added to a list in this file.

mod addresses;
mod blocking;
#[path = "../../workflow/child.rs"]
#[allow(dead_code, reason = "each test binary uses its own part")]
mod child;
mod clients;
mod differences;
#[path = "../../postgres/fake.rs"]
#[allow(dead_code, reason = "each test binary uses its own part")]
mod fake_postgres;
mod frozen;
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
macro_rules! tests {
    ($($call:expr),* $(,)?) => {
        vec![$((stringify!($call).replace('\n', " ").replace("()", ""), (|| $call) as fn())),*]
    };
}

type Tests = Vec<(String, fn())>;

const UNKNOWN: &str = "speaks a protocol that can't be recorded";

fn for_either_back_end() -> Tests {
    #[cfg_attr(not(unix), allow(unused_mut))]
    let mut tests = tests![
        blocking::a_connection_is_blocked_in_every_mode("ping ", UNKNOWN),
        // The test ends at once after this write.
        blocking::a_connection_is_blocked_in_every_mode("write ", UNKNOWN),
        blocking::a_client_that_does_not_trust_us_is_told_what_to_do(),
        blocking::a_client_that_waits_for_a_greeting_is_not_left_hanging(),
        blocking::a_datagram_is_blocked_in_every_mode("udp"),
        blocking::a_datagram_is_blocked_in_every_mode("connected-udp"),
        blocking::connecting_a_udp_socket_only_to_learn_a_route_is_no_fault(),
        clients::a_tests_own_clients_threads_and_children_are_recorded(),
        clients::a_service_that_speaks_only_http2_is_recorded(),
        differences::a_closed_port(),
        differences::a_server_that_is_only_checked_for(),
        differences::a_server_that_never_takes_the_connection(),
        differences::a_server_that_goes_away(),
        differences::bad_certificates(),
        differences::handshakes_that_fail(),
        differences::a_server_that_wants_a_client_certificate(),
        differences::a_server_that_speaks_only_http2(),
        differences::the_real_server_gets_one_connection_for_each(),
        postgres::a_client_that_demands_verified_tls_logs_in_only_to_a_trusted_server(),
        postgres::a_client_may_start_with_the_handshake(),
        postgres::a_client_that_drops_tls_fails_unless_its_machine_has_turned_that_off(),
        redis::a_redis_client_that_drops_tls_fails_unless_its_machine_has_turned_that_off(),
        frozen::handshakes_fail_as_they_did(),
        protocols::a_websocket_is_recorded(),
        redis::redis_is_recorded_without_its_address_or_its_password(),
        redis::health_checks_are_as_without_us(),
    ];
    #[cfg(unix)]
    tests.extend(tests![
        unix::http_is_recorded_and_replay_reaches_nobody(""),
        unix::a_call_that_was_not_recorded_is_not_made(),
        unix::postgres_is_recorded(),
        frozen::a_client_needs_the_tls_that_it_had(),
        unix::a_datagram_is_blocked(),
        unix::the_tests_own_socket_and_a_missing_one_are_left_alone(),
    ]);
    tests
}

fn for_the_filter() -> Tests {
    #[cfg_attr(not(unix), allow(unused_mut))]
    let mut tests = tests![
        addresses::a_datagram_is_blocked_however_it_is_addressed("sendto"),
        addresses::a_datagram_is_blocked_however_it_is_addressed("sendmsg"),
        addresses::a_datagram_is_blocked_however_it_is_addressed("sendmmsg"),
        addresses::pass_through_takes_any_spelling_of_its_address(),
        addresses::connecting_to_an_unspecified_address_only_disconnects(),
        blocking::a_connection_is_blocked_in_every_mode("child ping ", UNKNOWN),
        blocking::a_datagram_is_blocked_in_every_mode("child udp"),
        differences::a_connection_may_be_idle_for_long(),
        frozen::names_have_the_records_that_they_had(),
        names::each_name_gets_one_loopback_address(),
        names::a_call_to_a_names_address_is_a_call_to_that_name(),
        names::a_query_for_other_records_must_have_been_recorded(),
        names::a_name_that_did_not_exist_does_not_in_replay(),
    ];
    #[cfg(unix)]
    tests.extend(tests![unix::http_is_recorded_and_replay_reaches_nobody(
        "child "
    )]);
    tests
}

fn with_hooks(test: fn()) {
    #[cfg(target_os = "linux")]
    package::refusing_the_filter(test);
    #[cfg(not(target_os = "linux"))]
    test();
}

fn main() {
    let mut trials = Vec::new();
    let mut add = |prefix: &str, tests: Tests, can_run: bool, run: fn(fn())| {
        for (name, test) in tests {
            let trial = Trial::test(format!("{prefix}{name}"), move || {
                run(test);
                Ok(())
            });
            trials.push(trial.with_ignored_flag(!can_run));
        }
    };
    let has_hooks = cfg!(any(all(unix, target_env = "gnu"), target_os = "macos"));
    add(
        "filter::",
        for_either_back_end(),
        package::has_filter(),
        |test| test(),
    );
    add(
        "filter::",
        for_the_filter(),
        package::has_filter(),
        |test| test(),
    );
    add("hooks::", for_either_back_end(), has_hooks, with_hooks);
    let subjects = tests![
        subjects::script::in_a_cassette(),
        subjects::script::as_a_program()
    ];
    add("", subjects, false, |test| test());
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}
