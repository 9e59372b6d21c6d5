//! Comparisons of profiles with planted values.

use std::sync::Arc;

use raceway_core::build::{LayerBuilder, RunBuilder};
use raceway_core::query::{LaneSet, Period};
use raceway_core::*;
use raceway_view::breakdown::Measure;
use raceway_view::compare::*;

/// A name, and its calls and exclusive time on the first lane. The n-th lane has n times both, up to twice.
type Planted<'a> = (&'a str, i64, i64);

fn run(metric: &'static str, lanes: usize, elapsed: Nanos, routines: &[Planted]) -> Arc<Run> {
    let gap = metric.contains("ime").then_some(("Idle", Class::Idle));
    let mut layer = LayerBuilder::new(LayerInfo { id: "", name: metric, meaning: "", gap, counts_calls: true });
    let mut run = RunBuilder::new("", "", "".into());
    for lane in 0..lanes {
        let factor = 1 + lane as i64 % 2;
        let recorded = routines.iter().map(|&(name, calls, time)| RecordedTotal {
            routine: layer.intern(Routine::new(
                name,
                "",
                if name.starts_with("MPI") { Class::Waiting } else { Class::Useful },
            )),
            totals: Totals { inclusive: 3 * factor * time, ..Totals::flat(factor * calls, factor * time) },
            longest_call_ns: None,
        });
        let recorded = recorded.collect();
        layer.set_recorded(run.add_lane(lane.to_string(), LaneKind::Cpu, None), recorded);
    }
    run.add_layer(layer);
    run.cover(TimeRange::new(0, elapsed));
    run.describe("Compiler", "cc");
    Arc::new(run.finish())
}

fn names() -> Vec<String> {
    vec!["old".into(), "new".into()]
}

fn compared(runs: [Arc<Run>; 2], options: Options) -> Comparison {
    let parts = runs.iter().map(|run| (Period::Whole, LaneSet::all(run))).collect();
    let layers = shared_layers(&runs, &names()).unwrap().0.remove(0).layers;
    Comparison::new(Arc::new(Matching::new(runs.into(), layers)), names(), parts, options)
}

fn slowed(options: Options) -> Comparison {
    let old =
        [("MPI_Wait", 2, 20), ("solve", 4, 100), ("copy", 2, 40), ("tuned", 2, 60), ("same", 2, 10), ("gone", 2, 8)];
    let new =
        [("MPI_Wait", 2, 220), ("solve", 4, 200), ("copy", 4, 80), ("tuned", 2, 40), ("same", 2, 10), ("added", 2, 6)];
    compared([run("Time", 2, 600, &old), run("Time", 2, 1140, &new)], options)
}

fn lines(comparison: &Comparison) -> Vec<String> {
    let table = ChangeTable::new(comparison, 1);
    let line = |row| {
        (0..=ChangeTable::WHY)
            .map(|column| ChangeTable::text(&table.sheet.row(row)[column], column))
            .collect::<Vec<_>>()
            .join("|")
    };
    (0..table.changes.len()).map(line).collect()
}

#[test]
fn changed_work_comes_before_waiting_and_says_why() {
    assert_eq!(
        lines(&slowed(Options::default())),
        [
            "solve|Work, slower|+150 ns|×2.00|slower calls",
            "copy|Work, slower|+60 ns|×2.00|more calls",
            "added|Work, slower|+9 ns||only in new",
            "tuned|Work, faster|-30 ns|×0.67|faster calls",
            "gone|Work, faster|-12 ns||only in old",
            "MPI_Wait|Waiting, more|+300 ns|×11.0|slower calls",
            "Idle|Idle time, more|+63 ns|×1.26|",
            "same|Smaller changes|0|×1.00|",
        ]
    );
    assert_eq!(
        slowed(Options::default()).sentence(1),
        "new took 1.14 µs, 90.0% longer than old (600 ns): per worker, work grew by 177 ns, led by solve (+150 ns, \
         slower calls); waiting grew by 300 ns, led by MPI_Wait; and idle time grew by 63 ns."
    );
}

#[test]
fn work_that_changed_too_little_to_be_a_cause_does_not_lead() {
    let runs = [[("step", 1, 100), ("MPI_Send", 1, 1000)], [("step", 1, 102), ("MPI_Send", 1, 9000)]];
    let listed = lines(&compared(runs.map(|routines| run("Time", 1, 9102, &routines)), Options::default()));
    assert!(listed[0].starts_with("MPI_Send|") && listed[2].starts_with("step|Smaller changes|"), "{listed:?}");
}

#[test]
fn every_measure_and_every_way_across_lanes() {
    for (measure, expected) in [
        (Measure::Exclusive, [60.0, 120.0, 80.0]),
        (Measure::Inclusive, [180.0, 360.0, 240.0]),
        (Measure::Calls, [3.0, 6.0, 4.0]),
        (Measure::PerCall, [0.0; 3]),
    ] {
        let differences = Across::ALL.map(|across| {
            let comparison = slowed(Options { measure, across });
            let is_copy = |change: &Change| comparison.routine(&comparison.rows[change.row]).name == "copy";
            ChangeTable::new(&comparison, 1).changes.into_iter().find(is_copy).unwrap().difference
        });
        assert_eq!(differences, expected, "{measure:?}");
    }
}

/// For each routine of the second run, the name that it has in the first, with `?` if that is a guess.
fn matched(old: &[&str], new: &[&str]) -> Vec<String> {
    let runs = [old, new].map(|names| run("Time", 1, 9, &names.iter().map(|&name| (name, 1, 1)).collect::<Vec<_>>()));
    let matching = compared(runs, Options::default()).matching;
    let entries = (2..).take(new.len()).map(|routine| matching.entry_of(1, RoutineId(routine)));
    let name = |entry| matching.routine_in(entry, 0).map_or("none", |_| &matching.routine(entry).name);
    entries.map(|entry| format!("{}{}", name(entry), if matching.is_guess(entry) { "?" } else { "" })).collect()
}

