//! From a path to the run that it means.

use std::fs;

use raceway_core::LoadError;
use raceway_formats::{FORMATS, find_runs};

use crate::common::{example, fixture, try_load};
use crate::packing::{Packing, gzipped};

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
fn files_of_other_tools_get_the_list_of_formats() {
    let cube =
        Packing::Tar.pack([("0.data", &b"CUBEX.DATA\0\0"[..]), ("anchor.xml", b"<?xml version=\"1.0\"?>\n<cube>")]);
    for (name, content) in [
        ("profile.cubex", &cube[..]),
        ("profile.cube.gz", &gzipped(b"<?xml version=\"1.0\"?>\n<cube version=\"3.0\">")),
        ("Main.prof", b"\tSat Jan  2 10:00 2027 Time and Allocation Profiling Report  (Final)\n"),
        ("Main.hp", b"JOB \"Main\"\nDATE \"Sat Jan  2 10:00 2027\"\nSAMPLE_UNIT \"seconds\"\n"),
        ("perf.data", b"PERFILE2\x68\0\0\0\0\0\0\0"),
        ("Font.otf", b"OTTO\0\x0c\0\x80\0\x03\0\x40CFF "),
        ("letter.docx", &Packing::Zip.pack([("word/document.xml", &b"<w:document/>"[..])])),
        ("empty", b""),
        ("empty.eventlog", b""),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join(name);
        fs::write(&file, content).unwrap();
        for path in [&file, folder.path()] {
            let error = find_runs(path).unwrap_err();
            let message = error.to_string();
            assert!(
                matches!(error, LoadError::NotATrace { .. }) && message.contains(path.to_str().unwrap()),
                "{message}"
            );
            assert!(FORMATS.iter().all(|format| message.contains(format.name())), "{message}");
        }
    }
}

#[cfg(unix)]
#[test]
fn links_that_lead_nowhere_and_pipes_are_errors() {
    use std::os::unix::fs::symlink;

    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    symlink("gone", path("dangling")).unwrap();
    symlink("loop", path("loop")).unwrap();
    symlink(".", path("here")).unwrap();
    crate::forms::make_pipe(&path("pipe"));
    for (name, cause) in
        [("dangling", "cannot read"), ("loop", "cannot read"), ("pipe", "a pipe"), ("here", "no trace")]
    {
        let message = find_runs(&path(name)).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[cfg(unix)]
#[test]
fn links_that_gather_the_files_of_several_nodes_are_one_run() {
    let (nodes, gathered) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    for (node, name) in
        ["0.0.0", "0.0.1", "1.0.0", "1.0.1"].map(|id| (nodes.path().join(&id[..1]), format!("profile.{id}")))
    {
        fs::create_dir_all(&node).unwrap();
        fs::copy(fixture("tau-odd-names").join(&name), node.join(&name)).unwrap();
        std::os::unix::fs::symlink(node.join(&name), gathered.path().join(name)).unwrap();
    }
    for path in [gathered.path(), &gathered.path().join("profile.1.0.1")] {
        assert_eq!(try_load(path).unwrap().lanes.len(), 4);
    }
}
