//! How `exec` intercepts. This has a harness of its own, which reports it as ignored on a system
//! that has no system call filter.

#[path = "cli/support/mod.rs"]
#[allow(dead_code, reason = "the other tests use the rest")]
mod support;

use libtest_mimic::{Arguments, Trial};

fn main() {
    let name = "intercept_catches_a_program_that_ignores_the_proxy_variables";
    #[cfg(target_os = "linux")]
    let test = Trial::test(name, || {
        catch_bash();
        Ok(())
    })
    .with_ignored_flag(replay_seccomp::Filter::probe().is_err());
    #[cfg(not(target_os = "linux"))]
    let test = Trial::test(name, || Err("it needs Linux".into())).with_ignored_flag(true);
    libtest_mimic::run(&Arguments::from_args(), vec![test]).exit();
}

/// bash opens a socket itself for `/dev/tcp`, and knows nothing of proxies.
#[cfg(target_os = "linux")]
fn catch_bash() {
    use self::support::network::Upstream;
    use self::support::{Project, Ran};
    let project = Project::new();
    let upstream = Upstream::start("[1]");
    let address = upstream.url.trim_start_matches("http://");
    let run = |mode: &str, flags: &str, request: &str| {
        let socket = address.replace(':', "/");
        let script = format!("exec 3<>/dev/tcp/{socket}; printf '{request}' >&3; cat <&3; true");
        let mut command = project.command(&format!("exec api.json {flags} -- bash -c"));
        Ran::from(command.arg(script).env("RECORD", mode).output().unwrap())
    };
    let request = "GET /items HTTP/1.0\\r\\n\\r\\n";
    run("1", "", request).exits(0);
    assert!(run("", "", request).exits(0).stdout.ends_with("[1]"));
    run("", "", "EHLO me\\r\\n").exits(1).says("blocked");
    project.write("cassette.toml", "intercept = false");
    assert!(run("", "--intercept", request).stdout.ends_with("[1]"));
    assert_eq!(upstream.calls(), 1);

    // A call that gets past the proxy leaves its entry unused.
    run("", "", request).exits(1).says("unused");
    assert_eq!(upstream.calls(), 2);
    project.write("cassette.toml", "");
    run("", "--no-intercept", request).exits(1);
    assert_eq!(upstream.calls(), 3);
}
