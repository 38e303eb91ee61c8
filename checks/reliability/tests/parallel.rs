//! 500 tests that make the same requests and get different answers, so that a misrouted call can't
//! pass. Under `cargo test` they share one process.

use std::time::Duration;
use std::{env, fs, thread};

use replay_runtime::http::{self, Middleware, Server};
use replay_runtime::{call, cassette};
use reqwest_middleware::{ClientBuilder, ClientWithMiddleware};
use seq_macro::seq;

async fn exercise(pair: usize, threads: usize) {
    let test = 2 * pair + threads;
    let upstream = env::var("HTTPBIN").expect("HTTPBIN is the URL of an httpbin on loopback");
    let plain = || {
        reqwest::Client::builder()
            .tls_certs_only([])
            .build()
            .unwrap()
    };
    let (client, url): (ClientWithMiddleware, _) = match test % 3 {
        0 => (
            ClientBuilder::new(plain()).with(Middleware::new()).build(),
            upstream,
        ),
        1 => (
            plain().into(),
            Server::start(&upstream).unwrap().url().to_owned(),
        ),
        _ => (http::client().into(), upstream),
    };
    let tasks = [0, 1, 2].map(|task| {
        // This header is no part of the key, and httpbin repeats it.
        let request = client
            .get(format!("{url}/headers?task={task}"))
            .header("x-test", format!("{test}/{task}"));
        tokio::spawn(async move {
            let echo = request.send().await.unwrap().text().await.unwrap();
            assert!(
                echo.contains(&format!("\"{test}/{task}\"")),
                "test {test} got {echo}"
            );
        })
    });
    assert_eq!(
        tokio::task::spawn_blocking(move || call("number", &(), || test))
            .await
            .unwrap(),
        test
    );
    for task in tasks {
        task.await.unwrap();
    }
}

seq!(N in 0..250 {
    #(
        #[cassette(intercept = false)]
        #[tokio::test]
        async fn one_thread_~N() {
            exercise(N, 1).await;
        }

        #[cassette(intercept = false)]
        #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
        async fn two_threads_~N() {
            exercise(N, 2).await;
        }
    )*

    const TESTS: [fn(); 500] = [#(one_thread_~N, two_threads_~N,)*];
});

#[test]
#[ignore = "counts what the process holds, so it must run alone"]
fn no_thread_or_descriptor_is_left_behind() {
    // futures-timer keeps one thread for the whole process.
    let is_timer = |path: &std::path::Path| {
        fs::read(path.join("comm")).is_ok_and(|name| name == b"futures-timer\n")
    };
    let count = |folder| {
        let paths = fs::read_dir(folder).unwrap().flatten().map(|it| it.path());
        paths.filter(|path| !is_timer(path)).count()
    };
    let held = || ["/proc/self/task", "/proc/self/fd"].map(count);
    let before = held();
    thread::scope(|scope| {
        for tests in TESTS.chunks(8) {
            scope.spawn(|| tests.iter().for_each(|test| test()));
        }
    });
    // The kernel lists a thread for a moment after it has been joined.
    for _ in 0..100 {
        if held() != before {
            thread::sleep(Duration::from_millis(50));
        }
    }
    assert_eq!(held(), before, "[threads, descriptors]");
}
