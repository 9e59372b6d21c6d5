//! Faults of the trace itself, and the findings that they put in doubt.

use std::cmp::Reverse;

use super::clocks::Clocks;
use super::study::{Study, largest, total};
use super::{Detail, Evidence, Finding};
use crate::query::{Row, fold_lanes};
use crate::{Class, LaneId, LaneKind, LayerId, Nanos, RoutineId, TimeRange};

/// Assumed for measuring one call: reading a clock twice and writing two records.
pub const PROBE_NS: Nanos = 100;
/// A routine is worth filtering out if its mean call is shorter than this, and it has this many calls.
const TINY_CALL_NS: Nanos = 2000;
const FREQUENT: i64 = 1000;
/// A fault puts a finding in doubt if it is more than one part in this many of its size.
const DOUBT: Nanos = 4;

/// Whether the routines are functions that a tracer wrapped, and not tasks or states that a runtime reports.
pub fn is_instrumented(study: &Study) -> bool {
    matches!(&*study.layer.info.id, "calls" | "timers")
}

pub fn is_tracer(study: &Study, routine: RoutineId) -> bool {
    study.class(routine) == Class::Overhead && study.routine(routine).group == "Measurement"
}

fn flush_layer(study: &Study) -> Option<LayerId> {
    study.run.layer_ids().find(|&id| study.run.layer(id).info.id == "flushes")
}

/// Whether the tracer wrote its buffer for most of `range`.
pub fn is_flushed(study: &Study, lane: LaneId, range: TimeRange) -> bool {
    let mut flushing = 0;
    let track = flush_layer(study).and_then(|layer| study.run.layer(layer).track(lane));
    super::scan::for_each_stretch(track, range, |routine, ns| {
        flushing += if routine == RoutineId::GAP { 0 } else { ns }
    });
    flushing > range.duration() / 2
}

/// Adds each fault that is large itself, or large beside one of `findings`.
pub fn add(study: &Study, clocks: &Clocks, findings: &mut Vec<Finding>) {
    let about_program = findings.len();
    let is_about_timing = |finding: &Finding| {
        finding.waited().is_some()
            || matches!(finding.detail, Detail::Imbalance { .. } | Detail::SerialPhase { .. } | Detail::Outlier { .. })
    };
    let mut add = |fault: Option<(Finding, bool)>, upsets: &dyn Fn(&Finding, &Finding) -> bool| {
        let Some((fault, mut is_listed)) = fault else { return };
        let index = findings.len();
        for finding in findings[..about_program].iter_mut().filter(|one| is_about_timing(one) && upsets(&fault, one)) {
            finding.doubt.get_or_insert(index);
            is_listed = true;
        }
        findings.extend(is_listed.then_some(fault));
    };
    add(skew(study, clocks), &|_, finding| {
        let error = |calls: usize| clocks.remaining_ns.saturating_mul(calls as Nanos);
        finding.waited().is_some_and(|waited| error(waited.calls) > finding.cost_ns / DOUBT)
    });
    add(lost_data(study), &|fault, _| matches!(fault.detail, Detail::LostData { left_out_lanes: 1.., .. }));
    add(flushes(study), &|fault, finding| {
        // Outliers are checked against flushes one by one.
        let is_open = finding.cause.is_none() && !matches!(finding.detail, Detail::Outlier { .. });
        is_open && fault.cost_ns > finding.lost_ns / DOUBT
    });
    add(tiny_routines(study), &|fault, finding| {
        let Detail::TinyRoutines { routines, .. } = &fault.detail else { return false };
        finding.evidence.routine.is_none_or(|routine| routines.contains(&routine))
    });
}

fn skew(study: &Study, clocks: &Clocks) -> Option<(Finding, bool)> {
    let cost_ns = Some(clocks.corrected_ns().max(clocks.remaining_ns)).filter(|&ns| ns > 0)?;
    let detail = Detail::ClockSkew { remaining_ns: clocks.remaining_ns };
    Some((
        Finding::new(detail, cost_ns, 0, study.evidence(None, None)),
        study.is_notable(cost_ns) && study.scope.lanes.len() > 1,
    ))
}

