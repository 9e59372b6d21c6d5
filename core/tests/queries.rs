//! Holds every indexed query against a plain scan of the spans that went in.

use std::collections::BTreeMap;
use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use raceway_core::build::{LayerBuilder, Repairs, RunBuilder, SampleTrackBuilder, TrackBuilder};
use raceway_core::query::{
    Buckets, CallTree, Calls, Direction, Neighbours, Period, Profile, Scope, Span, ZoomIndex, profile,
};
use raceway_core::store::{BinnedRoutine, Bins, LooseSpan, LooseSpansBuilder, Series, SeriesBuilder};
use raceway_core::*;

const INFO: LayerInfo =
    LayerInfo { id: "calls", name: "Calls", meaning: "", gap: Some(("Idle", Class::Idle)), counts_calls: true };
const ROUTINES: u32 = 6;
const FIRST: u32 = 2;

#[derive(Clone, Copy, Debug)]
struct Call {
    span: Span,
    parent: RoutineId,
    outermost: bool,
}

fn layer_with_routines() -> LayerBuilder {
    let mut layer = LayerBuilder::new(INFO);
    for index in 0..ROUTINES {
        layer.intern(Routine::new(format!("r{index}"), "", Class::ALL[index as usize % 5]));
    }
    layer
}

fn run_of(lanes: usize, layers: impl IntoIterator<Item = LayerBuilder>, more: impl FnOnce(&mut RunBuilder)) -> Run {
    let mut run = RunBuilder::new("test", "Test", "test".into());
    (0..lanes).for_each(|lane| _ = run.add_lane(lane.to_string(), LaneKind::Cpu, None));
    layers.into_iter().for_each(|layer| run.add_layer(layer));
    more(&mut run);
    run.finish()
}

/// A random walk over the stack, with recursion, calls of no length and rare long pauses.
fn random_calls(mut state: u64, edges: usize, mut time: Nanos, track: &mut TrackBuilder) -> Vec<Call> {
    let mut below = |bound: u64| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) % bound
    };
    let (mut calls, mut stack) = (Vec::<Call>::new(), Vec::<usize>::new());
    let mut edge = 0;
    while edge < edges || !stack.is_empty() {
        time += if below(3000) == 0 { below(5000) } else { below(4) } as Nanos;
        if edge < edges && (stack.is_empty() || below(12) >= 3 + stack.len() as u64 / 2) {
            let routine = RoutineId(FIRST + below(ROUTINES.into()) as u32);
            calls.push(Call {
                span: Span { routine, range: TimeRange::at(time), depth: stack.len() as u32 },
                parent: stack.last().map_or(RoutineId::GAP, |&call| calls[call].span.routine),
                outermost: stack.iter().all(|&call| calls[call].span.routine != routine),
            });
            stack.push(calls.len() - 1);
            track.enter(time, routine);
        } else if let Some(call) = stack.pop() {
            calls[call].span.range.end = time;
            track.enter_or_leave(time, calls[call].span.routine, 0, false);
        }
        edge += 1;
    }
    calls
}

/// Three lanes. The first layer has the calls as tracks, the second as loose spans.
fn random_run(seed: u64, edges: usize, start: Nanos) -> (Run, Vec<Vec<Call>>) {
    let (mut tracks, mut loose, mut track) = (layer_with_routines(), layer_with_routines(), TrackBuilder::default());
    let lanes = [edges, edges / 7, 256].into_iter().zip(0..).map(|(edges, lane)| {
        let calls = random_calls(seed ^ u64::from(lane), edges, start, &mut track);
        tracks.set_track(LaneId(lane), track.finish());
        let mut spans = LooseSpansBuilder::default();
        for &Call { span: Span { range, routine, .. }, parent, outermost } in &calls {
            spans.push(LooseSpan { range, thread: 0, routine, parent, outermost, is_call: true });
        }
        loose.set_loose_spans(LaneId(lane), spans.finish());
        calls
    });
    let calls = lanes.collect();
    (run_of(3, [tracks, loose], |_| {}), calls)
}

fn overlap(one: TimeRange, other: TimeRange) -> Nanos {
    (one.end.min(other.end) - one.start.max(other.start)).max(0)
}

