use std::path::{Path, PathBuf};

use raceway_core::query::{LaneSet, Period, Profile, Scope, profile};
use raceway_core::{Check, ClassTimes, LayerId, LoadError, Progress, Record, RecordCursor, Run, Totals};
use raceway_formats::FoundRun;

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

/// A fixture of each format, and of each way in which one lays out its files.
pub const SAMPLES: [&str; 15] = [
    "eden-stored",
    "ghc-stress",
    "otf2-eztrace",
    "otf1-long",
    "charm-phases",
    "charm-sumonly",
    "charm-logs",
    "charm-logs-gzip",
    "tau-metrics",
    "tau-odd-names",
    "tau-xml",
    "tau-ppk",
    "tau-trace",
    "qrm-labels",
    "paje",
];

pub fn example(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../resources/examples").join(name)
}

pub fn try_load(path: &Path) -> Result<Run, LoadError> {
    raceway_formats::find_runs(path)?[0].load(&Progress::default())
}

pub fn load(path: &Path) -> Run {
    try_load(path).unwrap()
}

pub fn table(run: &Run, layer: LayerId, period: Period) -> Profile {
    profile(run, &Scope { period, ..Scope::whole(run, layer) })
}

/// Of the first kind of lane.
pub fn utilization(run: &Run, period: Period) -> ClassTimes {
    table(run, LayerId::PRIMARY, period).utilization(run)[0].2
}

/// A routine's whole-run totals in the layer with this id.
pub fn totals(run: &Run, layer: &str, name: &str) -> Option<Totals> {
    let layer = run.layer_ids().find(|&id| run.layer(id).info.id == layer)?;
    let rows = table(run, layer, Period::Whole).rows;
    rows.iter().find(|row| run.layer(layer).routine(row.routine).name == name).map(|row| row.totals)
}

pub fn cursor(run: &Run, lanes: &LaneSet) -> Box<dyn RecordCursor> {
    FoundRun::of(run).unwrap().format.records().unwrap().open(run, lanes, &Progress::default()).unwrap()
}

pub fn all_records(run: &Run) -> Vec<Record> {
    cursor(run, &LaneSet::all(run)).map(Result::unwrap).collect()
}

pub fn checks(run: &Run) -> Vec<Check> {
    FoundRun::of(run).unwrap().format.records().unwrap().validate(run, &Progress::default()).unwrap()
}

/// What two loads of one trace must agree on.
pub fn assert_same(run: &Run, original: &Run, about: &str) {
    let outline = |run: &Run| (run.format_id, run.extent, run.records, run.lanes.len(), run.events.messages.sends);
    assert_eq!((outline(run), &run.facts), (outline(original), &original.facts), "{about}");
    assert_eq!(run.warnings.len(), original.warnings.len(), "{about}: {:?}", run.warnings);
    // Ids may follow the order in which threads finish.
    let rows = |run: &Run, layer| -> Vec<_> {
        let rows = table(run, layer, Period::Whole).rows;
        rows.iter().map(|row| (run.layer(layer).routine(row.routine).name.clone(), row.totals)).collect()
    };
    for layer in original.layer_ids() {
        assert_eq!(rows(run, layer), rows(original, layer), "{about}");
    }
}
