//! Calls far longer than their routine's usual. Exclusive time counts, so a caller is not blamed for its callee.

use std::collections::BTreeMap;

use super::scan::LongCall;
use super::study::{Study, largest, total};
use super::{Detail, Evidence, Finding, Idlers, quality};
use crate::query::Row;
use crate::{Class, LaneId, Nanos, RoutineId};

/// An outlier takes this many times the usual.
const FAR: Nanos = 10;
/// At most one call in this many is an outlier. More of them are a second kind of call.
const RARE: i64 = 20;
/// Fewer calls have no usual.
const LEAST_CALLS: i64 = 10;

/// Adds outliers, and makes each the cause of the imbalance or serial phase that it brings about.
pub fn add(study: &Study, findings: &mut Vec<Finding>) {
    let mut long_calls = BTreeMap::<RoutineId, Vec<(LaneId, LongCall)>>::new();
    for lane in study.scope.lanes.iter() {
        for call in
            study.sheet(lane).scan.long_calls.iter().filter(|call| !quality::is_flushed(study, lane, call.range))
        {
            long_calls.entry(call.routine).or_default().push((lane, *call));
        }
    }
    let has_calls = |row: &&Row| {
        let routine = study.routine(row.routine);
        routine.class == Class::Useful
            && !routine.is_filler
            && !study.is_thread(row.routine)
            && row.totals.calls >= LEAST_CALLS
    };
    for row in study.profile.rows.iter().filter(|_| study.layer.info.counts_calls).filter(has_calls) {
        let found = match long_calls.remove(&row.routine) {
            Some(calls) => of_calls(study, row, calls),
            None => of_recorded(study, row),
        };
        let Some((mut outlier, holding_up_ns)) = found else { continue };
        let index = findings.len();
        let follows = |other: &&mut Finding| match &other.detail {
            Detail::SerialPhase { idlers, others, .. } => *idlers == Idlers::Workers && others.is_empty(),
            _ => true,
        };
        let effect = findings.iter_mut().filter(follows).find(|other| other.evidence.routine == Some(row.routine));
        let taken = effect.as_ref().map_or(0, |effect| effect.lost_ns.min(holding_up_ns));
        outlier.lost_ns += taken;
        if study.is_notable(outlier.lost_ns) {
            if let Some(effect) = effect {
                effect.cause = (taken > effect.lost_ns / 2).then_some(index);
                effect.lost_ns -= taken;
            }
            findings.push(outlier);
        }
    }
}

/// Also returns how long the calls can have held up the average lane.
fn of_calls(study: &Study, row: &Row, mut calls: Vec<(LaneId, LongCall)>) -> Option<(Finding, Nanos)> {
    calls.sort_by_key(|(_, call)| std::cmp::Reverse(call.exclusive_ns));
    // The mean of the other calls, or the median where that is more, as it is if most calls are long.
    let median = calls.get(row.totals.calls as usize / 2).map_or(0, |(_, call)| call.exclusive_ns);
    let usual = |outliers: &[(LaneId, LongCall)]| {
        let rest = row.totals.exclusive - total(outliers.iter().map(|(_, call)| call.exclusive_ns));
        (rest / (row.totals.calls - outliers.len() as i64).max(1)).max(median)
    };
    let far = |usual_ns: Nanos| calls.partition_point(|(_, call)| call.exclusive_ns / FAR >= usual_ns);
    let count = far(usual(&calls[..far(usual(&[]))]));
    let usual_ns = usual(&calls[..count]);
    calls.truncate(count);
    let excess = |call: &LongCall| call.exclusive_ns - usual_ns;

    if count == 0 || count as i64 > (row.totals.calls / RARE).max(1) {
        return None;
    }

    let (lane, longest) = calls[0];
    let cost_ns = total(calls.iter().map(|(_, call)| excess(call)));
    calls.sort_by_key(|(_, call)| call.range.start);
    let at_once = calls.chunk_by(|(_, one), (_, next)| next.range.start < one.range.end);
    let delay_ns = total(at_once.filter_map(|calls| calls.iter().map(|(_, call)| excess(call)).max()));
    let detail = Detail::Outlier { calls: count, longest_ns: longest.exclusive_ns, usual_ns };
    let evidence = Evidence { range: Some(longest.range), lanes: lane.into(), routine: Some(row.routine) };
    let lost_ns = study.per_lane(cost_ns, lane);
    Some((Finding::new(detail, cost_ns, lost_ns, evidence).on(lane), (delay_ns - lost_ns).max(0)))
}

/// A summary may know each lane's longest call, and no other.
fn of_recorded(study: &Study, row: &Row) -> Option<(Finding, Nanos)> {
    let longest_ns = row.longest_call_ns?;
    let usual_ns = row.totals.exclusive.saturating_sub(longest_ns).max(0) / (row.totals.calls - 1);
    let cost_ns = longest_ns.saturating_sub(usual_ns);
    if longest_ns / FAR < usual_ns || !study.is_notable(cost_ns) || longest_ns > row.lane_max {
        return None;
    }
    let longest_on = |lane: LaneId| {
        let recorded = study.layer.lanes[lane.index()].recorded.as_ref()?;
        Some((lane, recorded.iter().find(|total| total.routine == row.routine)?.longest_call_ns?))
    };
    let (lane, _) = largest(study.scope.lanes.iter().filter_map(longest_on))?;
    let evidence = Evidence { range: None, lanes: lane.into(), routine: Some(row.routine) };
    let lost_ns = study.per_lane(cost_ns, lane);
    let finding = Finding::new(Detail::Outlier { calls: 1, longest_ns, usual_ns }, cost_ns, lost_ns, evidence);
    Some((finding.on(lane), cost_ns - lost_ns))
}
