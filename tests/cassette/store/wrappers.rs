//! A user's store around a `FileStore`, which has only the trait's three methods.

use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Barrier;
use std::time::Duration;
use std::{env, thread};

use replay_runtime::{Broker, Cassette, CassetteStore, Error, FileStore, Mode};

use crate::support::messages::{get, plain};
use crate::support::play::Run;

/// Loads from the first file and saves to all, slowly enough for unlocked writers to overlap.
struct Mirror(Vec<FileStore>);

impl CassetteStore for Mirror {
    fn load(&self) -> Result<Option<Cassette>, Error> {
        let mut all = self
            .0
            .iter()
            .map(FileStore::load)
            .collect::<Result<Vec<_>, _>>()?;
        Ok(all.swap_remove(0))
    }

    fn save(&self, cassette: &Cassette) -> Result<(), Error> {
        thread::sleep(Duration::from_millis(10));
        self.0.iter().try_for_each(|file| file.save(cassette))
    }

    fn location(&self) -> String {
        "mirror".into()
    }
}

/// Does its work on other threads, as a store with a time limit would.
struct Offloaded(FileStore);

impl CassetteStore for Offloaded {
    fn load(&self) -> Result<Option<Cassette>, Error> {
        thread::scope(|scope| scope.spawn(|| self.0.load()).join().unwrap())
    }

    fn save(&self, cassette: &Cassette) -> Result<(), Error> {
        thread::sleep(Duration::from_millis(10));
        thread::scope(|scope| scope.spawn(|| self.0.save(cassette)).join().unwrap())
    }

    fn location(&self) -> String {
        format!("{} (offloaded)", self.0.location())
    }
}

/// Adds one call to the store. `wait` runs once the old cassette has been loaded.
fn add_call(store: impl CassetteStore, target: &str, wait: impl FnOnce()) {
    let builder = Broker::builder(store).mode(Mode::Auto).allow_unused(true);
    let broker = builder.build().unwrap();
    wait();
    Run::of(&broker, [(get(target), plain("ok"))]).outcome();
}

fn calls_in(path: &Path) -> usize {
    FileStore::new(path)
        .load()
        .unwrap()
        .unwrap()
        .entries()
        .len()
}

#[test]
fn threads_that_add_through_any_wrapper_all_keep_their_calls() {
    for _ in 0..10 {
        let folder = tempfile::tempdir().unwrap();
        let file = |name| FileStore::new(folder.path().join(name));
        let barrier = Barrier::new(5);
        let wait = || _ = barrier.wait();
        thread::scope(|scope| {
            scope.spawn(|| add_call(file("a.json"), "/1", wait));
            scope.spawn(|| add_call(Offloaded(file("a.json")), "/2", wait));
            scope.spawn(|| add_call(Mirror(vec![file("a.json")]), "/3", wait));
            scope.spawn(|| add_call(Mirror(vec![file("a.json"), file("b.json")]), "/4", wait));
            scope.spawn(|| add_call(Mirror(vec![file("a.json"), file("c/c.json")]), "/5", wait));
        });
        assert_eq!(calls_in(&folder.path().join("a.json")), 5);
    }
}

#[test]
fn processes_that_add_through_a_wrapper_all_keep_their_calls() {
    const NAME: &str = "store::wrappers::processes_that_add_through_a_wrapper_all_keep_their_calls";
    if let (Some(path), Ok(target)) = (env::var_os("WRITER_FILE"), env::var("WRITER_TARGET")) {
        return add_call(Mirror(vec![FileStore::new(path)]), &target, || {
            eprintln!("waiting");
            io::stdin().read_to_end(&mut Vec::new()).unwrap();
        });
    }
    for _ in 0..5 {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.json");
        let mut writers = ["/1", "/2", "/3", "/4"].map(|target| {
            let mut command = Command::new(env::current_exe().unwrap());
            command.args([NAME, "--exact", "--nocapture"]);
            command
                .env("WRITER_FILE", &path)
                .env("WRITER_TARGET", target);
            command.stdin(Stdio::piped()).stdout(Stdio::null());
            let mut writer = command.stderr(Stdio::piped()).spawn().unwrap();
            let mut lines = BufReader::new(writer.stderr.as_mut().unwrap()).lines();
            assert!(lines.any(|line| line.unwrap() == "waiting"));
            writer
        });
        for writer in &mut writers {
            writer.stdin = None;
        }
        for writer in writers {
            let output = writer.wait_with_output().unwrap();
            assert!(output.status.success(), "{output:?}");
        }
        assert_eq!(calls_in(&path), 4);
    }
}
