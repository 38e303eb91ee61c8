//! Any bytes are read as RESP or refused, and what is read is stored without loss.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| replay_runtime::__private::check_resp(bytes));
