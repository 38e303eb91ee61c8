//! Whatever stops a save, the old or the new cassette is there, whole. `.ci/full/saves` runs this.
#![cfg(target_os = "linux")]

use std::fs::{self, Permissions};
use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::thread;
use std::time::Instant;

use check_reliability::recording;
use tempfile::TempDir;

const SAVE: &str = env!("CARGO_BIN_EXE_save");
const SIGXFSZ: i32 = 25;

/// A folder that holds the old cassette.
struct Stage {
    folder: TempDir,
    cassette: PathBuf,
    old: Vec<u8>,
    new: Vec<u8>,
}

impl Stage {
    fn under(parent: impl AsRef<Path>) -> Self {
        let folder = tempfile::tempdir_in(parent).unwrap();
        let cassette = folder.path().join("rows.json");
        let [new, old] = ["new", "old"].map(|version| {
            recording(&cassette, version).unwrap().finish().unwrap();
            fs::read(&cassette).unwrap()
        });
        assert!(old != new);
        Self {
            folder,
            cassette,
            old,
            new,
        }
    }

    fn start_save(&self) -> Child {
        let mut child = Command::new(SAVE)
            .arg(&self.cassette)
            .arg("new")
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        assert_eq!(
            BufReader::new(child.stdout.take().unwrap())
                .lines()
                .next()
                .unwrap()
                .unwrap(),
            "saving"
        );
        child
    }

    fn save_under(&self, wrapper: &str, options: &[&str]) -> Output {
        Command::new(wrapper)
            .args(options)
            .arg(SAVE)
            .arg(&self.cassette)
            .arg("new")
            .output()
            .unwrap()
    }

    fn holds(&self, bytes: &[u8]) -> bool {
        fs::read(&self.cassette).unwrap() == bytes
    }

    fn assert_refused(&self, output: &Output, cause: &str) {
        let report = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(1), "{report}");
        assert!(
            report.contains(cause) && report.contains("rows.json"),
            "{report}"
        );
        assert!(self.holds(&self.old));
    }

    fn assert_nothing_is_in_the_way(&self) {
        assert_eq!(self.files_that_git_would_add(), "rows.json\n");
        assert!(self.start_save().wait().unwrap().success());
        assert!(self.holds(&self.new));
    }

    fn files_that_git_would_add(&self) -> String {
        let repository = tempfile::tempdir().unwrap();
        let git = |arguments: &[&str]| {
            let mut git = Command::new("git");
            git.current_dir(&self.folder)
                .env("GIT_DIR", repository.path())
                .env("GIT_WORK_TREE", self.folder.path());
            String::from_utf8(git.args(arguments).output().unwrap().stdout).unwrap()
        };
        git(&["init", "--quiet"]);
        git(&["ls-files", "--others", "--exclude-standard"])
    }
}

#[test]
fn sigkill_at_a_random_moment_leaves_a_whole_cassette() {
    let stage = Stage::under(std::env::temp_dir());
    let mut child = stage.start_save();
    let start = Instant::now();
    assert!(child.wait().unwrap().success());
    let mut delay = start.elapsed();

    // The delay closes in on the moment at which the file is replaced, where a kill can do harm.
    let mut random = fastrand::Rng::with_seed(1);
    let mut early = 0;
    let mut late = 0;
    while early < 30 || late < 30 {
        assert!(
            early + late < 500,
            "{early} kills came before the file was replaced and {late} after"
        );
        fs::write(&stage.cassette, &stage.old).unwrap();
        let mut child = stage.start_save();
        thread::sleep(delay.mul_f64(0.9 + random.f64() / 5.0));
        child.kill().unwrap();
        child.wait().unwrap();
        if stage.holds(&stage.old) {
            (early, delay) = (early + 1, delay.mul_f64(1.1));
        } else {
            assert!(
                stage.holds(&stage.new),
                "the cassette is neither the old one nor the new one"
            );
            (late, delay) = (late + 1, delay.div_f64(1.1));
        }
    }
    stage.assert_nothing_is_in_the_way();
}

#[test]
fn death_at_a_random_byte_of_the_write_leaves_the_old_cassette() {
    let stage = Stage::under(std::env::temp_dir());
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..10 {
        let limit = format!("--fsize={}", random.usize(..stage.new.len()));
        assert_eq!(
            stage
                .save_under("prlimit", &["--core=0", &limit])
                .status
                .signal(),
            Some(SIGXFSZ)
        );
        assert!(stage.holds(&stage.old));
    }
    stage.assert_nothing_is_in_the_way();
}

#[test]
fn a_full_disk_keeps_the_old_cassette() {
    let stage =
        Stage::under(std::env::var("SMALL_DISK").expect("SMALL_DISK is an 8 MiB file system"));
    let filler = stage.folder.path().join("filler");
    fs::write(&filler, vec![1; 8 << 20]).unwrap_err();
    let room = fs::metadata(&filler).unwrap().len();
    for left in [0, stage.new.len() as u64 / 2] {
        fs::File::options()
            .write(true)
            .open(&filler)
            .unwrap()
            .set_len(room - left)
            .unwrap();
        stage.assert_refused(&stage.save_under("env", &[]), "No space left");
    }
    fs::remove_file(filler).unwrap();
    stage.assert_nothing_is_in_the_way();
}

#[test]
fn a_read_only_folder_keeps_the_old_cassette() {
    let stage = Stage::under(std::env::temp_dir());
    fs::set_permissions(&stage.folder, Permissions::from_mode(0o555)).unwrap();
    // Root obeys permissions once it has no capabilities.
    stage.assert_refused(
        &stage.save_under("setpriv", &["--bounding-set=-all", "--inh-caps=-all"]),
        "Permission denied",
    );
    fs::set_permissions(&stage.folder, Permissions::from_mode(0o755)).unwrap();
    stage.assert_nothing_is_in_the_way();
}
