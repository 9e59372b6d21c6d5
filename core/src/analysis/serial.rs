//! Stretches in which most lanes stand still, and what runs meanwhile.

use std::collections::BTreeMap;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::clocks::Clocks;
use super::scan::{Pause, for_each_stretch};
use super::study::{Study, largest, sums, total};
use super::{Detail, Evidence, Finding, Idlers};
use crate::query::LaneSet;
use crate::{LaneId, Nanos, RoutineId, TimeRange};

/// How many more routines a finding names.
const NAMED_OTHERS: usize = 2;

/// On the common clock.
pub struct Stretch {
    pub range: TimeRange,
    /// The lanes that stand still for each that runs, on average.
    pub idle_per_runner: f64,
}

/// The idle time that is put down to one routine on one lane.
#[derive(Clone, Copy)]
pub struct Charge {
    pub routine: RoutineId,
    pub lane: LaneId,
    pub running_ns: Nanos,
    pub idle_ns: Nanos,
    /// The stretch that has the most of it, and how much.
    pub worst: Option<(TimeRange, Nanos)>,
}

pub struct Sweep<'a> {
    pub study: &'a Study<'a>,
    pub clocks: &'a Clocks,
}

impl Sweep<'_> {
    /// The stretches for which `runners`, given how many of `lanes` stand still, says among how many to share that.
    pub fn stretches(
        &self,
        lanes: &[LaneId],
        stands_still: impl Fn(&Pause) -> bool + Sync,
        runners: impl Fn(usize) -> Option<usize>,
    ) -> Vec<Stretch> {
        let Self { study, clocks } = self;
        let window = TimeRange::new(study.range.start, study.range.end - clocks.corrected_ns());
        // Twice the time, and 1 more where a lane stops.
        let changes = lanes.par_iter().flat_map_iter(|&lane| {
            let stalls = study.sheet(lane).scan.pauses.iter().filter(|pause| stands_still(pause));
            let ranges = stalls.map(move |pause| self.common(lane, pause.range).clipped(window));
            ranges.filter(|range| !range.is_empty()).flat_map(|range| [range.start * 2 + 1, range.end * 2])
        });
        let mut changes: Vec<_> = changes.collect();
        changes.par_sort_unstable();

        let (mut stretches, mut stalled, mut since) = (Vec::<Stretch>::new(), 0, window.start);
        let (mut idle, mut running) = (0.0, 0.0);
        for change in changes {
            let range = TimeRange::new(std::mem::replace(&mut since, change >> 1), change >> 1);
            if let Some(runners) = runners(stalled).filter(|_| !range.is_empty()) {
                let earlier = stretches.pop_if(|last| last.range.end == range.start);
                if earlier.is_none() {
                    (idle, running) = (0.0, 0.0);
                }
                idle += range.duration() as f64 * stalled as f64;
                running += range.duration() as f64 * runners as f64;
                let range = earlier.map_or(range, |earlier| earlier.range.union(range));
                stretches.push(Stretch { range, idle_per_runner: idle / running });
            }
            stalled = if change & 1 == 1 { stalled + 1 } else { stalled - 1 };
        }
        stretches
    }

    fn common(&self, lane: LaneId, range: TimeRange) -> TimeRange {
        TimeRange::new(self.clocks.common(lane, range.start), self.clocks.common(lane, range.end))
    }

    /// Puts the idle time of `stretches` down to what `lanes` run in them.
    pub fn charges(
        &self,
        lanes: &[LaneId],
        stands_still: impl Fn(&Pause) -> bool + Sync,
        stretches: &[Stretch],
    ) -> Vec<Charge> {
        let of_lane = |&lane: &LaneId| {
            let stalls = self.study.sheet(lane).scan.pauses.iter().filter(|pause| stands_still(pause));
            let (mut since, mut ahead) = (self.study.range.start, stretches);
            let mut charges = FxHashMap::<RoutineId, (Charge, f64)>::default();
            for stall in stalls.map(|pause| pause.range).chain([TimeRange::at(self.study.range.end)]) {
                let active = self.common(lane, TimeRange::new(std::mem::replace(&mut since, stall.end), stall.start));
                ahead = &ahead[ahead.partition_point(|stretch| stretch.range.end <= active.start)..];
                for stretch in ahead.iter().take_while(|stretch| stretch.range.start < active.end) {
                    let TimeRange { start, end } = stretch.range.clipped(active);
                    let own = TimeRange::new(self.clocks.own(lane, start), self.clocks.own(lane, end));
                    for_each_stretch(self.study.layer.track(lane), own, |routine, ns| {
                        let new = || (Charge { routine, lane, running_ns: 0, idle_ns: 0, worst: None }, 0.0);
                        let (charge, idle) = charges.entry(routine).or_insert_with(new);
                        charge.running_ns += ns;
                        *idle += ns as f64 * stretch.idle_per_runner;
                        if charge.worst.is_none_or(|(_, most)| ns > most) {
                            charge.worst = Some((own, ns));
                        }
                    });
                }
            }
            charges.into_values().map(|(charge, idle)| Charge { idle_ns: idle.round() as Nanos, ..charge })
        };
        let mut charges: Vec<_> = lanes.par_iter().filter(|_| !stretches.is_empty()).flat_map_iter(of_lane).collect();
        charges.sort_unstable_by_key(|charge| (charge.lane, charge.routine));
        charges
    }
}

pub fn by_routine(charges: impl IntoIterator<Item = Charge>) -> BTreeMap<RoutineId, Vec<Charge>> {
    let mut by_routine = BTreeMap::<_, Vec<_>>::new();
    charges.into_iter().for_each(|charge| by_routine.entry(charge.routine).or_default().push(charge));
    by_routine
}

pub fn idle_ns(charges: &[Charge]) -> Nanos {
    total(charges.iter().map(|charge| charge.idle_ns))
}

/// One finding for all of `charges`, whose idle time is shared among `lane_count` lanes.
pub fn finding(charges: &[Charge], idlers: Idlers, lanes: LaneSet, lane_count: usize) -> Option<Finding> {
    let routines = sums(charges.iter().map(|charge| (charge.routine, charge.idle_ns)));
    let (&(routine, _), others) = routines.split_first()?;
    let cost_ns = idle_ns(charges);
    let others = others.iter().filter(|&&(_, ns)| ns >= cost_ns / 10).take(NAMED_OTHERS).map(|&(id, _)| id).collect();
    let by_lane = sums(charges.iter().map(|charge| (charge.lane, charge.running_ns)));
    let (lane, most_ns) = *by_lane.first()?;
    // Workers take turns, but masters and hosts run side by side.
    let duration_ns = if idlers == Idlers::Workers { total(by_lane.iter().map(|&(_, ns)| ns)) } else { most_ns };
    let own = charges.iter().filter(|charge| charge.routine == routine);
    let range = largest(own.filter_map(|charge| charge.worst)).map(|(range, _)| range);
    let detail = Detail::SerialPhase { idlers, duration_ns, others };
    let finding =
        Finding::new(detail, cost_ns, cost_ns / lane_count as Nanos, Evidence { range, lanes, routine: Some(routine) });
    Some(if most_ns >= duration_ns / 2 { finding.on(lane) } else { finding })
}
