//! Intercepted tests of every shape.

use std::io::{self, Write};
use std::process::{self, Command};
use std::sync::{LazyLock, Mutex};
use std::time::Duration;
use std::{env, fs, thread};

use replay_runtime::cassette;
use serial_test::serial;

fn upstream(path: &str) -> String {
    env::var("UPSTREAM").unwrap() + path
}

mod passing {
    use super::*;

    #[cassette]
    #[test]
    #[ignore = "run in a child process"]
    fn prints() {
        println!("to stdout");
        eprintln!("to stderr");
        print!("with no line end");
    }

    #[cassette]
    #[test]
    #[should_panic(expected = "the expected one")]
    #[ignore = "run in a child process"]
    fn panics_as_expected() {
        panic!("this is\nthe expected one");
    }

    #[cassette]
    #[test]
    #[ignore = "run in a child process"]
    fn r#match() -> io::Result<()> {
        Ok(())
    }

    #[cassette]
    #[rstest::rstest]
    #[case(1)]
    #[case::named(2)]
    #[timeout(Duration::from_secs(600))]
    #[ignore = "run in a child process"]
    fn rstest_case(#[case] number: u8) {
        let url = upstream(&format!("/{number}"));
        let path = reqwest::blocking::get(url).unwrap().text().unwrap();
        assert_eq!(path, format!("/{number}"));
    }

    #[test_case::test_case(1 => ignore 2)]
    #[test_case::test_case(2 => ignore 4; "with a name")]
    #[cassette]
    fn doubles(number: u8) -> u8 {
        number * 2
    }

    #[cassette]
    #[tokio::test(start_paused = true)]
    #[ignore = "run in a child process"]
    async fn pauses_its_clock() {
        tokio::time::sleep(Duration::from_secs(3600)).await;
        let response = reqwest::get(upstream("/paused")).await.unwrap();
        assert_eq!(response.text().await.unwrap(), "/paused");
    }
}

mod failing {
    use super::*;

    #[cassette]
    #[test]
    #[ignore = "run in a child process"]
    fn prints_and_panics() {
        println!("first");
        eprintln!("second");
        println!("third");
        panic!("its own panic");
    }

    #[cassette]
    #[test]
    #[ignore = "run in a child process"]
    fn returns_an_error() -> Result<(), &'static str> {
        Err("its own error")
    }

    #[cassette]
    #[test]
    #[should_panic(expected = "the expected one")]
    #[ignore = "run in a child process"]
    fn panics_otherwise() {
        panic!("another panic");
    }

    #[cassette]
    #[test]
    #[should_panic]
    #[ignore = "run in a child process"]
    fn aborts_instead_of_panicking() {
        println!("last words");
        process::abort();
    }

    #[cassette]
    #[test]
    #[ignore = "run in a child process"]
    fn exits_early() {
        process::exit(0);
    }
}

mod sharing_a_client {
    use super::*;

    static CLIENT: LazyLock<reqwest::blocking::Client> = LazyLock::new(Default::default);

    #[cassette]
    #[rstest::rstest]
    #[ignore = "run in a child process"]
    fn calls(#[values("a", "b", "c", "d")] path: &str) {
        for _ in 0..5 {
            let response = CLIENT.get(upstream(&format!("/{path}"))).send().unwrap();
            assert_eq!(response.text().unwrap(), format!("/{path}"));
        }
    }
}

mod sharing_a_table {
    use super::*;

    static TABLE: Mutex<()> = Mutex::new(());

    #[cassette]
    #[rstest::rstest]
    #[ignore = "run in a child process"]
    fn counts_its_rows(#[values(2, 3, 4, 5)] rows: usize) {
        let _table = TABLE.lock().unwrap();
        let client = reqwest::blocking::Client::new();
        let send = |path| client.get(upstream(path)).send().unwrap().text().unwrap();
        send("/clear");
        for _ in 0..rows {
            thread::sleep(Duration::from_millis(20));
            send("/insert");
        }
        assert_eq!(send("/count"), rows.to_string());
    }
}

#[cassette]
#[rstest::rstest]
#[case("one", "other")]
#[case("other", "one")]
#[ignore = "run in a child process"]
fn meeting(#[case] own: &str, #[case] other: &str) {
    fs::write(own, "").unwrap();
    let has_come = |_| {
        thread::sleep(Duration::from_millis(10));
        fs::exists(other).unwrap()
    };
    assert!((0..6000).any(has_come));
}