fn scanned(calls: &[Call], range: TimeRange, run: &Run) -> BTreeMap<RoutineId, Totals> {
    let mut rows = BTreeMap::<RoutineId, Totals>::new();
    rows.entry(RoutineId::GAP).or_default().exclusive = range.duration();
    for call in calls {
        let (own, time) = (call.span.range, overlap(call.span.range, range));
        let begins_inside = range.contains(own.start) || own.start == range.end && range.end == run.extent.end;
        let row = rows.entry(call.span.routine).or_default();
        let calls = i64::from(begins_inside || own.start < range.start && own.end > range.start);
        row.calls += calls;
        row.inclusive += if call.outermost { time } else { 0 };
        row.exclusive += time;
        rows.entry(call.parent).or_default().add(Totals { child_calls: calls, exclusive: -time, ..Totals::default() });
    }
    rows.entry(RoutineId::GAP).and_modify(|gap| *gap = Totals::flat(0, gap.exclusive));
    rows
}

/// Each call's stack, outermost first, and its totals within `range`.
fn stacks(calls: &[Call], range: TimeRange, run: &Run) -> Vec<(Vec<RoutineId>, Totals, bool)> {
    let (mut found, mut open) = (Vec::<(Vec<RoutineId>, Totals, bool)>::new(), Vec::<usize>::new());
    for call in calls {
        open.truncate(call.span.depth as usize);
        let (time, count) = (overlap(call.span.range, range), scanned(&[*call], range, run)[&call.span.routine].calls);
        let callers = open.last().map_or(Vec::new(), |&caller| {
            found[caller].1.exclusive -= time;
            found[caller].0.clone()
        });
        open.push(found.len());
        found.push(([callers, vec![call.span.routine]].concat(), Totals::flat(count, time), call.outermost));
    }
    found.retain(|(_, totals, _)| totals.calls > 0);
    found
}

/// The totals of every path that begins with `root`, by the rest of it.
fn paths(stacks: &[(Vec<RoutineId>, Totals, bool)], direction: Direction, root: &[RoutineId]) -> Paths {
    let mut sums = Paths::new();
    for (stack, totals, outermost) in stacks {
        let mut add = |path: &[RoutineId], totals| {
            path.strip_prefix(root).into_iter().for_each(|rest| sums.entry(rest.into()).or_default().add(totals));
        };
        let upwards: Vec<_> = stack.iter().rev().copied().collect();
        let once = Totals { inclusive: if *outermost { totals.inclusive } else { 0 }, ..*totals };
        match direction {
            Direction::TopDown => add(stack, *totals),
            Direction::BottomUp => (1..=stack.len()).for_each(|length| add(&upwards[..length], once)),
        }
    }
    sums
}

type Paths = BTreeMap<Vec<RoutineId>, Totals>;

#[test]
fn a_tree_of_too_many_paths_keeps_its_upper_levels_exact() {
    let (run, calls) = random_run(7, 400_000, 0);
    let all: Vec<_> = calls.iter().flat_map(|calls| stacks(calls, run.extent, &run)).collect();
    let expected = paths(&all, Direction::TopDown, &[]);
    let tree = CallTree::of(&run, &Scope::whole(&run, LayerId::PRIMARY), Direction::TopDown, &[]);
    let deepest = tree.nodes.iter().map(|node| node.depth as usize).max().unwrap();
    assert_eq!(tree.nodes.len() - 1, expected.keys().filter(|path| path.len() <= deepest).count());
    assert!(tree.nodes.len() < expected.len() / 2);
    for (index, node) in tree.nodes.iter().enumerate().skip(1) {
        let path = tree.path(index);
        let has_callees = expected.range(path.clone()..).nth(1).is_some_and(|(next, _)| next.starts_with(&path));
        assert_eq!((node.totals, node.is_cut), (expected[&path], has_callees && path.len() == deepest));
    }
}

fn part_of(extent: TimeRange, (one, other): (f64, f64)) -> TimeRange {
    let at = |fraction: f64| extent.start + (extent.duration() as f64 * fraction) as Nanos;
    TimeRange::between(at(one), at(other))
}

fn starts() -> impl Strategy<Value = Nanos> {
    prop_oneof![Just(0), Just(-5000), Just(1_800_000_000_000_000_000)]
}

