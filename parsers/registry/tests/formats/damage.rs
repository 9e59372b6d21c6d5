//! Cut and garbled files give what is whole with a warning, or an error. Debug builds also catch overflows here.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed};
use raceway_core::query::{Buckets, Period, ZoomIndex};
use raceway_core::{Alignment, Class, LaneId, LayerId, Progress, Run, TimeRange};
use raceway_formats::FoundRun;
use tempfile::TempDir;

use crate::common::{all_records, checks, example, fixture, load, table, try_load, utilization};

/// A trace that a test may damage.
pub struct Copy {
    pub folder: TempDir,
    files: Vec<PathBuf>,
}

impl Copy {
    pub fn of(original: &Path) -> Self {
        let mut copy = Self { folder: tempfile::tempdir().unwrap(), files: Vec::new() };
        let mut pending = vec![PathBuf::new()];
        while let Some(relative) = pending.pop() {
            let (from, to) = (original.join(&relative), copy.folder.path().join(&relative));
            if from.is_dir() {
                fs::create_dir_all(to).unwrap();
                pending.extend(from.read_dir().unwrap().map(|entry| relative.join(entry.unwrap().file_name())));
            } else if !from.ends_with("expected.json") && from.extension().is_none_or(|extension| extension != "projrc")
            {
                fs::copy(from, &to).unwrap();
                copy.files.push(to);
            }
        }
        copy.files.sort();
        copy
    }

    pub fn edit(&self, file: impl AsRef<Path>, change: impl FnOnce(&mut Vec<u8>)) {
        let path = self.folder.path().join(file);
        let mut bytes = fs::read(&path).unwrap();
        change(&mut bytes);
        fs::write(path, bytes).unwrap();
    }
}

/// Formats that have a mark at their end, or counts, so that any cut can be noticed.
const DELIMITED: [&str; 11] = [
    "ghc-stress",
    "ghc-profiled",
    "eden-stored",
    "eden-deflate",
    "otf2-every-record",
    "otf2-eztrace",
    "charm-phases",
    "charm-version2",
    "charm-logs-gzip",
    "tau-ppk",
    "qrm-labels",
];

/// Formats in which a cut between two lines can look like the end.
const OPEN_ENDED: [&str; 9] = [
    "otf1-long",
    "otf1-zlib",
    "charm-logs",
    "tau-metrics",
    "tau-xml",
    "tau-snapshots",
    "tau-trace",
    "qrm-long",
    "paje",
];

