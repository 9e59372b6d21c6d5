//! Finding a source file that a trace names.

use std::path::{Path, PathBuf};

use crate::names;

/// A trace can name any file, and no source file is larger than this.
const LARGEST_FILE: u64 = 16 << 20;
const LONGEST_LINE: usize = 400;

#[derive(Debug)]
pub struct SourceFile {
    pub path: PathBuf,
    /// Printable.
    pub lines: Vec<String>,
}

impl SourceFile {
    /// Looks where `name` says, and then for ever less of its path in the folder of `trace` and the two above, since
    /// a run is often copied from a cluster with its program.
    pub fn find(name: &str, trace: &Path) -> Option<Self> {
        let parts: Vec<_> = Path::new(name).iter().collect();
        let endings = (0..parts.len()).map(|first| PathBuf::from_iter(&parts[first..]));
        let mut places =
            endings.flat_map(|ending| trace.ancestors().skip(1).take(3).map(move |folder| folder.join(&ending)));
        let path = places.find(|path| {
            path.metadata().is_ok_and(|file| file.is_file() && (1..=LARGEST_FILE).contains(&file.len()))
        })?;
        let line = |line: &str| names::printable(&names::cut(&line.replace('\t', "    "), LONGEST_LINE)).into();
        Some(Self { lines: String::from_utf8_lossy(&std::fs::read(&path).ok()?).lines().map(line).collect(), path })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_found_beside_a_copied_run() {
        let trace = Path::new(env!("CARGO_MANIFEST_DIR")).join("run/traces.otf2");
        let found = SourceFile::find("/cluster/home/program/src/source.rs", &trace).unwrap();
        assert!(found.lines[0].contains("Finding a source file"));
        assert!(["src", "/dev/zero", "missing.c"].iter().all(|name| SourceFile::find(name, &trace).is_none()));
    }
}
