//! `findings`, on a real MPI program with known faults and on the corpus.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

const FAULTS: &str = "tests/fixtures/mpi-faults/both";
const HEALTHY: &str = "tests/fixtures/mpi-faults/healthy";
const EXAMPLE: &str = "../../resources/examples/mpi";

/// Standard output, or the exit status if that is not 0.
fn findings(path: impl AsRef<Path>, options: &[&str]) -> Result<String, Option<i32>> {
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_raceway-cli"));
    let output = command.arg("findings").arg(path.as_ref()).args(options).output().unwrap();
    output.status.success().then(|| String::from_utf8(output.stdout).unwrap()).ok_or(output.status.code())
}

fn document(path: impl AsRef<Path>, options: &[&str]) -> Value {
    findings(path, &[options, &["--json"]].concat()).unwrap().parse().unwrap()
}

fn column(document: &Value, key: &str) -> Value {
    document["findings"].as_array().unwrap().iter().map(|finding| finding[key].clone()).collect()
}

/// To the nearest 10 ms, since a sleep lasts a little longer than asked.
fn rough_ms(ns: &Value) -> i64 {
    (ns.as_f64().unwrap() / 1e7).round() as i64 * 10
}

#[test]
fn the_faults_of_a_real_program_come_back_at_their_size() {
    let found = document(FAULTS, &[]);
    assert_eq!(column(&found, "kind"), json!(["late-sender", "imbalance", "collective-wait"]));
    assert_eq!(column(&found, "routine"), json!(["MPI_Recv", "Working", "MPI_Allreduce"]));
    assert_eq!(column(&found, "cause"), json!([null, null, 0]));
    let [late, uneven, symptom] = [0, 1, 2].map(|index| &found["findings"][index]);
    // Ten steps of 40 ms, and ten of 60 ms against a mean of 30.
    assert_eq!((&late["lane"], &late["peer"], rough_ms(&late["cost_ns"])), (&json!(1), &json!(0), 400));
    assert_eq!((&uneven["lane"], rough_ms(&uneven["cost_ns"])), (&json!(2), 300));
    assert_eq!(rough_ms(&symptom["lost_ns"]), 0);
    assert_eq!(
        (&found["critical_path"][0]["routine"], rough_ms(&found["critical_path"][0]["ns"])),
        (&json!("Working"), 1410)
    );
    let percent = |key: &str| (found["efficiency"][key].as_f64().unwrap() * 100.0).round();
    assert_eq!(["load_balance", "communication", "parallel"].map(percent), [70.0, 71.0, 50.0]);
}

#[test]
fn a_healthy_program_has_only_its_tracers_fault() {
    assert_eq!(column(&document(HEALTHY, &[]), "title"), json!(["Clocks disagree"]));
    assert!(findings(HEALTHY, &["--lanes", "1"]).unwrap().contains("Nothing stands out"));
}

#[test]
fn a_period_has_only_its_own_faults() {
    let kinds = |options| column(&document(FAULTS, options), "kind");
    assert_eq!([&kinds(&["--to", "580ms"])[0], &kinds(&["--from", "620ms"])[0]], ["imbalance", "late-sender"]);
    let length = |options| document(EXAMPLE, options)["duration_ns"].as_i64();
    assert!(length(&[]) == length(&["--main-phase"]) && length(&[]) < length(&["--whole-run"]));
    assert_eq!(findings(EXAMPLE, &["--whole-run", "--from", "1ms"]), Err(Some(2)));
}

#[test]
fn text_and_csv_have_the_sentences_of_json() {
    let (text, csv) = (findings(FAULTS, &[]).unwrap(), findings(FAULTS, &["--csv"]).unwrap());
    let rows = csv::Reader::from_reader(csv.as_bytes()).into_records().map(Result::unwrap);
    let sentences: Vec<_> = rows.map(|row| row[row.len() - 1].to_string()).collect();
    assert_eq!(json!(sentences), column(&document(FAULTS, &[]), "text"));
    assert!(sentences.iter().all(|sentence| text.contains(sentence)));
    let expected = "P#1T#0 waits 401 ms in 10 calls of MPI_Recv; the late sender is P#0T#0, which is still in Working.";
    assert_eq!(sentences[0], expected);
}

#[test]
fn filter_files_name_the_tiny_routines() {
    let trace = "../../parsers/registry/tests/fixtures/otf2-every-record";
    let [score_p, tau] = ["scorep", "tau"].map(|tool| findings(trace, &["--filter", tool]).unwrap());
    assert!(score_p.contains("\n  EXCLUDE solve\n") && score_p.ends_with("\nSCOREP_REGION_NAMES_END\n"), "{score_p}");
    assert!(tau.contains("\nsolve\n") && tau.ends_with("\nEND_EXCLUDE_LIST\n") && !tau.contains("main"), "{tau}");
    assert_eq!(findings(FAULTS, &["--filter", "tau"]).unwrap(), "");
}

fn corpus() -> PathBuf {
    std::env::var_os("RACEWAY_CORPUS").expect("RACEWAY_CORPUS names the corpus").into()
}

#[test]
#[ignore = "needs the corpus"]
fn known_runs_have_their_known_first_finding() {
    for (sample, title) in [
        ("otf/scorep-partdiff-4x1", None),
        ("otf/scorep-partdiff-16x1", None),
        ("otf/scorep-partdiff-4x4-long", None),
        ("otf/eztrace-openmp", None),
        ("tau/ppk-samples", None),
        ("ghc/ghc-8.2-hello", None),
        ("otf/scorep-partdiff-4x4", Some("Idle threads in initMatrices")),
        ("otf/scorep-cloverleaf-cuda", Some("Idle accelerators in build_field")),
        ("otf/eztrace-heat-2", Some("Clocks disagree")),
        ("otf/solver-truncated", Some("Unrecorded time")),
        ("tau/profile-ring-4-slow", Some("Imbalance in smooth void (int)")),
        ("ghc/ghc-7.3-sparks", Some("Garbage collection")),
    ] {
        assert_eq!(column(&document(corpus().join(sample), &[]), "title")[0].as_str(), title, "{sample}");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn every_sample_has_a_short_and_ordered_list() {
    let folders =
        |path: PathBuf| path.read_dir().unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_dir());
    let mut diagnosed = 0;
    for sample in folders(corpus()).flat_map(folders) {
        // Some folders hold several runs, or one that is refused.
        if findings(&sample, &["--whole-run"]) == Err(Some(1)) {
            continue;
        }
        let found = document(&sample, &[]);
        let list = found["findings"].as_array().unwrap();
        assert!(list.len() <= 8, "{sample:?}");
        for (index, finding) in (0..).zip(list) {
            let share = finding["lost_share"].as_f64().unwrap();
            assert!((0.0..=1.0).contains(&share) && finding["cause"].as_u64() < Some(index), "{sample:?}: {finding}");
        }
        diagnosed += 1;
    }
    assert!(diagnosed > 120);
}
