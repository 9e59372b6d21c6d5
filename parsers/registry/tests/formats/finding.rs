//! From a path to the run that it means.

use std::fs;

use raceway_core::{LoadError, Progress};
use raceway_formats::find_runs;

use crate::common::{example, fixture, try_load};

#[test]
fn the_folder_and_every_file_of_a_run_mean_that_run() {
    for (folder, files) in [
        ("mpi", &["traces.otf2", "traces.def", "traces", "traces/2.evt", "traces/2.def", ""][..]),
        ("charm", &["stencil3d.sum.sts", "stencil3d.1.sum", "stencil3d.3.sumd", ""]),
    ] {
        for file in files {
            let paths: Vec<_> =
                find_runs(&example(folder).join(file)).unwrap().into_iter().map(|run| run.path).collect();
            assert_eq!(paths, [example(folder).join(files[0])], "{file}");
        }
    }
}

#[test]
fn every_file_of_every_fixture_means_one_run() {
    for name in ["tau-metrics", "tau-snapshots", "tau-trace", "otf1-long", "otf1-zlib", "charm-logs", "charm-logs-gzip"]
    {
        let whole = format!("{:?}", find_runs(&fixture(name)).unwrap());
        for entry in fixture(name).read_dir().unwrap().flatten().filter(|entry| entry.file_name() != "expected.json") {
            assert_eq!(format!("{:?}", find_runs(&entry.path()).unwrap()), whole);
        }
    }
}

#[test]
fn loose_logs_of_several_machines_are_one_eden_run() {
    let folder = tempfile::tempdir().unwrap();
    let first = folder.path().join("job#1.eventlog");
    fs::copy(example("haskell/pipeline.eventlog"), &first).unwrap();
    assert_eq!(try_load(&first).unwrap().format_id, "ghc-eventlog");
    fs::copy(&first, folder.path().join("job#10.eventlog")).unwrap();
    let run = try_load(&first).unwrap();
    assert_eq!((run.format_id, run.lanes.len(), run.records), ("eden-parevents", 8, Some(2 * 14_057)));
    assert_eq!(run.lanes[4].name, "Machine 10, capability 0");
    assert_eq!(crate::common::totals(&run, "elapsed", "index").unwrap().calls, 2 * 900);
}

#[test]
fn a_folder_of_folders_offers_each_run() {
    let formats: Vec<_> = find_runs(&example("")).unwrap().iter().map(|run| run.format.id()).collect();
    assert_eq!(formats, ["charm-summary", "ghc-eventlog", "otf2", "tau-profile"]);
}

#[test]
fn an_eventlog_is_known_by_its_content() {
    let folder = tempfile::tempdir().unwrap();
    let renamed = folder.path().join("запуск 1.txt");
    fs::copy(example("haskell/pipeline.eventlog"), &renamed).unwrap();
    assert_eq!(try_load(&renamed).unwrap().records, Some(14_057));
}

#[test]
fn errors_name_the_file_and_the_cause() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    fs::write(path("notes.eventlog"), "not a trace").unwrap();
    fs::write(path("header.eventlog"), "hdrbhetbetb").unwrap();
    fs::create_dir(path("traces")).unwrap();
    fs::copy(example("mpi/traces/0.evt"), path("traces/0.evt")).unwrap();
    fs::copy(example("charm/stencil3d.sum.sts"), path("alone.sum.sts")).unwrap();
    for (opened, named, cause) in [
        (path("nothing"), "nothing", "cannot read"),
        (path("notes.eventlog"), "notes.eventlog", "GHC eventlog, OTF2"),
        (path("header.eventlog"), "header.eventlog", "ends inside its header"),
        (path("traces"), "traces.otf2", "did not finish"),
        (path("alone.sum.sts"), "alone.0.sum", "only names"),
        (fixture("charm-sumonly-garbage"), "features.sum", "+sumonly"),
    ] {
        let message = try_load(&opened).unwrap_err().to_string();
        assert!(message.contains(named) && message.contains(cause), "{message}");
    }
}

#[test]
fn every_format_stops_when_cancelled() {
    let progress = Progress::default();
    progress.cancel();
    for run in [example(""), fixture("")].iter().flat_map(|folder| find_runs(folder).unwrap()) {
        assert!(matches!(run.load(&progress), Err(LoadError::Cancelled)));
    }
}
