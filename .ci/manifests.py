"""Questions about what the published crates depend on. Usage: manifests.py COMMAND"""

import json
import subprocess
import sys
import tomllib
from pathlib import Path

FORBIDDEN = {
    "reqwest/brotli",
    "reqwest/cookies",
    "reqwest/deflate",
    "reqwest/gzip",
    "reqwest/zstd",
    "serde_json/arbitrary_precision",
    "serde_json/float_roundtrip",
    "serde_json/preserve_order",
}
CHECKS = "--manifest-path=checks/Cargo.toml"
EVERYTHING = ["--all-features", "--target=all"]


def cargo(*arguments: str) -> str:
    done = subprocess.run(["cargo", *arguments], check=True, stdout=subprocess.PIPE, text=True)
    return done.stdout


def dependencies(*selection: str) -> dict[tuple[str, str], set[str]]:
    """The features of each name and version that a user of the selected packages builds."""
    tree = cargo("tree", "--edges=normal,build", "--prefix=none", "--format={p}|{f}|", *selection)
    found: dict[tuple[str, str], set[str]] = {}
    for line in filter(None, tree.splitlines()):
        package, features, _ = line.split("|")
        name, version = package.split()[:2]
        found.setdefault((name, version.removeprefix("v")), set()).update(features.split(","))
    return found


def forbidden_in(*selection: str) -> set[str]:
    found = dependencies(*selection)
    return FORBIDDEN & {f"{name}/{feature}" for (name, _), on in found.items() for feature in on}


def forbidden_features() -> None:
    if enabled := forbidden_in(*EVERYTHING, "--package=replay-runtime"):
        sys.exit(f"error: replay-runtime turns on {sorted(enabled)}, which changes its users' code")
    if unseen := FORBIDDEN - forbidden_in(*EVERYTHING, CHECKS, "--package=check-consumer"):
        sys.exit(f"error: {sorted(unseen)} went unseen in checks/consumer, which turns them on")
    print("no forbidden feature is on")


def plain_checks() -> None:
    if enabled := forbidden_in(CHECKS):
        sys.exit(f"error: a default member of checks/ turns on {sorted(enabled)}")


def rust_version() -> None:
    def numbers(version: str) -> list[int]:
        return [int(part) for part in f"{version}.0".split(".")[:3]]

    ours = tomllib.loads(Path("Cargo.toml").read_text())["workspace"]["package"]["rust-version"]
    used = dependencies(*EVERYTHING, "--package=replay-runtime", "--package=replay-cli")
    metadata = json.loads(cargo("metadata", "--format-version=1", "--all-features"))
    newer = [
        f"{package['name']} {package['version']} needs {package['rust_version']}"
        for package in metadata["packages"]
        if (package["name"], package["version"]) in used
        and numbers(package["rust_version"] or "1.0") > numbers(ours)
    ]
    if newer:
        sys.exit(f"error: rust-version is {ours}, but {', '.join(newer)}")
    print(f"none of {len(used)} crates needs a Rust newer than {ours}")


def public_features() -> None:
    features = tomllib.loads(Path("replay-runtime/Cargo.toml").read_text())["features"]
    left_out = ["default", *sys.argv[2:]]
    print(*(name for name in features if name not in left_out and not name.startswith("_")))


COMMANDS = {
    "forbidden-features": forbidden_features,
    "plain-checks": plain_checks,
    "public-features": public_features,
    "rust-version": rust_version,
}
COMMANDS[sys.argv[1]]()
