//! A part of a run as people type it and read it.

use raceway_core::build::Part;
use raceway_core::query::LaneSet;
use raceway_core::{Nanos, Run};

use crate::units;

/// Reads a list such as `0-15,32`.
pub fn parse_lanes(text: &str) -> Result<LaneSet, &'static str> {
    let range = |text: &str| {
        let (first, last) = text.split_once(['-', '–']).unwrap_or((text, text));
        let (first, last): (u32, u32) = first.trim().parse().ok().zip(last.trim().parse().ok())?;
        (first <= last).then(|| first..last.saturating_add(1)).filter(|lanes| !lanes.is_empty())
    };
    text.split(',').map(range).collect::<Option<_>>().ok_or("expected lane numbers or rising ranges, such as 0-15,32")
}

pub fn parse_time(text: &str) -> Result<Nanos, &'static str> {
    units::parse_time(text).ok_or("expected a number and a unit (ns, us, ms, s, min or h), such as 1.5s")
}

/// As `parse_lanes` reads it.
pub fn lanes_text(lanes: &LaneSet) -> String {
    let ranges = lanes.ranges().iter().map(|lanes| match lanes.len() {
        1 => lanes.start.to_string(),
        _ => format!("{}-{}", lanes.start, lanes.end - 1),
    });
    ranges.collect::<Vec<_>>().join(",")
}

/// Why a part does not fit a run, if it does not. Its times count from `zero` on the run's clock.
pub fn misfit(run: &Run, part: &Part, zero: Nanos) -> Option<String> {
    let last_lane = part.lanes.as_ref().and_then(|lanes| lanes.ranges().last()).map(|lanes| lanes.end as usize - 1);
    if let Some(last) = last_lane.filter(|&last| last >= run.lanes.len()) {
        Some(format!(
            "there is no lane {last}: the run has {}, counted from 0",
            units::counted(run.lanes.len(), "lane")
        ))
    } else if part.has_times() && !run.has_timeline() {
        Some("a range of time needs a trace, and this run has only totals".into())
    } else if part.has_times() && part.range(zero).clipped(run.extent).is_empty() {
        Some(format!("the chosen times leave nothing of the run's {}", crate::info::period(run, run.extent)))
    } else {
        None
    }
}

/// What is loaded of a run, unless that is all of it.
pub fn loaded(run: &Run) -> Option<String> {
    let lanes = Some(LaneSet::all(run)).filter(|lanes| lanes.len() < run.lanes.len());
    let lanes =
        lanes.map(|lanes| format!("{} {}", if lanes.len() == 1 { "lane" } else { "lanes" }, lanes_text(&lanes)));
    let range = run.part.has_times().then(|| run.part.range(run.origin()).clipped(run.extent));
    let times = range.map(|range| units::interval(range.start - run.origin(), range.duration()));
    lanes.into_iter().chain(times).reduce(|lanes, times| format!("{lanes}, {times}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lanes_are_read_in_any_order_and_written_shortest() {
        assert_eq!(lanes_text(&parse_lanes("32, 4-15,0 - 5,17").unwrap()), "0-15,17,32");
        assert!(["", "3-1", "1,,2", "-1", "a", "4294967295"].into_iter().all(|text| parse_lanes(text).is_err()));
    }
}
