#![no_main]

libfuzzer_sys::fuzz_target!(init: raceway_fuzz::start("qrm"), |bundle: &[u8]| raceway_fuzz::fuzz("qrm", bundle));
