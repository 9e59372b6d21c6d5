//! A call tree as rows that fold, and as the boxes of a flame graph.

use std::collections::HashSet;
use std::ops::Range;

use raceway_core::query::{CallTree, Direction};
use raceway_core::{Layer, RoutineId, Sheet, Totals, Value};

use crate::{names, sheet};

/// A node with this part of the whole starts out unfolded.
const UNFOLDED_SHARE: f64 = 0.2;
/// No screen can show a narrower box.
const NARROWEST_BOX: f64 = 1.0 / 2000.0;

/// The user's say in which nodes are unfolded.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Unfolding {
    pub is_all: bool,
    /// The paths from below the root for which the opposite of the default holds.
    pub exceptions: HashSet<Vec<RoutineId>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct FlameBox {
    pub node: usize,
    /// From 0 to 1.
    pub across: Range<f64>,
}

#[derive(Debug)]
pub struct Tree {
    pub calls: CallTree,
    pub direction: Direction,
    /// The path to its root.
    pub root: Vec<RoutineId>,
}

impl Tree {
    pub fn weight(&self, node: usize) -> i64 {
        self.direction.weight(self.calls.nodes[node].totals)
    }

    /// The part of the root's weight. From the top down, paths whose callers a profile did not record repeat time
    /// that the other paths hold.
    pub fn share(&self, node: usize) -> f64 {
        let repeats = |&&child: &&usize| self.calls.nodes[child].routine == RoutineId::UNRECORDED;
        let repeated =
            self.calls.nodes[0].children.iter().find(repeats).filter(|_| self.direction == Direction::TopDown);
        self.weight(node) as f64 / (self.weight(0) - repeated.map_or(0, |&child| self.weight(child))).max(1) as f64
    }

    /// The path to a node from the very start of the tree.
    pub fn path(&self, node: usize) -> Vec<RoutineId> {
        [self.root.clone(), self.calls.path(node)].concat()
    }

    pub fn path_text(&self, layer: &Layer, node: usize) -> String {
        let names: Vec<_> = self.path(node).into_iter().map(|routine| name(layer, routine)).collect();
        names.join(if self.direction == Direction::TopDown { " › " } else { " ‹ " })
    }

    /// The last few frames of a node's path.
    pub fn end_of_path(&self, layer: &Layer, node: usize) -> String {
        const FRAMES: usize = 3;
        let path = self.path(node);
        let names: Vec<_> =
            path[path.len().saturating_sub(FRAMES)..].iter().map(|&routine| name(layer, routine)).collect();
        format!("{}{}", if path.len() > FRAMES { "… › " } else { "" }, names.join(" › "))
    }

    pub fn own(&self, node: usize) -> i64 {
        self.calls.nodes[node].totals.exclusive
    }

    /// From the top down, the path with the most time of its own.
    pub fn most_expensive(&self) -> Option<usize> {
        (1..self.calls.nodes.len()).max_by_key(|&node| self.own(node))
    }

    /// The nodes to list, each with whether it is unfolded. The way to the most expensive path is open at first.
    pub fn rows(&self, unfolding: &Unfolding) -> Vec<(usize, bool)> {
        let nodes = &self.calls.nodes;
        let target = self.most_expensive().filter(|_| self.direction == Direction::TopDown);
        let on_the_way: HashSet<_> =
            std::iter::successors(target, |&n| (n > 0).then(|| nodes[n].parent)).skip(1).collect();
        let (mut rows, mut waiting) = (Vec::new(), Vec::from_iter(nodes[0].children.iter().rev().copied()));
        while let Some(node) = waiting.pop() {
            let is_large = self.direction == Direction::TopDown && self.share(node) >= UNFOLDED_SHARE;
            let is_exception = || unfolding.exceptions.contains(&self.calls.path(node));
            let is_unfolded = unfolding.is_all || (is_large || on_the_way.contains(&node)) != is_exception();
            waiting.extend(nodes[node].children.iter().rev().filter(|_| is_unfolded));
            rows.push((node, is_unfolded));
        }
        rows
    }

    pub fn sheet(&self, layer: &Layer, nodes: impl Iterator<Item = usize>) -> Sheet {
        let mut sheet = totals_sheet("Call path", "Of the time at the root of the tree");
        for node in nodes {
            let own = &self.calls.nodes[node];
            sheet.push(totals_row(layer, self.path_text(layer, node), self.share(node), (own.routine, own.totals)));
        }
        sheet
    }

    /// Parents come before their children.
    pub fn flame(&self) -> Vec<FlameBox> {
        let (mut boxes, whole) = (vec![FlameBox { node: 0, across: 0.0..1.0 }], self.weight(0).max(1) as f64);
        let mut next = 0;
        while let Some(FlameBox { node, across }) = boxes.get(next).cloned() {
            let mut start = across.start;
            for &child in &self.calls.nodes[node].children {
                let end = (start + self.weight(child) as f64 / whole).min(across.end);
                boxes.extend((end - start >= NARROWEST_BOX).then_some(FlameBox { node: child, across: start..end }));
                start = end;
            }
            next += 1;
        }
        boxes
    }
}

/// A routine's short name as a frame of a stack.
pub fn name(layer: &Layer, routine: RoutineId) -> String {
    match routine {
        RoutineId::GAP => "(no caller)".into(),
        RoutineId::UNRECORDED => "(callers not recorded)".into(),
        _ => names::short(&layer.routine(routine).name),
    }
}

/// A routine's callers or callees, with their shares of `whole`.
pub fn neighbours(layer: &Layer, title: &'static str, neighbours: &[(RoutineId, Totals)], whole: i64) -> Sheet {
    let mut sheet = totals_sheet(title, "Of the selected routine's inclusive time");
    for &(routine, totals) in neighbours {
        sheet.push(totals_row(
            layer,
            name(layer, routine),
            totals.inclusive as f64 / whole.max(1) as f64,
            (routine, totals),
        ));
    }
    sheet
}

fn totals_sheet(subject: &'static str, share: &'static str) -> Sheet {
    Sheet::new([
        (subject, ""),
        ("Share", share),
        ("Inclusive", "With all that it calls, summed over lanes"),
        ("Exclusive", "In the routine itself, summed over lanes"),
        ("Calls", "Calls that lie in the period, wholly or in part"),
    ])
}

fn totals_row(layer: &Layer, name: String, share: f64, (routine, totals): (RoutineId, Totals)) -> [Value<'static>; 5] {
    let [inclusive, exclusive] = [totals.inclusive, totals.exclusive].map(|value| sheet::amount(layer.unit, value));
    let calls = if layer.info.counts_calls && (totals.calls > 0 || !layer.routine(routine).is_filler) {
        Value::Count(totals.calls)
    } else {
        Value::Missing
    };
    [name.into(), Value::Share(share), inclusive, exclusive, calls]
}
