//! Sums waits up to findings.

use rayon::prelude::*;

use super::clocks::Clocks;
use super::crews::Crews;
use super::study::{Study, largest, sums, total};
use super::waits::{Reason, Wait};
use super::{Detail, Evidence, Finding, Waited};
use crate::{Nanos, TimeRange};

/// If more lanes than this wait much for senders in one routine, the worst stands for all.
const LISTED_LANES: usize = 3;

pub struct Waiting<'a> {
    pub study: &'a Study<'a>,
    pub crews: &'a Crews,
    pub clocks: &'a Clocks,
    pub waits: &'a [Wait],
}

/// The waits behind one finding, as indexes.
pub type Group = Vec<usize>;

impl Waiting<'_> {
    /// Time that lanes waited, by index of the wait, as time of the average lane.
    pub fn lost_ns(&self, parts: impl Iterator<Item = (usize, Nanos)>) -> Nanos {
        let mut parts = parts.map(|(index, ns)| (&self.waits[index], ns)).peekable();
        let Some(&(&Wait { lane, .. }, _)) = parts.peek() else { return 0 };
        let held_up = parts.map(|(wait, ns)| ns.saturating_mul(self.crews.width(self.study, wait.lane, wait.routine)));
        self.study.per_lane(total(held_up), lane)
    }

    /// The waits that cost enough, those for messages first.
    pub fn groups(&self) -> Vec<(Finding, Group)> {
        let key = |&index: &usize| {
            (self.waits[index].reason == Reason::Collective, self.waits[index].reason, self.waits[index].routine)
        };
        let mut order: Group = (0..self.waits.len()).filter(|&index| self.waits[index].ns > 0).collect();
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
            let listed = if self.waits[same[0]].reason == Reason::LateSender { LISTED_LANES } else { 1 };
            match largest(notable.iter().copied()).filter(|_| notable.len() > listed) {
                Some((worst, _)) => groups.push((self.finding(worst, same, notable.len() - 1), same.to_vec())),
                None => groups.extend(notable.iter().map(|&(own, _)| (self.finding(own, own, 0), own.to_vec()))),
            }
        }
        groups
    }

    fn lengths(&self, group: &[usize]) -> impl Iterator<Item = (usize, Nanos)> {
        group.iter().map(|&index| (index, self.waits[index].ns))
    }

    /// The finding tells of the waits `told`, and stands for `all`. Neither is empty.
    fn finding(&self, told: &[usize], all: &[usize], other_lanes: usize) -> Finding {
        let waits = || told.iter().map(|&index| &self.waits[index]);
        let cost_ns = total(waits().map(|wait| wait.ns));
        let (peer, for_peer) = sums(waits().map(|wait| (wait.peer, wait.ns)))[0];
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
            if longest.peer != peer || wait.ns > longest.ns { wait } else { longest }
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
}
