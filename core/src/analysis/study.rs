//! What all analyses share: the part of the run in question, and each lane's totals and pauses.

use std::cmp::Reverse;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::efficiency::recorded_lanes;
use super::scan::{Scan, for_each_stretch};
use super::{Evidence, Finding};
use crate::query::{LaneSet, Period, Profile, Scope, fold_lanes};
use crate::store::Tally;
use crate::{Class, ClassTimes, LaneId, LaneKind, Layer, LayerId, Nanos, Routine, RoutineId, Run, TimeRange};

/// A finding costs at least this share of the period. Healthy runs vary by a per cent or two.
const NOTABLE: f64 = 0.03;

/// One routine on one lane.
#[derive(Clone, Copy)]
pub struct Spent {
    pub routine: RoutineId,
    pub calls: i64,
    pub ns: Nanos,
}

/// Empty for a lane that is not in question.
#[derive(Default)]
pub struct Timesheet {
    /// By routine id.
    pub rows: Vec<Spent>,
    pub times: ClassTimes,
    pub scan: Scan,
}

impl Timesheet {
    pub fn of(&self, routine: RoutineId) -> Option<&Spent> {
        self.rows.binary_search_by_key(&routine, |row| row.routine).ok().map(|index| &self.rows[index])
    }

    pub fn ns(&self, routine: RoutineId) -> Nanos {
        self.of(routine).map_or(0, |row| row.ns)
    }
}

pub struct Study<'a> {
    pub run: &'a Run,
    pub layer: &'a Layer,
    pub scope: &'a Scope,
    pub profile: &'a Profile,
    pub range: TimeRange,
    /// The period, as far as it was recorded.
    pub elapsed_ns: Nanos,
    pub has_spans: bool,
    /// By routine.
    classes: Vec<Class>,
    /// By lane.
    sheets: Vec<Timesheet>,
    /// By kind: the lanes that were recorded well enough to be compared.
    recorded: [Vec<LaneId>; LaneKind::ALL.len()],
}

impl<'a> Study<'a> {
    pub fn new(run: &'a Run, scope: &'a Scope, profile: &'a Profile, elapsed_ns: Nanos) -> Self {
        let (layer, range) = (run.layer(LayerId::PRIMARY), profile.range);
        let has_spans =
            !matches!(scope.period, Period::Phase(_)) && scope.lanes.iter().any(|lane| layer.track(lane).is_some());
        let classes: Vec<_> = layer.routines.iter().map(|routine| routine.class).collect();
        let pieces = fold_lanes(run, scope, |sheets: &mut Vec<_>, lane| {
            let spent = lane.rows.iter().map(|&(routine, all)| Spent { routine, calls: all.calls, ns: all.exclusive });
            let mut rows: Vec<_> = spent.collect();
            rows.sort_unstable_by_key(|row| row.routine);
            let scan = if has_spans { Scan::of(run, lane.lane, &classes, range) } else { Scan::default() };
            sheets.push((lane.lane, Timesheet { rows, times: lane.times, scan }));
        });
        let mut sheets: Vec<_> = run.lanes.iter().map(|_| Timesheet::default()).collect();
        pieces.into_iter().flatten().for_each(|(lane, sheet)| sheets[lane.index()] = sheet);
        let recorded = LaneKind::ALL
            .map(|kind| recorded_lanes(run, &profile.lanes, kind).0.into_iter().map(|usage| usage.lane).collect());
        Self { run, layer, scope, profile, range, elapsed_ns, has_spans, classes, sheets, recorded }
    }

    pub fn sheet(&self, lane: LaneId) -> &Timesheet {
        &self.sheets[lane.index()]
    }

    pub fn routine(&self, id: RoutineId) -> &Routine {
        self.layer.routine(id)
    }

    pub fn class(&self, routine: RoutineId) -> Class {
        self.classes[routine.index()]
    }

    pub fn is_openmp(&self, routine: RoutineId) -> bool {
        self.routine(routine).group == "OpenMP"
    }

    /// Whether a routine stands for a lightweight thread, which cannot be shared out and has turns in place of calls.
    pub fn is_thread(&self, routine: RoutineId) -> bool {
        matches!(&*self.routine(routine).group, "Thread" | "Process")
    }

