//! See [`lockstep_fuzz_readers::diff`].
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| lockstep_fuzz_readers::diff(bytes));
