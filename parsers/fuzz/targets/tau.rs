#![no_main]

libfuzzer_sys::fuzz_target!(init: raceway_fuzz::start("tau"), |bundle: &[u8]| raceway_fuzz::fuzz("tau", bundle));
