//! A part of a run has the numbers that the whole run has there, in every format.

use std::path::{Path, PathBuf};

use raceway_core::build::{Part, Share};
use raceway_core::query::{LaneSet, Period, Scope, profile};
use raceway_core::{LaneId, LayerId, Progress, Run, TimeRange, Totals};
use raceway_formats::{FoundRun, find_runs};

fn samples() -> Vec<FoundRun> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let folders = ["tests/fixtures", "../../resources/examples"].map(|folder| root.join(folder).read_dir().unwrap());
    let mut folders: Vec<PathBuf> = folders.into_iter().flatten().map(|entry| entry.unwrap().path()).collect();
    folders.sort();
    let mut samples: Vec<_> = folders.iter().flat_map(|folder| find_runs(folder).unwrap_or_default()).collect();
    samples.retain(|found| found.load(&Progress::default()).is_ok());
    assert!(samples.len() > 20);
    samples
}

fn load(found: &FoundRun, part: Part) -> Run {
    FoundRun { part, ..found.clone() }.load(&Progress::default()).unwrap()
}

/// By name, since a parser's ids can differ from one load to the next.
fn table(run: &Run, layer: LayerId, period: Period, lanes: &LaneSet) -> Vec<(String, Totals)> {
    let rows = profile(run, &Scope { layer, period, lanes: lanes.clone() }).rows.into_iter();
    let mut rows: Vec<_> = rows.map(|row| (run.layer(layer).routine(row.routine).name.clone(), row.totals)).collect();
    rows.sort_by_key(|(name, totals)| (name.clone(), totals.exclusive));
    rows
}

/// All that lies in a range on some lanes, but the routines.
fn events(run: &Run, range: TimeRange, lanes: &LaneSet) -> Vec<String> {
    let has = |lane: Option<LaneId>| lane.is_none_or(|lane| lanes.contains(lane));
    let messages = run.events.messages.matched.iter();
    let messages = messages.filter(|m| has(Some(m.from)) && range.contains(m.sent)).map(|m| format!("{m:?}"));
    let collectives = run.events.collectives.iter().filter(|one| has(Some(one.lane)) && range.contains(one.end));
    let points = run.events.counters.iter().filter(|counter| has(counter.lane)).flat_map(|counter| {
        let points = counter.points.iter().filter(move |point| range.contains(point.0));
        points.map(|point| format!("{} {:?} {point:?}", counter.name, counter.lane))
    });
    let mut events: Vec<_> = messages.chain(collectives.map(|one| format!("{one:?}"))).chain(points).collect();
    events.sort();
    events
}

#[test]
fn a_part_has_the_numbers_of_the_whole_run() {
    for found in samples() {
        let whole = load(&found, Part::default());
        let at = |tenths| Some(whole.extent.start + whole.extent.duration() / 10 * tenths - whole.origin());
        let last_lane = whole.lanes.len().saturating_sub(1) as u32;
        let some_lanes = [None, Some(LaneSet::from(0..1)), Some(LaneSet::from(last_lane / 2..last_lane + 1))];
        let times = [(None, None), (at(3), at(4)), (at(9), None), (None, at(5))];
        let times = &times[..if whole.has_timeline() { times.len() } else { 1 }];
        for (lanes, &(from, to)) in some_lanes.iter().flat_map(|lanes| times.iter().map(move |times| (lanes, times))) {
            let part = Part { lanes: lanes.clone(), share: None, from, to };
            let (run, about) = (load(&found, part.clone()), format!("{found:?} {part:?}"));
            let outline = |run: &Run| (run.extent, run.origin(), run.main_phase, run.lanes.len(), run.layers.len());
            assert_eq!(outline(&run), outline(&whole), "{about}");
            let (range, lanes) = (part.range(run.origin()).clipped(run.extent), LaneSet::all(&run));
            let period = if part.has_times() { Period::Range(range) } else { Period::Whole };
            for layer in whole.layer_ids() {
                assert_eq!(table(&run, layer, period, &lanes), table(&whole, layer, period, &lanes), "{about}");
            }
            assert_eq!(events(&run, range, &lanes), events(&whole, range, &lanes), "{about}");
        }
    }
}

#[test]
fn shares_divide_the_lanes_and_the_sends() {
    for found in samples() {
        let whole = load(&found, Part::default());
        let share = |index| load(&found, Part { share: Some(Share { index, count: 3 }), ..Part::default() });
        let shares = [0, 1, 2].map(share);
        let lanes = shares.iter().flat_map(|run| Vec::from_iter(LaneSet::all(run).iter()));
        assert!(lanes.eq(whole.lane_ids()), "{found:?}");
        let sends = |run: &Run| (run.events.messages.sends, run.events.messages.sent_bytes);
        let sum = shares.iter().map(sends).fold((0, 0), |sum, more| (sum.0 + more.0, sum.1 + more.1));
        assert_eq!(sum, sends(&whole), "{found:?}");

        let routines = |run: &Run| run.layers.iter().map(|layer| layer.routines.len()).collect::<Vec<_>>();
        for run in &shares {
            assert_eq!(routines(run), routines(&shares[0]), "{found:?}");
            let [own, wanted] = [run, &whole].map(|of| table(of, LayerId::PRIMARY, Period::Whole, &LaneSet::all(run)));
            assert_eq!(own, wanted, "{found:?}");
        }
    }
}
