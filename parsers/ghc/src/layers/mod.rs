//! The breakdowns of a log's time.

mod elapsed;
mod gc_phases;
mod running;
mod samples;
mod threads;

use raceway_core::build::{LayerBuilder, RunBuilder, Sieve};
use raceway_core::{Class, LaneId, LayerInfo, LoadError, Progress, Routine, RoutineId};
use raceway_parsing::Names;

pub use gc_phases::GcPhases;
pub use samples::{CostCentre, CostCentres, Sampled};

use crate::pairing::Owner;
use crate::schedule::{Activity, Schedule};
use crate::script::Script;
use crate::source::Source;
use crate::thread_names::ThreadNames;
use crate::thread_table::ThreadTable;

/// Each message searches its thread's stack, so stacks need a bound.
const MOST_OPEN_ROUTINES: usize = 10_000;

const BY_ROUTINE: LayerInfo = LayerInfo {
    id: "running",
    name: "Running time",
    meaning: "Time on a capability, by START and STOP messages. Time that a thread spends blocked is not in it.",
    gap: Some(("Idle", Class::Idle)),
    counts_calls: true,
};

const BY_THREAD: LayerInfo = LayerInfo {
    id: "threads",
    name: "Threads",
    meaning: "Time on a capability, by thread label. A call is one turn of a thread on a capability.",
    ..BY_ROUTINE
};

/// The parts of a log that say what ran when.
pub struct Scheduled<'a> {
    pub schedules: &'a [Schedule],
    pub routines: &'a Names,
    pub threads: &'a ThreadTable<Owner>,
    pub thread_names: &'a ThreadNames,
    pub sources: &'a [Source],
    pub has_scheduler_events: bool,
    pub sieve: &'a Sieve,
}

/// One task's part of a layer. It follows all threads through the script, and builds some of the lanes.
#[derive(Clone)]
struct Share<'a> {
    script: Script,
    /// Whether each lane is its own.
    lanes: Vec<bool>,
    work: (&'a Progress, u64),
}

impl Scheduled<'_> {
    /// Adds the layers so that the most telling one is primary. There is a script if there are any pairs.
    pub fn add_layers(
        &self,
        script: Option<Script>,
        sampled: Sampled,
        run: &mut RunBuilder,
        (progress, work): (&Progress, u64),
    ) -> Result<(), LoadError> {
        let by_routine = || {
            let shares = self.shares(script?, (progress, work / 2));
            let same = shares.clone();
            Some(rayon::join(|| running::layer(self, shares), || elapsed::layer(self, same)))
        };
        let by_thread = || rayon::join(|| threads::layer(self), || threads::by_process(self));
        let others = || rayon::join(by_thread, || sampled.layer(self.schedules.len(), self.sieve, progress));
        let (by_routine, ((by_thread, by_process), samples)) = rayon::join(by_routine, others);

        let mut elapsed = None;
        if let Some((running, by_elapsed)) = by_routine {
            let ((running, running_warning), (by_elapsed, elapsed_warning)) = (running?, by_elapsed?);
            run.warn_each(running_warning.into_iter().chain(elapsed_warning));
            run.add_layer(running);
            elapsed = Some(by_elapsed);
        }
        let rest = if self.has_scheduler_events { [by_thread, samples?] } else { [samples?, by_thread] };
        rest.into_iter().chain(by_process).chain(elapsed).for_each(|layer| run.add_layer(layer));
        Ok(())
    }

    /// Two layers are built at a time, so each has a share for every other core.
    fn shares<'a>(&self, script: Script, (progress, work): (&'a Progress, u64)) -> Vec<Share<'a>> {
        let is_chosen = |&lane: &usize| self.sieve.lane(LaneId(lane as u32)).is_chosen();
        let chosen: Vec<_> = (0..self.schedules.len()).filter(is_chosen).collect();
        let count = rayon::current_num_threads().div_ceil(2).min(chosen.len());
        let share = |first| {
            let mut lanes = vec![false; self.schedules.len()];
            chosen[first..].iter().step_by(count).for_each(|&lane| lanes[lane] = true);
            Share { script: script.clone(), lanes, work: (progress, work / count as u64) }
        };
        (0..count).map(share).collect()
    }

    /// A layer that covers the capabilities' time, and its routines for what is not Haskell code.
    fn covering_layer(&self, info: LayerInfo) -> (LayerBuilder, RuntimeRoutines) {
        let gap = if self.has_scheduler_events { info.gap } else { Some(("Running or idle", Class::Unknown)) };
        let mut layer = LayerBuilder::new(LayerInfo { gap, ..info });
        if self.schedules.iter().any(|schedule| schedule.has_spans) {
            layer.assume_spans();
        }
        let collecting = layer.add_apart(Routine::new("GC", "Runtime", Class::Overhead));
        let receiving = layer.add_apart(Routine::new("Receiving messages", "Runtime", Class::Waiting));
        (layer, RuntimeRoutines { collecting, receiving })
    }

    /// The routine of each START and STOP label, in a layer that has data since there are pairs.
    fn intern_routines(&self, layer: &mut LayerBuilder) -> Vec<RoutineId> {
        layer.assume_spans();
        self.routines.texts().iter().map(|name| layer.intern(Routine::new(name, "User", Class::Useful))).collect()
    }
}

#[derive(Clone, Copy)]
struct RuntimeRoutines {
    collecting: RoutineId,
    receiving: RoutineId,
}

impl RuntimeRoutines {
    fn of(self, activity: Activity) -> Option<RoutineId> {
        match activity {
            Activity::Collecting => Some(self.collecting),
            Activity::Receiving => Some(self.receiving),
            _ => None,
        }
    }
}

/// Removes the highest such frame, which is nearly always the top. Also returns where it was.
#[inline(always)]
fn take_latest<Frame>(stack: &mut Vec<Frame>, is_wanted: impl Fn(&Frame) -> bool) -> Option<(usize, Frame)> {
    match stack.pop_if(|top| is_wanted(top)) {
        Some(top) => Some((stack.len(), top)),
        None => stack.iter().rposition(is_wanted).map(|depth| (depth, stack.remove(depth))),
    }
}