    pub fn recorded(&self, kind: LaneKind) -> &[LaneId] {
        &self.recorded[kind as usize]
    }

    pub fn useful_rows(&self, lane: LaneId) -> impl Iterator<Item = &Spent> {
        self.sheet(lane).rows.iter().filter(|row| self.class(row.routine) == Class::Useful)
    }

    pub fn class_time(&self, lanes: &[LaneId], class: Class) -> Nanos {
        total(lanes.iter().map(|&lane| self.sheet(lane).times[class]))
    }

    pub fn is_notable(&self, ns: Nanos) -> bool {
        ns > 0 && self.share(ns) >= NOTABLE
    }

    pub fn share(&self, ns: Nanos) -> f64 {
        ns as f64 / self.elapsed_ns as f64
    }

    /// Time summed over lanes, as the time of the average lane of the same kind as `lane`.
    pub fn per_lane(&self, ns: Nanos, lane: LaneId) -> Nanos {
        ns / self.recorded(self.run.lane(lane).kind).len().max(1) as Nanos
    }

    /// The lane with the most of something, the first among equals.
    pub fn worst_lane(&self, ns: impl Fn(LaneId) -> Nanos) -> Option<(LaneId, Nanos)> {
        largest(self.scope.lanes.iter().map(|lane| (lane, ns(lane))))
    }

    pub fn evidence(&self, range: Option<TimeRange>, routine: Option<RoutineId>) -> Evidence {
        Evidence { range, lanes: self.scope.lanes.clone(), routine }
    }

    pub fn kind_of(&self, finding: &Finding) -> LaneKind {
        match finding.detail {
            super::Detail::SerialPhase { idlers: super::Idlers::Accelerators, .. } => LaneKind::Accelerator,
            _ => finding.lane.map_or(LaneKind::Cpu, |lane| self.run.lane(lane).kind),
        }
    }

    /// The exclusive time of each routine over pieces of lanes, the largest first.
    pub fn spent_in(&self, pieces: &[(LaneId, TimeRange)]) -> Vec<(RoutineId, Nanos)> {
        let chunk_len = pieces.len().div_ceil(2 * rayon::current_num_threads()).max(1);
        let parts = pieces.par_chunks(chunk_len).flat_map_iter(|pieces| {
            let mut tally = Tally::default();
            for &(lane, range) in pieces {
                for_each_stretch(self.layer.track(lane), range, |routine, ns| tally.add(routine, 0, 0, ns));
            }
            tally.drain().map(|(routine, totals)| (routine, totals.exclusive)).collect::<Vec<_>>()
        });
        sums(parts.collect::<Vec<_>>())
    }

    /// The same lanes, in another period or layer.
    pub fn scope_with(&self, layer: LayerId, period: Period) -> Scope {
        Scope { layer, period, lanes: self.scope.lanes.clone() }
    }
}

pub fn lane_set(lanes: &[LaneId]) -> LaneSet {
    lanes.iter().copied().collect()
}

/// A sum that the absurd values of a damaged file cannot overflow.
pub fn total(times: impl IntoIterator<Item = Nanos>) -> Nanos {
    times.into_iter().fold(0, Nanos::saturating_add)
}

/// The first among equals.
pub fn largest<T>(items: impl IntoIterator<Item = (T, Nanos)>) -> Option<(T, Nanos)> {
    items.into_iter().min_by_key(|&(_, ns)| Reverse(ns))
}

/// The sum for each key, the largest first.
pub fn sums<K: Copy + Ord + std::hash::Hash>(items: impl IntoIterator<Item = (K, Nanos)>) -> Vec<(K, Nanos)> {
    let mut by_key = FxHashMap::<K, Nanos>::default();
    items.into_iter().for_each(|(key, ns)| {
        let sum = by_key.entry(key).or_default();
        *sum = sum.saturating_add(ns);
    });
    let mut sums: Vec<_> = by_key.into_iter().collect();
    sums.sort_unstable_by_key(|&(key, ns)| (Reverse(ns), key));
    sums
}
