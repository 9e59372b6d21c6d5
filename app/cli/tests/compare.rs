//! `compare`, against the totals that libotf2 gives for each run.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// Exit status, standard output and standard error.
fn compare_in(folder: &Path, arguments: &[&str]) -> (i32, String, String) {
    let output =
        Command::new(env!("CARGO_BIN_EXE_raceway-cli")).current_dir(folder).arg("compare").args(arguments).output();
    let output = output.unwrap();
    let [out, errors] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    (output.status.code().unwrap(), out, errors)
}

fn compare(arguments: &[&str]) -> (i32, String, String) {
    compare_in(&root().join("resources/examples"), arguments)
}

#[test]
fn json_and_csv_hold_each_runs_reference_totals() {
    let document: Value = serde_json::from_str(&compare(&["mpi", "variants/mpi-slow", "--json"]).1).unwrap();
    let routines = document["routines"].as_array().unwrap();
    let csv = compare(&["mpi", "variants/mpi-slow", "--csv"]).1;
    let lines: Vec<_> = csv::Reader::from_reader(csv.as_bytes()).into_records().map(Result::unwrap).collect();
    for (run, name) in ["mpi", "mpi-slow"].into_iter().enumerate() {
        let expected = root().join(format!("parsers/registry/tests/fixtures/example-{name}/expected.json"));
        let expected: Value = serde_json::from_slice(&std::fs::read(expected).unwrap()).unwrap();
        assert_eq!(routines.len(), expected["routines"].as_object().unwrap().len());
        for (routine, line) in routines.iter().zip(lines.iter().skip(run).step_by(2)) {
            let totals = &expected["routines"][routine["name"].as_str().unwrap()];
            for (column, key) in (4..).zip(["calls", "exclusive_ns", "inclusive_ns"]) {
                assert_eq!(
                    (&routine[key][run], &line[column], &line[3]),
                    (&totals[key], &*totals[key].to_string(), name)
                );
            }
            assert_eq!(routine["per_worker_ns"][run], (totals["exclusive_ns"].as_i64().unwrap() + 2) / 4);
        }
    }
    let useful = routines.iter().take_while(|routine| routine["class"] == "useful");
    let growths: Vec<_> =
        useful.map(|r| r["exclusive_ns"][1].as_i64().unwrap() - r["exclusive_ns"][0].as_i64().unwrap()).collect();
    assert!(growths.len() > 50 && growths.is_sorted_by(|one, next| one >= next));
    assert_eq!(routines[0]["name"], "solver::assemble_flux(Grid&, double)");
}

#[test]
fn a_routine_that_a_run_lacks_is_null_there() {
    let document: Value = serde_json::from_str(&compare(&["mpi", "tau", "--json"]).1).unwrap();
    let find = |name| document["routines"].as_array().unwrap().iter().find(|routine| routine["name"] == name).unwrap();
    assert!(find("MPI_Waitall")["calls"][1].is_null() && find(".TAU application")["exclusive_ns"][0].is_null());
    assert!(find("MPI_Allreduce")["guessed_match"] == true && find("MPI_Allreduce")["calls"][1].is_i64());
    assert_eq!((&document["runs"][0]["lanes"], &document["runs"][1]["lanes"]), (&4.into(), &8.into()));
}

#[test]
fn the_gate_trips_only_on_a_run_that_took_longer_than_allowed() {
    let status = |base, other, limit| compare(&[base, other, "--fail-over", limit]).0;
    assert_eq!([status("mpi", "variants/mpi-slow", "15%"), status("mpi", "variants/mpi-slow", "16%")], [3, 0]);
    assert_eq!([status("variants/mpi-slow", "mpi", "0%"), status("mpi", "mpi", "0%")], [0, 0]);
    assert_eq!(
        [status("mpi", "variants/mpi-slow", "10"), status("mpi", "missing", "10%"), compare(&["mpi"]).0],
        [2, 1, 2]
    );
}

#[test]
#[ignore = "needs the corpus"]
fn the_slowed_routine_is_in_the_sentence_and_is_the_first_row() {
    let corpus = PathBuf::from(std::env::var_os("RACEWAY_CORPUS").unwrap());
    for (base, other, routine) in [
        ("otf/solver-base", "otf/solver-slow", "solver::assemble_flux"),
        ("tau/profile-ring-4", "tau/profile-ring-4-slow", "smooth"),
        ("ghc/pipeline-n4", "ghc/pipeline-n4-slow", "solve"),
        ("otf/scorep-partdiff-4x1", "otf/scorep-partdiff-4x4", "!$omp for @partdiff.c:496"),
    ] {
        let text = compare_in(&corpus, &[base, other, "--main-phase"]).1;
        let lines: Vec<_> = text.lines().collect();
        assert!(lines[0].contains(&format!("led by {routine}")) && lines[4].contains(routine), "{text}");
        assert_eq!(lines[4].starts_with("Work, slower"), other.ends_with("slow"), "{text}");
    }
}
