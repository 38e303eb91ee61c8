//! An unchanged API records to the same bytes, whatever its servers and clients stamp on each call.

use replay_runtime::Request;

use crate::support::messages::{get, multipart, ok, post};
use crate::support::play::{Call, recorded};
use crate::support::text::assert_omits;
use crate::support::tokens::opaque;

/// The names for which two recordings from nothing differ.
fn noisy(names: &str, call: impl Fn(&str, u64) -> Call) -> Vec<&str> {
    names
        .split_whitespace()
        .filter(|name| recorded([call(name, 1)]).text() != recorded([call(name, 2)]).text())
        .collect()
}

/// The names for which a second recording rewrites the first.
fn rewriting(names: &str, call: impl Fn(&str, u64) -> Call) -> Vec<&str> {
    names
        .split_whitespace()
        .filter(|name| {
            recorded([call(name, 1)])
                .record([call(name, 2)])
                .outcome()
                .saved()
        })
        .collect()
}

fn stamped_response(name: &str, run: u64) -> Call {
    (get("/"), ok("{}").with_header(name, run.to_string()))
}

#[test]
fn ids_timings_and_cdn_headers_never_reach_the_file() {
    let names = "date age request-id x-request-id x-correlation-id x-github-request-id x-amzn-requestid x-amz-request-id \
                 x-amz-id-2 x-amzn-trace-id x-amz-cf-id x-amz-cf-pop x-ms-request-id apim-request-id x-azure-ref \
                 x-cloud-trace-context x-guploader-uploadid x-b3-traceid traceparent cf-ray cf-cache-status x-served-by \
                 x-cache x-cache-hits x-timer via x-vercel-id fly-request-id server-timing x-runtime x-response-time \
                 x-envoy-upstream-service-time openai-processing-ms report-to";
    assert_eq!(noisy(names, stamped_response), [""; 0]);
}

#[test]
fn counters_and_expiry_times_do_not_rewrite_the_file() {
    let names = "expires x-ratelimit-remaining x-ratelimit-reset x-ratelimit-used ratelimit ratelimit-remaining \
                 x-rate-limit-remaining x-ratelimit-remaining-tokens anthropic-ratelimit-requests-reset";
    assert_eq!(rewriting(names, stamped_response), [""; 0]);

    let cookie = |name: &str, run| {
        format!(
            "{name}={}; path=/; expires=Mon, 02-Mar-26 10:0{run}:00 GMT",
            opaque(run)
        )
    };
    assert_eq!(
        rewriting("__cf_bm", |name, run| (
            get("/"),
            ok("{}").with_header("set-cookie", cookie(name, run))
        )),
        [""; 0]
    );
}

#[test]
fn what_a_client_stamps_on_a_request_never_reaches_the_file() {
    let names = "idempotency-key x-request-id traceparent sentry-trace x-amz-date amz-sdk-invocation-id x-ms-date \
                 x-ms-client-request-id date authorization";
    assert_eq!(
        noisy(names, |name, run| (
            post("/", 1).with_header(name, run.to_string()),
            ok("{}")
        )),
        [""; 0]
    );
    let names = "X-Amz-Date X-Amz-Signature oauth_nonce idempotency_key";
    assert_eq!(
        noisy(names, |name, run| (
            get(&format!("/?{name}={run}")),
            ok("{}")
        )),
        [""; 0]
    );
    assert_eq!(
        noisy("boundary", |_, run| (
            multipart(&opaque(run), &[("a", "1")]),
            ok("{}")
        )),
        [""; 0]
    );
    let local = |port| {
        Request::new("http", "GET", format!("http://127.0.0.1:{port}/"))
            .with_header("host", format!("127.0.0.1:{port}"))
    };
    assert_eq!(
        noisy("port", |_, run| (local(40_000 + run), ok("{}"))),
        [""; 0]
    );
}

#[test]
fn a_newer_client_does_not_rewrite_the_file() {
    let names = "user-agent x-stainless-os x-amz-user-agent";
    assert_eq!(
        rewriting(names, |name, run| (
            get("/").with_header(name, run.to_string()),
            ok("{}")
        )),
        [""; 0]
    );
}

#[test]
fn a_new_ignore_takes_its_field_out_of_the_file_at_the_next_recording() {
    let call = (post("/", r#"{"nonce":"f3a91c07","sum":5}"#), ok("{}"));
    let tape = recorded([call.clone()]).with(|b| b.ignore(["$.nonce"]));
    tape.record([call]);
    assert_omits(tape.text(), &["nonce"]);
}
