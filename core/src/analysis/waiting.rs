//! Findings from waits. A wait is mostly a symptom, so each is first held against what can have caused it.

use rayon::prelude::*;

use super::clocks::Clocks;
use super::crews::Crews;
use super::imbalance::Balance;
use super::study::{Study, largest, sums, total};
use super::waits::{self, Reason, Wait};
use super::{Detail, Evidence, Finding, Idlers, Waited};
use crate::{Class, LaneId, Nanos, RoutineId, TimeRange};

/// If more lanes than this wait much in one routine, the worst stands for all.
const LISTED_LANES: usize = 3;

pub struct Waiting<'a> {
    pub study: &'a Study<'a>,
    pub crews: &'a Crews,
    pub clocks: &'a Clocks,
    pub waits: &'a [Wait],
}

/// The waits behind one finding, as indexes.
type Group = Vec<usize>;

impl Waiting<'_> {
    /// `findings` holds the causes that lie in the lanes' work.
    pub fn add(&self, balances: &[Balance], findings: &mut Vec<Finding>) {
        let causes = findings.len();
        let by_work = self.by_uneven_work(balances, findings);
        let by_messages = self.by_earlier_waits(&by_work);
        // What each cause can still account for.
        let mut budgets: Vec<_> = findings.iter().map(|cause| cause.lost_ns).collect();
        for (mut finding, group) in self.groups() {
            let lost = |ns: &[Nanos]| self.lost_ns(group.iter().map(|&index| (index, ns[index])));
            let (whole, uneven) = (finding.lost_ns, lost(&by_work));
            let Some(&Waited { peer, peer_routine, .. }) = finding.waited() else { continue };
            let mut explained = Vec::new();
            if let Some(cause) = self.uneven_cause(&findings[..causes], peer, peer_routine).filter(|_| uneven > 0) {
                budgets[cause] -= uneven.min(budgets[cause]);
                explained.push((cause, uneven));
            }
            let is_held_by = |cause: &Finding| {
                matches!(cause.detail, Detail::SerialPhase { idlers: Idlers::Workers, .. })
                    && cause.evidence.routine == peer_routine
            };
            if let Some(cause) = findings[..causes].iter().position(is_held_by) {
                let ns = (whole - total(explained.iter().map(|&(_, ns)| ns))).min(budgets[cause]);
                budgets[cause] -= ns;
                explained.push((cause, ns));
            }
            // The lanes that wait for a lane that waited are a part of what its wait costs.
            let passed_on = lost(&by_messages).min(whole - total(explained.iter().map(|&(_, ns)| ns)));
            let waits = findings
                .iter()
                .enumerate()
                .skip(causes)
                .filter(|(_, one)| !matches!(one.detail, Detail::CollectiveWait(_)));
            let blamed = sums(group.iter().map(|&index| (self.waits[index].peer, by_messages[index])))[0].0;
            let stands_for =
                |one: &Finding| one.lane == Some(blamed) || one.waited().is_some_and(|w| w.other_lanes > 0);
            let earlier = largest(waits.filter(|(_, one)| stands_for(one)).map(|(index, one)| (index, one.lost_ns)));
            if let Some((cause, _)) = earlier.filter(|_| passed_on > 0) {
                findings[cause].lost_ns += passed_on;
                explained.push((cause, passed_on));
            }

            finding.lost_ns -= total(explained.iter().map(|&(_, ns)| ns));
            finding.cause = sums(explained).first().filter(|_| finding.lost_ns < whole / 2).map(|&(cause, _)| cause);
            findings.push(finding);
        }
        self.link_chains(findings, causes);
        self.link_idle_threads(findings, causes);
    }

    /// Time that lanes waited, by index of the wait, as time of the average lane.
    fn lost_ns(&self, parts: impl Iterator<Item = (usize, Nanos)>) -> Nanos {
        let mut parts = parts.map(|(index, ns)| (&self.waits[index], ns)).peekable();
        let Some(&(&Wait { lane, .. }, _)) = parts.peek() else { return 0 };
        let held_up = parts.map(|(wait, ns)| ns.saturating_mul(self.crews.width(self.study, wait.lane, wait.routine)));
        self.study.per_lane(total(held_up), lane)
    }

    /// By wait: how much of it the lane had to spare in its step, because the slowest lane had more work.
    fn by_uneven_work(&self, balances: &[Balance], causes: &[Finding]) -> Vec<Nanos> {
        let mut explained = vec![0; self.waits.len()];
        for balance in balances.iter().filter(|one| self.uneven_cause(causes, one.steps.lanes[0], None).is_some()) {
            for (&lane, loads) in balance.steps.lanes.iter().zip(&balance.steps.loads) {
                let mut own = waits::of_lane(self.waits, lane).peekable();
                for (step, load) in loads.iter().enumerate() {
                    let mut spare = balance.steps.slowest_load(step).useful_ns.saturating_sub(load.useful_ns);
                    while let Some(index) = own.next_if(|&index| self.waits[index].range.start < load.range.end) {
                        let wait = &self.waits[index];
                        if wait.reason != Reason::NoWork && self.study.is_openmp(wait.routine) == balance.is_team {
                            explained[index] = wait.range.duration().min(spare);
                            spare -= explained[index];
                        }
                    }
                }
            }
        }
        explained
    }

    /// The finding about uneven work that best explains why `lane` was late, while in `routine`.
    fn uneven_cause(&self, causes: &[Finding], lane: LaneId, routine: Option<RoutineId>) -> Option<usize> {
        let is_uneven = |cause: &Finding| {
            matches!(cause.detail, Detail::Imbalance { .. } | Detail::SerialPhase { idlers: Idlers::Workers, .. })
                && self.study.kind_of(cause) == self.study.run.lane(lane).kind
        };
        let fit = |cause: &Finding| {
            (routine.is_some() && cause.evidence.routine == routine, cause.lane == Some(lane), cause.lost_ns)
        };
        (0..causes.len()).filter(|&index| is_uneven(&causes[index])).max_by_key(|&index| fit(&causes[index]))
    }

    /// By wait for a collective: how much of the rest its last member had waited for messages since the one before.
    fn by_earlier_waits(&self, by_work: &[Nanos]) -> Vec<Nanos> {
        let left = |index: usize| self.waits[index].range.duration() - by_work[index];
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

    /// The waits that cost enough, those for messages first.
    fn groups(&self) -> Vec<(Finding, Group)> {
        let key = |&index: &usize| {
            (self.waits[index].reason == Reason::Collective, self.waits[index].reason, self.waits[index].routine)
        };
        let mut order: Group =
            (0..self.waits.len()).filter(|&index| self.waits[index].reason != Reason::NoWork).collect();
        order.par_sort_by_key(key);
        let mut groups = Vec::new();
        for same in order.chunk_by(|one, next| key(one) == key(next)) {
            if self.waits[same[0]].reason == Reason::Collective {
                let is_notable = self.study.is_notable(self.lost_ns(self.lengths(same)));
                groups.extend(is_notable.then(|| (self.finding(same, same, 0), same.to_vec())));
                continue;
            }
            let by_lane = same.chunk_by(|&one, &next| self.waits[one].lane == self.waits[next].lane);
            let by_lane = by_lane.map(|own| (own, total(self.lengths(own).map(|(_, ns)| ns))));
            let notable: Vec<_> = by_lane.filter(|&(_, ns)| self.study.is_notable(ns)).collect();
            match largest(notable.iter().copied()).filter(|_| notable.len() > LISTED_LANES) {
                Some((worst, _)) => groups.push((self.finding(worst, same, notable.len() - 1), same.to_vec())),
                None => groups.extend(notable.iter().map(|&(own, _)| (self.finding(own, own, 0), own.to_vec()))),
            }
        }
        groups
    }

    fn lengths(&self, group: &[usize]) -> impl Iterator<Item = (usize, Nanos)> {
        group.iter().map(|&index| (index, self.waits[index].range.duration()))
    }

    /// The finding tells of the waits `told`, and stands for `all`. Neither is empty.
    fn finding(&self, told: &[usize], all: &[usize], other_lanes: usize) -> Finding {
        let waits = || told.iter().map(|&index| &self.waits[index]);
        let cost_ns = total(waits().map(|wait| wait.range.duration()));
        let (peer, for_peer) = sums(waits().map(|wait| (wait.peer, wait.range.duration())))[0];
        let with_peer = || waits().filter(|wait| wait.peer == peer);
        let on_peer = |wait: &Wait| {
            let [start, end] =
                [wait.range.start, wait.range.end].map(|time| self.clocks.convert(time, wait.lane, peer));
            (peer, TimeRange::new(start, end))
        };
        // Thousands of lanes can wait for the same moment.
        let mut meanwhile: Vec<_> = with_peer().map(on_peer).collect();
        meanwhile.sort_unstable_by_key(|(_, range)| (range.end, range.start));
        meanwhile.dedup_by_key(|(_, range)| range.end);
        let peer_routine = self.study.spent_in(&meanwhile).first().map(|&(routine, _)| routine);
        let waited =
            Waited { calls: told.len(), peer, peer_share: for_peer as f64 / cost_ns as f64, peer_routine, other_lanes };

        let longest = with_peer().fold(&self.waits[told[0]], |longest, wait| {
            if longest.peer != peer || wait.range.duration() > longest.range.duration() { wait } else { longest }
        });
        let (detail, lane) = match longest.reason {
            Reason::Collective => (Detail::CollectiveWait(waited), peer),
            Reason::LateReceiver => (Detail::LateReceiver(waited), longest.lane),
            _ => (Detail::LateSender(waited), longest.lane),
        };
        let lanes = waits().map(|wait| wait.lane).chain([peer]).collect();
        let evidence = Evidence { range: Some(longest.range), lanes, routine: Some(longest.routine) };
        Finding::new(detail, cost_ns, self.lost_ns(self.lengths(all)), evidence).on(lane)
    }

    /// A wait for a lane that was itself waiting follows from that wait.
    fn link_chains(&self, findings: &mut [Finding], first: usize) {
        for index in first..findings.len() {
            let Some(&Waited { peer, peer_routine: Some(routine), .. }) = findings[index].waited() else { continue };
            let is_peers = |other: &Finding| {
                other.evidence.routine == Some(routine)
                    && (other.lane == Some(peer)) != matches!(other.detail, Detail::CollectiveWait(_))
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
            let counted =
                total(own.map(|wait| wait.range.duration().saturating_mul(self.crews.team_size(wait.lane) - 1)));
            let taken = idle.lane.map_or(0, |lane| self.study.per_lane(counted, lane)).min(idle.lost_ns);
            idle.cause = (taken > idle.lost_ns / 2).then_some(first_wait + cause);
            idle.lost_ns -= taken;
        }
    }
}
