use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;

use rustc_hash::FxHashMap;

use crate::schedule::{Activity, Schedule, Slice};

/// Whose START and STOP messages a slice holds: a thread's key, or above those, a capability's own.
pub type Owner = u64;

/// Visits the slices of all capabilities in time order, each with the stack of its thread, which `visit` keeps up.
///
/// Returns the frames that are left on the stacks.
pub fn walk<F>(schedules: &[Schedule], mut visit: impl FnMut(usize, &Slice, Owner, &mut Vec<F>)) -> Vec<F> {
    let mut slices: Vec<_> = schedules.iter().map(|schedule| schedule.slices().peekable()).collect();
    // Old logs count in microseconds. Of two slices that start together, one of no length may be the same thread's.
    let turn = |cap: usize, slice: &Slice| Reverse((slice.range.start, slice.range.end, cap));
    let mut turns: BinaryHeap<_> =
        slices.iter_mut().zip(0..).filter_map(|(s, cap)| Some(turn(cap, s.peek()?))).collect();

    let mut stacks = FxHashMap::<Owner, Vec<F>>::default();
    let mut spare = Vec::new();
    while let Some(mut next) = turns.peek_mut() {
        let Reverse((.., cap)) = *next;
        let slice = slices[cap].next().expect("a capability has a turn only while it has slices");
        match slices[cap].peek() {
            Some(following) => *next = turn(cap, following),
            None => _ = PeekMut::pop(next),
        }

        let owner = match slice.activity {
            Activity::Running(thread) | Activity::RunningUnfinished(thread) => thread,
            _ => 1 << 63 | cap as Owner,
        };
        // Most threads have nothing open most of the time, so only the others have an entry.
        if let Some(stack) = stacks.get_mut(&owner) {
            visit(cap, &slice, owner, stack);
            if stack.is_empty() {
                spare = stacks.remove(&owner).unwrap_or_default();
            }
        } else {
            visit(cap, &slice, owner, &mut spare);
            if !spare.is_empty() {
                stacks.insert(owner, std::mem::take(&mut spare));
            }
        }
    }
    stacks.into_values().flatten().collect()
}
