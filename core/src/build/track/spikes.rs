//! One absurdly late time in the middle of a lane would drag all later edges with it, since time never runs backwards.

use super::Crossing;
use crate::Nanos;

/// So many crossings can share the absurd timestamp.
const WIDEST: usize = 4;
/// So many after it must lie well before it, unless the lane ends.
const WITNESSES: usize = 3;
pub const LOOK_AHEAD: usize = WIDEST + WITNESSES;

/// A spike is higher than the lane is old, within these bounds. Lesser steps back are the clock's own.
const HEIGHT_NS: (Nanos, Nanos) = (1_000_000, 1_000_000_000);

/// If a spike begins with the first of `crossings`: how many belong to it. `latest` is the time before them.
pub fn width(crossings: &[Crossing], latest: Nanos, lane_start: Option<Nanos>) -> Option<usize> {
    let peak = crossings.first()?.time;
    let width = crossings.iter().take(WIDEST + 1).position(|crossing| crossing.time != peak)?;
    let height = lane_start.map_or(Nanos::MAX, |start| latest - start).clamp(HEIGHT_NS.0, HEIGHT_NS.1);
    let mut witnesses = crossings[width..].iter().take(WITNESSES);
    witnesses.all(|witness| (latest..peak - height).contains(&witness.time)).then_some(width)
}
