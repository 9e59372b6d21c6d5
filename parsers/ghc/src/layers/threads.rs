//! Running time by thread label, and by Eden process.

use std::cmp::Reverse;

use raceway_core::build::{LayerBuilder, TrackBuilder};
use raceway_core::{Class, LaneId, LayerInfo, Nanos, Routine, RoutineId};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{BY_THREAD, RuntimeRoutines, Scheduled};
use crate::schedule::Activity;
use crate::source::ThreadKey;

const BY_PROCESS: LayerInfo =
    LayerInfo { id: "processes", name: "Processes", meaning: "Time on a machine, by Eden process.", ..BY_THREAD };

/// Of the threads without a label, those that ran longest get a row each, and the rest share one.
const NUMBERED_THREADS: usize = 64;

pub fn layer(log: &Scheduled) -> LayerBuilder {
    let (mut layer, runtime) = log.covering_layer(BY_THREAD);
    let mut add = |name: &str| layer.intern(Routine::new(name, "Thread", Class::Useful));
    let labels: Vec<_> = log.thread_labels.names.texts().iter().map(|label| add(label)).collect();
    let labelled = |thread| log.thread_labels.of_thread.get(&thread).map(|&(_, label)| labels[label as usize]);

    // Newer runtimes give their spark threads this label themselves.
    let spark_evaluator = add("spark evaluator");
    let mut unlabelled: FxHashMap<_, _> = log.spark_threads.iter().map(|&id| (id, spark_evaluator)).collect();
    for thread in longest_running(log, |thread| labelled(thread).is_none() && !unlabelled.contains_key(&thread)) {
        unlabelled.insert(thread, add(&on_machine(log, thread, format!("thread {}", thread as u32))));
    }
    let others = add("other unlabelled threads");

    fill(&mut layer, log, runtime, |id| labelled(id).or_else(|| unlabelled.get(&id).copied()).unwrap_or(others));
    layer
}

/// For Eden, whose processes are groups of threads.
pub fn by_process(log: &Scheduled) -> Option<LayerBuilder> {
    log.processes.first()?;
    let (mut layer, runtime) = log.covering_layer(BY_PROCESS);
    let mut add = |name: String| layer.intern(Routine::new(name, "Process", Class::Useful));
    let others = add("threads of no process".into());
    let named = log
        .processes
        .iter()
        .map(|&(thread, process)| (thread, add(on_machine(log, thread, format!("process {process}")))));
    let of_thread: FxHashMap<_, _> = named.collect();
    fill(&mut layer, log, runtime, |thread| of_thread.get(&thread).copied().unwrap_or(others));
    Some(layer)
}

/// Each machine numbers its own threads and processes.
fn on_machine(log: &Scheduled, thread: ThreadKey, name: String) -> String {
    log.machines[(thread >> 32) as usize].map(|machine| format!("machine {machine}, {name}")).unwrap_or(name)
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

fn longest_running(log: &Scheduled, is_candidate: impl Fn(ThreadKey) -> bool) -> Vec<ThreadKey> {
    let mut times = FxHashMap::<ThreadKey, Nanos>::default();
    for slice in log.schedules.iter().flat_map(|schedule| schedule.slices()) {
        if let Activity::Running(thread) = slice.activity
            && is_candidate(thread)
        {
            let time = times.entry(thread).or_default();
            *time = time.saturating_add(slice.range.duration());
        }
    }
    let mut threads: Vec<_> = times.into_iter().collect();
    threads.sort_unstable_by_key(|&(thread, time)| (Reverse(time), thread));
    threads.into_iter().take(NUMBERED_THREADS).map(|(thread, _)| thread).collect()
}
