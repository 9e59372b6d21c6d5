//! Findings in words.

mod figures;
mod filter;
mod sentences;

pub use figures::{Figure, figures};
pub use filter::{FilterFormat, filter_file};
use raceway_core::analysis::{Detail, Diagnosis, Finding, Idlers, LeftOut, Unexplained};
use raceway_core::{LayerId, RoutineId, Run};
pub use sentences::sentence;

use crate::{names, units};

fn routine_name(run: &Run, id: RoutineId) -> String {
    names::short(&run.layer(LayerId::PRIMARY).routine(id).name)
}

/// A few words, with the routine where there is one.
pub fn title(run: &Run, finding: &Finding) -> String {
    let what = match finding.detail {
        Detail::Imbalance { moving_steps: None, .. } => "Imbalance",
        Detail::Imbalance { .. } => "Moving imbalance",
        Detail::LateSender(_) => "Late sender",
        Detail::LateReceiver(_) => "Late receiver",
        Detail::CollectiveWait(_) => "Collective wait",
        Detail::SerialPhase { idlers: Idlers::Workers, .. } => "Serial phase",
        Detail::SerialPhase { idlers: Idlers::Threads, .. } => "Idle threads",
        Detail::SerialPhase { idlers: Idlers::Accelerators, .. } => "Idle accelerators",
        Detail::Outlier { .. } => "Outliers",
        Detail::TinyTasks { .. } => return "Tiny tasks".into(),
        Detail::TinyMessages { .. } => return "Tiny messages".into(),
        Detail::TinySparks { .. } => return "Tiny sparks".into(),
        Detail::Gc { .. } => return "Garbage collection".into(),
        Detail::Sparks { .. } => return "Wasted sparks".into(),
        Detail::ClockSkew { .. } => return "Clocks disagree".into(),
        Detail::Flushes { .. } => return "Buffer flushes".into(),
        Detail::LostData { .. } => return "Unrecorded time".into(),
        Detail::TinyRoutines { .. } => return "Measurement overhead".into(),
    };
    finding.evidence.routine.map_or_else(|| what.into(), |id| format!("{what} in {}", routine_name(run, id)))
}

/// A finding's lost time as a share of the period, from 0 to 1.
pub fn lost_share(diagnosis: &Diagnosis, finding: &Finding) -> f64 {
    diagnosis.efficiencies.first().map_or(0.0, |first| finding.lost_ns as f64 / first.elapsed_ns as f64)
}

/// What a finding follows from and why it is unreliable, if either. Findings are numbered from 1.
pub fn remarks(run: &Run, diagnosis: &Diagnosis, finding: &Finding) -> Vec<String> {
    let other = |index: usize| format!("finding {} ({})", index + 1, title(run, &diagnosis.findings[index]));
    let cause = finding.cause.map(|cause| format!("Mostly a symptom of {}, and counted there.", other(cause)));
    cause.into_iter().chain(finding.doubt.map(|doubt| format!("Unreliable, because of {}.", other(doubt)))).collect()
}

/// That nothing stands out, or that much lost time has no finding. `None` if the findings say it all, or if there was
/// nothing to analyse.
pub fn verdict(run: &Run, diagnosis: &Diagnosis) -> Option<String> {
    let Some(Unexplained { share, routine }) = diagnosis.unexplained else {
        let is_healthy = diagnosis.findings.is_empty() && !diagnosis.efficiencies.is_empty();
        return is_healthy.then(|| "Nothing stands out.".into());
    };
    let (share, routine) = (units::percent(share), routine_name(run, routine));
    let opening = if diagnosis.findings.is_empty() {
        "Nothing stands out as a cause, yet"
    } else {
        "No finding says why a further"
    };
    let kind = diagnosis.efficiencies.first()?.kind.name();
    Some(format!("{opening} {share} of the {kind} time is not useful work. The largest such row is {routine}."))
}

/// What was left out, and why.
pub fn left_out(reason: LeftOut) -> String {
    match reason {
        LeftOut::NoUsefulTime => "Everything: the period has no time that is known to be useful work.".into(),
        LeftOut::OnlyTotals => {
            "Waits, moving imbalance and the critical path: there are only totals, with no single calls.".into()
        }
        LeftOut::OnlyBins => {
            "Waits, moving imbalance and the critical path: there are only time bins, with no single calls.".into()
        }
        LeftOut::OneLane => "Imbalance, serial phases and the critical path: there is only one lane.".into(),
        LeftOut::NoTraffic => {
            "Waits and the critical path: no message has both ends, and no collective has several members.".into()
        }
        LeftOut::UnmatchedSends { unmatched, sends } => format!(
            "Waits for {} of {} messages, also on the critical path: their receives were not recorded.",
            units::count(unmatched),
            units::count(sends)
        ),
        LeftOut::SparksOfWholeRun => "Sparks: they are counted only for the whole run and all lanes.".into(),
    }
}
