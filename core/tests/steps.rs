//! A track's steps in any range, against the table of that range.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use raceway_core::build::{LayerBuilder, RunBuilder, TrackBuilder};
use raceway_core::query::{Period, Scope, profile};
use raceway_core::{Class, LaneKind, LayerId, LayerInfo, Routine, TimeRange, Totals};

proptest! {
    #![proptest_config(Config { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    /// Times are few, so that many edges lie on the range's ends.
    #[test]
    fn steps_nest_and_add_up_to_the_table(
        edges in prop::collection::vec((0..2i64, 0..3usize, 0..5u8), 1..40), start in 0..12i64, length in 1..12i64,
    ) {
        let mut run = RunBuilder::new("test", "Test", "run".into());
        let mut layer = LayerBuilder::new(LayerInfo { id: "calls", name: "", meaning: "", gap: None, counts_calls: true });
        let routines = ["a", "b", "c"].map(|name| layer.intern(Routine::new(name, "", Class::Useful)));
        let (lane, mut track, mut time) = (run.add_lane("lane".into(), LaneKind::Cpu, None), TrackBuilder::default(), 0);
        track.enter(0, routines[0]);
        for (pause, routine, action) in edges {
            time += pause;
            match action {
                0 => track.resume(time, routines[routine]),
                1 | 2 => track.enter(time, routines[routine]),
                _ => track.leave_innermost(time),
            }
        }
        layer.set_track(lane, track.finish());
        run.add_layer(layer);
        run.cover(TimeRange::new(0, start + 1));
        let run = run.finish();
        let range = TimeRange::new(start, start + length).clipped(run.extent);

        let (mut stack, mut found, mut now) = (Vec::new(), BTreeMap::<_, Totals>::new(), range.start);
        run.layers[0].track(lane).unwrap().try_steps(range, run.extent, |step| {
            prop_assert!(now <= step.time && step.time <= range.end);
            stack.last().into_iter().for_each(|&top| found.entry(top).or_default().exclusive += step.time - now);
            now = step.time;
            let totals = found.entry(step.routine).or_default();
            totals.calls += i64::from(step.is_call);
            totals.inclusive += i64::from(step.is_outermost) * if step.enters { -now } else { now };
            if step.enters { stack.push(step.routine) } else { prop_assert_eq!(stack.pop(), Some(step.routine)) }
            Ok(())
        })?;
        prop_assert!(stack.is_empty());

        let table = profile(&run, &Scope { period: Period::Range(range), ..Scope::whole(&run, LayerId::PRIMARY) });
        let mut expected: BTreeMap<_, _> = table.rows.iter().map(|row| (row.routine, Totals { child_calls: 0, ..row.totals })).collect();
        [&mut found, &mut expected].into_iter().for_each(|totals| totals.retain(|_, totals| *totals != Totals::default()));
        prop_assert_eq!(found, expected);
    }
}
