//! Running time by thread label, and by Eden process.

use std::cmp::Reverse;

use raceway_core::build::{LayerBuilder, TrackBuilder};
use raceway_core::{Class, LaneId, LayerInfo, Routine, RoutineId};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{BY_THREAD, RuntimeRoutines, Scheduled};
use crate::schedule::Activity;
use crate::source::ThreadKey;
use crate::thread_names::{Name, SPARK_EVALUATOR};
use crate::thread_table::ThreadTable;

const BY_PROCESS: LayerInfo =
    LayerInfo { id: "processes", name: "Processes", meaning: "Time on a machine, by Eden process.", ..BY_THREAD };

/// Of the threads without a label, those that ran longest get a row each, and the rest share one.
const NUMBERED_THREADS: usize = 64;

pub fn layer(log: &Scheduled) -> LayerBuilder {
    let (mut layer, runtime) = log.covering_layer(BY_THREAD);
    let mut add = |name: &str| layer.intern(Routine::new(name, "Thread", Class::Useful));
    let labels: Vec<_> = log.thread_names.labels.iter().map(|label| add(&label)).collect();
    let spark_evaluator = add(SPARK_EVALUATOR);
    let number = |thread| (thread, add(&on_machine(log, thread, format!("thread {}", thread as u32))));
    let numbered: FxHashMap<_, _> = longest_running(log).map(number).collect();
    let others = add("other unlabelled threads");

    fill(&mut layer, log, runtime, |thread| match log.thread_names.name(thread) {
        Some(Name::Label(label)) => labels[label],
        Some(Name::SparkEvaluator) => spark_evaluator,
        None => numbered.get(&thread).copied().unwrap_or(others),
    });
    layer
}

/// For Eden, whose processes are groups of threads.
pub fn by_process(log: &Scheduled) -> Option<LayerBuilder> {
    let mut assigned: Vec<_> =
        log.thread_names.processes.iter().filter_map(|(thread, &own)| Some((thread, own?))).collect();
    assigned.sort_unstable();
    assigned.first()?;
    let (mut layer, runtime) = log.covering_layer(BY_PROCESS);
    let mut add = |name: String| layer.intern(Routine::new(name, "Process", Class::Useful));
    let others = add("threads of no process".into());
    let (mut routines, mut of_thread) = (FxHashMap::default(), ThreadTable::new(log.sources));
    for (thread, process) in assigned {
        let add = || add(on_machine(log, thread, format!("process {process}")));
        *of_thread.entry(thread) = Some(*routines.entry((thread >> 32, process)).or_insert_with(add));
    }
    fill(&mut layer, log, runtime, |thread| of_thread.get(thread).copied().flatten().unwrap_or(others));
    Some(layer)
}

/// Each machine numbers its own threads and processes.
fn on_machine(log: &Scheduled, thread: ThreadKey, name: String) -> String {
    log.sources[(thread >> 32) as usize]
        .placement
        .machine
        .map(|machine| format!("machine {machine}, {name}"))
        .unwrap_or(name)
}

fn fill(
    layer: &mut LayerBuilder,
    log: &Scheduled,
    runtime: RuntimeRoutines,
    routine_of: impl Fn(ThreadKey) -> RoutineId + Sync,
) {
    let tracks = log.schedules.par_iter().map_init(TrackBuilder::default, |track, schedule| {
        for slice in schedule.slices() {
            let routine = match slice.activity {
                Activity::Running(thread) => Some(routine_of(thread)),
                activity => runtime.of(activity),
            };
            routine.into_iter().for_each(|routine| track.span(slice.range, routine));
        }
        track.finish()
    });
    (0..).map(LaneId).zip(tracks.collect::<Vec<_>>()).for_each(|(lane, track)| layer.set_track(lane, track));
}

/// Of those without a name.
fn longest_running(log: &Scheduled) -> impl Iterator<Item = ThreadKey> {
    let unnamed = log.threads.iter().filter(|&(thread, _)| log.thread_names.name(thread).is_none());
    let mut threads: Vec<_> = unnamed.filter_map(|(thread, owner)| Some((Reverse(owner.ran_ns()?), thread))).collect();
    threads.par_sort_unstable();
    threads.into_iter().take(NUMBERED_THREADS).map(|(_, thread)| thread)
}
