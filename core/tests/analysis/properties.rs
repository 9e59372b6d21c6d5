//! Random programs, against what their generator knows.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use raceway_core::analysis::{Detail, diagnose};
use raceway_core::query::Period;
use raceway_core::{LaneId, Nanos, TimeRange};

use crate::plant::{MS, Plant};

const LANES: usize = 3;

#[derive(Clone, Debug)]
enum Action {
    Work { lane: usize, routine: usize, ms: Nanos },
    Pass { from: usize, distance: usize },
    Allreduce,
}

fn programs() -> impl Strategy<Value = Vec<Action>> {
    let action = prop_oneof![
        5 => (0..LANES, 0..3usize, 1..40i64).prop_map(|(lane, routine, ms)| Action::Work { lane, routine, ms }),
        2 => (0..LANES, 1..LANES).prop_map(|(from, distance)| Action::Pass { from, distance }),
        1 => Just(Action::Allreduce),
    ];
    prop::collection::vec(action, 0..80)
}

/// Also returns each lane's waiting for late senders, and that of all for the last in a collective.
fn run(program: &[Action]) -> (Plant, [Nanos; LANES], Nanos) {
    let (mut plant, mut for_senders, mut for_last) = (Plant::new(LANES), [0; LANES], 0);
    plant.work("solve", &[1; LANES]);
    for action in program.iter().chain([&Action::Allreduce]) {
        match *action {
            Action::Work { lane, routine, ms } => plant.call(lane, ["solve", "pack", "write"][routine], ms * MS),
            Action::Pass { from, distance } => {
                let to = (from + distance) % LANES;
                for_senders[to] += (plant.now[from] - plant.now[to]).max(0);
                plant.pass(from, to);
            }
            Action::Allreduce => {
                for_last += plant.now.iter().map(|own| plant.now.iter().max().unwrap() - own).sum::<Nanos>();
                plant.allreduce(0..LANES);
            }
        }
    }
    (plant, for_senders, for_last)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Default::default() })]

    #[test]
    fn waits_have_their_true_cost_and_count_once(program in programs()) {
        let (plant, for_senders, for_last) = run(&program);
        let found = plant.diagnose();
        let (findings, elapsed) = (&found.diagnosis.findings, found.run.extent.duration());
        let notable = |ns: Nanos, lanes: usize| Some(ns).filter(|&ns| (ns / lanes as Nanos) as f64 >= elapsed as f64 * 0.03);
        for (lane, expected) in (0..).map(LaneId).zip(for_senders) {
            let own = findings.iter().find(|one| one.kind() == "late-sender" && one.lane == Some(lane));
            prop_assert_eq!(own.map(|one| one.cost_ns), notable(expected, 1));
        }
        let collective = findings.iter().find(|one| one.kind() == "collective-wait");
        prop_assert_eq!(collective.map(|one| one.cost_ns), notable(for_last, LANES));

        // An outlier's own length is useful time.
        let own_work = findings.iter().filter(|one| matches!(one.detail, Detail::Outlier { .. })).map(|one| one.cost_ns);
        let accounted = findings.iter().map(|one| one.lost_ns).sum::<Nanos>() - own_work.sum::<Nanos>() / LANES as Nanos;
        let lost = elapsed - found.diagnosis.efficiencies[0].useful_ns / LANES as Nanos;
        prop_assert!(accounted <= lost + 10, "{accounted} of {lost}: {:#?}", found.lines());
    }

    #[test]
    fn the_critical_path_spans_the_run_and_never_waits(program in programs()) {
        let found = run(&program).0.diagnose();
        let path = found.diagnosis.critical_path.as_ref().unwrap();
        let joined = path.segments.iter().try_fold(0, |time, (_, range)| (range.start == time).then_some(range.end));
        prop_assert_eq!(joined, Some(found.run.extent.end));
        prop_assert!(found.path().iter().all(|(name, _)| !name.starts_with("MPI")), "{:?}", found.path());
    }

    #[test]
    fn any_part_under_any_clocks_has_a_sound_diagnosis(
        program in programs(),
        ahead in prop::collection::vec(0..50 * MS, LANES),
        [from, to] in [0..600 * MS, 0..600 * MS],
        first_lane in 0..=LANES as u32,
    ) {
        let mut plant = run(&program).0;
        plant.ahead = ahead;
        let run = plant.finish();
        let diagnosis = diagnose(&run, Period::Range(TimeRange::between(from, to)), &(first_lane..LANES as u32).into());
        for (index, finding) in diagnosis.findings.iter().enumerate() {
            prop_assert!(finding.cost_ns > 0 && finding.lost_ns >= 0 && finding.cause < Some(index), "{finding:?}");
            prop_assert!(finding.evidence.range.is_none_or(|range| range.clipped(diagnosis.range) == range));
        }
    }
}
