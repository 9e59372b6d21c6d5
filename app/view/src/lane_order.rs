//! Orders for the lanes, other than the trace's.

use raceway_core::query::{Scope, fold_lanes};
use raceway_core::{LaneId, RoutineId, Run};

use crate::names;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LaneOrder {
    /// Numbers in the names count by their value.
    Name,
    /// The least busy last.
    Busy,
    /// The most exclusive time first.
    TimeIn(RoutineId),
}

impl LaneOrder {
    pub fn sorted(self, run: &Run, scope: &Scope) -> Vec<LaneId> {
        if self == Self::Name {
            let mut lanes: Vec<_> = scope.lanes.iter().collect();
            lanes.sort_by_cached_key(|&lane| {
                let name = names::lane(run, lane).to_lowercase().into_bytes();
                let parts = name.chunk_by(|one, next| one.is_ascii_digit() == next.is_ascii_digit());
                parts
                    .map(|part| (if part[0].is_ascii_digit() { part.len() } else { usize::MAX }, part.to_vec()))
                    .collect::<Vec<_>>()
            });
            return lanes;
        }
        let pieces = fold_lanes(run, scope, |values: &mut Vec<_>, lane| {
            let time_in =
                |routine| lane.rows.iter().find(|row| row.0 == routine).map_or(0.0, |row| row.1.exclusive as f64);
            values.push((
                lane.lane,
                if let Self::TimeIn(routine) = self { time_in(routine) } else { lane.times.busy_share() },
            ));
        });
        let mut values = pieces.concat();
        values.sort_by(|(_, one), (_, other)| other.total_cmp(one));
        values.into_iter().map(|(lane, _)| lane).collect()
    }
}
