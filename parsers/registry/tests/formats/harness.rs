//! What must hold of whatever any input loads as. The fuzzers share this file with the tests.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use memchr::memmem;
use raceway_core::analysis::diagnose;
use raceway_core::query::{Buckets, CallTree, Direction, LaneSet, Period, Profile, Scope, ZoomIndex, profile};
use raceway_core::{Alignment, Class, Grain, LaneId, LayerId, LoadError, Nanos, Progress, RoutineId, Run, TimeRange};
use raceway_formats::{FoundRun, find_runs};

/// A bundle is a folder as one string of bytes: for each file this, a line with its name, and its content.
pub const BUNDLE_MARK: &[u8] = b"\n--file ";

const SCRATCH_PREFIX: &str = "raceway-unpacked-";

/// Lanes are alike, and a garbled count can make very many.
const CHECKED_LANES: usize = 8;

/// The names of a fixture's files, in order.
pub fn files_below(folder: &Path) -> Vec<PathBuf> {
    let (mut pending, mut files) = (vec![PathBuf::new()], Vec::new());
    while let Some(name) = pending.pop() {
        match folder.join(&name).read_dir() {
            Ok(entries) => pending.extend(entries.map(|entry| name.join(entry.unwrap().file_name()))),
            Err(_) => files.extend(Some(name).filter(|name| !name.ends_with("expected.json"))),
        }
    }
    files.sort();
    files
}

#[allow(dead_code, reason = "the fuzzers use it")]
pub fn check_bundle(bundle: &[u8], is_wanted: impl Fn(&FoundRun) -> bool) {
    // A fuzzer soon learns to put this in a name, which a message then rightly repeats.
    if memmem::find(bundle, SCRATCH_PREFIX.as_bytes()).is_some() {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let marks: Vec<_> = memmem::find_iter(bundle, BUNDLE_MARK).chain([bundle.len()]).collect();
    for &[start, end] in marks.array_windows() {
        let mut parts = bundle[start + BUNDLE_MARK.len()..end].splitn(2, |&byte| byte == b'\n');
        let name = PathBuf::from(&*String::from_utf8_lossy(parts.next().unwrap()));
        let file = folder.path().join(&name);
        if name.components().all(|part| matches!(part, Component::Normal(_))) {
            // A garbled name may be none that a file can have.
            _ = fs::create_dir_all(folder.path().join(name.parent().unwrap_or(&name)))
                .and_then(|()| fs::write(&file, parts.next().unwrap_or_default()));
        }
    }
    check_path(folder.path(), is_wanted);
}

/// Returns the runs that load. The others must give an error that says where.
pub fn check_path(path: &Path, is_wanted: impl Fn(&FoundRun) -> bool) -> Vec<Run> {
    let check_error = |error: LoadError| {
        let message = error.to_string();
        assert!(!matches!(error, LoadError::Crashed { .. }) && message.contains(path.to_str().unwrap()), "{message}");
        check_wording(&message);
    };
    let found = find_runs(path).map_err(check_error).unwrap_or_default();
    let runs =
        found.into_iter().filter(is_wanted).filter_map(|run| run.load(&Progress::default()).map_err(check_error).ok());
    runs.inspect(check_run).collect()
}

fn check_wording(text: &str) {
    assert!(!text.contains(SCRATCH_PREFIX), "a scratch folder is named: {text}");
}

pub fn check_run(run: &Run) {
    run.warnings.iter().for_each(|warning| check_wording(warning));
    check_records(run);
    let (all, shared) = (LaneSet::all(run), Arc::new(run.clone()));
    let third = run.extent.duration() / 3;
    let part = TimeRange::new(run.extent.start + third, run.extent.end - third);
    for layer in run.layer_ids() {
        for period in [Period::Whole, Period::MainPhase, Period::Range(part)] {
            assert!(table(run, layer, period, all.clone()).rows.iter().all(|row| row.totals.calls >= 0));
        }
        let classes = run.layer(layer).routines.iter().map(|routine| routine.class as u8).collect();
        let index = ZoomIndex::new(shared.clone(), layer, classes);
        for lane in run.lane_ids().take(CHECKED_LANES) {
            check_lane(&index, layer, lane, part);
        }
    }
    CallTree::of(run, &Scope::whole(run, LayerId::PRIMARY), Direction::TopDown, &[]);
    diagnose(run, Period::MainPhase, &all);
    for report in &run.events.reports {
        _ = report.sheet(run.extent, &all).map_err(|message| check_wording(&message));
    }
}

fn table(run: &Run, layer: LayerId, period: Period, lanes: impl Into<LaneSet>) -> Profile {
    profile(run, &Scope { layer, period, lanes: lanes.into() })
}

fn check_lane(index: &ZoomIndex, layer: LayerId, lane: LaneId, part: TimeRange) {
    let (run, data) = (index.run(), &index.layer().lanes[lane.index()]);
    let pixels = index.innermost(&[lane], Buckets::covering(run.extent, run.extent.duration() / 50));
    // Totals that a file recorded, and bins, need not agree with anything.
    if data.recorded.is_some() || matches!(data.grain, Grain::Bins(_) | Grain::LooseSpans(_)) {
        return;
    }
    let [whole, of_part] = [Period::Whole, Period::Range(part)].map(|period| table(run, layer, period, lane));

    if let Grain::Spans(track) = &data.grain {
        let mut scanned = BTreeMap::<RoutineId, Nanos>::new();
        for (routine, stretch) in track.long_stretches(part, 1) {
            *scanned.entry(routine).or_default() += stretch.clipped(part).duration();
        }
        scanned.retain(|_, time| *time != 0);
        let indexed = of_part.rows.iter().map(|row| (row.routine, row.totals.exclusive));
        let indexed = indexed.filter(|&(routine, time)| routine > RoutineId::UNRECORDED && time != 0);
        assert_eq!(BTreeMap::from_iter(indexed), scanned, "the table differs from a scan");
    }
    if index.layer().info.gap.is_none() {
        return;
    }
    assert_eq!([whole.total, of_part.total], [run.extent.duration(), part.duration()], "exclusive times do not add up");
    for class in Class::ALL {
        let drawn: f64 = pixels.iter().filter_map(|times| times.get(class as usize)).sum();
        let error = (drawn - whole.lanes[0].times[class] as f64).abs();
        assert!(error <= 1e-9 * run.extent.duration() as f64, "pixels and table differ by {error} ns of {class:?}");
    }
    for &lost in run.lane(lane).unrecorded.iter().take(4) {
        let times = table(run, layer, Period::Range(lost), lane).lanes[0].times;
        assert_eq!([times[Class::Unknown], times[Class::Idle]], [lost.duration(), 0], "lost time is not unknown");
    }
}

fn check_records(run: &Run) {
    let (format, progress) = (FoundRun::of(run).unwrap().format, &Progress::default());
    if let Some(merger) = format.merger() {
        let mut merged = tempfile::NamedTempFile::new().unwrap();
        if merger.merge(&[&run.path, &run.path], Alignment::Start, &mut merged, progress).is_ok() {
            let both = find_runs(merged.path()).unwrap()[0].load(progress).unwrap();
            assert_eq!(both.records, run.records.map(|count| 2 * count), "merging loses records");
        }
    }
    if let Some(records) = format.records() {
        let cursor = records.open(run, &LaneSet::all(run), progress).unwrap();
        assert!(cursor.map(|record| record.unwrap().time).is_sorted(), "records are out of order");
        let checks = records.validate(run, progress).unwrap();
        assert!(!checks.is_empty());
        checks.iter().flat_map(|check| &check.fault).for_each(|fault| check_wording(&fault.why));
    }
}
