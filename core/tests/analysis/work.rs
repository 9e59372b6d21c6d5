//! Imbalance, serial phases and outliers.

use raceway_core::analysis::{Detail, LeftOut};
use raceway_core::query::Period;
use raceway_core::store::{BinnedRoutine, Bins, SeriesBuilder};
use raceway_core::{Class, LaneId, LaneKind, Nanos, RecordedTotal, Routine, TimeRange, Totals};

use crate::plant::{Found, MS, Plant, US, ms, routine, steps};

#[test]
fn a_healthy_run_has_no_finding() {
    let found = steps(|plant, step| {
        (0..4).for_each(|lane| plant.call(lane, "solve", 20 * MS + ((lane * 7 + step * 3) % 5) as Nanos * 100 * US));
        let sent: Vec<_> = (0..4).map(|lane| plant.send(lane, (lane + 1) % 4)).collect();
        sent.into_iter().for_each(|message| plant.receive("MPI_Recv", &[message]));
    })
    .diagnose();
    assert_eq!((found.lines(), found.diagnosis.unexplained, &found.diagnosis.left_out), (vec![], None, &vec![]));
}

#[test]
fn imbalance_comes_before_the_waits_that_it_causes() {
    let found = steps(|plant, _| {
        plant.work("solve", &[10, 10, 30, 10]);
        plant.work("pack", &[25; 4]);
    })
    .diagnose();
    let symptom = "collective-wait in MPI_Allreduce on 2 costs 600 loses 0 after 0";
    assert_eq!(found.lines(), ["imbalance in solve on 2 costs 150 loses 150", symptom]);
    assert_eq!(found.path(), [("solve", 300), ("pack", 250)]);
}

#[test]
fn imbalance_that_moves_is_found_although_the_totals_are_even() {
    let mut plant = Plant::new(4);
    for step in 0..12 {
        (0..4).for_each(|lane| plant.call(lane, "solve", if lane == step % 4 { 30 * MS } else { 10 * MS }));
        plant.meet("MPI_Barrier", 0..4);
    }
    let found = plant.diagnose();
    assert_eq!(found.diagnosis.efficiencies[0].load_balance, 1.0);
    assert_eq!(found.lines()[0], "imbalance in solve on 0 costs 180 loses 180");
    assert!(matches!(found.diagnosis.findings[0].detail, Detail::Imbalance { moving_steps: Some(12), .. }));

    // From the middle of the fifth step, in which the lanes have made different numbers of calls, to the ninth's end.
    let part = Found::of(found.run, Period::Range(TimeRange::new(142 * MS, 270 * MS)));
    assert_eq!(ms(part.diagnosis.findings[0].cost_ns), 66, "6 ms and four times 15");
}

#[test]
fn stragglers_mark_the_steps_of_a_program_that_only_falls_idle() {
    let mut plant = Plant::new(4);
    plant.run.events.messages.sends = 48;
    for step in 0..12 {
        (0..4).for_each(|lane| plant.call(lane, "solve", if lane == step % 4 { 30 * MS } else { 10 * MS }));
        plant.join(0..4);
        plant.now.iter_mut().for_each(|now| *now += 20 * US);
    }
    assert_eq!(plant.diagnose().lines(), ["imbalance in solve on 0 costs 180 loses 180"]);
}

#[test]
fn routines_that_make_up_for_each_other_are_no_imbalance() {
    let uneven = |plant: &mut Plant, is_parted| {
        plant.work("inner", &[30, 10, 30, 10]);
        if is_parted {
            plant.allreduce(0..4);
        }
        plant.work("border", &[10, 30, 10, 30]);
    };
    assert_eq!(steps(|plant, _| uneven(plant, false)).diagnose().lines(), [""; 0]);
    let parted = steps(|plant, _| uneven(plant, true)).diagnose().lines();
    assert_eq!(
        parted[..2],
        ["imbalance in inner on 0 costs 100 loses 100", "imbalance in border on 1 costs 100 loses 100"]
    );
}

#[test]
fn workers_with_nothing_to_do_count() {
    let mut plant = Plant::new(4);
    plant.work("solve", &[80, 80]);
    assert_eq!(plant.diagnose().lines(), ["imbalance in solve on 0 costs 40 loses 40"]);
}

