use raceway_core::Progress;

use super::*;

/// The others need a compiler and a library, and the benchmark holds them against their peers.
const WRITTEN_IN_RUST: [Format; 9] = [
    Format::Eden,
    Format::CharmLogs,
    Format::CharmSummary,
    Format::TauProfile,
    Format::TauXml,
    Format::TauPacked,
    Format::TauTrace,
    Format::Qrm,
    Format::Paje,
];

fn write(format: Format, size: Size, seed: u64) -> (tempfile::TempDir, Vec<PathBuf>) {
    let folder = tempfile::tempdir().unwrap();
    format.write(folder.path(), size, seed, &Programs::new(folder.path()).unwrap()).unwrap();
    let mut files: Vec<_> = folder.path().read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    files.sort();
    (folder, files)
}

#[test]
fn each_trace_loads_without_warnings_and_has_its_lanes() {
    for (format, lanes) in WRITTEN_IN_RUST.into_iter().flat_map(|format| [(format, 2), (format, 17)]) {
        let (mut folder, files) = write(format, Size { bytes: 200_000, lanes }, lanes);
        if format == Format::TauPacked {
            let packed = tempfile::tempdir().unwrap();
            gzip(&files, packed.path()).unwrap();
            folder = packed;
        }
        let run = raceway_formats::find_runs(folder.path()).unwrap()[0].load(&Progress::default()).unwrap();
        assert!(run.warnings.is_empty(), "{}: {:?}", format.file(), run.warnings);
        assert_eq!(run.lanes.len() as u64, lanes, "{}", format.file());
    }
}

#[test]
fn the_seed_decides_the_bytes() {
    for format in WRITTEN_IN_RUST {
        let [first, again, other] = [1, 1, 2].map(|seed| {
            let (_folder, files) = write(format, Size { bytes: 50_000, lanes: 3 }, seed);
            files.into_iter().map(|file| std::fs::read(file).unwrap()).collect::<Vec<_>>()
        });
        assert!(first == again && first != other, "{}", format.file());
    }
}
