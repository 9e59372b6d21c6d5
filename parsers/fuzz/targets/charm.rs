#![no_main]

libfuzzer_sys::fuzz_target!(init: raceway_fuzz::start("charm"), |bundle: &[u8]| raceway_fuzz::fuzz("charm", bundle));
