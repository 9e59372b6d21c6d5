//! Clocks that disagree. Some tracers start each process's clock by itself, a good part of a second apart.

use rayon::prelude::*;

use super::meetings::Meeting;
use crate::{LaneId, Nanos, Run};

/// Members leave a barrier microseconds apart. A steady difference of this much is the clocks'.
const SUSPECT_NS: Nanos = 1_000_000;
/// So many meetings give a good median.
const SAMPLES: usize = 101;

pub struct Clocks {
    /// By lane: how far it is ahead of the clock that is furthest behind.
    ahead: Vec<Nanos>,
    /// The most by which an effect still comes before its cause.
    pub remaining_ns: Nanos,
}

impl Clocks {
    /// Takes the members of a barrier to leave it together, if the trace's own times are not credible.
    pub fn of(run: &Run, meetings: &[Meeting]) -> Self {
        let as_recorded = Self::checked(vec![0; run.lanes.len()], run, meetings);
        let Some((ahead, is_steady)) = estimate(run, meetings) else { return as_recorded };
        let is_suspect = is_steady && ahead.iter().any(|&ns| ns >= SUSPECT_NS);
        if as_recorded.remaining_ns == 0 && !is_suspect {
            return as_recorded;
        }
        let corrected = Self::checked(ahead, run, meetings);
        let is_better = corrected.remaining_ns < as_recorded.remaining_ns
            || is_suspect && corrected.remaining_ns < corrected.corrected_ns() / 10;
        if is_better { corrected } else { as_recorded }
    }

    fn checked(ahead: Vec<Nanos>, run: &Run, meetings: &[Meeting]) -> Self {
        let clocks = Self { ahead, remaining_ns: 0 };
        let in_messages = run.events.messages.matched.par_iter().map(|message| {
            clocks.common(message.from, message.sent).saturating_sub(clocks.common(message.to, message.received))
        });
        let in_meetings = meetings.par_iter().filter(|meeting| meeting.holds_all).filter_map(|meeting| {
            let last_in = meeting.arrivals.iter().map(|one| clocks.common(one.lane, one.range.start)).max()?;
            let first_out = meeting.arrivals.iter().map(|one| clocks.common(one.lane, one.range.end)).min()?;
            Some(last_in.saturating_sub(first_out))
        });
        Self { remaining_ns: in_messages.chain(in_meetings).max().unwrap_or(0).max(0), ..clocks }
    }

    /// The largest correction.
    pub fn corrected_ns(&self) -> Nanos {
        self.ahead.iter().copied().max().unwrap_or(0)
    }

    /// A lane's time on a clock for all.
    pub fn common(&self, lane: LaneId, time: Nanos) -> Nanos {
        time - self.ahead[lane.index()]
    }

    /// The reverse of `common`.
    pub fn own(&self, lane: LaneId, time: Nanos) -> Nanos {
        time + self.ahead[lane.index()]
    }

    /// The time of lane `from` on the clock of lane `to`.
    pub fn convert(&self, time: Nanos, from: LaneId, to: LaneId) -> Nanos {
        self.own(to, self.common(from, time))
    }
}

/// How far ahead each lane is by the widest meetings, and whether those agree on it.
fn estimate(run: &Run, meetings: &[Meeting]) -> Option<(Vec<Nanos>, bool)> {
    let barriers = meetings.iter().filter(|meeting| meeting.holds_all);
    let model = barriers.clone().max_by_key(|meeting| meeting.arrivals.len())?;
    let members = |meeting: &Meeting| meeting.arrivals.iter().map(|arrival| arrival.lane).collect::<Vec<_>>();
    let lanes = members(model);
    let alike: Vec<_> = barriers.filter(|meeting| members(meeting) == lanes).collect();

    let (mut offsets, mut spread) = (Vec::new(), 0);
    for member in 0..lanes.len() {
        let samples = alike.iter().step_by(alike.len().div_ceil(SAMPLES)).map(|meeting| &meeting.arrivals);
        let mut leads: Vec<_> = samples.map(|all| all[member].range.end - all[0].range.end).collect();
        leads.sort_unstable();
        spread = spread.max(leads[leads.len() * 3 / 4].saturating_sub(leads[leads.len() / 4]));
        offsets.push(leads[leads.len() / 2]);
    }
    let (least, most) = (*offsets.iter().min()?, *offsets.iter().max()?);
    let width = most.checked_sub(least).filter(|&width| width <= run.extent.duration())?;

    // The other lanes of a process follow a member, and share its clock.
    let mut ahead = vec![0; run.lanes.len()];
    for lane in run.lane_ids() {
        let group = run.lane(lane).group;
        ahead[lane.index()] = match lanes.binary_search(&lane) {
            Ok(member) => offsets[member] - least,
            Err(next) if next > 0 && group.is_some() && run.lane(lanes[next - 1]).group == group => {
                offsets[next - 1] - least
            }
            Err(_) => -least,
        };
    }
    Some((ahead, alike.len() >= 3 && spread <= width / 4))
}
