//! The efficiencies of the POP centre of excellence. Each is a share from 0 to 1, and they multiply.

use crate::query::{LaneUsage, Profile};
use crate::{Class, LaneKind, Nanos, Run};

/// A lane would pass for underworked if it lost this much more of the period than the median lane, or than the best.
const TOLERATED_LOSS: [f64; 2] = [0.05, 0.25];

/// How well the lanes of one kind were used.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Efficiency {
    pub kind: LaneKind,
    /// The lanes that count, which are those whose time is known.
    pub lanes: usize,
    /// Summed over those lanes.
    pub useful_ns: Nanos,
    /// The period, without time in which no lane was recorded.
    pub elapsed_ns: Nanos,
    /// The mean useful time over the largest.
    pub load_balance: f64,
    /// The largest useful time over the elapsed time.
    pub communication: f64,
    /// The product of those two.
    pub parallel: f64,
}

/// A run against a baseline that solves the same problem. Both figures can exceed 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scaling {
    /// The baseline's useful time over this run's.
    pub computation: f64,
    /// Parallel efficiency times computation scaling.
    pub global: f64,
}

impl Efficiency {
    /// `baseline` is for the same kind of lane.
    pub fn scaling(&self, baseline: &Self) -> Scaling {
        let computation = baseline.useful_ns as f64 / self.useful_ns as f64;
        Scaling { computation, global: self.parallel * computation }
    }
}

/// From a profile of the primary layer: one for each kind of lane that did useful work, CPUs first.
pub fn efficiencies(run: &Run, profile: &Profile) -> Vec<Efficiency> {
    let of_kind = |kind| {
        let (lanes, elapsed_ns) = recorded_lanes(run, &profile.lanes, kind);
        let useful = || lanes.iter().map(|usage| usage.times[Class::Useful]);
        let most = useful().max().filter(|&most| most > 0 && !run.extent.is_empty())? as f64;
        let useful_ns = useful().fold(0, Nanos::saturating_add);
        let load_balance = useful_ns as f64 / lanes.len() as f64 / most;
        let communication = most / elapsed_ns as f64;
        let parallel = load_balance * communication;
        Some(Efficiency { kind, lanes: lanes.len(), useful_ns, elapsed_ns, load_balance, communication, parallel })
    };
    LaneKind::ALL.into_iter().filter_map(of_kind).collect()
}

/// The lanes of a kind that can be compared with each other, and the time for which they were recorded.
pub(super) fn recorded_lanes(run: &Run, lanes: &[LaneUsage], kind: LaneKind) -> (Vec<LaneUsage>, Nanos) {
    let lanes = lanes.iter().filter(|usage| run.lane(usage.lane).kind == kind);
    let known = |usage: &LaneUsage| {
        let classes = Class::ALL.into_iter().filter(|&class| class != Class::Unknown);
        classes.map(|class| usage.times[class].max(0)).fold(0, Nanos::saturating_add)
    };
    let elapsed = lanes.clone().map(known).max().unwrap_or(0);
    let mut losses: Vec<_> = lanes.clone().map(|usage| usage.times[Class::Unknown]).collect();
    losses.sort_unstable();
    let references = [losses.len().saturating_sub(1) / 2, 0].into_iter().filter_map(|index| losses.get(index));
    let limits =
        references.zip(TOLERATED_LOSS).map(|(lost, share)| lost.saturating_add((elapsed as f64 * share) as Nanos));
    let most_lost = limits.min().unwrap_or(0);
    (lanes.filter(|usage| usage.times[Class::Unknown] <= most_lost).copied().collect(), elapsed)
}
