//! Pairs of tests that claim one file.

use replay_runtime::{call, cassette};

macro_rules! recording_to {
    ($name:literal, $test:ident) => {
        #[cassette($name)]
        #[test]
        #[ignore = "run in a child process"]
        fn $test() {
            assert_eq!(call(stringify!($test), &(), || 1), 1);
        }
    };
}

recording_to!("shared", same_first);
recording_to!("shared", same_second);
recording_to!("Login", case_upper);
recording_to!("login", case_lower);

mod aux {
    #[replay_runtime::cassette]
    #[test]
    #[ignore = "run in a child process"]
    fn reserved_on_windows() {
        assert_eq!(replay_runtime::call("one", &(), || 1), 1);
    }
}

#[cassette]
#[test]
#[ignore = "run in a child process"]
fn unnamed() {
    assert_eq!(call("two", &(), || 2), 2);
}
