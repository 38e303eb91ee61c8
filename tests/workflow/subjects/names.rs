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
