//! The terminal tool as scripts see it: output, standard error and exit status.

use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::Value;

fn command(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_raceway-cli"));
    command
        .current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../resources/examples"))
        .arg("summary")
        .args(arguments);
    command
}

/// Exit status, standard output and standard error.
fn summary(arguments: &[&str]) -> (i32, String, String) {
    let output = command(arguments).output().unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8(output.stdout).unwrap(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

fn json(arguments: &[&str]) -> Value {
    serde_json::from_str(&summary(&[arguments, &["--json"]].concat()).1).unwrap()
}

fn exclusive_ns(summary: &Value, name: &str) -> i64 {
    let routine = summary["routines"].as_array().unwrap().iter().find(|routine| routine["name"] == name).unwrap();
    routine["exclusive_ns"].as_i64().unwrap()
}

#[test]
fn json_has_every_layer_and_no_idle_routine() {
    let summary = json(&["haskell"]);
    assert_eq!(
        (&summary["format"], &summary["lanes"], &summary["records"]),
        (&"ghc-eventlog".into(), &4.into(), &14_057.into())
    );
    assert_eq!(summary["utilization"][0]["useful_ns"], summary["facts"]["mutator_ns"]);
    let layers_of = |name: &str| -> Vec<_> {
        summary["routines"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|row| row["name"] == name)
            .map(|row| &row["layer"])
            .collect()
    };
    assert_eq!(layers_of("index"), ["running", "elapsed"]);
    assert!(layers_of("Idle").is_empty());
}

#[test]
fn a_count_is_never_under_a_key_for_a_time() {
    let summary = json(&["../../parsers/registry/tests/fixtures/tau-metrics"]);
    for row in summary["routines"].as_array().unwrap() {
        let is_count = row["layer"] == "metric-logical_clock";
        assert_eq!((row["exclusive_ns"].is_null(), row["exclusive_count"].is_null()), (is_count, !is_count));
    }
    assert_eq!(summary["layers"].as_array().unwrap().len(), 3);
}

#[test]
fn parts_of_a_run_add_up_to_the_whole() {
    let parts = [
        &["--to", "4.5ms"][..],
        &["--from", "4500us", "--lanes", "0,2-3"],
        &["--from", "0.0045s", "--lanes", "1", "--threads", "1"],
    ];
    let sum: i64 = parts.iter().map(|part| exclusive_ns(&json(&[&["mpi"], *part].concat()), "MPI_Waitall")).sum();
    assert_eq!(sum, exclusive_ns(&json(&["mpi"]), "MPI_Waitall"));
}

#[test]
fn text_lists_the_largest_row_first() {
    let (status, text, errors) = summary(&["mpi"]);
    let first_row = text.lines().skip_while(|line| !line.starts_with("Share")).nth(1).unwrap();
    assert!(first_row.starts_with("37.") && first_row.ends_with("MPI_Waitall"), "{first_row}");
    assert_eq!((status, errors.as_str()), (0, ""));
}

#[test]
fn exit_status_tells_bad_input_from_bad_usage() {
    for (arguments, expected_status, words) in [
        (&["missing.otf2"][..], 1, "cannot read missing.otf2"),
        (&["."], 1, "holds 4 runs"),
        (&["mpi", "--from", "5"], 2, "a unit"),
        (&["mpi", "--from", "5s"], 2, "leave nothing"),
        (&["mpi", "--lanes", "2-4"], 2, "no lane 4"),
        (&["tau", "--to", "1ms"], 2, "only totals"),
        (&["mpi", "--time-unit", "ms"], 2, "does not apply"),
        (&["mpi", "--json", "--csv"], 2, "cannot be used with"),
    ] {
        let (status, output, errors) = summary(arguments);
        assert!(status == expected_status && output.is_empty() && errors.contains(words), "{arguments:?}: {errors}");
    }
}

#[test]
fn names_stay_text_and_a_damaged_run_is_a_result_with_a_warning() {
    let folder = tempfile::tempdir().unwrap();
    let sts = "CHARE 0 \"=cmd|x\" -1\nENTRY CHARE 0 \"a,\"b\u{1b}[2J\" 0 0\nEND\n";
    std::fs::write(folder.path().join("p.sum.sts"), sts).unwrap();
    let sum = "ver:7.1 0/1 count:2 ep:1 interval:1e-03\n 50+2\nEPExeTime: 900\nEPCallTime: 3\nMaxEP";
    std::fs::write(folder.path().join("p.0.sum"), sum).unwrap();
    let path = folder.path().to_str().unwrap();

    let (status, text, errors) = summary(&[path]);
    assert!(status == 0 && errors.starts_with("warning: ") && errors.contains("p.0.sum is cut off"), "{errors}");
    assert!(text.contains("b\\u{1b}[2J") && !text.contains('\u{1b}'));
    assert_eq!(exclusive_ns(&json(&[path]), "=cmd|x::a,\"b\u{1b}[2J"), 900_000);

    let table = summary(&[path, "--csv"]).1;
    let rows: Vec<_> = csv::Reader::from_reader(table.as_bytes()).into_records().map(Result::unwrap).collect();
    assert!(
        rows.iter().any(|row| (&row[1], &row[4], &row[6]) == ("'=cmd|x::a,\"b\\u{1b}[2J", "900000", "3")),
        "{table}"
    );
}

#[test]
fn a_closed_pipe_ends_it_quietly() {
    for format in [&[][..], &["--json"], &["--csv"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = command(&[&["mpi"], format].concat()).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    }
}
