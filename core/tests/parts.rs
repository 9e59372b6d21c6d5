//! What the builder leaves out: all but a part of a run, and absurd timestamps.

use raceway_core::build::{Channel, LayerBuilder, MessageEnds, Pairing, Part, RunBuilder, TrackBuilder};
use raceway_core::query::{Period, Scope, profile};
use raceway_core::*;

const INFO: LayerInfo =
    LayerInfo { id: "calls", name: "Calls", meaning: "", gap: Some(("Idle", Class::Idle)), counts_calls: true };
const MILLISECOND: Nanos = 1_000_000;

fn builder(part: Part) -> RunBuilder {
    let mut run = RunBuilder::new("test", "Test", "test".into());
    run.choose(part, 0);
    (0..2).for_each(|lane| _ = run.add_lane(lane.to_string(), LaneKind::Cpu, None));
    run
}

/// One call of `main` around calls of `step`, whose enters and leaves have these times in turn.
fn run_of(times: &[Nanos], part: Part, shares_work: bool) -> Run {
    let (mut run, mut layer, mut track) = (builder(part), LayerBuilder::new(INFO), TrackBuilder::default());
    let [main, step] = ["main", "step"].map(|name| layer.intern(Routine::new(name, "", Class::Useful)));
    track.sift(&run.sieve().lane(LaneId(0)));
    let pool = rayon::ThreadPoolBuilder::new().num_threads(if shares_work { 2 } else { 1 }).build().unwrap();
    pool.install(|| track.share_work(1 << 30, 1 << 30));
    for (index, &time) in times.iter().enumerate() {
        let is_outer = index == 0 || index == times.len() - 1;
        track.enter_or_leave(time, if is_outer { main } else { step }, 0, (index % 2 == 1) != is_outer);
    }
    run.report_repairs(track.close(0));
    layer.set_track(LaneId(0), track.finish());
    run.add_layer(layer);
    run.finish()
}

fn steady(count: Nanos) -> Vec<Nanos> {
    (0..count).map(|index| 100_000 * MILLISECOND + index * 1000).collect()
}

fn steps(run: &Run, period: Period) -> (i64, Nanos) {
    let rows = profile(run, &Scope { period, ..Scope::whole(run, LayerId::PRIMARY) }).rows;
    let row = rows.iter().find(|row| run.layers[0].routine(row.routine).name == "step").unwrap();
    (row.totals.calls, row.totals.exclusive)
}

#[test]
fn a_part_keeps_only_the_spans_that_reach_into_it() {
    let times: Vec<_> = (0..200_002).map(|index| index * 1000).collect();
    for shares_work in [false, true] {
        let run = run_of(&times, Part { from: Some(1500), to: Some(101_500), ..Part::default() }, shares_work);
        assert_eq!(run.layers[0].track(LaneId(0)).unwrap().span_count(), 1 + 51);
        assert_eq!(run.extent, TimeRange::new(0, 200_001_000));
        assert_eq!(steps(&run.narrowed(), Period::Whole), (51, 50_000));
        assert_eq!(steps(&run_of(&times, Part::default(), shares_work), Period::Whole), (100_000, 100 * MILLISECOND));
    }
}

#[test]
fn one_absurd_timestamp_costs_no_more_than_its_own_call() {
    let whole = run_of(&steady(3000), Part::default(), false);
    // Batches end near the multiples of 1,024.
    for index in [0, 1, 2, 500, 2998, 2999].into_iter().chain(1010..1030) {
        for absurd in [0, 1 << 60] {
            let mut times = steady(3000);
            times[index] = absurd;
            let run = run_of(&times, Part::default(), false);
            assert!(run.extent.duration().abs_diff(whole.extent.duration()) <= 1000, "{index} {absurd}");
            assert!(steps(&run, Period::Whole).1.abs_diff(steps(&whole, Period::Whole).1) <= 1000, "{index} {absurd}");
            assert_eq!(run.warnings.len(), usize::from(absurd > 0 || index == 0), "{index} {absurd}");
        }
    }
}

#[test]
fn a_long_last_call_is_not_absurd() {
    let mut times = steady(3000);
    times[2998..].iter_mut().for_each(|time| *time += 3_600_000 * MILLISECOND);
    let run = run_of(&times, Part::default(), false);
    assert_eq!((run.extent.end, run.warnings.len()), (times[2999], 0));
}

#[test]
fn a_stack_past_the_limit_is_refused() {
    let (mut run, mut layer, mut track) = (builder(Part::default()), LayerBuilder::new(INFO), TrackBuilder::default());
    let routine = layer.intern(Routine::new("again", "", Class::Useful));
    (0..1_000_010).for_each(|time| track.enter(time, routine));
    layer.set_track(LaneId(0), track.finish());
    run.add_layer(layer);
    assert!(run.check_limits().unwrap_err().to_string().contains("nest over 1000000 deep"));
}

#[test]
fn messages_of_a_part_pair_as_in_the_whole_run() {
    // Each takes 300 steps, on one of many channels, and its size tells which it is.
    let messages = |part: Part| {
        let mut run = builder(part);
        let mut ends = [0, 1].map(|lane| MessageEnds::sifted(&run.sieve().lane(LaneId(lane)), Pairing::InOrder));
        for step in 0..50_000 {
            let channel = Some(Channel([0, 1, 0, step as u32 % 37]));
            ends[0].send(channel, LaneId(0), step, step as u64);
            ends[1].receive(channel, LaneId(1), step + 290, step + 300);
        }
        run.set_messages(MessageEnds::matched(ends.into(), Pairing::InOrder), false);
        assert!(run.events.messages.matched.iter().all(|m| (m.bytes as Nanos, m.received) == (m.sent, m.sent + 300)));
        (run.events.messages.matched.len(), run.events.messages.unmatched_sends)
    };
    assert_eq!(messages(Part::default()), (50_000, 0));
    assert_eq!(messages(Part { from: Some(20_000), to: Some(21_000), ..Part::default() }), (1301, 0));
}
