#![no_main]

libfuzzer_sys::fuzz_target!(init: raceway_fuzz::start("otf1"), |bundle: &[u8]| raceway_fuzz::fuzz("otf1", bundle));
