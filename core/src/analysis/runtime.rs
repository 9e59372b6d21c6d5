//! Garbage collection and sparks.

use super::grain::{MANY, TINY_NS};
use super::study::{Study, largest};
use super::{Detail, Finding, LeftOut, SparkFate};
use crate::query::Period;
use crate::{Class, FactValue, LaneKind, Nanos, RoutineId};

/// Every program collects. It is a finding from this share of the time, or with a pause that a person would notice.
const MUCH_GC: f64 = 0.1;
const LONG_PAUSE_NS: Nanos = 100_000_000;
/// The one collection at exit is much of a very short run, and takes less than this.
const AT_EXIT_NS: Nanos = 2_000_000;
/// Wasted sparks do no harm while lanes are idle for less than this share.
const MUCH_IDLE: f64 = 0.1;
const LEAST_SPARKS: u64 = 100;
/// Assumed for making, stealing and starting a spark. The trace does not time that.
pub const SPARK_NS: Nanos = 1000;

pub fn collector(study: &Study) -> Option<RoutineId> {
    let mut routines = study.profile.rows.iter().map(|row| row.routine);
    routines.find(|&routine| study.class(routine) == Class::Overhead && study.routine(routine).name == "GC")
}

/// `idle_ns` is how long other lanes stood still for it.
pub fn collections(study: &Study, collector: RoutineId, idle_ns: Nanos) -> Option<Finding> {
    let cost_ns = study.profile.rows.iter().find(|row| row.routine == collector)?.totals.exclusive;
    let (lane, _) = study.worst_lane(|lane| study.sheet(lane).ns(collector))?;
    let pauses = study.scope.lanes.iter().flat_map(|lane| &study.sheet(lane).scan.pauses);
    let longest = largest(pauses.filter(|one| one.routine == collector).map(|one| (one.range, one.range.duration())));
    let lost_ns = study.per_lane(cost_ns.saturating_add(idle_ns), lane);
    let (share, longest_ns) = (study.share(lost_ns), longest.map_or(0, |(_, ns)| ns));
    let evidence = study.evidence(longest.map(|(range, _)| range), Some(collector));
    let is_at_exit = cost_ns < AT_EXIT_NS && study.sheet(lane).ns(collector) == longest_ns;
    (share >= MUCH_GC && !is_at_exit || longest_ns >= LONG_PAUSE_NS)
        .then(|| Finding::new(Detail::Gc { share, longest_ns, idle_ns }, cost_ns, lost_ns, evidence))
}

pub fn sparks(study: &Study) -> Result<Vec<Finding>, LeftOut> {
    let count = |key: &str| match study.run.facts.iter().find(|fact| fact.key == key).map(|fact| fact.value) {
        Some(FactValue::Count(count)) => count,
        _ => 0,
    };
    let wasted = [
        (SparkFate::Dud, count("sparks_dud")),
        (SparkFate::Collected, count("sparks_gcd")),
        (SparkFate::Overflowed, count("sparks_overflowed")),
        (SparkFate::Fizzled, count("sparks_fizzled")),
    ];
    let converted = count("sparks_converted");
    let total = wasted.iter().map(|&(_, count)| count).fold(converted, u64::saturating_add);
    let lanes = study.recorded(LaneKind::Cpu);
    if total < LEAST_SPARKS || lanes.is_empty() {
        return Ok(Vec::new());
    }
    if !matches!(study.scope.period, Period::Whole | Period::MainPhase)
        || study.scope.lanes.len() < study.run.lanes.len()
    {
        return Err(LeftOut::SparksOfWholeRun);
    }

    let mut findings = Vec::new();
    let [idle_ns, useful_ns] = [Class::Idle, Class::Useful].map(|class| study.class_time(lanes, class));
    if converted < total / 2 && lanes.len() > 1 && study.share(study.per_lane(idle_ns, lanes[0])) >= MUCH_IDLE {
        let (commonest, commonest_count) = wasted.into_iter().fold(wasted[0], |a, b| if b.1 >= a.1 { b } else { a });
        let detail = Detail::Sparks { total, converted, commonest, commonest_count };
        // Serial phases have the idle time already, and what better sparks would fill of it is not known.
        findings.push(Finding::new(detail, idle_ns, 0, study.evidence(None, None)));
    }
    let mean_ns = (useful_ns.max(0) as u64 / converted.max(1)) as Nanos;
    if converted >= MANY && mean_ns < TINY_NS {
        let cost_ns = (converted.saturating_mul(SPARK_NS as u64).min(useful_ns.max(0) as u64)) as Nanos;
        let (detail, lost_ns) = (Detail::TinySparks { count: converted, mean_ns }, study.per_lane(cost_ns, lanes[0]));
        findings.extend(
            study.is_notable(lost_ns).then(|| Finding::new(detail, cost_ns, lost_ns, study.evidence(None, None))),
        );
    }
    Ok(findings)
}
