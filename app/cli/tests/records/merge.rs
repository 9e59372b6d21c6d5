use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use serde_json::Value;
use tempfile::TempDir;

use crate::log::{GLOBAL, Record, create, fields, log, run, stop};
use crate::{MACHINES, Ran, assert_same_lines, dump, own, own_logs, raceway, samples_with};
use crate::{shown_by_ghc_events, verdicts_of_ghc_events};

struct Merged {
    folder: TempDir,
    path: PathBuf,
    ran: Ran,
}

fn merge(inputs: &[impl AsRef<Path>], flags: &[&str]) -> Merged {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("merged.eventlog");
    let words = inputs.iter().map(|input| input.as_ref().as_os_str()).chain(flags.iter().map(OsStr::new));
    let words: Vec<_> = [OsStr::new("merge"), "-o".as_ref(), path.as_ref()].into_iter().chain(words).collect();
    let ran = raceway(&Vec::from_iter(words.iter().map(|word| word as &dyn AsRef<OsStr>)));
    Merged { folder, path, ran }
}

fn summary(path: &Path) -> Value {
    serde_json::from_str(&raceway(&[&"summary", &path, &"--json"]).out).unwrap()
}

fn wall_clock(nanos: u64) -> Record {
    (GLOBAL, 43, fields(&[(1, 4), (1_700_000_000, 8), (nanos, 4)]))
}

#[test]
fn each_kind_of_id_moves_past_those_of_the_logs_before() {
    let file = log(&[
        (GLOBAL, 27, fields(&[(1, 4), (1, 2)])),
        (GLOBAL, 55, fields(&[(0x10, 8), (0, 2), (70, 8)])),
        (GLOBAL, 161, b"\0\0\0\x04f\0M\0here\0\0".into()),
        (GLOBAL, 167, fields(&[(1, 4), (9, 8), (2, 1), (4, 4), (1, 4)])),
        create(0, 1),
        run(0, 1),
        stop(0, 1, 8, 3),
        (1, 8, fields(&[(3, 4), (0, 2)])),
    ]);
    let text = dump(&merge(&[&file, &file, &file], &[]).path);
    let of_the_third = [
        "10: assigned cap 5 to capset 3",
        "20: task 0x12 created on cap 4 with OS kernel thread 72",
        "30: cost centre 12 f in M at here",
        "40: cap no 5, prof sample 9, cost centre stack 12, 9",
        "50: cap 4: creating thread 7",
        "60: cap 4: running thread 7",
        "70: cap 4: stopping thread 7 (blocked on black hole owned by thread 9)",
        "80: cap 5: waking up thread 9 on cap 4",
    ];
    assert_eq!(Vec::from_iter(text.lines().skip(2).step_by(3)), of_the_third);
    assert!(text.lines().step_by(3).eq(dump(file.path()).lines()));
}

#[test]
fn wall_clocks_delay_the_later_run_only_when_asked() {
    let [late, early] = [5000, 1000].map(|nanos| log(&[wall_clock(nanos), create(0, 1)]));
    let creations = |flags| {
        let text = dump(&merge(&[&late, &early], flags).path);
        Vec::from_iter(text.lines().filter(|line| line.contains("creating")).map(String::from))
    };
    assert_eq!(creations(&[]), ["20: cap 0: creating thread 1", "20: cap 1: creating thread 2"]);
    assert_eq!(creations(&["--wall-clock"]), ["20: cap 1: creating thread 2", "4020: cap 0: creating thread 1"]);
}

#[test]
fn a_merged_run_has_the_sums_of_its_parts() {
    let merged = merge(&own_logs(), &[]);
    assert_eq!((merged.ran.status, &*merged.ran.errors), (0, ""));
    let (whole, parts) = (summary(&merged.path), own_logs().map(|path| summary(&path)));
    let facts = ["mutator_ns", "gc_ns", "bytes_allocated", "threads_created", "sparks_created", "time_samples"];
    for pointer in facts.map(|fact| format!("/facts/{fact}")).into_iter().chain(["/lanes".into(), "/records".into()]) {
        let sum: u64 = parts.iter().filter_map(|part| part.pointer(&pointer)?.as_u64()).sum();
        assert_eq!(whole.pointer(&pointer), Some(&sum.into()), "{pointer}");
    }
    assert_eq!(raceway(&[&"validate", &merged.path]).status, 0);
}

