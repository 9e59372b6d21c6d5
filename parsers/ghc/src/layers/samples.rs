//! Time by cost centre, from the samples of a time profile.

use std::collections::BTreeMap;

use raceway_core::build::{LayerBuilder, SampleTrackBuilder, Sieve};
use raceway_core::{Class, LaneId, LayerInfo, LoadError, Nanos, Progress, Routine, RoutineId, Source, TimeRange};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::payload::Payload;
use crate::sweep::{Sweep, Visit};
use crate::{frames, ids};

const COST_CENTRES: LayerInfo = LayerInfo {
    id: "cost-centres",
    name: "Cost centres",
    meaning: "Cost-centre stacks, sampled on every capability at each tick of the profiler's clock.",
    gap: Some(("Not sampled", Class::Unknown)),
    counts_calls: false,
};

/// The runtime's default, for a log that has lost the record of its interval.
const USUAL_TICK_NS: Nanos = 1_000_000;

pub struct CostCentre {
    label: String,
    module: String,
    location: String,
}

impl CostCentre {
    pub fn read(mut p: Payload) -> Option<Self> {
        Some(Self { label: p.terminated_text()?, module: p.terminated_text()?, location: p.terminated_text()? })
    }

    /// A location reads `File.hs:12:1-20` or `File.hs:(12,1)-(14,9)`.
    fn source(&self) -> Option<Source> {
        let (at, _) = self.location.match_indices(':').find(|&(at, _)| at > 1)?;
        let line = self.location[at + 1..].trim_start_matches('(').split(|c: char| !c.is_ascii_digit()).next()?;
        Some(Source { file: self.location[..at].into(), line: line.parse().ok() })
    }
}

pub struct CostCentres(FxHashMap<u32, CostCentre>);

impl CostCentres {
    pub fn new(definitions: Vec<(u32, CostCentre)>) -> Self {
        Self(definitions.into_iter().collect())
    }

    pub fn routine(&self, id: u32) -> Routine {
        let Some(centre) = self.0.get(&id) else {
            return Routine::new(format!("cost centre {id}"), "User", Class::Useful);
        };
        match (centre.module.as_str(), centre.label.as_str()) {
            ("IDLE", "IDLE") => Routine::new("IDLE", "Runtime", Class::Idle),
            ("GC", name @ "GC") | ("SYSTEM", name) | ("PROFILING", name) => {
                Routine::new(name, "Runtime", Class::Overhead)
            }
            ("MAIN", name) => Routine::new(name, "User", Class::Useful),
            (module, label) => {
                Routine { source: centre.source(), ..Routine::new(format!("{module}.{label}"), "User", Class::Useful) }
            }
        }
    }
}

/// The blocks with samples. They are read a second time, since cost centres can be defined after their use.
pub struct Sampled<'a> {
    pub blocks: Vec<Visit<'a>>,
    pub centres: &'a CostCentres,
    pub tick_ns: Option<Nanos>,
    pub extent: TimeRange,
}

/// Those of one capability in one block.
#[derive(Default)]
struct Samples {
    /// Each one's time, and the end of its stack.
    ticks: Vec<(Nanos, usize)>,
    /// Outermost first, and without the root `MAIN`.
    stacks: Vec<u32>,
}

/// The samples of a block by capability, and their cost centres in order.
fn decode(Visit { source, block, .. }: Visit, bytes: &[u8]) -> (FxHashMap<u32, Samples>, Vec<u32>) {
    let (by_cap, _) = frames::read(bytes, block, &source.header, |mut frames| {
        let mut by_cap = FxHashMap::<u32, Samples>::default();
        let mut add = |time: u64, mut p: Payload| {
            let (cap, _tick, stack) = (p.u32()?, p.u64()?, p.stack()?);
            let samples = by_cap.entry(cap.saturating_add(source.placement.first_cap.into())).or_default();
            samples.stacks.extend(stack.rev());
            samples.ticks.push((time as Nanos + source.placement.offset_ns, samples.stacks.len()));
            Some(())
        };
        frames.by_ref().filter(|frame| frame.read_as == ids::TIME_SAMPLE).for_each(|f| _ = add(f.time, f.payload));
        (frames.rest, by_cap)
    });
    let centres: FxHashSet<_> = by_cap.values().flat_map(|samples| &samples.stacks).copied().collect();
    let mut centres = Vec::from_iter(centres);
    centres.sort_unstable();
    (by_cap, centres)
}

struct Lane {
    track: SampleTrackBuilder,
    /// Of the latest sample.
    end: Nanos,
    waiting: Vec<Samples>,
}

impl Sampled<'_> {
    pub(super) fn layer(
        mut self,
        lane_count: usize,
        sieve: &Sieve,
        progress: &Progress,
    ) -> Result<LayerBuilder, LoadError> {
        let mut layer = LayerBuilder::new(COST_CENTRES);
        let root = layer.intern(Routine::new("MAIN", "User", Class::Useful));
        let (mut routines, mut lanes) = (FxHashMap::default(), BTreeMap::new());
        let new_lane = |cap| {
            let mut track = SampleTrackBuilder::default();
            track.sift(&sieve.lane(LaneId(cap)));
            Lane { track, end: self.extent.start, waiting: Vec::new() }
        };
        Sweep::again(std::mem::take(&mut self.blocks)).run(progress, decode, |batch| {
            for (_, (by_cap, centres)) in batch {
                for id in centres {
                    routines.entry(id).or_insert_with(|| layer.intern(self.centres.routine(id)));
                }
                for (cap, samples) in by_cap.into_iter().filter(|&(cap, _)| (cap as usize) < lane_count) {
                    lanes.entry(cap).or_insert_with(|| new_lane(cap)).waiting.push(samples);
                }
            }
            lanes.par_iter_mut().for_each(|(_, lane)| self.add_waiting(lane, &routines, root));
        })?;
        lanes.into_iter().for_each(|(cap, lane)| layer.set_track(LaneId(cap), lane.track.finish()));
        Ok(layer)
    }

    /// A sample stands for exactly one tick, as in the runtime's own report. Ticks arrive unevenly, so one that would
    /// overlap the tick before it is moved to follow it.
    fn add_waiting(&self, lane: &mut Lane, routines: &FxHashMap<u32, RoutineId>, root: RoutineId) {
        let (tick_ns, mut stack) = (self.tick_ns.unwrap_or(USUAL_TICK_NS), Vec::new());
        for Samples { ticks, stacks } in lane.waiting.drain(..) {
            let mut first = 0;
            for (time, end) in ticks {
                stack.clear();
                stack.extend(stacks[std::mem::replace(&mut first, end)..end].iter().map(|id| routines[id]));
                stack.extend(stack.is_empty().then_some(root));
                // Jitter of less than a tick is no gap in the samples.
                let start = if time - lane.end < 2 * tick_ns { lane.end } else { time - tick_ns };
                lane.end = (start + tick_ns).min(self.extent.end);
                lane.track.add(TimeRange::new(start, lane.end), &stack, 0);
            }
        }
    }
}
