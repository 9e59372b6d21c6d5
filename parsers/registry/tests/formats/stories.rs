//! Totals can match a reference tool and still mislead. Each test is a trace where the naive answer does.
//!
//! The ignored tests read traces from other projects, which are not in this repository. They run when
//! `RACEWAY_CORPUS` names the folder that has them.

use std::path::PathBuf;

use raceway_core::query::{LaneSet, Neighbours, Period, Scope, user_events};
use raceway_core::{Class, FactValue, LaneKind, LayerId, Progress, Run, Sheet, Unit, Value};
use raceway_formats::FoundRun;

use crate::common::{example, fixture, load, table, totals, utilization};

fn corpus(name: &str) -> Run {
    load(&PathBuf::from(std::env::var_os("RACEWAY_CORPUS").expect("RACEWAY_CORPUS is set")).join(name))
}

fn time_fact(run: &Run, key: &str) -> i64 {
    let Some(FactValue::Time(ns)) = run.facts.iter().find(|fact| fact.key == key).map(|fact| fact.value) else {
        panic!("no time called {key}");
    };
    ns
}

#[track_caller]
fn assert_percent(share: f64, expected: f64) {
    assert!((share * 100.0 - expected).abs() <= 0.5, "{share} is not about {expected}%");
}

#[test]
fn cost_is_running_time_and_elapsed_time_is_another_layer() {
    let run = load(&example("haskell"));
    assert_eq!(run.layer(LayerId::PRIMARY).info.id, "running");
    let milliseconds = |layer| (totals(&run, layer, "index").unwrap().exclusive as f64 / 1e6).round();
    assert_eq!((milliseconds("running"), milliseconds("elapsed")), (21.0, 141.0));
    assert_eq!(totals(&run, "running", "index").unwrap().calls, 900);
}

#[test]
fn every_layer_that_covers_the_workers_adds_up_to_their_time_by_itself() {
    for name in [
        "ghc-profiled",
        "ghc-stress",
        "otf2-every-record",
        "otf2-eztrace",
        "charm-phases",
        "charm-mixed-bins",
        "charm-logs-gzip",
        "eden-stored",
        "tau-sampling",
        "tau-trace",
        "qrm-long",
        "paje",
    ] {
        let run = load(&fixture(name));
        for layer in run.layer_ids().filter(|&layer| run.layer(layer).info.gap.is_some()) {
            for period in [Period::Whole, Period::MainPhase] {
                let table = table(&run, layer, period);
                assert_eq!(table.total, table.range.duration() * run.lanes.len() as i64, "{name}");
            }
        }
    }
}

#[test]
fn routines_and_threads_both_split_the_time_that_ghc_ran() {
    let run = load(&fixture("ghc-profiled"));
    for layer in [LayerId(0), LayerId(1)] {
        let times = table(&run, layer, Period::Whole).utilization(&run)[0].2;
        assert_eq!(
            [times[Class::Useful], times[Class::Overhead]],
            ["mutator_ns", "gc_ns"].map(|key| time_fact(&run, key))
        );
    }
    // ghc-events counts 180 samples in the busiest cost centre, at 1 ms each.
    assert_eq!(totals(&run, "cost-centres", "SYSTEM").unwrap().exclusive, 180_000_000);
}

#[test]
fn charm_start_up_and_log_writing_are_busy_but_not_useful() {
    let run = load(&example("charm"));
    // The bins say 71% busy. The full logs of the same run say 8% in the program's entry methods.
    assert_percent(utilization(&run, Period::Whole).share(Class::Useful), 8.0);
    assert!(utilization(&run, Period::MainPhase).share(Class::Startup) < 0.02);
}

#[test]
fn a_call_outside_the_main_phase_is_not_its_longest() {
    let rows = table(&load(&example("charm")), LayerId::PRIMARY, Period::MainPhase).rows;
    let timed: Vec<_> = rows.iter().filter_map(|row| Some((row.longest_call_ns?, row.lane_max))).collect();
    assert!(timed.len() > 3 && timed.iter().all(|(longest, lane_max)| longest <= lane_max), "{timed:?}");
}

#[test]
fn a_summary_without_detail_still_has_its_entry_methods_in_the_main_phase() {
    let run = load(&fixture("charm-version2"));
    let [whole, main] = [Period::Whole, Period::MainPhase].map(|period| utilization(&run, period));
    assert!(run.main_phase.is_some() && whole[Class::Useful] > 0);
    assert_eq!(main[Class::Useful], whole[Class::Useful]);

    let part = utilization(&run, Period::Range(run.main_phase.unwrap()));
    assert_eq!(part[Class::Useful], 0);
    assert_percent(part.share(Class::Unattributed), 100.0 * main.share(Class::Useful) + 1.0);
}

#[test]
fn the_main_phase_of_an_mpi_run_lies_between_init_and_finalize() {
    let run = load(&example("mpi"));
    let [whole, main] = [Period::Whole, Period::MainPhase].map(|period| utilization(&run, period));
    assert!(main[Class::Startup] * 100 < whole[Class::Startup]);
    assert!(main[Class::Useful] * 100 > whole[Class::Useful] * 99);
}

