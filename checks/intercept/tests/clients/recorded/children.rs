use replay_runtime::cassette;

use crate::{Result, output, url};

#[cassette(configure = crate::isolated)]
#[test]
fn curl() -> Result {
    assert_eq!(output("curl", &["-sS", &url("curl")])?, "api.test/curl");
    assert_eq!(
        output("curl", &["-sS", "http://192.0.2.1/ip"])?,
        "192.0.2.1/ip"
    );
    Ok(())
}

/// As with musl, which ignores the variable.
#[cassette(configure = crate::isolated)]
#[test]
fn curl_with_a_resolver_that_tries_search_domains_first() -> Result {
    for url in ["https://api.test/search", "http://api.test/search"] {
        assert_eq!(
            output("env", &["-u", "RES_OPTIONS", "curl", "-sS", url])?,
            "api.test/search"
        );
    }
    Ok(())
}

/// The resolver does not know this name, so we must connect where curl meant to.
#[cassette(configure = crate::isolated)]
#[test]
fn curl_with_an_address_of_its_own() -> Result {
    let arguments = [
        "-sS",
        "--resolve",
        "unlisted.test:443:192.0.2.1",
        "https://unlisted.test/",
    ];
    assert_eq!(output("curl", &arguments)?, "unlisted.test/");
    Ok(())
}

#[cassette(configure = crate::isolated)]
#[test]
fn aiohttp_with_libc_and_with_c_ares() -> Result {
    for resolver in ["ThreadedResolver", "AsyncResolver"] {
        let text = output("python3", &["scripts/fetch.py", resolver, &url(resolver)])?;
        assert_eq!(text, format!("api.test/{resolver}"));
    }
    Ok(())
}

#[cassette(configure = crate::isolated)]
#[test]
fn aiohttp_over_a_secure_websocket() -> Result {
    let arguments = [
        "scripts/fetch.py",
        "ThreadedResolver",
        "wss://api.test/socket",
    ];
    assert_eq!(output("python3", &arguments)?, "api.test/socket");
    Ok(())
}

#[cassette(configure = crate::isolated)]
#[test]
fn node() -> Result {
    let script = "fetch(process.argv[1]).then(r => r.text()).then(t => process.stdout.write(t))";
    assert_eq!(
        output("node", &["-e", script, &url("node")])?,
        "api.test/node"
    );
    Ok(())
}

#[cassette(configure = crate::isolated)]
#[test]
fn the_packages_own_program() {
    let mut fetch = assert_cmd::Command::new(env!("CARGO_BIN_EXE_fetch"));
    fetch
        .arg(url("own"))
        .assert()
        .success()
        .stdout("api.test/own");
}

#[cassette(configure = crate::isolated)]
#[test]
fn io_uring_is_refused_as_on_an_old_kernel() -> Result {
    let script = "import ctypes, errno; libc = ctypes.CDLL(None, use_errno=True); \
                  libc.syscall(425, 1, ctypes.create_string_buffer(120)); \
                  print(errno.errorcode[ctypes.get_errno()])";
    assert_eq!(output("python3", &["-c", script])?, "ENOSYS\n");
    Ok(())
}
