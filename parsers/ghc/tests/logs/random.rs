//! Threads that move among capabilities at random, with messages that may or may not pair up.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use raceway_core::build::Part;
use raceway_core::query::{LaneSet, Period, Scope, profile};
use raceway_core::{Run, TimeRange};

use crate::Record::{self, *};
use crate::{load, load_from, load_part, log, rows};

const CAPS: usize = 3;
const THREADS: usize = 4;
const MESSAGES: [[&str; 2]; 3] = [["START a", "STOP a"], ["START b", "STOP b"], ["START c", "STOP c"]];

#[derive(Default)]
struct Story {
    by_cap: [Vec<(u64, Record)>; CAPS],
    /// By thread and label, the STARTs that are open.
    open: [[u32; MESSAGES.len()]; THREADS],
    /// By label.
    pairs: [i64; MESSAGES.len()],
}

/// Each step is a capability, a choice of what it does, and a thread or label.
fn story(steps: &[(usize, u8, usize)]) -> Story {
    let (mut story, mut running) = (Story::default(), [None; CAPS]);
    for (time, &(cap, choice, which)) in (1..).step_by(2).zip(steps) {
        let (label, thread) = (which % MESSAGES.len(), which % THREADS);
        let record = match (running[cap], choice) {
            (None, 0) => {
                story.by_cap[cap].push((time, GcStarts));
                GcEnds
            }
            (None, _) if running.contains(&Some(thread)) => continue,
            (None, _) => Runs(*running[cap].insert(thread) as u32),
            (Some(_), 0..2) => Stops(running[cap].take().unwrap() as u32),
            (Some(thread), 2..5) => {
                story.open[thread][label] += 1;
                Says(MESSAGES[label][0])
            }
            (Some(thread), _) => {
                let open = &mut story.open[thread][label];
                story.pairs[label] += i64::from(*open > 0);
                *open = open.saturating_sub(1);
                Says(MESSAGES[label][1])
            }
        };
        story.by_cap[cap].push((time + 1, record));
    }
    story
}

fn stories() -> impl Strategy<Value = Vec<(usize, u8, usize)>> {
    proptest::collection::vec((0..CAPS, 0..9u8, 0..12usize), 100..600)
}

impl Story {
    /// The last capability's blocks come first.
    fn in_blocks_of(&self, len: usize) -> Vec<u8> {
        let of_cap = |cap: usize| self.by_cap[cap].chunks(len).map(move |records| (cap as u16, records));
        log(&Vec::from_iter((0..CAPS).rev().flat_map(of_cap)))
    }
}

fn tables(run: &Run, period: Period, lanes: &LaneSet) -> Vec<String> {
    let table = |layer| {
        let rows = profile(run, &Scope { layer, period, lanes: lanes.clone() }).rows.into_iter();
        rows.map(move |row| format!("{layer:?} {} {:?}", run.layer(layer).routine(row.routine).name, row.totals))
    };
    let mut rows = Vec::from_iter(run.layer_ids().flat_map(table));
    rows.sort();
    rows
}

proptest! {
    #![proptest_config(Config { cases: 64, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() })]

    #[test]
    fn calls_are_the_pairs_of_each_thread_wherever_blocks_end(steps in stories(), len in 1..20usize) {
        let story = story(&steps);
        let (run, plain) = (load(&story.in_blocks_of(len)), load(&story.in_blocks_of(usize::MAX)));
        for (name, pairs) in ["a", "b", "c"].into_iter().zip(story.pairs) {
            prop_assert_eq!(rows(&run, "elapsed").iter().find(|row| row.0 == name).map_or(0, |row| row.1), pairs);
        }
        let all = LaneSet::all(&run);
        prop_assert_eq!(tables(&run, Period::Whole, &all), tables(&plain, Period::Whole, &all));
    }

    #[test]
    fn a_part_has_the_numbers_of_the_whole_run(
        steps in stories(),
        len in 1..20usize,
        (from, duration) in (10..150i64, 1..40i64),
        (first, count) in (0..CAPS as u32, 1..=CAPS as u32),
    ) {
        let (file, lanes) = (tempfile::NamedTempFile::new().unwrap(), LaneSet::from(first..(first + count).min(CAPS as u32)));
        let whole = load_from(&file, &story(&steps).in_blocks_of(len));
        let part = load_part(&file, Part { lanes: Some(lanes.clone()), share: None, from: Some(from), to: Some(from + duration) });
        let period = Period::Range(TimeRange::new(from, from + duration));
        prop_assert_eq!(tables(&part, period, &lanes), tables(&whole, period, &lanes));
        prop_assert_eq!((&part.facts, part.extent), (&whole.facts, whole.extent));
    }
}
