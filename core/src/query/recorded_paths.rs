//! Whole stacks from a profile's call paths, which may be cut to their last few frames.

use rustc_hash::FxHashMap;

use super::{Period, Scope, profile};
use crate::{Class, RoutineId, Run, Totals};

/// Joining paths ends here, as it must where they form a circle.
const DEEPEST: usize = 256;

/// Stacks, outermost first, with their totals over the scope's lanes. One whose outer callers the paths leave open
/// starts with [`RoutineId::UNRECORDED`].
pub(super) fn stacks(run: &Run, scope: &Scope) -> FxHashMap<Vec<RoutineId>, Totals> {
    let (layer, mut stacks) = (run.layer(scope.layer), FxHashMap::<_, Totals>::default());
    // Paths have no times, so no part of the run has any.
    if !matches!(scope.period, Period::Whole | Period::MainPhase) {
        return stacks;
    }
    let paths = &layer.call_paths;
    let mut sums = FxHashMap::<&[RoutineId], Totals>::default();
    for (path, totals) in scope.lanes.iter().filter_map(|lane| paths.lanes.get(lane.index())).flat_map(|own| own.iter())
    {
        sums.entry(&paths.frames[path as usize]).or_default().add(totals);
    }

    // By the frames that a path ends in: that path, or `None` if several end so.
    let mut ending_in = FxHashMap::<&[RoutineId], Option<&[RoutineId]>>::default();
    for &path in sums.keys() {
        (1..path.len())
            .for_each(|cut| _ = ending_in.entry(&path[cut..]).and_modify(|p| *p = None).or_insert(Some(path)));
    }
    let is_called = |routine: RoutineId| ending_in.contains_key(&[routine][..]);
    for (&path, &totals) in &sums {
        let (mut inside_out, mut known) = (Vec::from_iter(path.iter().rev().copied()), path);
        while is_called(known[0]) {
            let Some(&Some(outer)) = ending_in.get(&known[..known.len() - 1]).filter(|_| inside_out.len() < DEEPEST)
            else {
                inside_out.push(RoutineId::UNRECORDED);
                break;
            };
            inside_out.extend(outer[..outer.len() + 1 - known.len()].iter().rev());
            known = outer;
        }
        stacks.entry(inside_out.into_iter().rev().collect()).or_default().add(totals);
    }
    let flat = profile(run, &Scope { period: Period::Whole, ..scope.clone() }).rows;
    let outermost = flat.iter().filter(|row| !is_called(row.routine) && !layer.routine(row.routine).is_filler);
    stacks.extend(outermost.map(|row| (vec![row.routine], row.totals)));

    if scope.period == Period::MainPhase {
        let is_start_up = |stack: &[RoutineId]| layer.routine(stack[stack.len() - 1]).class == Class::Startup;
        let left_out: Vec<_> = stacks.extract_if(|stack, _| is_start_up(stack)).collect();
        for (stack, totals) in left_out {
            for depth in 1..stack.len() {
                stacks.get_mut(&stack[..depth]).into_iter().for_each(|caller| caller.inclusive -= totals.exclusive);
            }
        }
    }
    stacks
}
