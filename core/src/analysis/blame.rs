//! A wait is mostly a symptom. This holds each against what can have caused it, and counts its time there.

use std::cmp::Reverse;

use rayon::prelude::*;

use super::imbalance::Balance;
use super::study::{Study, largest, sums, total};
use super::waiting::Waiting;
use super::waits::{self, Reason, Wait};
use super::{Detail, Finding, Idlers, Waited};
use crate::{Class, LaneId, LaneKind, Nanos};

impl Waiting<'_> {
    /// Adds the waits to `findings`, which holds imbalances and serial phases.
    pub fn add(&self, balances: &[Balance], findings: &mut Vec<Finding>) {
        let first_wait = findings.len();
        let by_work = self.by_uneven_work(balances);
        let by_messages = self.by_earlier_waits(&by_work);
        // What each cause can still account for. Waits for its own routine have the first claim.
        let mut budgets: Vec<_> = findings.iter().map(|cause| cause.lost_ns).collect();
        let mut groups = self.groups();
        groups.sort_by_key(|(wait, _)| {
            (
                is_collective(wait),
                !findings.iter().any(|cause| self.can_cause(cause, wait) && is_in_routine_of(wait, cause)),
            )
        });
        for (mut wait, group) in groups {
            let lost = |ns: &[Nanos]| self.lost_ns(group.iter().map(|&index| (index, ns[index])));
            let mut explained = self.claim(&wait, lost(&by_work), &findings[..first_wait], &mut budgets);
            let mut own_ns = wait.lost_ns - total(explained.iter().map(|&(_, ns)| ns));

            // The lanes that wait for a lane that waited are a part of what its wait costs.
            let passed_on = lost(&by_messages).min(own_ns);
            let (late, _) = sums(group.iter().map(|&index| (self.waits[index].peer, by_messages[index])))[0];
            if let Some(cause) = message_wait_of(late, findings).filter(|_| passed_on > 0) {
                findings[cause].lost_ns += passed_on;
                own_ns -= passed_on;
                explained.push((cause, passed_on));
            }
            wait.cause = largest(explained).filter(|_| own_ns < wait.lost_ns / 2).map(|(cause, _)| cause);
            findings.push(Finding { lost_ns: own_ns, ..wait });
        }
        self.link_chains(findings, first_wait);
        self.link_idle_threads(findings, first_wait);
        settle(self.study, findings, &budgets);
    }

    fn can_cause(&self, cause: &Finding, wait: &Finding) -> bool {
        (is_serial(cause) || matches!(cause.detail, Detail::Imbalance { .. }))
            && self.study.kind_of(cause) == self.study.kind_of(wait)
    }

    /// How much of a wait each of `causes` accounts for. `uneven_ns` of it is known to come from uneven work.
    fn claim(
        &self,
        wait: &Finding,
        mut uneven_ns: Nanos,
        causes: &[Finding],
        budgets: &mut [Nanos],
    ) -> Vec<(usize, Nanos)> {
        let peer = wait.waited().map(|waited| waited.peer);
        let mut order: Vec<_> = causes.iter().enumerate().filter(|(_, cause)| self.can_cause(cause, wait)).collect();
        order.sort_by_key(|&(_, cause)| {
            Reverse((is_in_routine_of(wait, cause), !is_serial(cause), cause.lane == peer, cause.lost_ns))
        });
        let mut left_ns = wait.lost_ns;
        let claims = order.into_iter().map(|(index, cause)| {
            let is_direct = is_serial(cause) && is_in_routine_of(wait, cause);
            let ns = if is_direct { left_ns } else { uneven_ns.min(left_ns) }.min(budgets[index]);
            budgets[index] -= ns;
            left_ns -= ns;
            uneven_ns -= if is_direct { 0 } else { ns };
            (index, ns)
        });
        claims.collect()
    }

    /// By wait: how much of it the lane had to spare in its step, because the slowest lane had more work.
    fn by_uneven_work(&self, balances: &[Balance]) -> Vec<Nanos> {
        let mut explained = vec![0; self.waits.len()];
        for balance in balances {
            for (&lane, loads) in balance.steps.lanes.iter().zip(&balance.steps.loads) {
                let mut own = waits::of_lane(self.waits, lane).peekable();
                for (step, load) in loads.iter().enumerate() {
                    let mut spare = balance.steps.slowest_load(step).useful_ns.saturating_sub(load.useful_ns);
                    while let Some(index) = own.next_if(|&index| self.waits[index].range.start < load.range.end) {
                        let wait = &self.waits[index];
                        if self.study.is_openmp(wait.routine) == balance.is_team {
                            explained[index] = wait.ns.min(spare);
                            spare -= explained[index];
                        }
                    }
                }
            }
        }
        explained
    }

    /// By wait for a collective: how much of the rest its last member had waited for messages since the one before.
    fn by_earlier_waits(&self, by_work: &[Nanos]) -> Vec<Nanos> {
        let left = |index: usize| self.waits[index].ns - by_work[index];
        let mut before = vec![0i128];
        for (index, wait) in self.waits.iter().enumerate() {
            let is_message = matches!(wait.reason, Reason::LateSender | Reason::LateReceiver);
            before.push(before[index] + if is_message { left(index).into() } else { 0 });
        }
        let of_wait = |(index, wait): (usize, &Wait)| {
            if wait.reason != Reason::Collective {
                return 0;
            }
            let until = self.clocks.convert(wait.range.end, wait.lane, wait.peer);
            let [first, end] = [wait.peer_since.min(until), until]
                .map(|time| self.waits.partition_point(|other| (other.lane, other.range.start) < (wait.peer, time)));
            (before[end] - before[first]).min(left(index).into()) as Nanos
        };
        self.waits.par_iter().enumerate().map(of_wait).collect()
    }

    /// A wait for a lane that was itself waiting follows from that wait.
    fn link_chains(&self, findings: &mut [Finding], first: usize) {
        for index in first..findings.len() {
            let Some(&Waited { peer, peer_routine: Some(routine), .. }) = findings[index].waited() else { continue };
            let is_peers = |other: &Finding| {
                other.evidence.routine == Some(routine) && (other.lane == Some(peer)) != is_collective(other)
            };
            let is_open = findings[index].cause.is_none() && self.study.class(routine) == Class::Waiting;
            let Some(cause) = (first..findings.len()).find(|&other| is_open && is_peers(&findings[other])) else {
                continue;
            };
            let chain: Vec<_> = std::iter::successors(Some(cause), |&link| findings[link].cause).collect();
            if let Some(&root) = chain.last().filter(|_| !chain.contains(&index)) {
                findings[root].lost_ns += std::mem::take(&mut findings[index].lost_ns);
                findings[index].cause = Some(cause);
            }
        }
    }

    /// A master's waits already count for its whole team, so its idle threads must not count again.
    fn link_idle_threads(&self, findings: &mut [Finding], first_wait: usize) {
        let (causes, waits) = findings.split_at_mut(first_wait);
        for idle in
            causes.iter_mut().filter(|one| matches!(one.detail, Detail::SerialPhase { idlers: Idlers::Threads, .. }))
        {
            let Some(cause) = waits.iter().position(|wait| wait.evidence.routine == idle.evidence.routine) else {
                continue;
            };
            let own = self.waits.iter().filter(|wait| Some(wait.routine) == idle.evidence.routine);
            let counted = total(own.map(|wait| wait.ns.saturating_mul(self.crews.team_size(wait.lane) - 1)));
            let taken = idle.lane.map_or(0, |lane| self.study.per_lane(counted, lane)).min(idle.lost_ns);
            idle.cause = (taken > idle.lost_ns / 2).then_some(first_wait + cause);
            idle.lost_ns -= taken;
        }
    }
}