#[test]
fn decoration_is_dropped_only_where_one_candidate_is_left() {
    for (old, new) in [
        ("!$omp for @a.c:10", "!$omp for @a.c:12"),
        ("void f(int) C [{/x/a.c} {1,1}-{9,1}]", "void f(int) C [{/y/a.c} {3,1}-{11,1}]"),
        ("f.constprop.0", "f.isra.2"),
        ("_ZN4Grid6smoothEi", "_ZN4Grid6smoothEd"),
        ("task 0x7f12a0", "task 0x55ab00"),
        ("MPI_Send()", "MPI_Send"),
    ] {
        assert_eq!(matched(&[old, "g"], &["g", new]), ["g", &format!("{old}?")]);
    }
    let loops = ["!$omp for @a.c:10", "!$omp for @a.c:20", "!$omp for @b.c:5"];
    assert_eq!(
        matched(&loops, &["!$omp for @a.c:11", "!$omp for @a.c:21", "!$omp for @b.c:6"]),
        ["none", "none", "!$omp for @b.c:5?"]
    );
    assert_eq!(matched(&["f(int)", "f(double)"], &["f(int)", "f(float)"]), ["f(int)", "none"]);
}

#[test]
fn scaling_is_against_the_ideal_and_names_what_grows() {
    let runs = [
        run("Time", 2, 900, &[("solve", 1, 400), ("setup", 1, 20)]),
        run("Time", 8, 300, &[("solve", 1, 100), ("setup", 1, 20)]),
    ];
    let comparison = compared(runs, Options::default());
    let scaling = Scaling::new(&comparison);
    let ScalingPoint { lanes, speed_up, efficiency, .. } = scaling.points[1];
    assert!(lanes == 8 && (speed_up - 3.0).abs() < 1e-9 && (efficiency - 0.75).abs() < 1e-9);
    let texts = |row: &[Value]| row.iter().map(raceway_view::sheet::text).collect::<Vec<_>>().join("|");
    assert_eq!(texts(scaling.runs.row(1)), "new|8|300 ns|3.00|75.0%|75.0%|80.0%|60.0%|87.5%|52.5%");
    assert_eq!(
        scaling.routines.rows().map(texts).collect::<Vec<_>>(),
        ["Idle|420 ns|540 ns|960 ns", "setup|180 ns|60 ns|240 ns"]
    );

    let (sheet, differing) = metadata(&comparison.matching.runs, &names());
    assert_eq!(
        sheet.rows().take(differing).map(texts).collect::<Vec<_>>(),
        ["Lanes|2 CPU|8 CPU", "Duration|900 ns|300 ns"]
    );
    assert!(sheet.rows().skip(differing).any(|row| texts(row) == "Compiler|cc|cc"));
}

#[test]
fn only_what_the_runs_share_is_compared() {
    let [time, other_time, misses] =
        ["Time", "Running time", "Cache misses"].map(|name| run(name, 1, 9, &[("f", 1, 1)]));
    assert!(
        shared_layers(&[time.clone(), other_time], &names())
            .is_ok_and(|(shared, note)| shared.len() == 1 && note.is_none())
    );
    let NothingShared(message) = shared_layers(&[time.clone(), misses.clone()], &names()).unwrap_err();
    assert_eq!(message, "The runs share no metric. They have Time of old; Cache misses of new.");

    let mut both = time.clone();
    Arc::make_mut(&mut both).layers.extend(misses.layers.clone());
    let (shared, note) = shared_layers(&[both, misses], &names()).unwrap();
    assert_eq!(shared, [SharedLayer { name: "Cache misses".into(), layers: vec![LayerId(1), LayerId(0)] }]);
    assert!(note.unwrap().contains("Time of old"));
}

#[test]
fn a_path_is_held_against_the_same_path_of_the_baseline() {
    let traced = |solve_ns, names: [&str; 3]| {
        let mut layer = LayerBuilder::new(LayerInfo { id: "", name: "", meaning: "", gap: None, counts_calls: true });
        let [main, solve, last] = names.map(|name| layer.intern(Routine::new(name, "", Class::Useful)));
        let (mut run, mut track) = (RunBuilder::new("", "", "".into()), raceway_core::build::TrackBuilder::default());
        track.enter(0, main);
        track.span(TimeRange::new(0, solve_ns), solve);
        track.span(TimeRange::new(90, 100), last);
        layer.set_track(run.add_lane(String::new(), LaneKind::Cpu, None), track.finish());
        run.add_layer(layer);
        Arc::new(run.finish())
    };
    let runs = [traced(20, ["main", "solve @a.c:1", "old"]), traced(60, ["main", "solve @a.c:2", "new"])];
    let comparison = compared(runs, Options::default());
    let difference =
        DifferenceTree::new(&comparison.matching, 1, &comparison.scopes.clone().try_into().unwrap(), Vec::new());
    let boxes = difference.boxes[1..].iter().map(|own| (own.across.clone(), difference.values(own.node)));
    assert!(boxes.eq([
        (0.0..1.0, (Some(100.0), 100.0)),
        (0.0..0.6, (Some(20.0), 60.0)),
        (0.6..0.7, (Some(0.0), 10.0))
    ]));
    let lines = difference
        .tree
        .sheet(comparison.matching.layer(1), difference.tree.rows(&Default::default()).into_iter().map(|row| row.0));
    assert_eq!(lines.row(1)[..2], ["main › solve @a.c:2".into(), Value::Share(0.6)]);
}