proptest! {
    #![proptest_config(Config { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn the_table_of_any_range_equals_a_scan(
        seed: u64, edges in 7..20_000usize, start in starts(), part in (-0.2..1.2, -0.2..1.2), lanes in 1..8u32,
    ) {
        let (run, calls) = random_run(seed, edges, start);
        let range = part_of(run.extent, part).clipped(run.extent);
        let lanes: Vec<_> = run.lane_ids().filter(|lane| lanes >> lane.0 & 1 == 1).collect();
        let per_lane: Vec<_> = lanes.iter().map(|lane| scanned(&calls[lane.index()], range, &run)).collect();
        for layer in run.layer_ids() {
            let table = profile(&run, &Scope { layer, period: Period::Range(range), lanes: lanes.iter().copied().collect() });
            prop_assert_eq!(table.total, range.duration() * lanes.len() as Nanos);
            for routine in (0..FIRST + ROUTINES).map(RoutineId) {
                let expected: Vec<_> = per_lane.iter().map(|rows| rows.get(&routine).copied().unwrap_or_default()).collect();
                let mut sum = Totals::default();
                expected.iter().for_each(|&totals| sum.add(totals));
                let times = || expected.iter().map(|totals| totals.exclusive);
                let row = table.rows.iter().find(|row| row.routine == routine);
                let got = row.map(|row| (row.totals, row.lane_min, row.lane_max)).unwrap_or_default();
                prop_assert_eq!(got, (sum, times().min().unwrap(), times().max().unwrap()));
            }
        }
    }

    #[test]
    fn call_trees_and_neighbours_equal_a_scan(
        seed: u64, edges in 7..1500usize, start in starts(), part in (-0.2..1.2, -0.2..1.2), root_len in 0..3usize,
    ) {
        let (run, calls) = random_run(seed, edges, start);
        let range = part_of(run.extent, part).clipped(run.extent);
        let scope = Scope { period: Period::Range(range), ..Scope::whole(&run, LayerId::PRIMARY) };
        let all: Vec<_> = calls.iter().flat_map(|calls| stacks(calls, range, &run)).collect();
        let root: Vec<_> = calls[0].iter().take(root_len).map(|call| call.span.routine).collect();
        for direction in [Direction::TopDown, Direction::BottomUp] {
            let tree = CallTree::of(&run, &scope, direction, &root);
            let mut expected = paths(&all, direction, &root);
            let whole: i64 = all.iter().map(|(_, totals, _)| totals.exclusive).sum();
            let at_root = expected.remove(&[][..]).map_or(if root.is_empty() { whole } else { 0 }, |t| direction.weight(t));
            prop_assert_eq!(direction.weight(tree.nodes[0].totals), at_root);
            prop_assert_eq!((1..tree.nodes.len()).map(|node| (tree.path(node), tree.nodes[node].totals)).collect::<Paths>(), expected);
        }

        let (routine, pairs) = (RoutineId(FIRST), paths(&all, Direction::BottomUp, &[]));
        let Neighbours { callers, callees } = Neighbours::of(&run, &scope, routine);
        for other in (FIRST..FIRST + ROUTINES).map(RoutineId) {
            let listed = |list: &[(RoutineId, Totals)]| list.iter().find(|entry| entry.0 == other).map(|entry| entry.1);
            prop_assert_eq!(listed(&callers), pairs.get(&vec![routine, other]).copied());
            prop_assert_eq!(listed(&callees), pairs.get(&vec![other, routine]).copied());
        }
    }

    #[test]
    fn the_lengths_of_calls_equal_a_scan(seed: u64, edges in 7..20_000usize, part in (-0.2..1.2, -0.2..1.2), least in 0..9i64) {
        let (run, calls) = random_run(seed, edges, 0);
        let (range, routine) = (part_of(run.extent, part).clipped(run.extent), RoutineId(FIRST));
        let is_counted = |call: &&Call| call.span.routine == routine && scanned(&[**call], range, &run)[&routine].calls > 0;
        let lengths = calls.iter().flatten().filter(is_counted).map(|call| call.span.range.duration());
        let mut lengths: Vec<_> = lengths.filter(|&length| length >= least).collect();
        lengths.sort_unstable();
        for layer in run.layer_ids() {
            let scope = Scope { period: Period::Range(range), ..Scope::whole(&run, layer) };
            let found = Calls::of(&run, &scope, routine, least..Nanos::MAX);
            prop_assert_eq!(&found.lengths, &lengths);
            prop_assert!(found.longest.iter().map(|(_, span)| span.range.duration()).eq(lengths.iter().rev().take(200).copied()));
            let within = |limit: Nanos| 100 * lengths.iter().filter(|&&length| length <= limit).count();
            prop_assert!(found.percentile(99).is_none_or(|p99| within(p99) >= 99 * lengths.len() && within(p99 - 1) < 99 * lengths.len()));
        }
    }

    #[test]
    fn buckets_hold_what_a_scan_finds(
        seed: u64, edges in 7..40_000usize, start in starts(), part in (-0.2..1.2, -0.2..1.2), count in 1..12i64,
    ) {
        let (run, calls) = random_run(seed, edges, start);
        let range = part_of(run.extent, part);
        let buckets = Buckets::covering(range, range.duration() / count);
        let index = ZoomIndex::new(Arc::new(run.clone()), LayerId::PRIMARY, (0..FIRST + ROUTINES).map(|id| id as u8 % 3).collect());
        let innermost = index.innermost(&run.lane_ids().collect::<Vec<_>>(), buckets);
        let depths = 1..index.layer().track(LaneId(0)).unwrap().max_depth().max(2);
        let by_depth = index.by_depth(LaneId(0), depths.clone(), buckets);
        for (bucket, (innermost, by_depth)) in innermost.iter().zip(by_depth.iter()).enumerate() {
            let range = buckets.range_of(bucket).clipped(run.extent);
            let mut expected = [0.0; 3];
            for (routine, totals) in calls.iter().flat_map(|calls| scanned(calls, range, &run)) {
                expected[routine.index() % 3] += totals.exclusive as f64;
            }
            prop_assert_eq!(innermost, expected);

            let mut expected = vec![0.0; depths.len() * 3];
            for Call { span, .. } in calls[0].iter().filter(|call| depths.contains(&call.span.depth)) {
                expected[(span.depth as usize - 1) * 3 + span.routine.index() % 3] += overlap(span.range, range) as f64;
            }
            prop_assert_eq!(by_depth, expected);
        }
    }

    #[test]
    fn searches_find_the_spans_that_a_scan_finds(
        seed: u64, edges in 7..12_000usize, part in (-0.1..1.1, -0.1..1.1), least_ns in 1..60i64,
    ) {
        let (run, calls) = random_run(seed, edges, 0);
        let (track, range) = (run.layers[0].track(LaneId(0)).unwrap(), part_of(run.extent, part));
        let spans = || calls[0].iter().map(|call| call.span);

        let long: Vec<_> = spans().filter(|span| span.range.duration() >= least_ns && overlap(span.range, range) > 0).collect();
        prop_assert_eq!(track.long_spans(range, least_ns), long);
        let stack: Vec<_> = spans().filter(|span| span.range.contains(range.start)).collect();
        prop_assert_eq!(track.stack_at(range.start), stack);

        let mut edges: Vec<_> = spans().flat_map(|span| [span.range.start, span.range.end]).collect();
        edges.sort_unstable();
        let stretches = edges.windows(2).map(|pair| TimeRange::new(pair[0], pair[1]));
        let long = stretches.filter(|&stretch| stretch.duration() >= least_ns + 3 && overlap(stretch, range) > 0);
        let named = long.filter_map(|stretch| Some((spans().rfind(|span| span.range.contains(stretch.start))?.routine, stretch)));
        prop_assert_eq!(track.long_stretches(range, least_ns + 3), named.collect::<Vec<_>>());

        let routine = RoutineId(FIRST + 1);
        let own = || spans().filter(|span| span.routine == routine);
        prop_assert_eq!(track.next_span(routine, range.start), own().find(|span| span.range.start >= range.start));
        prop_assert_eq!(track.previous_span(routine, range.end), own().rfind(|span| span.range.start < range.end));
    }
}

