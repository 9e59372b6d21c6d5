//! Tasks, garbage collection and sparks.

use raceway_core::analysis::{Detail, LeftOut, SparkFate};
use raceway_core::query::Period;
use raceway_core::{Nanos, TimeRange};

use crate::plant::{Found, MS, Plant, US, layer};

fn tasks(task_ns: Nanos) -> Found {
    let mut plant = Plant::new(2);
    plant.layer = layer("tasks");
    for lane in [0, 1].repeat(5000) {
        plant.call(lane, "update", task_ns);
        plant.now[lane] += 2 * US;
    }
    plant.diagnose()
}

#[test]
fn tiny_tasks_cost_the_gaps_between_them() {
    let found = tasks(3 * US);
    assert_eq!(found.lines(), ["fine-grain in update on 0 costs 20 loses 10"]);
    assert_eq!(found.diagnosis.findings[0].detail, Detail::TinyTasks { count: 9998, mean_ns: 3 * US });
    assert_eq!(tasks(200 * US).lines(), [""; 0]);
}

/// Collections that one of four lanes makes while the others stand still.
fn collecting(work_ms: Nanos, pauses_ms: &[Nanos]) -> Found {
    let mut plant = Plant::new(4);
    for (turn, pause) in pauses_ms.iter().enumerate() {
        plant.work("solve", &[work_ms; 4]);
        plant.call(turn % 4, "GC", pause * MS);
        plant.join(0..4);
    }
    plant.work("solve", &[work_ms; 4]);
    plant.diagnose()
}

#[test]
fn collections_count_with_the_lanes_that_they_stop() {
    let found = collecting(14, &[5, 15, 5, 5]);
    assert_eq!(found.lines(), ["gc in GC costs 30 loses 30"]);
    let finding = &found.diagnosis.findings[0];
    assert_eq!(finding.detail, Detail::Gc { share: 0.3, longest_ns: 15 * MS, idle_ns: 90 * MS });
    assert_eq!(finding.evidence.range, Some(TimeRange::new(33 * MS, 48 * MS)));
}

#[test]
fn a_small_share_of_collections_is_a_finding_only_with_a_long_pause() {
    assert_eq!(collecting(2000, &[50; 4]).lines(), [""; 0]);
    assert_eq!(collecting(2000, &[170, 10, 10, 10]).lines(), ["gc in GC costs 200 loses 200"]);
}

fn sparking(work_ms: [Nanos; 2], converted: u64, overflowed: u64) -> Found {
    let mut plant = Plant::new(2);
    plant.work("solve", &work_ms);
    plant.run.count("sparks_converted", "", converted);
    plant.run.count("sparks_overflowed", "", overflowed);
    plant.run.count("sparks_fizzled", "", 50);
    plant.diagnose()
}

#[test]
fn wasted_sparks_matter_only_while_lanes_are_idle() {
    let found = sparking([100, 40], 50, 900);
    assert_eq!(found.lines()[1], "sparks costs 60 loses 0");
    let detail = Detail::Sparks { total: 1000, converted: 50, commonest: SparkFate::Overflowed, commonest_count: 900 };
    assert_eq!(found.diagnosis.findings[1].detail, detail);
    assert_eq!(sparking([100, 100], 50, 900).lines(), [""; 0]);
    assert_eq!(sparking([100, 40], 900, 50).lines().len(), 1);

    let part = Found::of(found.run, Period::Range(TimeRange::new(0, 90 * MS)));
    assert_eq!((part.lines().len(), part.diagnosis.left_out.last()), (1, Some(&LeftOut::SparksOfWholeRun)));
}

#[test]
fn tiny_sparks_are_fine_grain() {
    assert_eq!(sparking([100, 100], 50_000, 0).lines(), ["fine-grain costs 50 loses 25"]);
}