#[test]
fn helper_threads_and_streams_are_not_held_against_workers() {
    let mut plant = Plant::new(0);
    for first in [0, 5] {
        plant.add_process(&[LaneKind::Cpu, LaneKind::Cpu, LaneKind::Cpu, LaneKind::Accelerator, LaneKind::Accelerator]);
        for (lane, name, ms) in [(0, "solve", 100), (1, "poll", 2), (2, "log", 1), (3, "kernel", 100), (4, "kernel", 9)]
        {
            plant.call(first + lane, name, ms * MS);
        }
    }
    assert_eq!(plant.diagnose().lines(), [""; 0]);
}

#[test]
fn what_one_lane_does_alone_is_a_serial_phase() {
    let found = steps(|plant, _| {
        plant.work("solve", &[20; 4]);
        plant.call(3, "write", 8 * MS);
    })
    .diagnose();
    let symptom = "collective-wait in MPI_Allreduce on 3 costs 240 loses 0 after 0";
    assert_eq!(found.lines(), ["serial-phase in write on 3 costs 240 loses 60", symptom]);
    assert_eq!(found.diagnosis.findings[0].evidence.range, Some(TimeRange::new(20 * MS, 28 * MS)));
}

#[test]
fn lanes_that_take_turns_are_serial_and_uneven_lanes_are_not() {
    let mut turns = Plant::new(4);
    for turn in 0..40 {
        turns.call(turn % 4, "update", MS);
        turns.join(0..4);
    }
    assert_eq!(turns.diagnose().lines(), ["serial-phase in update costs 120 loses 30"]);
    let mut uneven = Plant::new(4);
    uneven.work("update", &[80, 60, 60, 40]);
    assert_eq!(uneven.diagnose().lines(), ["imbalance in update on 0 costs 20 loses 20"]);
}

/// Two ranks of three threads. The masters run `prepare` alone, and the last thread has more of the loop.
fn hybrid(prepare_ms: [Nanos; 2], last_thread_ms: Nanos) -> Found {
    let mut plant = Plant::new(0);
    (0..2).for_each(|_| plant.add_process(&[LaneKind::Cpu; 3]));
    for _ in 0..10 {
        for (master, ms) in [0, 3].into_iter().zip(prepare_ms) {
            plant.call(master, "prepare", ms * MS);
            plant.join(master..master + 3);
            (0..)
                .zip([30, 30, last_thread_ms])
                .for_each(|(thread, ms)| plant.call(master + thread, "omp for", ms * MS));
            plant.meet("omp barrier", master..master + 3);
        }
        plant.allreduce([0, 3].into_iter());
    }
    plant.diagnose()
}

#[test]
fn idle_threads_are_charged_to_their_masters_routine() {
    let found = hybrid([15, 15], 45);
    let expected = [
        "serial-phase in prepare on 0 costs 600 loses 100",
        "imbalance in omp for on 2 costs 100 loses 100",
        "collective-wait in omp barrier on 2 costs 600 loses 0 after 1",
    ];
    assert_eq!(found.lines(), expected);
    assert_eq!(found.path(), [("omp for", 450), ("prepare", 150)]);
}

#[test]
fn a_hybrid_run_has_a_process_and_a_thread_factor() {
    let found = hybrid([30, 0], 30);
    let factors = found.diagnosis.hybrid.unwrap();
    assert_eq!([factors.process, factors.thread].map(|factor| (factor * 100.0).round()), [75.0, 78.0]);
    let lost: Nanos = found.diagnosis.findings.iter().map(|finding| finding.lost_ns).sum();
    assert_eq!(ms(lost), 250, "what all lanes lose, once: {:?}", found.lines());
}

#[test]
fn idle_accelerators_are_charged_to_the_host() {
    let mut plant = Plant::new(0);
    plant.add_process(&[LaneKind::Cpu, LaneKind::Accelerator]);
    plant.call(0, "read", 40 * MS);
    plant.join(0..2);
    plant.work("solve", &[60, 60]);
    assert_eq!(plant.diagnose().lines(), ["serial-phase in read on 0 costs 40 loses 40"]);
}