fn lost_data(study: &Study) -> Option<(Finding, bool)> {
    let unknown = |lane| study.sheet(lane).times[Class::Unknown];
    let (worst, most_ns) = study.worst_lane(unknown).filter(|&(_, ns)| ns > 0)?;
    let cost_ns = total(study.scope.lanes.iter().map(unknown));
    let left_out_lanes =
        study.scope.lanes.len() - LaneKind::ALL.map(|kind| study.recorded(kind).len()).iter().sum::<usize>();
    let share = cost_ns as f64 / study.range.duration() as f64 / study.scope.lanes.len() as f64;
    let longest = largest(study.run.lane(worst).unrecorded_in(study.range).map(|range| (range, range.duration())));
    let lanes = study.scope.lanes.iter().filter(|&lane| unknown(lane) > most_ns / 2).collect();
    let evidence = Evidence { range: longest.map(|(range, _)| range), lanes, routine: None };
    let finding = Finding::new(Detail::LostData { share, left_out_lanes }, cost_ns, 0, evidence).on(worst);
    Some((finding, study.is_notable(most_ns)))
}

/// A flush is in a layer of its own, or among the calls, or both.
fn flushes(study: &Study) -> Option<(Finding, bool)> {
    let layer = flush_layer(study).unwrap_or(LayerId::PRIMARY);
    let is_flush = |routine: RoutineId| match layer {
        LayerId::PRIMARY => is_tracer(study, routine) && study.routine(routine).name.contains("FLUSH"),
        _ => !study.run.layer(layer).routine(routine).is_filler,
    };
    if layer == LayerId::PRIMARY && !study.profile.rows.iter().any(|row| is_flush(row.routine)) {
        return None;
    }
    let by_lane = fold_lanes(study.run, &study.scope_with(layer, study.scope.period), |found: &mut Vec<_>, lane| {
        found.extend(lane.rows.iter().filter(|(routine, _)| is_flush(*routine)).map(|&(id, all)| (lane.lane, id, all)));
    });
    let by_lane = by_lane.concat();
    let ((lane, routine), most_ns) = largest(by_lane.iter().map(|&(lane, id, totals)| ((lane, id), totals.inclusive)))?;
    let cost_ns = total(by_lane.iter().map(|(.., totals)| totals.inclusive));
    let count = total(by_lane.iter().map(|(.., totals)| totals.calls)) as u64;
    let first = study.run.layer(layer).track(lane).and_then(|track| track.next_span(routine, study.range.start));
    let range = first.map(|span| span.range.clipped(study.range)).filter(|range| !range.is_empty());
    let evidence = study.evidence(range, (layer == LayerId::PRIMARY).then_some(routine));
    let finding = Finding::new(Detail::Flushes { count }, cost_ns, study.per_lane(cost_ns, lane), evidence);
    Some((finding.on(lane), study.is_notable(most_ns)))
}

fn tiny_routines(study: &Study) -> Option<(Finding, bool)> {
    let is_tiny = |row: &&Row| {
        let routine = study.routine(row.routine);
        let is_function =
            !routine.is_filler && !matches!(&*routine.group, "OpenMP" | "CUDA" | "HIP" | "OpenCL" | "OpenACC");
        let is_frequent = row.totals.calls >= FREQUENT && row.totals.inclusive / row.totals.calls < TINY_CALL_NS;
        routine.class == Class::Useful && is_function && is_frequent
    };
    let mut rows: Vec<_> = study.profile.rows.iter().filter(|_| is_instrumented(study)).filter(is_tiny).collect();
    rows.sort_by_key(|row| Reverse(row.totals.calls));
    let routines: Vec<_> = rows.iter().map(|row| row.routine).collect();
    let most_called = *routines.first()?;
    let (lane, _) = study.worst_lane(|lane| study.sheet(lane).of(most_called).map_or(0, |row| row.calls))?;
    let calls = total(rows.iter().map(|row| row.totals.calls));
    // Half of the probes' time is inside the call, which bounds it.
    let cost_ns = total(
        rows.iter().map(|row| row.totals.calls.saturating_mul(PROBE_NS).min(row.totals.exclusive.saturating_mul(2))),
    );
    let detail = Detail::TinyRoutines { routines, calls: calls as u64 };
    let finding = Finding::new(detail, cost_ns, study.per_lane(cost_ns, lane), study.evidence(None, Some(most_called)));
    study.is_notable(finding.lost_ns).then_some((finding, true))
}
