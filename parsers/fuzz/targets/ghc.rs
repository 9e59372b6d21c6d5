#![no_main]

libfuzzer_sys::fuzz_target!(init: raceway_fuzz::start("ghc"), |bundle: &[u8]| raceway_fuzz::fuzz("ghc", bundle));
