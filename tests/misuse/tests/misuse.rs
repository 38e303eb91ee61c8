//! Each misuse is a compile error at the token. `TRYBUILD=overwrite cargo test --test misuse` renews the snapshots.

#[test]
fn misuse_is_a_compile_error() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}
