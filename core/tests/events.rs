//! Messages, counters and recorded call paths, with planted values.

use raceway_core::build::{LayerBuilder, RunBuilder, TrackBuilder};
use raceway_core::query::*;
use raceway_core::*;

const INFO: LayerInfo = LayerInfo { id: "", name: "", meaning: "", gap: None, counts_calls: true };

fn run_of(lanes: usize, fill: impl FnOnce(&mut RunBuilder)) -> Run {
    let mut run = RunBuilder::new("", "", "".into());
    (0..lanes).for_each(|lane| _ = run.add_lane(lane.to_string(), LaneKind::Cpu, None));
    run.cover(TimeRange::new(0, 1024));
    fill(&mut run);
    run.finish()
}

fn message(from: u32, to: u32, sent: Nanos, received: Nanos, bytes: u64) -> Message {
    Message { from: LaneId(from), to: LaneId(to), sent, received, bytes }
}

#[test]
fn a_matrix_of_many_lanes_sums_neighbours() {
    let ring =
        (0..4096).map(|lane| message(lane, (lane + 1) % 4096, (lane / 4).into(), (lane / 4 + lane % 2).into(), 100));
    let run = run_of(4096, |run| run.events.messages.matched = ring.chain([message(0, 4095, 1024, 1030, 0)]).collect());
    let traffic = |range, lanes, sides: [_; 2]| Traffic::of(&run, range, &lanes, sides.map(LaneBlocks));

    let all = traffic(run.extent, LaneSet::all(&run), [0..4096, 0..4096]);
    assert_eq!([0, 1, 2, 63, 63 * 64].map(|cell| all.matrix[cell].count), [63, 1, 0, 1, 1]);
    assert_eq!((all.total().count, all.total().bytes), (4097, 409_600));
    assert_eq!((all.by_size[0].count, all.by_size[7].count), (1, 4096));
    assert_eq!((all.matrix[63].mean_latency(), all.total().slowest.unwrap().to), (6, LaneId(4095)));
    assert_eq!(all.over_time[0].bytes, 400 * all.buckets.width_ns() as u64);

    let block = traffic(TimeRange::new(0, 20), (64..70).into(), [64..128, 64..128]);
    assert_eq!((block.total().count, block.matrix[1].count, block.matrix[0].count), (6, 1, 0));
}

#[test]
fn a_call_waited_for_the_last_message_to_be_sent() {
    let run = run_of(3, |run| {
        let (mut layer, mut track) = (LayerBuilder::new(INFO), TrackBuilder::default());
        let [outer, wait] =
            [Class::Useful, Class::Waiting].map(|class| layer.intern(Routine::new(class.name(), "", class)));
        track.enter(0, outer);
        track.span(TimeRange::new(100, 200), wait);
        track.leave_to(1000, 0);
        layer.set_track(LaneId(0), track.finish());
        run.add_layer(layer);
        run.events.messages.matched =
            vec![message(1, 0, 180, 200, 0), message(2, 0, 10, 195, 0), message(0, 1, 5, 150, 0)];
    });
    let track = run.layers[0].track(LaneId(0)).unwrap();
    let senders = track
        .stack_at(150)
        .into_iter()
        .map(|call| awaited_message(&run, &run.layers[0], LaneId(0), call).map(|m| m.from));
    assert!(senders.eq([None, Some(LaneId(1))]));
    assert_eq!(
        [194, 195, 900].map(|time| last_message(&run, LaneId(0), time).map(|m| m.sent)),
        [None, Some(10), Some(180)]
    );
}

#[test]
fn counters_keep_their_extremes_and_give_rates() {
    let counter = |name: &str, kind, lane: u32, points: &[(Nanos, f64)]| Counter {
        name: name.into(),
        unit: String::new(),
        kind,
        lane: Some(LaneId(lane)),
        points: points.into(),
    };
    let run = run_of(2, |run| {
        run.events.counters = vec![
            counter("level", CounterKind::Level, 0, &[(256, 4.0), (384, 900.0), (384, 8.0)]),
            counter("level", CounterKind::Level, 1, &[(768, 2.0)]),
            counter("total", CounterKind::Accumulated, 0, &[(0, 0.0), (512, 1024.0), (768, 0.0)]),
            counter("steps", CounterKind::Increment, 0, &[(256, 256.0), (512, 256.0), (512, 512.0)]),
            counter("heap: a", CounterKind::Part, 0, &[(0, 1.0)]),
            counter("heap: b", CounterKind::Part, 0, &[(0, 5.0), (512, 0.0)]),
            counter("heap: c", CounterKind::Part, 0, &[(256, 2.0)]),
        ];
    });
    let [heap, level, total, steps] = &CounterFamily::all(&run)[..] else { panic!() };
    let buckets = Buckets::covering(run.extent, 256);
    let values = |family: &CounterFamily, lanes| -> Vec<_> {
        family.levels(&run, &lanes, buckets).into_iter().map(|l| l.map(|l| [l.min, l.mean(), l.max])).collect()
    };
    let all = || LaneSet::all(&run);
    assert_eq!(values(level, all()), [None, Some([4.0, 6.0, 900.0]), Some([8.0; 3]), Some([2.0, 5.0, 8.0])]);
    assert_eq!(values(level, LaneId(1).into()), [None, None, None, Some([2.0; 3])]);
    assert_eq!(values(total, all()), [Some([2e9; 3]), Some([2e9; 3]), None, None]);
    assert_eq!(values(steps, all()), [Some([1e9; 3]), Some([3e9; 3]), None, None]);
    assert_eq!(heap.parts(&run, 1, buckets), [(Some("b"), vec![5.0, 5.0, 0.0, 0.0]), (None, vec![1.0, 3.0, 3.0, 3.0])]);
}

#[test]
fn paths_cut_to_two_frames_are_joined_where_the_caller_is_certain() {
    let run = run_of(1, |run| {
        let mut layer = LayerBuilder::new(INFO);
        let [main, step, solve, copy, memcpy] =
            ["main", "step", "solve", "copy", "memcpy"].map(|name| layer.intern(Routine::new(name, "", Class::Useful)));
        let totals = |inclusive, exclusive| Totals { calls: 1, child_calls: 0, inclusive, exclusive };
        let paths = [
            ([main, step], totals(80, 10)),
            ([step, solve], totals(50, 50)),
            ([step, copy], totals(20, 5)),
            ([main, copy], totals(10, 5)),
            ([copy, memcpy], totals(20, 20)),
        ];
        let lanes = vec![(0..).zip(paths.map(|path| path.1)).collect()];
        layer.set_call_paths(CallPaths { frames: paths.map(|path| path.0.into()).into(), lanes });
        layer.set_recorded(
            LaneId(0),
            vec![RecordedTotal { routine: main, totals: totals(100, 10), longest_call_ns: None }],
        );
        run.add_layer(layer);
    });
    let tree = CallTree::of(&run, &Scope::whole(&run, LayerId::PRIMARY), Direction::TopDown, &[]);
    let line = |node| {
        let names: Vec<_> = tree.path(node).into_iter().map(|id| &*run.layers[0].routine(id).name).collect();
        format!("{} {}", names.join("/"), tree.nodes[node].totals.inclusive)
    };
    let mut lines: Vec<_> = (1..tree.nodes.len()).map(line).collect();
    lines.sort();
    assert_eq!(
        lines.join(", "),
        "Not recorded 20, Not recorded/copy 20, Not recorded/copy/memcpy 20, main 100, main/copy 10, main/step 80, \
         main/step/copy 20, main/step/solve 50"
    );
}
