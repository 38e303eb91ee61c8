"""Questions about what the published crates depend on. Usage: manifests.py COMMAND"""

import json
import subprocess
import sys
import tomllib
from pathlib import Path

FORBIDDEN = {
    *(f"serde_json/{name}" for name in ["arbitrary_precision", "float_roundtrip", "preserve_order"]),
    *(f"reqwest/{name}" for name in ["brotli", "cookies", "deflate", "gzip", "zstd"]),
}


def cargo(*arguments: str) -> str:
    return subprocess.run(["cargo", *arguments], check=True, stdout=subprocess.PIPE, text=True).stdout


def dependencies(*selection: str) -> dict[tuple[str, str], set[str]]:
    """The features of each name and version that a user builds, on any platform, with every feature selected."""
    options = ["--all-features", "--target=all", "--edges=normal,build", "--prefix=none", "--format={p}|{f}|"]
    found: dict[tuple[str, str], set[str]] = {}
    for line in filter(None, cargo("tree", *options, *selection).splitlines()):
        package, features, _ = line.split("|")
        name, version = package.split()[:2]
        found.setdefault((name, version.removeprefix("v")), set()).update(features.split(","))
    return found


def forbidden_in(*selection: str) -> set[str]:
    return FORBIDDEN & {f"{name}/{feature}" for (name, _), on in dependencies(*selection).items() for feature in on}


def forbidden_features() -> None:
    if enabled := forbidden_in("--package=replay-runtime"):
        sys.exit(f"error: replay-runtime turns on {sorted(enabled)}, which changes how its users' code behaves")
    if unseen := FORBIDDEN - forbidden_in("--manifest-path=checks/Cargo.toml", "--package=check-consumer"):
        sys.exit(f"error: {sorted(unseen)} went unseen in checks/consumer, which turns them on")
    print("no forbidden feature is on")


def rust_version() -> None:
    def numbers(version: str) -> list[int]:
        return [int(part) for part in f"{version}.0".split(".")[:3]]

    ours = tomllib.loads(Path("Cargo.toml").read_text())["workspace"]["package"]["rust-version"]
    used = dependencies("--package=replay-runtime", "--package=replay-cli")
    newer = [
        f"{package['name']} {package['version']} needs {package['rust_version']}"
        for package in json.loads(cargo("metadata", "--format-version=1", "--all-features"))["packages"]
        if (package["name"], package["version"]) in used and numbers(package["rust_version"] or "1.0") > numbers(ours)
    ]
    if newer:
        sys.exit(f"error: rust-version is {ours}, but {', '.join(newer)}")
    print(f"none of {len(used)} crates needs a Rust newer than {ours}")


def public_features() -> None:
    features = tomllib.loads(Path("replay-runtime/Cargo.toml").read_text())["features"]
    print(*(name for name in features if name != "default" and not name.startswith("_")))


{"forbidden-features": forbidden_features, "rust-version": rust_version, "public-features": public_features}[sys.argv[1]]()
