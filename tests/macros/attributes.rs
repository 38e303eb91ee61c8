//! `#[cassette]` above and below the attributes of a single test.

use std::process::{ExitCode, Termination};

use replay_runtime::cassette;
use serial_test::serial;

use crate::{double, double_in_a_task};

/// Defines `above` and `below`, with `#[cassette]` before and after the given attributes.
macro_rules! in_both_orders {
    ($(mod $name:ident { $(#[$($attribute:tt)*])* $($keyword:ident)+ () $(-> $output:ty)? $body:block })*) => {$(
        mod $name {
            use super::*;

            #[cassette]
            $(#[$($attribute)*])*
            $($keyword)+ above() $(-> $output)? $body

            $(#[$($attribute)*])*
            #[cassette]
            $($keyword)+ below() $(-> $output)? $body
        }
    )*};
}

struct Doubled(u32);

impl Termination for Doubled {
    fn report(self) -> ExitCode {
        // Even this runs inside the cassette.
        ExitCode::from(u8::from(double(self.0) != 4))
    }
}

in_both_orders! {
    mod plain {
        #[test]
        fn() { assert_eq!(double(1), 2) }
    }
    mod current_thread {
        #[tokio::test]
        async fn() { assert_eq!(double_in_a_task(2).await, 4) }
    }
    mod multi_thread {
        #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
        async fn() -> Result<(), tokio::task::JoinError> {
            assert_eq!(tokio::task::spawn_blocking(|| double(3)).await?, 6);
            assert_eq!(double_in_a_task(4).await, 8);
            Ok(())
        }
    }
    mod serial_sync {
        #[test]
        #[serial]
        fn() -> Result<ExitCode, String> { Ok(ExitCode::from(u8::from(double(5) != 10))) }
    }
    mod serial_async {
        #[tokio::test]
        #[serial]
        async fn() { assert_eq!(double_in_a_task(6).await, 12) }
    }
    mod serial_first {
        #[serial]
        #[tokio::test]
        async fn() { assert_eq!(double_in_a_task(7).await, 14) }
    }
    mod any_panic {
        #[should_panic]
        #[test]
        fn() { panic!("{}", double(8)) }
    }
    mod expected_panic {
        #[tokio::test]
        #[should_panic(expected = "got 18")]
        async fn() { panic!("got {}", double_in_a_task(9).await) }
    }
    mod own_termination {
        #[test]
        fn() -> impl Termination { Doubled(double(1)) }
    }
}

#[test]
#[cassette("macros/named/order#1 by name")]
#[should_panic = "got 20"]
fn named_and_between_attributes() {
    panic!("got {}", double(10));
}

#[replay_runtime::cassette("macros/named/{test}")]
#[tokio::test]
async fn r#match() {
    assert_eq!(double_in_a_task(11).await, 22);
}

#[cassette]
#[test]
fn keeps_its_name_for_snapshots() {
    fn here() {}
    assert!(std::any::type_name_of_val(&here).ends_with("::keeps_its_name_for_snapshots::here"));
}