mod one_at_a_time {
    use super::*;

    fn hold_the_folder() {
        fs::create_dir("held").expect("another test is running");
        thread::sleep(Duration::from_millis(100));
        fs::remove_dir("held").unwrap();
    }

    #[cassette]
    #[tokio::test]
    #[serial(folder)]
    #[ignore = "run in a child process"]
    async fn asynchronous() -> io::Result<()> {
        hold_the_folder();
        Ok(())
    }

    #[serial(folder)]
    #[cassette]
    #[test]
    #[ignore = "run in a child process"]
    fn lock_above() {
        hold_the_folder();
    }

    #[cassette]
    #[serial(folder)]
    #[test]
    #[ignore = "run in a child process"]
    fn lock_below() {
        hold_the_folder();
    }

    #[serial(folder)]
    #[test]
    #[ignore = "run in a child process"]
    fn not_intercepted() {
        hold_the_folder();
    }
}

/// Starts a process that has this one's output, and lives until the input ends.
fn start_grandchild() -> u32 {
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["subjects::behaviour::waits_for_input", "--ignored"]);
    command.spawn().map(|grandchild| grandchild.id()).unwrap()
}

#[test]
#[ignore = "run in a child process"]
fn waits_for_input() {
    io::stdin().read_line(&mut String::new()).unwrap();
}

#[cassette]
#[test]
#[ignore = "run in a child process"]
fn leaves_a_grandchild() {
    start_grandchild();
}

#[cassette]
#[test]
#[ignore = "run in a child process"]
fn hangs() {
    let ids = format!("\nprocesses {} {}", process::id(), start_grandchild());
    writeln!(io::stdout(), "{ids}").unwrap();
    waits_for_input();
}

#[cassette]
#[test]
#[ignore = "run in a child process"]
fn tells_its_process() {
    println!("process {}.", process::id());
    println!("inherited {:?}", env::var("INHERITED"));
}

/// Does what the runtime of `-C instrument-coverage` does as a process ends.
#[cassette]
#[rstest::rstest]
#[ignore = "run in a child process"]
fn writes_a_profile(#[values("a", "b")] name: &str) {
    replay_runtime::call("one", &(), || 1);
    let profile = env::var("LLVM_PROFILE_FILE").unwrap();
    let mut options = fs::File::options();
    let mut file = options.create(true).append(true).open(&profile).unwrap();
    for _ in 0..3 {
        file.write_all(name.as_bytes()).unwrap();
        thread::sleep(Duration::from_millis(10));
    }
}

#[cfg(target_os = "linux")]
#[cassette(rehearse = false)]
#[tokio::test]
#[ignore = "run in a child process"]
async fn stops_its_daemons() {
    use tokio::signal::unix::{SignalKind, signal};

    // A suite that a script starts with `&` ignores this signal, and hands that mark of a daemon
    // down to all its children. With a handler it does not.
    let _quit = signal(SignalKind::quit()).unwrap();
    let is_there = |id: &str| fs::exists(format!("/proc/{id}")).unwrap();
    let mut own = Command::new("sh");
    own.args(["-c", "exit 7"]);
    // When its thread has ended, the kernel lists it with the orphans.
    let mut own = thread::spawn(move || own.spawn().unwrap()).join().unwrap();
    for daemon in ["sleep 0.1 & echo $!", "setsid -f sh -c 'echo $$'"] {
        let output = Command::new("sh").args(["-c", daemon]).output().unwrap();
        let id = String::from_utf8(output.stdout).unwrap();
        let has_gone = |_| {
            thread::sleep(Duration::from_millis(10));
            !is_there(id.trim())
        };
        assert!((0..3000).any(has_gone), "`{daemon}` stays a zombie");
    }
    assert_eq!(own.wait().unwrap().code(), Some(7));
}

/// An emulator does not hide itself in the command line of a thread.
#[cfg(target_os = "linux")]
#[cassette]
#[test]
#[ignore = "run by .ci/full/tools"]
fn notes_its_command() {
    replay_runtime::call("one", &(), || 1);
    let line = fs::read_to_string(format!("/proc/self/task/{}/cmdline", process::id())).unwrap();
    let mut options = fs::File::options();
    let mut file = options.create(true).append(true).open("commands").unwrap();
    writeln!(file, "{}", line.replace('\0', " ")).unwrap();
}
