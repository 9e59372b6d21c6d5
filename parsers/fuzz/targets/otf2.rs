#![no_main]

libfuzzer_sys::fuzz_target!(init: raceway_fuzz::start("otf2"), |bundle: &[u8]| raceway_fuzz::fuzz("otf2", bundle));
