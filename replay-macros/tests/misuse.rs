//! Each misuse is a compile error at the token. `TRYBUILD=overwrite cargo test -p replay-macros` renews the snapshots.
//!
//! These live here because trybuild builds all of a package's dev-dependencies again, and this package has few.

#[test]
fn misuse_is_a_compile_error() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}
