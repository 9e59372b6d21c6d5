//! Why a run is slow: efficiencies, findings and the critical path.
//!
//! One pass over the spans keeps each lane's pauses. Causes are sought in the lanes' work first. Then each wait is held
//! against those causes, so that no lost time counts for two findings.

mod bins;
mod blame;
mod clocks;
mod crews;
mod critical_path;
mod efficiency;
mod finding;
mod grain;
mod hybrid;
mod idling;
mod imbalance;
mod meetings;
mod outliers;
mod quality;
mod ranking;
mod runtime;
mod scan;
mod serial;
mod steps;
mod study;
mod waiting;
mod waits;

pub use critical_path::CriticalPath;
pub use efficiency::{Efficiency, Scaling, efficiencies};
pub use finding::{Detail, Evidence, Finding, Idlers, LeftOut, SparkFate, Unexplained, Waited};
pub use hybrid::HybridFactors;
pub use quality::PROBE_NS;
pub use runtime::SPARK_NS;

use self::clocks::Clocks;
use self::crews::Crews;
use self::serial::Sweep;
use self::study::Study;
use self::waiting::Waiting;
use crate::query::{LaneSet, Period, Scope, profile};
use crate::{LayerId, Run, TimeRange};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Diagnosis {
    pub range: TimeRange,
    /// For each kind of lane that did useful work, CPUs first.
    pub efficiencies: Vec<Efficiency>,
    pub hybrid: Option<HybridFactors>,
    /// What is most worth fixing first.
    pub findings: Vec<Finding>,
    pub unexplained: Option<Unexplained>,
    pub critical_path: Option<CriticalPath>,
    pub left_out: Vec<LeftOut>,
}

/// Works on the primary layer. It reads every span in the period, so it is no job for a UI thread.
pub fn diagnose(run: &Run, period: Period, lanes: &LaneSet) -> Diagnosis {
    let scope = Scope { layer: LayerId::PRIMARY, period, lanes: lanes.clone() };
    let profile = profile(run, &scope);
    let efficiencies = efficiencies(run, &profile);
    let Some(first) = efficiencies.first() else {
        return Diagnosis { range: profile.range, left_out: vec![LeftOut::NoUsefulTime], ..Diagnosis::default() };
    };
    let study = &Study::new(run, &scope, &profile, first.elapsed_ns);
    let crews = &Crews::of(study);

    let mut meetings = meetings::recorded(study);
    let clocks = &Clocks::of(run, &meetings);
    meetings.extend(meetings::inferred(study, meetings.is_empty()));
    let waits = &waits::find(study, crews, &meetings, clocks);
    let has_traffic = !meetings.is_empty() || !run.events.messages.matched.is_empty();
    let mut left_out = left_out(study, has_traffic);

    let sweep = &Sweep { study, clocks };
    let stretches = &idling::serial_stretches(sweep, crews);
    let balances = imbalance::balances(study, crews, &idling::step_ends(study, crews, stretches));
    let mut findings = imbalance::findings(study, &balances);
    let collector = runtime::collector(study);
    let idle_for_collector = idling::add(sweep, crews, stretches, collector, &mut findings);

    Waiting { study, crews, clocks, waits }.add(&balances, &mut findings);
    outliers::add(study, &mut findings);
    grain::add_tasks(study, &mut findings);
    findings.extend(grain::messages(study, waits));
    findings.extend(collector.and_then(|collector| runtime::collections(study, collector, idle_for_collector)));
    match runtime::sparks(study) {
        Ok(found) => findings.extend(found),
        Err(reason) => left_out.push(reason),
    }
    quality::add(study, clocks, &mut findings);

    let has_path = has_traffic && study.has_spans && lanes.len() > 1;
    Diagnosis {
        range: profile.range,
        hybrid: hybrid::factors(study, crews, first),
        unexplained: ranking::unexplained(study, first, &findings),
        critical_path: has_path.then(|| critical_path::walk(study, waits, clocks)).flatten(),
        findings: ranking::ranked(study, findings),
        efficiencies,
        left_out,
    }
}

fn left_out(study: &Study, has_traffic: bool) -> Vec<LeftOut> {
    let messages = &study.run.events.messages;
    let (sends, unmatched) = (messages.unmatched_sends + messages.matched.len() as u64, messages.unmatched_sends);
    let has_bins = study.run.has_timeline() && !matches!(study.scope.period, Period::Phase(_));
    let is_parallel = study.scope.lanes.len() > 1;
    let reasons = [
        (!is_parallel, LeftOut::OneLane),
        (!study.has_spans, if has_bins { LeftOut::OnlyBins } else { LeftOut::OnlyTotals }),
        (study.has_spans && is_parallel && !has_traffic, LeftOut::NoTraffic),
        (study.has_spans && has_traffic && unmatched > sends / 10, LeftOut::UnmatchedSends { unmatched, sends }),
    ];
    reasons.into_iter().filter_map(|(applies, reason)| applies.then_some(reason)).collect()
}
