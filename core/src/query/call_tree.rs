//! Who calls whom: from spans, from samples and from a profile's call paths.
//!
//! A run can have millions of distinct stacks, so a tree gives up its deepest levels when it grows too large. What it
//! keeps is exact, and a tree with a deeper root has the rest.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::lane_totals::Window;
use super::walk::{Ended, walk};
use super::{Scope, recorded_paths};
use crate::{Layer, RoutineId, Run, Totals};

const MOST_NODES: usize = 60_000;
/// Each row of a tree names its whole path.
const MOST_CALLEES: u32 = 256;
/// Each span adds to every level of a bottom-up tree, so its cost follows this.
const MOST_CALLERS: u32 = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// From the outermost routines to what they call.
    TopDown,
    /// From the routines that spend time to their callers.
    BottomUp,
}

impl Direction {
    /// What a node's children add up to, at most.
    pub fn weight(self, totals: Totals) -> i64 {
        if self == Self::TopDown { totals.inclusive } else { totals.exclusive }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CallNode {
    pub routine: RoutineId,
    pub parent: usize,
    /// Below the root.
    pub depth: u32,
    /// Bottom-up, these are of the innermost routine, as far as it was reached through this node's callers.
    pub totals: Totals,
    /// The heaviest first.
    pub children: Vec<usize>,
    /// Whether it has children that were given up.
    pub is_cut: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CallTree {
    /// The first is the root. Each comes after its parent.
    pub nodes: Vec<CallNode>,
}

impl Layer {
    /// Whether the layer knows of calls inside calls.
    pub fn has_call_tree(&self) -> bool {
        let mut tracks = (0..self.lanes.len() as u32).filter_map(|lane| self.track(crate::LaneId(lane)));
        !self.call_paths.frames.is_empty() || tracks.any(|track| track.max_depth() > 1)
    }
}

fn fold_stacks<T: Send>(
    run: &Run,
    scope: &Scope,
    start: impl Fn() -> T + Sync,
    visit: impl Fn(&mut T, Ended) + Sync,
) -> Vec<T> {
    let (layer, window) = (run.layer(scope.layer), Window::of(run, scope.period));
    if layer.call_paths.frames.is_empty() {
        return scope.lanes.fold(start, |folded, lane| {
            layer.track(lane).into_iter().for_each(|track| walk(track, window, |ended, _, _| visit(folded, ended)));
        });
    }
    let mut folded = start();
    for (stack, &totals) in &recorded_paths::stacks(run, scope) {
        let is_outermost = !stack[..stack.len() - 1].contains(&stack[stack.len() - 1]);
        visit(&mut folded, Ended { stack, kept: 0, totals, is_outermost });
    }
    vec![folded]
}

/// So that sums over stacks count a recursive routine's time once.
fn without_recursion(ended: &Ended) -> Totals {
    Totals { inclusive: if ended.is_outermost { ended.totals.inclusive } else { 0 }, ..ended.totals }
}

impl CallTree {
    /// The tree below `root`, which is a path in `direction`. An empty one gives the whole tree.
    pub fn of(run: &Run, scope: &Scope, direction: Direction, root: &[RoutineId]) -> Self {
        let start = || Growing::new(root, if direction == Direction::TopDown { MOST_CALLEES } else { MOST_CALLERS });
        let pieces = fold_stacks(run, scope, start, |tree, ended| match direction {
            Direction::TopDown => tree.add_top_down(ended, root),
            Direction::BottomUp => tree.add_bottom_up(ended, root),
        });
        let mut nodes = pieces.into_iter().reduce(Growing::merged).unwrap_or_else(start).nodes;

        let mut below = vec![0i64; nodes.len()];
        for index in (0..nodes.len()).rev() {
            // The whole tree's root and callers that a profile did not record have no totals of their own.
            let totals = &mut nodes[index].totals;
            if *totals == Totals::default() {
                *(if direction == Direction::TopDown { &mut totals.inclusive } else { &mut totals.exclusive }) =
                    below[index];
            }
            let (weight, parent) = (direction.weight(*totals), nodes[index].parent);
            let mut children = std::mem::take(&mut nodes[index].children);
            children.sort_by_key(|&child| (Reverse(direction.weight(nodes[child].totals)), nodes[child].routine));
            nodes[index].children = children;
            if index > 0 {
                below[parent] = below[parent].saturating_add(weight);
                nodes[parent].children.push(index);
            }
        }
        Self { nodes }
    }

    /// The routines from below the root to a node.
    pub fn path(&self, node: usize) -> Vec<RoutineId> {
        let upwards = std::iter::successors(Some(node), |&node| Some(self.nodes[node].parent)).take_while(|&n| n > 0);
        let mut path: Vec<_> = upwards.map(|node| self.nodes[node].routine).collect();
        path.reverse();
        path
    }
}

struct Growing {
    nodes: Vec<CallNode>,
    children: FxHashMap<(u32, RoutineId), u32>,
    deepest: u32,
    /// The nodes of the last stack from below the root, to save looking them up again.
    recent: Vec<usize>,
}

impl Growing {
    fn new(root: &[RoutineId], deepest: u32) -> Self {
        let nodes = vec![Self::node(root.last().copied().unwrap_or(RoutineId::GAP), 0, 0)];
        Self { nodes, children: FxHashMap::default(), deepest, recent: Vec::new() }
    }

    fn node(routine: RoutineId, parent: usize, depth: u32) -> CallNode {
        CallNode { routine, parent, depth, totals: Totals::default(), children: Vec::new(), is_cut: false }
    }

    #[inline]
    fn child(&mut self, parent: usize, routine: RoutineId) -> Option<usize> {
        let depth = self.nodes[parent].depth + 1;
        if depth > self.deepest {
            self.nodes[parent].is_cut = true;
            return None;
        }
        let child = self.children.entry((parent as u32, routine)).or_insert_with(|| {
            self.nodes.push(Self::node(routine, parent, depth));
            self.nodes.len() as u32 - 1
        });
        Some(*child as usize)
    }

    #[inline]
    fn add_top_down(&mut self, ended: Ended, root: &[RoutineId]) {
        self.recent.truncate(ended.kept.saturating_sub(root.len()));
        // Comparing with the root is needed only until a frame below it is known.
        if self.recent.is_empty() && !ended.stack.starts_with(root) {
            return;
        }
        let mut node = self.recent.last().copied().unwrap_or(0);
        for &routine in &ended.stack[root.len() + self.recent.len()..] {
            let Some(child) = self.child(node, routine) else { return self.limit_size() };
            self.recent.push(child);
            node = child;
        }
        self.nodes[node].totals.add(ended.totals);
        self.limit_size();
    }

    #[inline]
    fn add_bottom_up(&mut self, ended: Ended, root: &[RoutineId]) {
        let (mut callers, totals) = (ended.stack.iter().rev(), without_recursion(&ended));
        if !root.iter().all(|routine| callers.next() == Some(routine)) {
            return;
        }
        if !root.is_empty() {
            self.nodes[0].totals.add(totals);
        }
        callers.try_fold(0, |node, &routine| {
            self.child(node, routine).inspect(|&child| self.nodes[child].totals.add(totals))
        });
        self.limit_size();
    }

    #[inline]
    fn limit_size(&mut self) {
        if self.nodes.len() > MOST_NODES && self.deepest > 1 {
            self.give_up_levels();
        }
    }

    #[cold]
    fn give_up_levels(&mut self) {
        let mut depths: Vec<_> = self.nodes.iter().map(|node| node.depth).collect();
        let first_lost = *depths.select_nth_unstable(MOST_NODES * 3 / 4).1;
        let root = Self::new(&[self.nodes[0].routine], first_lost.max(2) - 1);
        let whole = std::mem::replace(self, root);
        self.absorb(whole);
    }

    fn merged(self, other: Self) -> Self {
        let (mut shallow, deep) = if self.deepest <= other.deepest { (self, other) } else { (other, self) };
        shallow.absorb(deep);
        shallow.limit_size();
        shallow
    }

    /// `other` reaches at least as deep.
    fn absorb(&mut self, other: Self) {
        let mut places: Vec<Option<usize>> = Vec::with_capacity(other.nodes.len());
        for (index, node) in other.nodes.into_iter().enumerate() {
            let place =
                if index == 0 { Some(0) } else { places[node.parent].and_then(|p| self.child(p, node.routine)) };
            if let Some(own) = place.map(|place| &mut self.nodes[place]) {
                own.totals.add(node.totals);
                own.is_cut |= node.is_cut;
            }
            places.push(place);
        }
    }
}

/// The routines that call one routine, and those that it calls, the largest first.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Neighbours {
    /// With the routine's totals when each called it. The gap stands for no caller.
    pub callers: Vec<(RoutineId, Totals)>,
    /// With each one's totals when the routine called it.
    pub callees: Vec<(RoutineId, Totals)>,
}

impl Neighbours {
    pub fn of(run: &Run, scope: &Scope, routine: RoutineId) -> Self {
        let pieces = fold_stacks(run, scope, <[FxHashMap<_, Totals>; 2]>::default, |[callers, callees], ended| {
            let mut frames = ended.stack.iter().rev().copied();
            let [own, caller] = [(); 2].map(|()| frames.next().unwrap_or(RoutineId::GAP));
            if own == routine {
                callers.entry(caller).or_default().add(without_recursion(&ended));
            }
            if caller == routine {
                callees.entry(own).or_default().add(without_recursion(&ended));
            }
        });
        let [callers, callees] = [0, 1].map(|side| {
            let mut sums = FxHashMap::<_, Totals>::default();
            pieces
                .iter()
                .flat_map(|piece| &piece[side])
                .for_each(|(&id, &totals)| sums.entry(id).or_default().add(totals));
            let mut sums = Vec::from_iter(sums);
            sums.sort_by_key(|&(routine, totals)| (Reverse(totals.inclusive), routine));
            sums
        });
        Self { callers, callees }
    }
}
