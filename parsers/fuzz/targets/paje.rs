#![no_main]

libfuzzer_sys::fuzz_target!(init: raceway_fuzz::start("paje"), |bundle: &[u8]| raceway_fuzz::fuzz("paje", bundle));
