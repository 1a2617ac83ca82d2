//! See [`lockstep_fuzz_readers::link`].
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| lockstep_fuzz_readers::link(bytes));
