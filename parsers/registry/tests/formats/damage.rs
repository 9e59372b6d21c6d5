//! Cut and garbled files give what is whole with a warning, or an error. Debug builds also catch overflows here.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};
use raceway_core::query::Period;
use raceway_core::{Class, LaneId, LayerId, Nanos, Run, TimeRange};
use raceway_formats::FoundRun;
use tempfile::TempDir;

use crate::common::{all_records, checks, example, fixture, load, table, try_load, utilization};
use crate::harness::{check_path, check_run, files_below};
use crate::packing::Packing;

/// A trace that a test may damage.
pub struct Copy {
    pub folder: TempDir,
    pub files: Vec<PathBuf>,
}

impl Copy {
    pub fn of(original: &Path) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let files = copy_trace(original, folder.path());
        Self { folder, files }
    }

    pub fn edit(&self, file: impl AsRef<Path>, change: impl FnOnce(&mut Vec<u8>)) {
        let path = self.folder.path().join(file);
        let mut bytes = fs::read(&path).unwrap();
        change(&mut bytes);
        fs::write(path, bytes).unwrap();
    }
}

/// Returns the new files.
pub fn copy_trace(original: &Path, folder: &Path) -> Vec<PathBuf> {
    let names = files_below(original).into_iter().filter(|name| name.extension().is_none_or(|end| end != "projrc"));
    let copy = |name: PathBuf| {
        fs::create_dir_all(folder.join(&name).parent().unwrap()).unwrap();
        fs::copy(original.join(&name), folder.join(&name)).unwrap();
        folder.join(name)
    };
    names.map(copy).collect()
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

const ACCOUNTED: [&str; 7] =
    ["ghc-stress", "eden-deflate", "otf2-eztrace", "charm-logs", "charm-logs-gzip", "tau-ppk", "tau-xml"];

fn originals(names: &[&'static str]) -> impl Strategy<Value = PathBuf> + use<> {
    select(names.to_vec()).prop_map(fixture)
}

/// Time that the damaged run shows as idle, beyond what the whole one does, on the lane with the most of it.
fn invented_idle_time(damaged: &Run, whole: &Run) -> Nanos {
    let idle = |run: &Run| {
        let lanes = table(run, LayerId::PRIMARY, Period::Whole).lanes;
        let name =
            |lane| (run.lane(lane).group.map(|group| run.group(group).name.clone()), run.lane(lane).name.clone());
        lanes.iter().map(|usage| (name(usage.lane), usage.times[Class::Idle])).collect::<HashMap<_, _>>()
    };
    let before = idle(whole);
    idle(damaged).iter().filter_map(|(lane, time)| Some(time - before.get(lane)?)).max().unwrap_or(0).max(0)
}

type Change = (Index, u8, usize);

fn changes() -> impl Strategy<Value = Vec<Change>> {
    let byte = prop_oneof![Just(0u8), Just(255), Just(b'9'), any::<u8>()];
    proptest::collection::vec((any::<Index>(), byte, 1..9usize), 1..12)
}

fn garble(bytes: &mut [u8], changes: Vec<Change>) {
    for (place, byte, count) in changes {
        let start = place.index(bytes.len());
        bytes[start..].iter_mut().take(count).for_each(|old| *old = byte);
    }
}

fn any_original() -> impl Strategy<Value = PathBuf> {
    originals(&[&DELIMITED[..], &OPEN_ENDED].concat())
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
            check_run(&run);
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
            check_run(&run);
        }
    }

    #[test]
    fn garbage_gives_a_run_or_an_error(original in any_original(), file: Index, changes in changes()) {
        let copy = Copy::of(&original);
        copy.edit(file.get(&copy.files), |bytes| garble(bytes, changes));
        check_path(copy.folder.path(), |_| true);
    }

    #[test]
    fn what_is_cut_off_or_missing_is_never_idle_time(original in originals(&ACCOUNTED), file: Index, place: Option<Index>) {
        let copy = Copy::of(&original);
        let file = file.get(&copy.files);
        match place {
            Some(place) => copy.edit(file, |bytes| bytes.truncate(place.index(bytes.len()))),
            None => fs::remove_file(file).unwrap(),
        }
        for run in check_path(copy.folder.path(), |_| true) {
            prop_assert_eq!(invented_idle_time(&run, &load(&original)), 0, "{:?}", file);
        }
    }
}

proptest! {
    #![proptest_config(Config { cases: 96, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_cut_archive_is_never_silent(original in any_original(), packing in select(&Packing::ALL), place: Index) {
        let packed = packing.pack_folder(&original);
        // A tar archive is whole from its second block of zeros on.
        let spare = if packing == Packing::Tar { 512 } else { 0 };
        let bytes = fs::read(&packed).unwrap();
        fs::write(&packed, &bytes[..place.index(bytes.len() - spare)]).unwrap();
        for run in check_path(packed.path(), |_| true) {
            let is_told = run.warnings.first().is_some_and(|first| first.starts_with(packed.path().to_str().unwrap()));
            prop_assert!(is_told, "{:?}", run.warnings);
            prop_assert!(run.records <= load(&original).records);
        }
    }

    #[test]
    fn a_garbled_archive_gives_runs_or_an_error(original in any_original(), packing in select(&Packing::ALL), changes in changes()) {
        let packed = packing.pack_folder(&original);
        let mut bytes = fs::read(&packed).unwrap();
        garble(&mut bytes, changes);
        fs::write(&packed, bytes).unwrap();
        check_path(packed.path(), |_| true);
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