fn totals_of(table: &Profile, routine: RoutineId) -> (i64, Nanos, Nanos) {
    let totals = table.rows.iter().find(|row| row.routine == routine).map(|row| row.totals).unwrap_or_default();
    (totals.calls, totals.inclusive, totals.exclusive)
}

fn table_of(run: &Run, period: Period) -> Profile {
    profile(run, &Scope { period, ..Scope::whole(run, LayerId::PRIMARY) })
}

#[test]
fn spans_that_do_not_nest_are_repaired() {
    let [a, b, c] = [2, 3, 4].map(RoutineId);
    let (mut layer, mut track) = (layer_with_routines(), TrackBuilder::default());
    track.enter(0, a);
    track.enter(10, b);
    track.enter_or_leave(15, c, 0, false);
    track.enter_or_leave(20, a, 0, false);
    track.enter(30, c);
    assert_eq!(track.close(35), Repairs { implicit_leaves: 1, stray_leaves: 1, unclosed_enters: 1, absurd_times: 0 });
    layer.set_track(LaneId(0), track.finish());
    let table = table_of(&run_of(1, [layer], |_| {}), Period::Whole);
    assert_eq!([a, b, c].map(|routine| totals_of(&table, routine)), [(1, 20, 10), (1, 10, 10), (1, 5, 5)]);
    assert_eq!(totals_of(&table, RoutineId::GAP), (0, 10, 10));
}

