#![no_main]

libfuzzer_sys::fuzz_target!(init: raceway_fuzz::start("archive"), |bundle: &[u8]| raceway_fuzz::fuzz("archive", bundle));
