//! The routine table and the utilization of a scope.

use super::Scope;
use super::lane_profile::{LaneProfile, fold_lanes};
use crate::{ClassTimes, LaneId, LaneKind, Nanos, RoutineId, Run, TimeRange, Totals};

/// One routine, summed over the lanes of a scope.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Row {
    pub routine: RoutineId,
    pub totals: Totals,
    /// Of the exclusive time, over the scope's lanes of the kinds that the routine runs on: a GPU kernel is not
    /// missing from a CPU. A lane of such a kind without the routine counts as zero.
    pub lane_min: i64,
    pub lane_mean: i64,
    pub lane_max: i64,
    /// Known only where the file recorded it.
    pub longest_call_ns: Option<Nanos>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LaneUsage {
    pub lane: LaneId,
    pub times: ClassTimes,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Profile {
    pub range: TimeRange,
    /// By exclusive time, largest first. Idle time has a row.
    pub rows: Vec<Row>,
    /// In lane order.
    pub lanes: Vec<LaneUsage>,
    /// The exclusive time of all rows. In a layer with a gap, that is lanes × time.
    pub total: i64,
    /// Whether routines' times come from bins, which the range may cut and the file may have rounded.
    pub is_approximate: bool,
}

impl Profile {
    /// A row's part of the total, from 0 to 1.
    pub fn share(&self, row: &Row) -> f64 {
        row.totals.exclusive as f64 / self.total.max(1) as f64
    }

    /// For each kind of lane in the scope: how many there are, and their time by class. Nothing for a run that
    /// measured no elapsed time.
    pub fn utilization(&self, run: &Run) -> Vec<(LaneKind, usize, ClassTimes)> {
        let mut kinds = LaneKind::ALL.map(|kind| (kind, 0, ClassTimes::default()));
        for usage in &self.lanes {
            let (_, lanes, times) = &mut kinds[run.lane(usage.lane).kind as usize];
            *lanes += 1;
            times.add_all(&usage.times);
        }
        kinds.into_iter().filter(|&(_, lanes, _)| lanes > 0 && !run.extent.is_empty()).collect()
    }
}

pub fn profile(run: &Run, scope: &Scope) -> Profile {
    let pieces = fold_lanes(run, scope, |sums: &mut Sums, lane| sums.add_lane(run, lane));
    let sums = pieces.into_iter().fold(Sums::default(), Sums::merged);

    let lanes_by_kind =
        LaneKind::ALL.map(|kind| scope.lanes.iter().filter(|&lane| run.lane(lane).kind == kind).count());
    let finished = |(row, seen_on): (Row, LaneCounts)| {
        let peers: usize = seen_on.iter().zip(lanes_by_kind).map(|(&seen, all)| if seen > 0 { all } else { 0 }).sum();
        let lane_min = if seen_on.iter().sum::<usize>() == peers { row.lane_min } else { 0 };
        Row { lane_min, lane_mean: row.totals.exclusive / peers as Nanos, ..row }
    };
    let mut rows: Vec<Row> = sums.rows.into_iter().flatten().map(finished).collect();
    let layer = run.layer(scope.layer);
    rows.sort_by_key(|row| (std::cmp::Reverse(row.totals.exclusive), layer.tie_break(row.routine)));
    let total = rows.iter().fold(0, |sum: Nanos, row| sum.saturating_add(row.totals.exclusive));
    Profile { range: scope.period.range(run), rows, lanes: sums.lanes, total, is_approximate: sums.is_approximate }
}

/// By kind.
type LaneCounts = [usize; LaneKind::ALL.len()];

#[derive(Default)]
struct Sums {
    /// By routine: its row, and on how many lanes it was seen.
    rows: Vec<Option<(Row, LaneCounts)>>,
    lanes: Vec<LaneUsage>,
    is_approximate: bool,
}

impl Sums {
    fn add_lane(&mut self, run: &Run, profile: &LaneProfile) {
        let one_lane = LaneKind::ALL.map(|kind| usize::from(kind == run.lane(profile.lane).kind));
        for &(routine, totals) in profile.rows {
            let [lane_min, lane_mean, lane_max] = [totals.exclusive; 3];
            self.add(Row { routine, totals, lane_min, lane_mean, lane_max, longest_call_ns: None }, one_lane);
        }
        for &(routine, ns) in &profile.longest_calls {
            if let Some(Some((row, _))) = self.rows.get_mut(routine.index()) {
                row.longest_call_ns = row.longest_call_ns.max(Some(ns));
            }
        }
        self.lanes.push(LaneUsage { lane: profile.lane, times: profile.times });
        self.is_approximate |= profile.is_approximate;
    }

    fn add(&mut self, other: Row, lanes: LaneCounts) {
        if other.routine.index() >= self.rows.len() {
            self.rows.resize(other.routine.index() + 1, None);
        }
        match &mut self.rows[other.routine.index()] {
            Some((row, count)) => {
                row.totals.add(other.totals);
                row.lane_min = row.lane_min.min(other.lane_min);
                row.lane_max = row.lane_max.max(other.lane_max);
                row.longest_call_ns = row.longest_call_ns.max(other.longest_call_ns);
                count.iter_mut().zip(lanes).for_each(|(count, more)| *count += more);
            }
            empty => *empty = Some((other, lanes)),
        }
    }

    fn merged(mut self, mut later: Self) -> Self {
        later.rows.into_iter().flatten().for_each(|(row, lanes)| self.add(row, lanes));
        self.lanes.append(&mut later.lanes);
        self.is_approximate |= later.is_approximate;
        self
    }
}
