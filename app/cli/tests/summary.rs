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
        (&["mpi", "--layer", "cycles"], 2, "calls (Calls)"),
        (&["mpi", "--bins", "1ns"], 2, "over 100000 bins"),
        (&["tau", "--bins", "10"], 2, "needs a trace"),
        (&["tau", "--csv", "--mean", "--per-lane"], 2, "one table"),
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

/// The fields after the name on the line of `name` in a TAU profile.
fn recorded(file: &str, name: &str) -> Vec<f64> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../resources/examples/tau");
    let content = std::fs::read_to_string(folder.join(file)).unwrap();
    let fields = content.lines().find_map(|line| line.strip_prefix(&format!("\"{name}\""))).unwrap();
    fields.split_whitespace().map_while(|field| field.parse().ok()).collect()
}

fn rows<'a>(summary: &'a Value, key: &str) -> &'a [Value] {
    summary[key].as_array().unwrap()
}

#[test]
fn tables_of_lanes_and_the_mean_have_what_the_files_say() {
    let summary = json(&["tau", "--per-lane", "--mean", "--user-events"]);
    let (mut calls, name) = (0.0, "exchange void (int)");
    for node in 0..4 {
        let find = |key, name| rows(&summary, key).iter().find(|row| row["name"] == name && row["lane"] == 2 * node);
        let (row, file) = (find("lane_routines", name).unwrap(), format!("profile.{node}.0.0"));
        let values = [("calls", 1.0), ("child_calls", 1.0), ("exclusive_ns", 1e3), ("inclusive_ns", 1e3)];
        assert_eq!(values.map(|(key, scale)| row[key].as_f64().unwrap() / scale), recorded(&file, name)[..4]);
        calls += recorded(&file, name)[0];

        let event = find("lane_user_events", "Bytes touched").unwrap();
        let values = ["count", "max", "min", "mean"].map(|key| event[key].as_f64().unwrap());
        assert_eq!(values, recorded(&file, "Bytes touched")[..4]);
    }
    let mean = rows(&summary, "mean_routines").iter().find(|row| row["name"] == name).unwrap();
    assert_eq!(
        (&mean["calls"], &mean["exclusive_ns"]),
        (&(calls / 8.0).into(), &(exclusive_ns(&summary, name) / 8).into())
    );
}

#[test]
fn the_top_rows_and_the_rest_add_up_to_all() {
    let all = json(&["mpi"]);
    for (sort, key) in [("inclusive", "inclusive_ns"), ("child-calls", "child_calls"), ("per-call", "per_call_ns")] {
        let column = |summary: &Value, key: &str| -> Vec<_> {
            rows(summary, "routines").iter().filter_map(|row| row[key].as_i64()).collect()
        };
        let mut sorted = column(&all, key);
        sorted.sort_unstable();
        let (largest, least) =
            (json(&["mpi", "--sort", sort, "--top", "3"]), json(&["mpi", "--sort", sort, "--reverse"]));
        assert_eq!(column(&least, key), sorted);
        sorted.reverse();
        assert_eq!(column(&largest, key)[..3], sorted[..3]);
        assert_eq!(rows(&largest, "routines")[3]["name"], "All other routines");
        for key in ["exclusive_ns", "calls"] {
            assert_eq!(column(&largest, key).iter().sum::<i64>(), column(&all, key).iter().sum::<i64>());
        }
    }
}

#[test]
fn bins_have_the_time_of_each_class_in_their_interval() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("p.sum.sts"), "END\n").unwrap();
    std::fs::write(folder.path().join("p.0.sum"), "ver:7.0 0/1 count:5 ep:0 interval:1e-03\n 100+2 20 40 50\n")
        .unwrap();
    let path = folder.path().to_str().unwrap();
    let planted = json(&[path, "--bins", "2ms"]);
    let bins = rows(&planted, "bins").iter().map(|bin| ["start_ns", "idle_ns"].map(|key| bin[key].as_i64().unwrap()));
    assert_eq!(bins.collect::<Vec<_>>(), [[0, 0], [2_000_000, 1_400_000], [4_000_000, 500_000]]);
    let bar = format!("70.0%  {}{}\n", "=".repeat(15), ".".repeat(35));
    assert!(summary(&[path, "--bins", "3"]).1.contains(&bar));
}

#[test]
fn a_bin_has_the_utilization_of_its_period() {
    let mut unknown_ns = 0;
    for path in [
        "haskell",
        "../../parsers/registry/tests/fixtures/otf2-every-record",
        "../../parsers/registry/tests/fixtures/charm-logs",
    ] {
        for mut bin in rows(&json(&[path, "--bins", "7"]), "bins").iter().cloned() {
            let [start, duration] = ["start_ns", "duration_ns"]
                .map(|key| bin.as_object_mut().unwrap().remove(key).unwrap().as_i64().unwrap());
            let period = json(&[path, &format!("--from={start}ns"), &format!("--to={}ns", start + duration)]);
            assert!(rows(&period, "utilization").contains(&bin), "{path} at {start}: {bin}");
            unknown_ns += bin["unknown_ns"].as_i64().unwrap();
        }
    }
    assert!(unknown_ns > 0);
}

#[test]
fn a_metric_is_chosen_by_its_name() {
    let summary = json(&["../../parsers/registry/tests/fixtures/tau-metrics", "--layer", "Logical_Clock"]);
    let routines = rows(&summary, "routines");
    assert!(!routines.is_empty() && routines.iter().all(|row| row["layer"] == "metric-logical_clock"));
}
