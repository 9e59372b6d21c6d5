//! Finds the START and STOP messages that have no partner in their thread, so that the layers can leave them out.

use raceway_core::build::RunBuilder;
use rustc_hash::FxHashMap;

use super::walk::{Owner, walk};
use crate::schedule::{Bracket, Schedule, Slice};

/// STARTs that are never stopped pile up. Past this many, the older half moves to a map, to keep searches short.
const LONGEST_SEARCH: usize = 64;

pub struct Pairing {
    /// By capability, a bit for each of its brackets.
    unmatched: Vec<Vec<u64>>,
    pub pairs: u64,
    unmatched_starts: u64,
    unmatched_stops: u64,
}

#[derive(Clone, Copy)]
struct Open {
    label: u32,
    cap: usize,
    bracket: usize,
}

pub fn pair(schedules: &[Schedule]) -> Pairing {
    let unmatched = schedules.iter().map(|schedule| vec![0; schedule.bracket_count().div_ceil(64)]).collect();
    let mut pairing = Pairing { unmatched, pairs: 0, unmatched_starts: 0, unmatched_stops: 0 };
    if schedules.iter().all(|schedule| schedule.bracket_count() == 0) {
        return pairing;
    }
    let mut buried = FxHashMap::<(Owner, u32), Vec<Open>>::default();
    let never_stopped = walk(schedules, |cap, slice, owner, stack: &mut Vec<Open>| {
        for index in slice.brackets.clone() {
            let Bracket { label, is_start, .. } = schedules[cap].bracket(index);
            if is_start {
                if stack.len() == LONGEST_SEARCH {
                    stack
                        .drain(..LONGEST_SEARCH / 2)
                        .for_each(|old| buried.entry((owner, old.label)).or_default().push(old));
                }
                stack.push(Open { label, cap, bracket: index });
                continue;
            }
            let start = stack.pop_if(|top| top.label == label).or_else(|| {
                let below = stack.iter().rposition(|open| open.label == label).map(|depth| stack.remove(depth));
                below.or_else(|| buried.get_mut(&(owner, label))?.pop())
            });
            if start.is_some() {
                pairing.pairs += 1;
            } else {
                pairing.unmatched_stops += 1;
                pairing.mark(cap, index);
            }
        }
    });
    for open in never_stopped.into_iter().chain(buried.into_values().flatten()) {
        pairing.unmatched_starts += 1;
        pairing.mark(open.cap, open.bracket);
    }
    pairing
}

impl Pairing {
    fn mark(&mut self, cap: usize, bracket: usize) {
        self.unmatched[cap][bracket / 64] |= 1 << (bracket % 64);
    }

    /// A slice's brackets that have a partner.
    #[inline]
    pub fn matched(&self, schedules: &[Schedule], cap: usize, slice: &Slice) -> impl Iterator<Item = Bracket> {
        let (unmatched, schedule) = (&self.unmatched[cap], &schedules[cap]);
        slice
            .brackets
            .clone()
            .filter(|index| unmatched[index / 64] >> (index % 64) & 1 == 0)
            .map(|i| schedule.bracket(i))
    }

    pub fn report(&self, run: &mut RunBuilder) {
        for (key, label, count) in [
            ("unmatched_starts", "START messages with no STOP in their thread", self.unmatched_starts),
            ("unmatched_stops", "STOP messages with no START in their thread", self.unmatched_stops),
        ] {
            run.count(key, label, count);
            run.warn_count(label, count, "They are left out of the routines.");
        }
    }
}