fn originals(names: &[&'static str]) -> impl Strategy<Value = PathBuf> + use<> {
    proptest::sample::select(names.to_vec()).prop_map(fixture)
}

fn ask_everything(run: Run) {
    let format = FoundRun::of(&run).unwrap().format;
    if let Some(merger) = format.merger() {
        let mut merged = tempfile::NamedTempFile::new().unwrap();
        if merger.merge(&[&run.path, &run.path], Alignment::Start, &mut merged, &Progress::default()).is_ok() {
            assert_eq!(load(merged.path()).records, run.records.map(|count| 2 * count));
        }
    }
    if format.records().is_some() {
        assert!(all_records(&run).is_sorted_by_key(|record| record.time));
        assert!(!checks(&run).is_empty());
    }
    let (run, lanes) = (Arc::new(run.clone()), run.lane_ids().collect::<Vec<_>>());
    let part = TimeRange::new(run.extent.start + run.extent.duration() / 3, run.extent.end - run.extent.duration() / 3);
    for layer in run.layer_ids() {
        for period in [Period::Whole, Period::MainPhase, Period::Range(part)] {
            assert!(table(&run, layer, period).rows.iter().all(|row| row.totals.calls >= 0));
        }
        let index = ZoomIndex::new(run.clone(), layer, vec![0; run.layer(layer).routines.len()]);
        index.innermost(&lanes, Buckets::covering(run.extent, run.extent.duration() / 50));
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_cut_is_never_silent(original in originals(&DELIMITED), file: Index, place: Index) {
        let copy = Copy::of(&original);
        let file = file.get(&copy.files);
        // The last bytes of some files say nothing, and an anchor's last 19 nothing that Raceway uses.
        let spare = if file.extension().unwrap() == "otf2" { 20 } else { 2 };
        copy.edit(file, |bytes| bytes.truncate(1 + place.index(bytes.len() - spare)));
        if let Ok(run) = try_load(copy.folder.path()) {
            let name = file.file_name().unwrap().to_str().unwrap();
            prop_assert!(run.warnings.iter().any(|warning| warning.contains(name)), "{name}: {:?}", run.warnings);
            prop_assert!(run.records <= load(&original).records);
            // Markers are no records.
            if FoundRun::of(&run).unwrap().format.records().is_some() && !name.ends_with(".marker") {
                prop_assert!(checks(&run)[0].fault.is_some(), "{name}");
                prop_assert_eq!(Some(all_records(&run).len() as u64), run.records);
            }
            ask_everything(run);
        }
    }

    #[test]
    fn a_cut_inside_a_line_or_record_is_never_silent(original in originals(&OPEN_ENDED), file: Index, place: Index) {
        let copy = Copy::of(&original);
        let file = file.get(&copy.files);
        let bytes = fs::read(file).unwrap();
        let len = 1 + place.index(bytes.len() - 2);
        prop_assume!(!bytes[..len].iter().rfind(|byte| !b" \t\0".contains(byte)).is_some_and(|byte| b"\n>".contains(byte)));
        copy.edit(file, |bytes| bytes.truncate(len));
        if let Ok(run) = try_load(copy.folder.path()) {
            let name = file.file_name().unwrap().to_str().unwrap();
            prop_assert!(run.warnings.iter().any(|warning| warning.contains(name)), "{name} at {len}: {:?}", run.warnings);
            ask_everything(run);
        }
    }

    #[test]
    fn garbage_gives_a_run_or_an_error(
        original in originals(&[&DELIMITED[..], &OPEN_ENDED].concat()),
        file: Index,
        changes in proptest::collection::vec((any::<Index>(), prop_oneof![Just(0u8), Just(255), Just(b'9'), any::<u8>()], 1..9usize), 1..12),
    ) {
        let copy = Copy::of(&original);
        copy.edit(file.get(&copy.files), |bytes| {
            for (place, byte, count) in changes {
                let start = place.index(bytes.len());
                bytes[start..].iter_mut().take(count).for_each(|old| *old = byte);
            }
        });
        match try_load(copy.folder.path()) {
            Ok(run) => ask_everything(run),
            Err(error) => prop_assert!(error.to_string().contains(copy.folder.path().to_str().unwrap())),
        }
    }
}

#[test]
fn what_a_cut_loses_is_unknown_and_the_rest_is_unchanged() {
    let (whole, copy) = (load(&example("mpi")), Copy::of(&example("mpi")));
    copy.edit("traces/1.evt", |bytes| bytes.truncate(270_001));
    let cut = load(copy.folder.path());
    let lost = cut.lane(LaneId(1)).unrecorded[0];
    assert!(lost.end == whole.extent.end && lost.duration() < whole.extent.duration() / 3);

    let before = Period::Range(TimeRange::new(whole.extent.start, lost.start));
    assert_eq!(table(&cut, LayerId::PRIMARY, before), table(&whole, LayerId::PRIMARY, before));
    let after = table(&cut, LayerId::PRIMARY, Period::Range(lost)).lanes[1].times;
    assert_eq!(after[Class::Unknown], lost.duration());
}

#[test]
fn reading_goes_on_with_the_chunk_after_a_bad_record() {
    let copy = Copy::of(&example("mpi"));
    copy.edit("traces/2.evt", |bytes| bytes[100_000..100_040].fill(12));
    let run = load(copy.folder.path());
    // The event that holds the first bad byte starts a little before it.
    assert!(run.warnings[0].contains("2.evt has a damaged record at byte 99995"), "{:?}", run.warnings);
    let [lost] = run.lane(LaneId(2)).unrecorded[..] else { panic!("one stretch is lost") };
    assert!(run.extent.start < lost.start && lost.end < run.extent.end - run.extent.duration() / 10);
}

#[test]
fn text_formats_saved_on_windows_read_the_same() {
    for name in ["charm-phases", "charm-logs", "otf1-long", "tau-metrics", "tau-snapshots", "qrm-labels", "paje"] {
        let copy = Copy::of(&fixture(name));
        for file in &copy.files {
            copy.edit(file, |bytes| {
                *bytes = format!("\u{feff}{}\r\n", str::from_utf8(bytes).unwrap().replace('\n', "\r\n")).into()
            });
        }
        let [original, saved] = [load(&fixture(name)), load(copy.folder.path())];
        assert_eq!(
            (&saved.facts, &saved.warnings, saved.records),
            (&original.facts, &original.warnings, original.records),
            "{name}"
        );
        assert_eq!(utilization(&saved, Period::Whole), utilization(&original, Period::Whole), "{name}");
    }
}

#[test]
fn an_eden_archive_without_its_end_gives_its_whole_machines() {
    for name in ["eden-stored", "eden-deflate"] {
        let (whole, copy) = (load(&fixture(name)), Copy::of(&fixture(name)));
        copy.edit(&copy.files[0], |bytes| bytes.truncate(bytes.len() - 60));
        let cut = load(copy.folder.path());
        assert!(cut.warnings[0].contains("is cut off") && cut.records == whole.records, "{:?}", cut.warnings);
    }
}

#[test]
fn loading_writes_nothing_beside_a_trace() {
    for name in ["haskell", "mpi", "charm", "tau"] {
        let copy = Copy::of(&example(name));
        load(copy.folder.path());
        assert_eq!(Copy::of(copy.folder.path()).files.len(), copy.files.len());
    }
}
