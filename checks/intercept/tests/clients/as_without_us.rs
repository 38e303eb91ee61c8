//! What a client sees of names, routes and certificates. Each check runs as a plain test too, so
//! what it expects is what it sees without us.

use std::io::ErrorKind;
use std::net::{TcpListener, TcpStream, ToSocketAddrs};
use std::os::unix::thread::JoinHandleExt;
use std::thread;
use std::time::Duration;

use replay_runtime::cassette;

use crate::{Result, output};

fn names() -> Result {
    let failure = |name: &str| (name, 80).to_socket_addrs().unwrap_err().to_string();
    assert!(("api.test", 80).to_socket_addrs().is_ok());
    assert!(failure("unlisted.test").ends_with("Name or service not known"));
    assert!(failure("broken.test").ends_with("Temporary failure in name resolution"));
    assert!(failure("bare.test").ends_with("No address associated with hostname"));
    Ok(())
}

fn connections() -> Result {
    let failure = |address: &str| TcpStream::connect(address).unwrap_err().kind();
    assert_eq!(failure("api.test:81"), ErrorKind::ConnectionRefused);
    assert_eq!(failure("203.0.113.1:80"), ErrorKind::NetworkUnreachable);
    TcpStream::connect("mail.test:2525")?;
    for url in [
        "http://api.test:81",
        "http://unlisted.test",
        "https://other.test",
    ] {
        assert!(
            reqwest::blocking::get(url).unwrap_err().is_connect(),
            "{url}"
        );
    }
    Ok(())
}

fn records() -> Result {
    let expected =
        "[('api.test', 80), ('api.test', 443)]\n['a200', 'b200', 'c200']\nns.db.test 7\nTrue\n";
    assert_eq!(
        output("python3", &["-W", "ignore", "scripts/records.py"])?,
        expected
    );
    Ok(())
}

/// The hosts file has this name, and the client sends none.
fn a_name_in_the_hosts_file() -> Result {
    let client = reqwest::blocking::Client::builder()
        .tls_sni(false)
        .build()?;
    assert_eq!(
        client.get("https://hosted.test/").send()?.text()?,
        "hosted.test/"
    );
    Ok(())
}

/// No socket listens there: a rule of the firewall leads on to the web server, as with nerdctl.
fn a_published_port() -> Result {
    let text = reqwest::blocking::get("http://127.0.0.1:8080/")?.text()?;
    assert_eq!(text, "127.0.0.1:8080/");
    Ok(())
}

/// A profiler's timer sends such signals. None may fail a call, or have it made twice.
fn signals_that_restart_nothing() -> Result {
    extern "C" fn ignore(_: libc::c_int) {}
    // SAFETY: zeroes are a valid `sigaction` with no flags, and the handler does nothing.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = ignore as *const () as usize;
        libc::sigaction(libc::SIGALRM, &action, std::ptr::null_mut());
    }
    let worker = thread::spawn(|| -> std::io::Result<()> {
        for _ in 0..200 {
            let listener = TcpListener::bind("127.0.0.1:0")?;
            let _client = TcpStream::connect(listener.local_addr()?)?;
            listener.accept()?;
            listener.set_nonblocking(true)?;
            assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
        }
        Ok(())
    });
    while !worker.is_finished() {
        // SAFETY: the thread has not been joined, so its id is still valid.
        unsafe { libc::pthread_kill(worker.as_pthread_t(), libc::SIGALRM) };
        thread::sleep(Duration::from_micros(200));
    }
    Ok(worker.join().unwrap()?)
}

macro_rules! both_ways {
    ($($check:ident),*) => {
        mod plain {$(
            #[test]
            fn $check() -> crate::Result {
                crate::assert_isolated();
                super::$check()
            }
        )*}

        mod recorded {$(
            #[super::cassette(configure = crate::isolated)]
            #[test]
            fn $check() -> crate::Result {
                super::$check()
            }
        )*}
    };
}

both_ways!(
    names,
    connections,
    records,
    a_name_in_the_hosts_file,
    a_published_port,
    signals_that_restart_nothing
);