#[test]
fn a_profiles_samples_are_not_added_to_its_timers() {
    let run = load(&fixture("tau-sampling"));
    let times = utilization(&run, Period::Whole);
    let timed = Class::ALL.into_iter().filter(|&class| class != Class::Idle).map(|class| times[class]).sum::<i64>();
    assert_eq!(timed, totals(&run, "timers", ".TAU application").unwrap().inclusive);
    assert!(!run.has_timeline() && table(&run, LayerId(1), Period::Whole).total > timed / 2);
}

/// TAU measures a routine's flat row apart from its paths, and rounds each to a microsecond.
#[test]
fn a_routines_call_paths_add_up_to_its_row() {
    let run = load(&fixture("tau-odd-names"));
    let scope = Scope::whole(&run, LayerId::PRIMARY);
    let mut most_paths = 0;
    for row in table(&run, scope.layer, scope.period).rows {
        let (routine, paths) =
            (run.layer(scope.layer).routine(row.routine), Neighbours::of(&run, &scope, row.routine).callers);
        if routine.is_filler {
            assert_eq!(paths, []);
            continue;
        }
        assert_eq!(paths.iter().map(|path| path.1.calls).sum::<i64>(), row.totals.calls, "{}", routine.name);
        let exclusive: i64 = paths.iter().map(|path| path.1.exclusive).sum();
        assert!((exclusive - row.totals.exclusive).abs() <= 1000 * run.lanes.len() as i64, "{}", routine.name);
        most_paths = most_paths.max(paths.len());
    }
    assert!(most_paths > 1);
}

#[test]
fn a_count_is_not_a_time() {
    let run = load(&fixture("tau-metrics"));
    let units: Vec<_> = run.layers.iter().map(|layer| (layer.info.name.as_str(), layer.unit)).collect();
    assert_eq!(
        units,
        [("Time", Unit::Nanoseconds), ("CPU_TIME", Unit::Nanoseconds), ("LOGICAL_CLOCK", Unit::Count { step: 1.0 })]
    );
}

#[track_caller]
fn assert_same_story(one: &Run, other: &Run, period: Period, slack: f64) {
    for class in [Class::Useful, Class::Waiting, Class::Idle] {
        let [one, other] = [one, other].map(|run| utilization(run, period).share(class));
        assert!((one - other).abs() < slack, "{class:?}: {one} and {other}");
    }
}

#[test]
fn a_charm_runs_summary_and_logs_tell_the_same_story() {
    let [summary, logs] = ["charm-phases", "charm-logs"].map(|name| load(&fixture(name)));
    assert_same_story(&summary, &logs, Period::Whole, 0.01);
    // The summary goes on while the logs are written, so its main phase is a little longer.
    assert_same_story(&summary, &logs, Period::MainPhase, 0.02);
}

#[test]
fn a_tau_runs_profile_and_trace_tell_the_same_story() {
    let [profile, trace] = [example("tau"), fixture("tau-trace")].map(|path| load(&path));
    assert_same_story(&profile, &trace, Period::MainPhase, 0.005);
    assert_eq!(totals(&profile, "timers", "fib int (int)"), totals(&trace, "calls", "fib int (int)"));

    let [recorded, counted] = [&profile, &trace].map(|run| {
        let events = user_events(run, Period::Whole, &LaneSet::all(run));
        events.into_iter().find(|event| event.name == "Bytes touched").unwrap().overall()
    });
    assert_eq!((recorded.count, recorded.min, recorded.max), (counted.count, counted.min, counted.max));
    assert!((recorded.mean - counted.mean).abs() < 1e-6 && (recorded.deviation() - counted.deviation()).abs() < 1e-6);
}

#[test]
fn charm_executions_start_when_their_message_is_taken() {
    let run = load(&fixture("charm-logs"));
    assert!(run.events.messages.matched.len() > 1000);
    for message in &run.events.messages.matched {
        let track = run.layers[0].track(message.to).unwrap();
        let mut entries = (0..run.layers[0].routines.len() as u32).map(raceway_core::RoutineId);
        let starts_then =
            |entry| track.next_span(entry, message.received).is_some_and(|span| span.range.start == message.received);
        assert!(message.sent <= message.received && entries.any(starts_then));
    }
}

#[test]
fn a_starpu_worker_counts_once_and_its_time_unit_can_be_changed() {
    let run = load(&fixture("paje"));
    assert_eq!(
        (run.lane_kinds(), run.assumed_time_unit),
        (vec![LaneKind::Cpu, LaneKind::Accelerator], Some(1_000_000))
    );
    assert_percent(utilization(&run, Period::Whole).share(Class::Useful), 40.0);
    assert_eq!(run.events.messages.matched.iter().map(|m| m.received - m.sent).collect::<Vec<_>>(), [1_500_000]);
    assert_eq!(run.events.counters[0].points, [(0, 2.0), (4_000_000, 5.0)]);

    let in_microseconds = FoundRun { time_unit: Some(1000), ..FoundRun::of(&run).unwrap() };
    assert_eq!(in_microseconds.load(&Progress::default()).unwrap().extent.duration(), 10_000);
}

