use raceway_core::analysis::{Efficiency, efficiencies};
use raceway_core::query::{Scope, profile};
use raceway_core::{LaneId, LaneKind, LayerId, Nanos, TimeRange};

use crate::plant::{MS, Plant};

fn working(useful_ms: &[Nanos], elapsed_ms: Nanos) -> Plant {
    let mut plant = Plant::new(useful_ms.len());
    plant.work("solve", useful_ms);
    plant.run.cover(TimeRange::new(0, elapsed_ms * MS));
    plant
}

fn of(plant: Plant) -> Vec<Efficiency> {
    let run = plant.finish();
    efficiencies(&run, &profile(&run, &Scope::whole(&run, LayerId::PRIMARY)))
}

fn percent<const N: usize>(shares: [f64; N]) -> [i64; N] {
    shares.map(|share| (share * 100.0).round() as i64)
}

#[test]
fn each_kind_of_lane_has_its_own_figures() {
    let mut plant = working(&[8, 6, 6, 4], 10);
    plant.add_process(&[LaneKind::Accelerator, LaneKind::Helper]);
    plant.call(4, "kernel", MS);
    let figures = of(plant).into_iter().map(|e| (e.kind, percent([e.load_balance, e.communication, e.parallel])));
    assert_eq!(figures.collect::<Vec<_>>(), [(LaneKind::Cpu, [75, 80, 60]), (LaneKind::Accelerator, [100, 10, 10])]);
}

#[test]
fn lost_time_is_not_inefficiency() {
    let mut plant = working(&[8, 8, 1], 20);
    for (lane, from) in [(0, 10), (1, 10), (2, 1)] {
        plant.run.mark_unrecorded(LaneId(lane), TimeRange::new(from * MS, 20 * MS));
    }
    let efficiency = of(plant)[0];
    assert_eq!((efficiency.lanes, percent([efficiency.load_balance, efficiency.communication])), (2, [100, 80]));
}

#[test]
fn more_work_for_the_same_problem_lowers_global_efficiency() {
    let scaling = of(working(&[8, 6, 6, 4], 10))[0].scaling(&of(working(&[18], 18))[0]);
    assert_eq!(percent([scaling.computation, scaling.global]), [75, 45]);
}
