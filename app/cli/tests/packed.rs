//! Packed runs in the terminal tool: the same output as unpacked, and nothing left behind.

use std::fs;
use std::path::Path;
use std::process::Command;

/// Standard output and standard error. It unpacks into `scratch`, which must be empty again afterwards.
fn cli(folder: &Path, scratch: &Path, arguments: &[&str]) -> [String; 2] {
    let mut command = Command::new(env!("CARGO_BIN_EXE_raceway-cli"));
    let output = command.current_dir(folder).env("TMPDIR", scratch).args(arguments).output().unwrap();
    assert_eq!(scratch.read_dir().into_iter().flatten().count(), 0, "{arguments:?}");
    [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap())
}

#[test]
fn every_command_takes_an_archive_and_removes_what_it_unpacked() {
    let [folder, scratch] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let (folder, examples) = (folder.path(), Path::new(env!("CARGO_MANIFEST_DIR")).join("../../resources/examples"));
    let mut tar = Command::new("tar");
    assert!(
        tar.arg("-czf")
            .arg(folder.join("runs.tgz"))
            .arg("-C")
            .arg(&examples)
            .args(["haskell", "charm"])
            .status()
            .unwrap()
            .success()
    );
    let packed = |arguments: &[&str]| cli(folder, scratch.path(), arguments);

    for command in ["dump", "validate", "findings"] {
        assert_eq!(packed(&[command, "runs.tgz/haskell"]), cli(&examples, scratch.path(), &[command, "haskell"]));
    }
    let summary: serde_json::Value =
        serde_json::from_str(&packed(&["summary", "runs.tgz/charm", "--json"])[0]).unwrap();
    assert!(summary["path"].as_str().unwrap().ends_with("runs.tgz/charm/stencil3d.sum.sts"));
    assert!(packed(&["summary", "runs.tgz"])[1].contains("runs.tgz/haskell/pipeline.eventlog (GHC eventlog)"));

    let before = fs::read(folder.join("runs.tgz")).unwrap();
    for arguments in [&["merge", "runs.tgz/haskell"][..], &["export", "runs.tgz/haskell", "--format", "chrome"]] {
        assert!(packed(&[arguments, &["-o", "runs.tgz"]].concat())[1].contains("is being read"));
    }
    assert!(fs::read(folder.join("runs.tgz")).unwrap() == before);

    let [_, message] = cli(folder, &folder.join("missing"), &["summary", "runs.tgz"]);
    assert!(message.contains("missing") && message.contains("TMPDIR"), "{message}");
}
