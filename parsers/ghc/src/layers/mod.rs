//! The breakdowns of a log's time.

mod elapsed;
mod gc_phases;
mod pairing;
mod running;
mod samples;
mod threads;
mod walk;

use raceway_core::build::{LayerBuilder, RunBuilder};
use raceway_core::{Class, LayerInfo, LoadError, Routine, RoutineId};
use raceway_parsing::Names;

pub use gc_phases::GcPhases;
pub use samples::{CostCentre, CostCentres, TimeSample, samples};

use crate::log::ThreadLabels;
use crate::schedule::{Activity, Schedule};
use crate::source::ThreadKey;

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
    pub thread_labels: &'a ThreadLabels,
    pub spark_threads: &'a [ThreadKey],
    /// The Eden process of each thread.
    pub processes: &'a [(ThreadKey, u32)],
    /// By log, if there are several: its machine's number.
    pub machines: &'a [Option<u16>],
    pub has_scheduler_events: bool,
}

impl Scheduled<'_> {
    /// Adds the layers so that the most telling one is primary. `step_done` is called up to three times.
    pub fn add_layers(
        &self,
        samples: LayerBuilder,
        run: &mut RunBuilder,
        step_done: impl Fn() -> Result<(), LoadError> + Sync,
    ) -> Result<(), LoadError> {
        let (pairing, by_thread) = rayon::join(|| pairing::pair(self.schedules), || threads::layer(self));
        step_done()?;
        pairing.report(run);
        let mut elapsed = None;
        if pairing.pairs > 0 {
            let (running, by_elapsed) = rayon::join(
                || step_done().map(|()| running::layer(self, &pairing)),
                || step_done().map(|()| elapsed::layer(self, &pairing)),
            );
            let ((running, running_warning), (by_elapsed, elapsed_warning)) = (running?, by_elapsed?);
            run.warn_each(running_warning.into_iter().chain(elapsed_warning));
            run.add_layer(running);
            elapsed = Some(by_elapsed);
        }
        let rest = if self.has_scheduler_events { [by_thread, samples] } else { [samples, by_thread] };
        rest.into_iter().chain(threads::by_process(self)).chain(elapsed).for_each(|layer| run.add_layer(layer));
        Ok(())
    }

    /// A layer that covers the capabilities' time, and its routines for what is not Haskell code.
    fn covering_layer(&self, info: LayerInfo) -> (LayerBuilder, RuntimeRoutines) {
        let gap = if self.has_scheduler_events { info.gap } else { Some(("Running or idle", Class::Unknown)) };
        let mut layer = LayerBuilder::new(LayerInfo { gap, ..info });
        let collecting = layer.add_apart(Routine::new("GC", "Runtime", Class::Overhead));
        let receiving = layer.add_apart(Routine::new("Receiving messages", "Runtime", Class::Waiting));
        (layer, RuntimeRoutines { collecting, receiving })
    }

    /// The routine of each START and STOP label.
    fn intern_routines(&self, layer: &mut LayerBuilder) -> Vec<RoutineId> {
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