#[test]
fn an_outlier_takes_the_place_of_the_imbalance_that_it_causes() {
    let found = steps(|plant, step| plant.work("solve", &[2, if step == 4 { 82 } else { 2 }, 2, 2])).diagnose();
    let symptom = "collective-wait in MPI_Allreduce on 1 costs 240 loses 0 after 0";
    assert_eq!(found.lines(), ["outlier in solve on 1 costs 80 loses 80", symptom]);
    let finding = &found.diagnosis.findings[0];
    assert_eq!(finding.detail, Detail::Outlier { calls: 1, longest_ns: 82 * MS, usual_ns: 2 * MS });
    assert_eq!(finding.evidence.range.map(|range| (ms(range.start), ms(range.end))), Some((8, 90)));
}

#[test]
fn a_second_kind_of_call_is_no_outlier() {
    assert_eq!(steps(|plant, step| plant.work("solve", &[[1, 1, 40][step % 3]; 4])).diagnose().lines(), [""; 0]);
}

/// Gives each lane its routines' milliseconds, in 20 calls of which the longest took `longest_ms`.
fn profile(mut plant: Plant, lanes: &[&[(&str, Nanos)]], longest_ms: Option<Nanos>) -> Found {
    for (lane, own) in (0..).map(LaneId).zip(lanes) {
        let totals = own.iter().map(|&(name, ms)| RecordedTotal {
            routine: plant.layer.intern(routine(name)),
            totals: Totals::flat(20, ms * MS),
            longest_call_ns: longest_ms.map(|ms| ms * MS),
        });
        let totals = totals.collect();
        plant.layer.set_recorded(lane, totals);
    }
    plant.run.cover(TimeRange::new(0, 100 * MS));
    plant.diagnose()
}

#[test]
fn a_profile_charges_idle_threads_to_what_only_the_master_runs() {
    let mut plant = Plant::new(0);
    plant.add_process(&[LaneKind::Cpu; 3]);
    let found = profile(plant, &[&[("read", 30), ("omp for", 70)], &[("omp for", 70)], &[("omp for", 70)]], None);
    assert_eq!(found.lines(), ["serial-phase in read on 0 costs 60 loses 20"]);
}

#[test]
fn a_recorded_longest_call_can_be_an_outlier() {
    let lines = |longest_ms| profile(Plant::new(1), &[&[("solve", 100)]], Some(longest_ms)).lines();
    assert_eq!([lines(62), lines(24)], [vec!["outlier in solve on 0 costs 60 loses 60"], vec![]]);
}

#[test]
fn a_profile_has_imbalance_and_serial_phases_and_says_what_it_lacks() {
    let lanes: [&[_]; 4] = [&[("solve", 80), ("write", 20)], &[("solve", 60)], &[("solve", 60)], &[("solve", 40)]];
    let found = profile(Plant::new(4), &lanes, None);
    assert_eq!(
        found.lines(),
        ["imbalance in solve on 0 costs 20 loses 20", "serial-phase in write on 0 costs 60 loses 15"]
    );
    assert_eq!((found.diagnosis.critical_path, found.diagnosis.left_out), (None, vec![LeftOut::OnlyTotals]));
}

#[test]
fn time_bins_show_a_serial_phase() {
    let mut plant = Plant::new(4);
    let idle = plant.layer.intern(Routine::filler("No work", Class::Idle));
    let [solve, balance] = ["solve", "balance"].map(|name| plant.layer.intern(routine(name)));
    for lane in 0..4 {
        let routines = [(solve, 0..70), (if lane == 1 { balance } else { idle }, 70..100)].map(|(routine, bins)| {
            let mut time = SeriesBuilder::default();
            time.set(bins, 1);
            BinnedRoutine { routine, unit_ns: MS as f64, time: time.finish(), calls: Default::default() }
        });
        plant.layer.set_bins(LaneId(lane), Bins { width_ns: MS, count: 100, routines: routines.into() });
    }
    let found = plant.diagnose();
    assert_eq!(found.lines(), ["serial-phase in balance on 1 costs 90 loses 23"]);
    assert_eq!(found.diagnosis.findings[0].evidence.range, Some(TimeRange::new(70 * MS, 100 * MS)));
}
