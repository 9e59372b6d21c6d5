//! The layers of a run's logs, which all PEs fill at once.

use std::sync::{Mutex, MutexGuard, PoisonError};

use raceway_core::build::{LayerBuilder, RunBuilder};
use raceway_core::{Class, LaneId, LayerInfo, Routine, RoutineId};
use raceway_parsing::classes::FLUSHES;

use super::annotations::Annotations;
use super::pe::Tracks;
use crate::entries::PACKING;
use crate::sts::Sts;

const ENTRY_METHODS: LayerInfo = LayerInfo {
    id: "entries",
    name: "Entry methods",
    meaning: "Time in each entry method. One that calls another inline counts a call for each of its pieces.",
    gap: Some(("Scheduler overhead", Class::Overhead)),
    counts_calls: true,
};

const USER_BRACKETS: LayerInfo = LayerInfo {
    id: "user-brackets",
    name: "User brackets",
    meaning: "Intervals that the program marked itself.",
    gap: None,
    counts_calls: true,
};

/// The routines that no log names.
#[derive(Clone, Copy)]
pub struct OwnRoutines {
    pub idle: RoutineId,
    pub start_up: RoutineId,
    /// By [`super::decode::Packing`].
    pub packing: [RoutineId; 2],
    flush: RoutineId,
}

pub struct Layers {
    pub entries: Mutex<LayerBuilder>,
    packing: Mutex<LayerBuilder>,
    brackets: Mutex<LayerBuilder>,
    flushes: Mutex<LayerBuilder>,
    pub own: OwnRoutines,
}

pub fn lock(layer: &Mutex<LayerBuilder>) -> MutexGuard<'_, LayerBuilder> {
    layer.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Layers {
    pub fn new() -> Self {
        let [entries, packing, brackets, flushes] =
            [ENTRY_METHODS, PACKING, USER_BRACKETS, FLUSHES].map(|info| Mutex::new(LayerBuilder::new(info)));
        let filler = |name, class| lock(&entries).add_apart(Routine::filler(name, class));
        let overhead = |layer, name| lock(layer).intern(Routine::new(name, "Runtime", Class::Overhead));
        let own = OwnRoutines {
            idle: filler("Idle", Class::Idle),
            start_up: filler("Start-up", Class::Startup),
            packing: ["Packing", "Unpacking"].map(|name| overhead(&packing, name)),
            flush: overhead(&flushes, "Log flush"),
        };
        Self { entries, packing, brackets, flushes, own }
    }

    /// Takes a lane's tracks, and the intervals among its annotations.
    pub fn add(&self, lane: LaneId, tracks: &mut Tracks, annotations: &mut Annotations, sts: &Sts) {
        let (entries, packing) = (tracks.entries.finish(), tracks.packing.finish());
        let spare = &mut tracks.packing;
        spare.sift(&annotations.sieve);
        annotations.flushes.sort_by_key(|range| (range.start, range.end));
        annotations.flushes.drain(..).for_each(|range| spare.span(range, self.own.flush));
        for (layer, track) in [(&self.entries, entries), (&self.packing, packing), (&self.flushes, spare.finish())] {
            lock(layer).set_track(lane, track);
        }
        std::mem::take(&mut annotations.brackets).add_to(&self.brackets, lane, spare, sts);
    }

    pub fn finish(self, run: &mut RunBuilder) {
        for layer in [self.entries, self.packing, self.brackets, self.flushes] {
            run.add_layer(layer.into_inner().unwrap_or_else(PoisonError::into_inner));
        }
    }
}
