//! `tests/frozen/SHA256SUMS` pins the files that have no checksum beside their tests. A line may be
//! added to it, but never changed.

use std::fs;
use std::path::Path;

use sha2::{Digest, Sha256};
use walkdir::WalkDir;

#[test]
fn the_files_in_subfolders_are_listed_and_as_they_were_recorded() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/frozen");
    let mut listed = Vec::new();
    for line in fs::read_to_string(folder.join("SHA256SUMS"))
        .unwrap()
        .lines()
    {
        let (sha256, name) = line.split_once("  ").unwrap();
        let file = folder.join(name);
        let digest = Sha256::digest(fs::read(&file).unwrap());
        let digest: String = digest.iter().map(|byte| format!("{byte:02x}")).collect();
        assert_eq!(digest, sha256, "{name} has changed");
        listed.push(file);
    }
    let subfolders = WalkDir::new(&folder).min_depth(2);
    for found in subfolders {
        let path = found.unwrap().into_path();
        let is_fixture = path.is_file() && path.extension().is_some();
        assert!(
            !is_fixture || listed.contains(&path),
            "{path:?} is not listed"
        );
    }
}
