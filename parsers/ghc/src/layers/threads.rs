//! Running time by thread label.

use std::cmp::Reverse;

use raceway_core::build::{LayerBuilder, TrackBuilder};
use raceway_core::{Class, LaneId, Nanos, Routine, RoutineId};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{BY_THREAD, Scheduled};
use crate::schedule::Activity;

/// Of the threads without a label, those that ran longest get a row each, and the rest share one.
const NUMBERED_THREADS: usize = 64;

pub fn layer(log: &Scheduled) -> LayerBuilder {
    let (mut layer, runtime) = log.covering_layer(BY_THREAD);
    let mut add = |name: &str| layer.intern(Routine::new(name, "Thread", Class::Useful));
    let labels: Vec<_> = log.thread_labels.names.texts().iter().map(|label| add(label)).collect();
    let labelled = |thread| log.thread_labels.of_thread.get(&thread).map(|&(_, label)| labels[label as usize]);

    // Newer runtimes give their spark threads this label themselves.
    let spark_evaluator = add("spark evaluator");
    let mut unlabelled: FxHashMap<u32, RoutineId> = log.spark_threads.iter().map(|&id| (id, spark_evaluator)).collect();
    for thread in longest_running(log, |thread| labelled(thread).is_none() && !unlabelled.contains_key(&thread)) {
        unlabelled.insert(thread, add(&format!("thread {thread}")));
    }
    let others = add("other unlabelled threads");

    let tracks = log.schedules.par_iter().map_init(TrackBuilder::default, |track, schedule| {
        for slice in schedule.slices() {
            let routine = match slice.activity {
                Activity::Running(id) => labelled(id).or_else(|| unlabelled.get(&id).copied()).or(Some(others)),
                activity => runtime.of(activity),
            };
            routine.into_iter().for_each(|routine| track.span(slice.range, routine));
        }
        track.finish()
    });
    (0..).map(LaneId).zip(tracks.collect::<Vec<_>>()).for_each(|(lane, track)| layer.set_track(lane, track));
    layer
}

fn longest_running(log: &Scheduled, is_candidate: impl Fn(u32) -> bool) -> Vec<u32> {
    let mut times = FxHashMap::<u32, Nanos>::default();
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