#[test]
fn what_cannot_be_merged_leaves_no_file() {
    let [plain, timed] = [log(&[create(0, 1)]), log(&[wall_clock(0)])];
    let [old_census, new_census] = [13, 14].map(|size| log(&[(GLOBAL, 207, vec![1; size])]));
    let crowded = log(&[create(40_000, 1)]);
    let mpi = own("resources/examples/mpi");
    for (inputs, flags, status, message) in [
        ([timed.path(), plain.path()], &["--wall-clock"][..], 1, "no wall-clock time"),
        ([old_census.path(), new_census.path()], &[], 1, "record 207 (Kind 207) has another layout"),
        ([crowded.path(), crowded.path()], &[], 1, "more capabilities"),
        ([plain.path(), &mpi], &[], 2, "with a GHC eventlog"),
        ([&mpi, &mpi], &[], 2, "only eventlogs"),
    ] {
        let Merged { folder, ran, .. } = merge(&inputs, flags);
        assert!(ran.status == status && ran.errors.contains(message), "{}", ran.errors);
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    }

    let before = std::fs::read(&plain).unwrap();
    assert_eq!(raceway(&[&"merge", &timed.path(), &plain.path(), &"-o", &plain.path()]).status, 2);
    assert_eq!(std::fs::read(&plain).unwrap(), before);
}

#[test]
fn losses_are_reported() {
    let [short, long] = [50, 58].map(|size| log(&[(0, 53, vec![0; size]), create(0, 1)]));
    long.as_file().set_len(long.as_file().metadata().unwrap().len() - 4).unwrap();
    let merged = merge(&[short, long], &[]);
    assert!(["is cut off", "lose their newer fields: Kind 53."].iter().all(|loss| merged.ran.errors.contains(loss)));
    assert_eq!(dump(&merged.path).lines().count(), 3);
}

fn assert_ghc_events_accepts(merged: &Merged) {
    assert_eq!(merged.ran.status, 0, "{}", merged.ran.errors);
    assert_eq!(verdicts_of_ghc_events(&merged.path), MACHINES.map(|machine| format!("{machine} valid")));
    assert_same_lines(&dump(&merged.path), &shown_by_ghc_events(&merged.path), &merged.path);
}

#[test]
#[ignore = "needs ghc-events"]
fn ghc_events_accepts_merged_logs() {
    let [example, stress, profiled] = own_logs();
    assert_ghc_events_accepts(&merge(&[&example, &profiled, &example], &[]));
    assert_ghc_events_accepts(&merge(&[&profiled, &example], &["--wall-clock"]));
    let verdicts = verdicts_of_ghc_events(&merge(&[&example, &stress, &stress], &[]).path);
    assert_eq!(verdicts, MACHINES.map(|machine| format!("{machine} valid")));
}

#[test]
#[ignore = "needs ghc-events and the corpus"]
fn logs_of_all_ages_merge_and_keep_their_reasons_to_stop() {
    let mut samples = samples_with("show-0.17.txt");
    samples.retain(|sample| !std::fs::read_to_string(sample.join("validate.txt")).unwrap().contains("invalid"));
    samples.sort();
    let merged = merge(&samples, &[]);
    assert_ghc_events_accepts(&merged);

    // The owner of a black hole is a thread, whose number changes.
    let reasons = |text: String| {
        let stops = text.lines().filter(|line| line.contains(": stopping thread ") && !line.contains("black hole"));
        let mut reasons = Vec::from_iter(stops.map(|line| line.rsplit_once('(').unwrap().1.to_string()));
        reasons.sort();
        reasons
    };
    assert_eq!(reasons(dump(&merged.path)), reasons(samples.iter().map(|sample| dump(sample)).collect()));
}
