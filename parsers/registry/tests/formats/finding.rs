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
fn a_folder_of_folders_offers_each_run() {
    let formats: Vec<_> = find_runs(&example("")).unwrap().iter().map(|run| run.format.id()).collect();
    assert_eq!(formats, ["charm-summary", "ghc-eventlog", "otf2"]);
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
    for run in find_runs(&example("")).unwrap() {
        assert!(matches!(run.load(&progress), Err(LoadError::Cancelled)));
    }
}
