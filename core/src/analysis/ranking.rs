//! The order of findings, and what they leave open.

use std::cmp::Reverse;

use super::study::{Study, sums, total};
use super::{Detail, Efficiency, Finding, Unexplained};
use crate::Class;

/// Less unexplained loss than this is what any parallel run has.
const MUCH_UNEXPLAINED: f64 = 0.1;

/// By lost time, but never before a cause. A symptom with little loss of its own stays only if it is a wait, which
/// tells who suffers.
pub fn ranked(study: &Study, mut findings: Vec<Finding>) -> Vec<Finding> {
    let is_told = |one: &Finding| one.cause.is_none() || one.waited().is_some() || study.is_notable(one.lost_ns);
    let told: Vec<_> = findings.iter().map(is_told).collect();
    for index in 0..findings.len() {
        findings[index].cause =
            std::iter::successors(findings[index].cause, |&link| findings[link].cause).find(|&link| told[link]);
    }
    let mut by_loss: Vec<_> = (0..findings.len()).filter(|&index| told[index]).collect();
    by_loss.sort_by_key(|&index| (Reverse(findings[index].lost_ns), Reverse(findings[index].cost_ns)));
    let mut order = Vec::new();
    for index in by_loss {
        let chain: Vec<_> = std::iter::successors(Some(index), |&link| findings[link].cause).collect();
        for link in chain.into_iter().rev() {
            if !order.contains(&link) {
                order.push(link);
            }
        }
    }
    let place = |index: usize| order.iter().position(|&other| other == index);
    let renumbered = |finding: &Finding| Finding {
        cause: finding.cause.and_then(place),
        doubt: finding.doubt.and_then(place),
        ..finding.clone()
    };
    order.iter().map(|&index| renumbered(&findings[index])).collect()
}

pub fn unexplained(study: &Study, efficiency: &Efficiency, findings: &[Finding]) -> Option<Unexplained> {
    // These are lost within useful time.
    let is_in_work = |finding: &Finding| {
        matches!(finding.detail, Detail::TinySparks { .. } | Detail::TinyRoutines { .. } | Detail::Flushes { .. })
    };
    let own = findings.iter().filter(|finding| study.kind_of(finding) == efficiency.kind && !is_in_work(finding));
    let share = 1.0 - efficiency.parallel - study.share(total(own.map(|finding| finding.lost_ns)));
    if share < MUCH_UNEXPLAINED {
        return None;
    }
    let rows = study.recorded(efficiency.kind).iter().flat_map(|&lane| &study.sheet(lane).rows);
    let collector =
        findings.iter().find(|one| matches!(one.detail, Detail::Gc { .. })).and_then(|gc| gc.evidence.routine);
    let lost = rows.filter(|row| {
        !matches!(study.class(row.routine), Class::Useful | Class::Unknown) && Some(row.routine) != collector
    });
    sums(lost.map(|row| (row.routine, row.ns))).first().map(|&(routine, _)| Unexplained { share, routine })
}