#[test]
#[ignore = "needs RACEWAY_CORPUS"]
fn dropped_tasks_are_not_idle_time() {
    let run = corpus("qrm/overflow");
    assert!(run.warnings[0].contains("15,000 tasks") && utilization(&run, Period::Whole)[Class::Unknown] > 0);
}

#[test]
#[ignore = "needs RACEWAY_CORPUS"]
fn a_tau_phase_has_all_the_time_under_it() {
    let run = corpus("tau/ppk-phases");
    assert!(run.layers[0].phases.len() > 1);
    let mut phases = run.layers[0].phases.iter().enumerate();
    let (index, phase) = phases.find(|(_, phase)| phase.name.starts_with("Iteration")).unwrap();
    let rows = table(&run, LayerId::PRIMARY, Period::Phase(index));
    let inclusive = totals(&run, "timers", &phase.name).unwrap().inclusive;
    assert!(rows.rows.len() > 1 && rows.total == inclusive, "{} and {inclusive}", rows.total);
}

#[test]
#[ignore = "needs RACEWAY_CORPUS"]
fn start_up_is_set_apart() {
    let run = corpus("otf/scorep-stencil-32");
    let whole = utilization(&run, Period::Whole);
    assert_percent(whole.share(Class::Startup) / (1.0 - whole.share(Class::Idle)), 99.7);
    assert!(run.main_phase.unwrap().duration() * 200 < run.extent.duration());
}

#[test]
#[ignore = "needs RACEWAY_CORPUS"]
fn waiting_for_a_device_is_waiting() {
    let run = corpus("otf/scorep-mi300-metrics");
    let kinds = table(&run, LayerId::PRIMARY, Period::Whole).utilization(&run);
    assert_eq!(kinds.iter().map(|kind| kind.0).collect::<Vec<_>>(), [LaneKind::Cpu, LaneKind::Accelerator]);
    assert_percent(kinds[0].2.share(Class::Waiting), 88.0);
    let largest =
        table(&run, LayerId::PRIMARY, Period::Whole).rows.into_iter().find(|row| row.totals.calls > 0).unwrap();
    assert_eq!(largest.lane_mean, largest.totals.exclusive, "the one CPU lane is not averaged with the GPU's");
}

#[test]
#[ignore = "needs RACEWAY_CORPUS"]
fn idle_time_has_a_row() {
    let run = corpus("otf/scorep-partdiff-4x4");
    assert_percent(totals(&run, "calls", "Idle").unwrap().exclusive as f64 / (16 * run.extent.duration()) as f64, 11.0);
}

#[test]
#[ignore = "needs RACEWAY_CORPUS"]
fn whole_eventlogs_of_every_version_have_no_warnings() {
    for version in ["6.12-queens", "7.0-queens", "8.2-hello", "9.1-ipe", "9.2-parallel", "9.11-nonmoving"] {
        assert_eq!(corpus(&format!("ghc/ghc-{version}")).warnings, [""; 0]);
    }
}

#[test]
#[ignore = "needs RACEWAY_CORPUS"]
fn garbled_records_do_not_stretch_the_run() {
    let run = corpus("ghc/unreadable/profiler-race.eventlog");
    assert!(run.warnings[0].contains("damaged record") && run.extent.end < 1_000_000_000);
}

fn report(run: &Run, name: &str) -> Sheet {
    let report = run.events.reports.iter().find(|report| report.name() == name).unwrap();
    report.sheet(run.extent.with_end_of(run.extent), &LaneSet::all(run)).unwrap().0
}

/// The figures are those that the run printed with `+RTS -s`.
#[test]
fn a_stop_the_world_pause_counts_once() {
    let run = load(&example("haskell"));
    let pauses = report(&run, "GC");
    let figures = |row: usize| match pauses.row(row)[1..] {
        [Value::Count(count), Value::Count(parallel), _, Value::Time(mean), Value::Time(longest), _] => {
            [count, parallel, (mean + 50_000) / 100_000, (longest + 50_000) / 100_000]
        }
        _ => panic!(),
    };
    assert_eq!([0, 1].map(figures), [[14, 14, 2, 17], [2, 1, 2, 2]]);
    assert_eq!(report(&run, "Sparks").row(0)[1..], [3487, 124, 0, 0, 104, 3259].map(Value::Count));
}

#[test]
fn threads_processes_and_machines_ran_as_long_as_their_capabilities() {
    for (run, name) in
        [(example("haskell"), "Threads"), (fixture("eden-stored"), "Processes"), (fixture("eden-stored"), "Machines")]
    {
        let (run, running) = (load(&run), |row: &[Value]| if let Value::Time(ns) = row[1] { ns } else { panic!() });
        assert_eq!(report(&run, name).rows().map(running).sum::<i64>(), time_fact(&run, "mutator_ns"), "{name}");
    }
}
