//! `dump`, `validate` and `merge`, against logs that are assembled here, `ghc-events`, and what it said of the corpus.

mod dump;
mod log;
mod merge;
mod validate;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

const MACHINES: [&str; 6] = ["threads", "threadpool", "threadrun", "taskpool", "tasks", "sparks"];

/// A path in the repository.
fn own(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

fn fixture(name: &str) -> PathBuf {
    own("parsers/registry/tests/fixtures").join(name)
}

/// The logs that this project's own programs wrote. `ghc-events show` crashes on the second's binary message.
fn own_logs() -> [PathBuf; 3] {
    [own("resources/examples/haskell"), fixture("ghc-stress"), fixture("ghc-profiled")]
        .map(|d| d.join("pipeline.eventlog"))
}

/// The folders of the corpus's eventlogs that have this file.
fn samples_with(file: &str) -> Vec<PathBuf> {
    let corpus = PathBuf::from(std::env::var_os("RACEWAY_CORPUS").expect("RACEWAY_CORPUS names the corpus"));
    let folders = corpus.join("ghc").read_dir().unwrap().map(|entry| entry.unwrap().path());
    folders.filter(|folder| folder.join(file).exists()).collect()
}

struct Ran {
    status: i32,
    out: String,
    errors: String,
}

fn run(program: &str, arguments: &[&dyn AsRef<OsStr>]) -> Ran {
    let output = Command::new(program).env("LC_ALL", "C.UTF-8").args(arguments).output();
    let Output { status, stdout, stderr } = output.unwrap_or_else(|error| panic!("cannot run {program}: {error}"));
    let text = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).into();
    Ran { status: status.code().unwrap(), out: text(stdout), errors: text(stderr) }
}

fn raceway(arguments: &[&dyn AsRef<OsStr>]) -> Ran {
    run(env!("CARGO_BIN_EXE_raceway-cli"), arguments)
}

fn dump(path: &Path) -> String {
    let ran = raceway(&[&"dump", &path]);
    assert_eq!(ran.status, 0, "{}", ran.errors);
    ran.out
}

/// The event lines of what `ghc-events show` printed, but for its mistake about `throwTo`.
fn event_lines(shown: &str) -> String {
    let lines = shown.split_once("\nEvents:\n").unwrap().1.strip_suffix('\n').unwrap();
    lines.replace("(waiting for data to be globalised)", "(blocked in throwTo)")
}

fn shown_by_ghc_events(path: &Path) -> String {
    event_lines(&run("ghc-events", &[&"show", &path]).out)
}

/// In the form of `raceway-cli validate`.
fn verdicts_of_ghc_events(path: &Path) -> Vec<String> {
    let verdict = |machine| match run("ghc-events", &[&"validate", &machine, &path]).out {
        out if out.starts_with("Valid") => format!("{machine} valid"),
        out if out.starts_with("Invalid") => format!("{machine} invalid"),
        out => panic!("ghc-events says: {out}"),
    };
    MACHINES.map(verdict).into()
}

fn assert_same_lines(ours: &str, theirs: &str, about: &Path) {
    assert_eq!(ours.lines().zip(theirs.lines()).find(|(ours, theirs)| ours != theirs), None, "{about:?}");
    assert_eq!(ours.lines().count(), theirs.lines().count(), "{about:?}");
}
