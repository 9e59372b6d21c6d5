use rustc_hash::FxHashMap;

use super::{Period, Scope};
use crate::{RoutineId, Run, Totals};

/// One way in which a routine was reached, summed over lanes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PathTotal {
    /// The nearest first.
    pub callers: Vec<RoutineId>,
    pub totals: Totals,
}

/// The recorded paths that end in `routine`, the largest first. They have no times, so no part of the run has any.
pub fn call_paths(run: &Run, scope: &Scope, routine: RoutineId) -> Vec<PathTotal> {
    let paths = &run.layer(scope.layer).call_paths;
    let mut sums = FxHashMap::<u32, Totals>::default();
    if matches!(scope.period, Period::Whole | Period::MainPhase) {
        let ends_there: Vec<_> = paths.frames.iter().map(|frames| frames.last() == Some(&routine)).collect();
        let recorded = scope.lanes.iter().filter_map(|lane| paths.lanes.get(lane.index())).flatten();
        for &(path, totals) in recorded.filter(|&&(path, _)| ends_there[path as usize]) {
            sums.entry(path).or_default().add(totals);
        }
    }
    let callers = |path: u32| paths.frames[path as usize].iter().copied().rev().skip(1).collect();
    let mut found: Vec<_> =
        sums.into_iter().map(|(path, totals)| PathTotal { callers: callers(path), totals }).collect();
    found.sort_by(|a, b| (b.totals.inclusive, &a.callers).cmp(&(a.totals.inclusive, &b.callers)));
    found
}