/// Takes out what must be counted twice. A serial phase has all lanes that stand still, also those that wait for some
/// third lane. And the findings cannot lose more than the lanes did.
fn settle(study: &Study, findings: &mut [Finding], budgets: &[Nanos]) {
    let unclaimed = budgets.iter().copied().enumerate().filter(|&(index, _)| is_serial(&findings[index]));
    let (serial, unclaimed_ns) =
        (largest(unclaimed.clone()).map(|(index, _)| index), total(unclaimed.map(|(_, ns)| ns)));
    let mut own: Vec<_> = findings.iter_mut().filter(|one| study.kind_of(one) == LaneKind::Cpu).collect();
    own.sort_by_key(|one| (one.waited().is_none(), is_serial(one), Reverse(one.lost_ns)));
    let waits = own.partition_point(|one| one.waited().is_some());
    take_off(&mut own[..waits], unclaimed_ns, serial);

    let cpus = study.recorded(LaneKind::Cpu);
    let lost_ns = study.elapsed_ns - study.class_time(cpus, Class::Useful) / cpus.len().max(1) as Nanos;
    let excess_ns = total(own.iter().map(|one| one.lost_ns)).saturating_sub(lost_ns.max(0));
    take_off(&mut own, excess_ns.max(0), None);
}

fn take_off(findings: &mut [&mut Finding], mut ns: Nanos, cause: Option<usize>) {
    for finding in findings {
        let taken = finding.lost_ns.min(ns);
        finding.cause = finding.cause.or(cause.filter(|_| taken > finding.lost_ns / 2));
        (finding.lost_ns, ns) = (finding.lost_ns - taken, ns - taken);
    }
}

fn is_serial(finding: &Finding) -> bool {
    matches!(finding.detail, Detail::SerialPhase { idlers: Idlers::Workers, .. })
}

fn is_collective(finding: &Finding) -> bool {
    matches!(finding.detail, Detail::CollectiveWait(_))
}

/// Whether the lane that was waited for was in the routine of `cause` meanwhile.
fn is_in_routine_of(wait: &Finding, cause: &Finding) -> bool {
    wait.waited().is_some_and(|waited| waited.peer_routine.is_some() && waited.peer_routine == cause.evidence.routine)
}

/// The largest finding that has `lane`'s waits for messages.
fn message_wait_of(lane: LaneId, findings: &[Finding]) -> Option<usize> {
    let has_lane = |one: &Finding| one.waited().is_some_and(|waited| one.lane == Some(lane) || waited.other_lanes > 0);
    let own = findings.iter().enumerate().filter(|(_, one)| has_lane(one) && !is_collective(one));
    largest(own.map(|(index, one)| (index, one.lost_ns))).map(|(index, _)| index)
}
