//! One run's call tree, with what each path took in the baseline.

use raceway_core::RoutineId;
use raceway_core::query::{CallTree, Direction, Scope};
use rustc_hash::FxHashMap;

use super::Matching;
use crate::palette::Colour;
use crate::tree::{FlameBox, Tree};

#[derive(Debug)]
pub struct DifferenceTree {
    pub tree: Tree,
    pub boxes: Vec<FlameBox>,
    /// By node. `None` below where the baseline's tree is cut.
    baseline: Vec<Option<i64>>,
    /// What makes a value of the baseline, and of the run, one per worker.
    scales: [f64; 2],
}

impl DifferenceTree {
    /// `scopes` are the baseline's and the run's, and `root` is a path in the run.
    pub fn new(matching: &Matching, run: usize, scopes: &[Scope; 2], root: Vec<RoutineId>) -> Self {
        let in_baseline = |routine| matching.routine_in(matching.entry_of(run, routine), 0);
        let grow =
            |run: usize, scope, root: &[RoutineId]| CallTree::of(&matching.runs[run], scope, Direction::TopDown, root);
        let baseline_root: Option<Vec<_>> = root.iter().map(|&routine| in_baseline(routine)).collect();
        let (calls, old) =
            rayon::join(|| grow(run, &scopes[1], &root), || baseline_root.map(|root| grow(0, &scopes[0], &root)));
        let old = old.map_or(Vec::new(), |tree| tree.nodes);

        let children: FxHashMap<_, _> =
            old.iter().enumerate().skip(1).map(|(index, node)| ((node.parent, node.routine), index)).collect();
        let mut twins = vec![old.first().map(|_| 0)];
        let mut baseline = vec![Some(old.first().map_or(0, |root| root.totals.inclusive))];
        for node in &calls.nodes[1..] {
            let twin = twins[node.parent].zip(in_baseline(node.routine)).and_then(|key| children.get(&key).copied());
            let is_known =
                baseline[node.parent].is_some() && twins[node.parent].is_none_or(|parent| !old[parent].is_cut);
            baseline.push(is_known.then(|| twin.map_or(0, |twin| old[twin].totals.inclusive)));
            twins.push(twin);
        }
        let scale = |run: usize, scope: &Scope| matching.layer(run).unit.step() / scope.lanes.len().max(1) as f64;
        let tree = Tree { calls, direction: Direction::TopDown, root };
        Self { boxes: tree.flame(), tree, baseline, scales: [scale(0, &scopes[0]), scale(run, &scopes[1])] }
    }

    /// Inclusive and per worker: in the baseline, and in the run.
    pub fn values(&self, node: usize) -> (Option<f64>, f64) {
        (self.baseline[node].map(|value| value as f64 * self.scales[0]), self.tree.weight(node) as f64 * self.scales[1])
    }

    /// Twice or half as much has the full colour.
    pub fn colour(&self, node: usize) -> Colour {
        let (before, after) = self.values(node);
        let change = before.map_or(0.0, |before| (after / before).log2()).clamp(-1.0, 1.0) as f32;
        let strength = if change.is_nan() { 0.0 } else { change.abs() };
        (if change > 0.0 { Colour::GREW } else { Colour::FELL })
            .faded(strength)
            .plus(Colour::NEUTRAL.faded(1.0 - strength))
    }
}
