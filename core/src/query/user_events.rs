use std::collections::BTreeMap;

use rayon::prelude::*;

use super::{LaneSet, Period};
use crate::{CounterKind, LaneId, Run, Statistics, UserEvent};

/// The user events that a profile recorded, and the like from a trace's counters within `period`. Sorted by name.
///
/// Running totals are left out, since their mean says nothing. A value of no particular lane is always in.
pub fn user_events(run: &Run, period: Period, lanes: &LaneSet) -> Vec<UserEvent> {
    let range = period.range(run).with_end_of(run.extent);
    let is_selected = |lane: Option<LaneId>| lane.is_none_or(|lane| lanes.contains(lane));
    let counters = run.events.counters.par_iter().filter(|c| c.kind != CounterKind::Accumulated && is_selected(c.lane));
    let counted: Vec<_> = counters
        .map(|counter| {
            let from = |time| counter.points.partition_point(|point| point.0 < time);
            let points = &counter.points[from(range.start)..from(range.end)];
            (&counter.name, counter.lane, points.iter().map(|point| point.1).collect::<Statistics>())
        })
        .collect();
    let recorded = run.events.user_events.iter();
    let recorded = recorded.flat_map(|event| event.lanes.iter().map(|&(lane, values)| (&event.name, lane, values)));

    let mut by_name = BTreeMap::<_, BTreeMap<_, Statistics>>::new();
    for (name, lane, values) in
        recorded.chain(counted).filter(|&(_, lane, values)| is_selected(lane) && values.count > 0.0)
    {
        let known = by_name.entry(name).or_default().entry(lane).or_default();
        *known = known.merged(values);
    }
    by_name
        .into_iter()
        .map(|(name, lanes)| UserEvent { name: name.clone(), lanes: lanes.into_iter().collect() })
        .collect()
}
