//! Each target writes its input out as a folder, loads that, and holds the result to the invariants of the tests.

#[path = "../../registry/tests/formats/harness.rs"]
mod harness;
#[expect(dead_code, reason = "the tests use the rest")]
#[path = "../../registry/tests/formats/packing.rs"]
mod packing;
mod seeds;

use raceway_formats::FoundRun;

/// The target that a run belongs to. Each leaves the runs of the others alone.
fn target_of(run: &FoundRun) -> &'static str {
    match run.format.id() {
        _ if run.unpacked.is_some() => "archive",
        "eden-parevents" => "ghc",
        "otf" => "otf1",
        id => id.split_once('-').map_or(id, |(family, _)| family),
    }
}

/// Runs before the fuzzer reads its corpus.
pub fn start(target: &str) {
    // On one thread, the same input always covers the same code.
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap();
    seeds::sow(target);
}

pub fn fuzz(target: &str, bundle: &[u8]) {
    harness::check_bundle(bundle, |run| target_of(run) == target);
}
