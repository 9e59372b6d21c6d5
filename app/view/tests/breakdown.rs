//! The Lanes view's numbers, on a profile with planted values.

use raceway_core::build::{LayerBuilder, RunBuilder};
use raceway_core::query::Scope;
use raceway_core::*;
use raceway_view::breakdown::{Breakdown, Measure, Options, Order};

/// Name, group, and by lane the calls and exclusive time. Each call makes two more, and inclusive time is double.
type Planted = (&'static str, &'static str, [(i64, i64); 2]);

const PLANTED: [Planted; 3] = [
    ("solve", "User", [(2, 60), (4, 20)]),
    ("MPI_Wait", "MPI", [(10, 10), (10, 50)]),
    ("assemble", "User", [(1, 30), (0, 0)]),
];

fn run() -> Run {
    let info = LayerInfo { id: "", name: "", meaning: "", gap: Some(("Idle", Class::Idle)), counts_calls: true };
    let (mut run, mut layer) = (RunBuilder::new("", "", "".into()), LayerBuilder::new(info));
    for lane in 0..2 {
        let recorded = PLANTED.map(|(name, group, lanes)| {
            let (calls, exclusive) = lanes[lane];
            let totals = Totals { calls, child_calls: 2 * calls, inclusive: 2 * exclusive, exclusive };
            RecordedTotal {
                routine: layer.intern(Routine::new(name, group, Class::Useful)),
                totals,
                longest_call_ns: None,
            }
        });
        layer.set_recorded(run.add_lane(lane.to_string(), LaneKind::Cpu, None), recorded.into());
    }
    run.add_layer(layer);
    run.cover(TimeRange::new(0, 100));
    run.finish()
}

/// The columns' names in one text, and each lane's values.
fn bars(options: Options) -> (String, Vec<Vec<f64>>) {
    let run = run();
    let Breakdown { columns, lanes, .. } =
        Breakdown::of_routines(&run, &Scope::whole(&run, LayerId::PRIMARY), &options);
    let names: Vec<_> =
        columns.iter().map(|column| column.map_or("rest", |id| &run.layers[0].routine(id).name)).collect();
    (names.join(" "), lanes.into_iter().map(|(_, values)| values).collect())
}

#[test]
fn the_top_routines_stand_apart_and_the_rest_are_one() {
    assert_eq!(
        bars(Options { top: 1, ..Options::default() }),
        ("solve rest".into(), vec![vec![60.0, 40.0], vec![20.0, 50.0]])
    );
}

#[test]
fn each_measure_has_its_own_values_and_ranking() {
    for (measure, names, first_lane) in [
        (Measure::Inclusive, "solve MPI_Wait assemble", [120.0, 20.0, 60.0]),
        (Measure::Calls, "MPI_Wait solve assemble", [10.0, 2.0, 1.0]),
        (Measure::ChildCalls, "MPI_Wait solve assemble", [20.0, 4.0, 2.0]),
        (Measure::PerCall, "assemble solve MPI_Wait", [60.0, 60.0, 2.0]),
    ] {
        let (got_names, lanes) = bars(Options { measure, ..Options::default() });
        assert_eq!((got_names.as_str(), &lanes[0][..]), (names, &first_lane[..]));
    }
}

#[test]
fn routines_can_be_ordered_by_name_or_as_on_one_lane() {
    assert_eq!(bars(Options { order: Order::ByName, ..Options::default() }).0, "assemble MPI_Wait solve");
    assert_eq!(bars(Options { order: Order::AsOnLane(LaneId(1)), ..Options::default() }).0, "MPI_Wait solve assemble");
}

#[test]
fn hiding_a_group_does_not_change_the_others_percentages() {
    let options = Options { in_percent: true, hidden_groups: ["MPI".into()].into(), ..Options::default() };
    assert_eq!(bars(options), ("solve assemble".into(), vec![vec![0.6, 0.3], vec![0.2, 0.0]]));
}

#[test]
fn one_routine_has_statistics_and_a_histogram_over_lanes() {
    let run = run();
    let wait = Breakdown::of_routine(&run, &Scope::whole(&run, LayerId::PRIMARY), &Options::default(), RoutineId(3));
    let values = wait.statistics[0];
    assert_eq!((values.mean, values.min, values.max, values.deviation()), (30.0, 10.0, 50.0, 20.0));
    assert_eq!(wait.lanes[0].0, LaneId(1));
    assert_eq!(wait.histogram(3), [vec![LaneId(0)], vec![], vec![LaneId(1)]]);
}
