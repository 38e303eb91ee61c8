"""Questions about what the published crates depend on. Usage: manifests.py COMMAND"""

import json
import shutil
import subprocess
import sys
import tempfile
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
MOST_NEW_PACKAGES = 40
EMPTY_PACKAGE = '[package]\nname = "user"\nedition = "2024"\n[dependencies]\n'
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


def locked(lock_file: Path) -> set[tuple[str, str]]:
    packages = tomllib.loads(lock_file.read_text())["package"]
    return {(package["name"], package["version"]) for package in packages}


def locked_for(requirements: str) -> set[tuple[str, str]]:
    """The lock file of a new project. It starts from ours, so that a new release changes nothing."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "src").mkdir()
        (folder / "src/lib.rs").touch()
        (folder / "Cargo.toml").write_text(EMPTY_PACKAGE + requirements)
        shutil.copy("checks/Cargo.lock", folder)
        cargo("update", "--workspace", "--quiet", f"--manifest-path={folder}/Cargo.toml")
        return locked(folder / "Cargo.lock")


def heavy_in(*selection: str) -> set[str]:
    """What compiles C, and the features of rustls that it can do without."""
    found = dependencies("--target=all", "--package=replay-runtime", *selection)
    rustls = next(on for (name, _), on in found.items() if name == "rustls") - {"std", "tls12"}
    return {name for name, _ in found} & {"cc", "cmake"} | {f"rustls/{name}" for name in rustls}


def light() -> None:
    if heavy := heavy_in():
        sys.exit(f"error: the default features bring {sorted(heavy)}")
    if unseen := {"cc", "rustls/ring"} - heavy_in("--features=ring"):
        sys.exit(f"error: {sorted(unseen)} went unseen with the feature `ring`")
    for reqwest in ["0.12", "0.13"]:
        own = f'reqwest = "{reqwest}"\ntokio = "1"\n'
        ours = f"[dev-dependencies]\nreplay-runtime.path = '{Path('replay-runtime').resolve()}'"
        new = locked_for(own + ours) - locked_for(own)
        print(f"{len(new)} new packages beside reqwest {reqwest}")
        if len(new) > MOST_NEW_PACKAGES:
            sys.exit(f"error: that is over {MOST_NEW_PACKAGES}: {sorted(new)}")


def moved() -> None:
    """The packages whose version is in the first lock file, and not in the second."""
    before, after = map(Path, sys.argv[2:])
    print(*sorted({name for name, _ in locked(before) - locked(after)}))


def requirements() -> None:
    """A manifest that asks for what our crates do: with `default` features, or in any `other` way."""
    libraries = [f"--package=replay-{name}" for name in ["macros", "runtime", "seccomp"]]
    everything = [*libraries, "--package=replay-cli", "--all-features"]
    default, every = (
        {name for name, _ in dependencies("--depth=1", "--no-dedupe", *selection)}
        for selection in [libraries, everything]
    )
    # rustls decides which aws-lc-rs is built.
    wanted = default if sys.argv[2] == "default" else every - default - {"aws-lc-rs"}
    asked: dict[str, set[str]] = {}
    for package in json.loads(cargo("metadata", "--format-version=1", "--no-deps"))["packages"]:
        if f"--package={package['name']}" in (libraries if wanted is default else everything):
            for needed in package["dependencies"]:
                if needed["name"] in wanted and needed["source"] and needed["kind"] is None:
                    asked.setdefault(needed["name"], set()).add(needed["req"])
    print(EMPTY_PACKAGE, end="")
    for name, versions in asked.items():
        print(f'{name} = {{ version = "{", ".join(versions)}", default-features = false }}')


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
    "light": light,
    "moved": moved,
    "plain-checks": plain_checks,
    "public-features": public_features,
    "requirements": requirements,
    "rust-version": rust_version,
}
COMMANDS[sys.argv[1]]()
