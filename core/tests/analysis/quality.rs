//! Faults of the trace.

use raceway_core::analysis::{Detail, LeftOut};
use raceway_core::build::TrackBuilder;
use raceway_core::{LaneId, TimeRange};

use crate::plant::{MS, Plant, layer, routine, steps};
use crate::waits::{LATE_SENDER, late_sender};

#[test]
fn clocks_that_differ_are_corrected_by_the_collectives() {
    let mut plant = late_sender();
    plant.ahead = vec![70 * MS, 0, 25 * MS, 5 * MS];
    let found = plant.diagnose();
    assert_eq!(found.diagnosis.findings[2].detail, Detail::ClockSkew { remaining_ns: 0 });
    assert_eq!(found.lines(), [LATE_SENDER[0], LATE_SENDER[1], "trace-quality costs 70 loses 0"]);
    assert_eq!(found.path()[0], ("solve", 800));
}

#[test]
fn clocks_that_cannot_be_corrected_put_waits_in_doubt() {
    let mut plant = Plant::new(2);
    for turn in 0..10 {
        plant.call(turn % 2, "solve", 10 * MS);
        plant.pass(turn % 2, 1 - turn % 2);
    }
    plant.ahead = vec![8 * MS, 0];
    let lines = plant.diagnose().lines();
    assert_eq!(lines.last().unwrap(), "trace-quality costs 8 loses 0");
    let waits: Vec<_> = lines.iter().filter(|line| line.starts_with("late-sender")).collect();
    assert!(waits.len() == 2 && waits.iter().all(|line| line.contains("doubted")), "{lines:?}");
}

#[test]
fn a_flush_is_no_outlier_and_puts_the_imbalance_in_doubt() {
    let mut plant = steps(|plant, step| plant.work("solve", &[if step == 0 { 82 } else { 2 }, 2, 2, 2]));
    let (mut flushes, mut track) = (layer("flushes"), TrackBuilder::default());
    track.span(TimeRange::new(MS, 81 * MS), flushes.intern(routine("flush")));
    flushes.set_track(LaneId(0), track.finish());
    plant.other_layers.push(flushes);
    let expected = ["imbalance in solve on 0 costs 60 loses 60 doubted by 1", "trace-quality on 0 costs 80 loses 20"];
    assert_eq!(plant.diagnose().lines()[..2], expected);
}

#[test]
fn a_lane_that_lost_its_data_is_not_underworked() {
    let mut plant = Plant::new(4);
    plant.work("solve", &[100, 100, 30, 100]);
    plant.run.mark_unrecorded(LaneId(2), TimeRange::new(30 * MS, 100 * MS));
    let found = plant.diagnose();
    assert_eq!(found.lines(), ["trace-quality on 2 costs 70 loses 0"]);
    assert_eq!(found.diagnosis.findings[0].detail, Detail::LostData { share: 0.175, left_out_lanes: 1 });
}

#[test]
fn sends_without_a_receive_are_owned_up_to() {
    let found = steps(|plant, _| {
        plant.work("solve", &[10; 4]);
        plant.send(0, 1);
    })
    .diagnose();
    assert_eq!(found.diagnosis.left_out, [LeftOut::UnmatchedSends { unmatched: 10, sends: 10 }]);
}

#[test]
fn tiny_frequent_routines_are_listed_for_a_filter() {
    let mut plant = Plant::new(1);
    for (name, calls, ns) in [("get", 50_000, 200), ("index", 100_000, 150), ("rare", 10, 100), ("row", 2000, 20_000)] {
        (0..calls).for_each(|_| plant.call(0, name, ns));
    }
    let found = plant.diagnose();
    assert_eq!(found.lines(), ["trace-quality in index costs 15 loses 15"]);
    let Detail::TinyRoutines { routines, calls } = &found.diagnosis.findings[0].detail else { panic!() };
    assert_eq!(
        (routines.iter().map(|&id| found.name(id)).collect::<Vec<_>>(), *calls),
        (vec!["index", "get"], 150_000)
    );
}