#[test]
fn unrecorded_time_is_neither_idle_nor_useful() {
    let (mut layer, mut track) = (layer_with_routines(), TrackBuilder::default());
    track.span(TimeRange::new(0, 40), RoutineId(2));
    layer.set_track(LaneId(0), track.finish());
    let run = run_of(1, [layer], |run| {
        run.cover(TimeRange::at(100));
        run.mark_unrecorded(LaneId(0), TimeRange::new(70, TIME_LIMIT));
        run.mark_unrecorded(LaneId(0), TimeRange::new(10, 25));
    });
    let table = table_of(&run, Period::Whole);
    assert_eq!(totals_of(&table, RoutineId(2)), (1, 40, 40));
    assert_eq!(totals_of(&table, RoutineId::UNRECORDED), (0, 30, 30));
    assert_eq!([Class::Useful, Class::Unknown, Class::Idle].map(|class| table.lanes[0].times[class]), [25, 45, 30]);

    let index = ZoomIndex::new(Arc::new(run), LayerId::PRIMARY, vec![0, 1, 2, 2, 2, 2, 2, 2]);
    let times = index.innermost(&[LaneId(0)], Buckets::covering(TimeRange::new(0, 100), 64));
    assert_eq!(times.iter().collect::<Vec<_>>(), [[24.0, 15.0, 25.0], [6.0, 30.0, 0.0]]);
}

#[test]
fn recorded_totals_serve_the_whole_run_and_bins_a_range() {
    let (work, start_up) = (RoutineId(2), RoutineId(6));
    let mut layer = layer_with_routines();
    let mut time = SeriesBuilder::default();
    time.set(1..3, 5);
    time.set(5..6, 10);
    let binned = BinnedRoutine { routine: work, unit_ns: 10.0, time: time.finish(), calls: Series::default() };
    layer.set_bins(LaneId(0), Bins { width_ns: 100, count: 8, routines: vec![binned] });
    let recorded = |routine, time| RecordedTotal { routine, totals: Totals::flat(7, time), longest_call_ns: Some(60) };
    layer.set_recorded(LaneId(0), vec![recorded(work, 203), recorded(start_up, 90)]);
    let run = run_of(1, [layer], |run| run.set_main_phase(TimeRange::new(100, 800)));

    let [whole, main, part] = [Period::Whole, Period::MainPhase, Period::Range(TimeRange::new(150, 550))]
        .map(|period| table_of(&run, period));
    assert_eq!([&whole, &main, &part].map(|table| totals_of(table, work).2), [203, 203, 25 + 50 + 50]);
    assert_eq!([&whole, &main, &part].map(|table| totals_of(table, start_up).2), [90, 0, 0]);
    assert_eq!([&whole, &main, &part].map(|table| table.total), [800, 700, 400]);
    assert_eq!([&whole, &main, &part].map(|table| table.is_approximate), [false, false, true]);

    let index = ZoomIndex::new(Arc::new(run), LayerId::PRIMARY, vec![0, 0, 1, 0, 0, 0, 0, 0]);
    let times = index.innermost(&[LaneId(0)], Buckets::covering(TimeRange::new(0, 800), 512));
    assert_eq!(times.iter().collect::<Vec<_>>(), [[400.0, 112.0], [200.0, 88.0]]);
}

#[test]
fn adjoining_samples_share_the_spans_of_their_common_frames() {
    let [main, a, b] = [2, 3, 4].map(RoutineId);
    let mut samples = SampleTrackBuilder::default();
    samples.add(TimeRange::new(0, 10), &[main, a], 0);
    samples.add(TimeRange::new(10, 20), &[main, b], 0);
    samples.add(TimeRange::new(20, 30), &[main, b], 1);
    samples.add(TimeRange::new(50, 60), &[main], 0);
    let spans = samples.finish().long_spans(TimeRange::new(0, 60), 1);
    let spans: Vec<_> = spans.iter().map(|span| (span.routine, span.range.start, span.range.end)).collect();
    assert_eq!(spans, [(main, 0, 30), (a, 0, 10), (b, 10, 20), (b, 20, 30), (main, 50, 60)]);
}
