//! Totals can match a reference tool and still mislead. Each test is a trace where the naive answer does.
//!
//! The ignored tests read traces from other projects, which are not in this repository. They run when
//! `RACEWAY_CORPUS` names the folder that has them.

use std::path::PathBuf;

use raceway_core::query::Period;
use raceway_core::{Class, FactValue, LaneKind, LayerId, Run};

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
    for name in ["ghc-profiled", "ghc-stress", "otf2-every-record", "otf2-eztrace", "charm-phases", "charm-mixed-bins"]
    {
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
