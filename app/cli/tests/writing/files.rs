//! Nothing is lost to an output, and no half of one is left.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::{examples, fixtures, output_of, tool};

/// Every file below `folder`, by its path from there.
fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let below = |name: PathBuf| match std::fs::read(folder.join(&name)) {
        Ok(bytes) => vec![(name, bytes)],
        Err(_) => contents(&folder.join(&name)).into_iter().map(|(path, bytes)| (name.join(path), bytes)).collect(),
    };
    folder.read_dir().unwrap().flat_map(|entry| below(entry.unwrap().file_name().into())).collect()
}

fn copy_of(folder: &Path) -> tempfile::TempDir {
    let copy = tempfile::tempdir().unwrap();
    for (path, bytes) in contents(folder).into_iter().filter(|(path, _)| !path.ends_with("expected.json")) {
        std::fs::create_dir_all(copy.path().join(&path).parent().unwrap()).unwrap();
        std::fs::write(copy.path().join(path), bytes).unwrap();
    }
    copy
}

/// Runs in `folder`, which must be the same afterwards.
#[track_caller]
fn assert_refused(folder: &Path, arguments: &[&str], status: i32, words: &str) {
    let (before, output) = (contents(folder), tool(arguments).current_dir(folder).output().unwrap());
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(status) && errors.contains(words), "{arguments:?}: {errors}");
    assert!(contents(folder) == before, "{arguments:?}");
}

#[test]
fn no_file_of_a_run_is_written_over() {
    fixtures().par_iter().filter(|sample| sample.is_whole() && sample.is_trace()).for_each(|sample| {
        let copy = copy_of(sample.arguments[0].as_ref());
        for file in contents(copy.path()).keys() {
            let arguments = ["export", ".", "--format", "chrome", "-o", file.to_str().unwrap()];
            assert_refused(copy.path(), &arguments, 2, "being read");
        }
    });
}

#[test]
fn a_picture_replaces_a_picture_but_not_a_trace_that_is_one() {
    let copy = copy_of(&examples().join("../../parsers/registry/tests/fixtures/qrm-labels"));
    let trace = contents(copy.path()).into_keys().next().unwrap();
    assert_refused(copy.path(), &["render", ".", "-o", trace.to_str().unwrap()], 2, "being read");
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(&trace, copy.path().join("link.svg")).unwrap();
        assert_refused(copy.path(), &["render", trace.to_str().unwrap(), "-o", "link.svg"], 2, "being read");
    }

    for title in ["first", "second"] {
        output_of(tool(&["render", trace.to_str().unwrap(), "--title", title, "-o", "new.svg"]).current_dir(&copy));
        assert!(std::fs::read_to_string(copy.path().join("new.svg")).unwrap().contains(&format!(">{title}<")));
    }
    let permissions = |name: &Path| copy.path().join(name).metadata().unwrap().permissions();
    assert_eq!(permissions("new.svg".as_ref()), permissions(&trace));
}

#[test]
fn a_refusal_leaves_nothing_behind() {
    let copy = copy_of(&examples());
    for (arguments, status, words) in [
        (&["render", "mpi", "-o", "a.pdf"][..], 2, ".png or .svg"),
        (&["render", "mpi", "-o", "missing/a.png"], 1, "cannot write missing/a.png"),
        (&["render", "mpi", "--highlight", "nothing", "-o", "a.png"], 2, "no routine nothing"),
        (&["render", "mpi", "tau", "--title", "one", "-o", "a.png"], 2, "once for each"),
        (&["export", "mpi", "--format", "chrome", "-o", "tau"], 2, "a folder"),
        (&["export", "mpi", "--format", "otf2", "-o", "mpi"], 2, "not an empty folder"),
        (&["export", "mpi", "--format", "parquet", "--shard", "0/2", "-o", "mpi"], 2, "not shards"),
        (&["export", "mpi", "--format", "parquet", "--shard", "2/2", "-o", "out"], 2, "from 0 to N-1"),
        (&["export", "mpi", "--format", "otf2", "--shard", "0/2", "-o", "out"], 2, "only parquet"),
        (&["export", "tau", "--format", "otf2", "-o", "out"], 2, "no nested calls"),
    ] {
        assert_refused(copy.path(), arguments, status, words);
    }
}

#[test]
#[cfg(unix)]
fn a_failure_half_way_keeps_the_old_file() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("old"), "old").unwrap();
    for (format, name) in [("chrome", "old"), ("otf2", "new"), ("parquet", "new")] {
        // Writing fails once a file has some kilobytes.
        let mut limited = std::process::Command::new("sh");
        limited.args([
            "-c",
            "trap '' XFSZ; ulimit -f 16; exec \"$@\"",
            "sh",
            crate::TOOL,
            "export",
            "--format",
            format,
        ]);
        let output = limited.arg(examples().join("mpi")).arg("-o").arg(folder.path().join(name)).output().unwrap();
        assert!(output.status.code() == Some(1) && output.stderr.starts_with(b"error: cannot write"), "{output:?}");
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
        assert_eq!(std::fs::read(folder.path().join("old")).unwrap(), b"old");
    }
}

#[test]
fn a_shard_replaces_itself_and_joins_no_other_export() {
    let copy = copy_of(&examples());
    let export = |options: &'static str| {
        ["export", "--format=parquet", "-o", "out"].into_iter().chain(options.split(' ')).collect::<Vec<_>>()
    };
    output_of(tool(&export("mpi --shard=1/2")).current_dir(&copy));
    let once = contents(copy.path());
    output_of(tool(&export("mpi --shard=1/2")).current_dir(&copy));
    assert!(contents(copy.path()) == once);
    for other in ["mpi --shard=0/3", "mpi --shard=0/2 --to=1ms", "haskell --shard=0/2"] {
        assert_refused(copy.path(), &export(other), 2, "not shards of the same run");
    }
}
