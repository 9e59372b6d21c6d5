//! Time by cost centre, from the samples of a time profile.

use raceway_core::build::{LayerBuilder, SampleTrackBuilder};
use raceway_core::{Class, LaneId, LayerInfo, Nanos, Routine, Source, TimeRange};
use rustc_hash::FxHashMap;

use crate::payload::Payload;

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

pub struct TimeSample {
    pub cap: u32,
    pub time: Nanos,
    /// Innermost first, and without the root `MAIN`.
    pub stack: Vec<u32>,
}

/// A sample stands for exactly one tick, as in the runtime's own report. Ticks arrive unevenly, so one that would
/// overlap the tick before it is moved to follow it.
pub fn samples(
    mut samples: Vec<TimeSample>,
    centres: &CostCentres,
    tick_ns: Option<Nanos>,
    extent: Option<TimeRange>,
    lane_count: usize,
) -> LayerBuilder {
    let (tick_ns, extent) = (tick_ns.unwrap_or(USUAL_TICK_NS), extent.unwrap_or_default());
    let mut layer = LayerBuilder::new(COST_CENTRES);
    let root = layer.intern(Routine::new("MAIN", "User", Class::Useful));
    let mut routines = FxHashMap::default();
    samples.retain(|sample| (sample.cap as usize) < lane_count);
    samples.sort_by_key(|sample| (sample.cap, sample.time));

    let mut stack = Vec::new();
    for of_cap in samples.chunk_by(|one, next| one.cap == next.cap) {
        let (mut track, mut end) = (SampleTrackBuilder::default(), extent.start);
        for sample in of_cap {
            let frames = sample.stack.iter().rev();
            stack.clear();
            stack.extend(frames.map(|&id| *routines.entry(id).or_insert_with(|| layer.intern(centres.routine(id)))));
            stack.extend(stack.is_empty().then_some(root));
            // Jitter of less than a tick is no gap in the samples.
            let start = if sample.time - end < 2 * tick_ns { end } else { sample.time - tick_ns };
            end = (start + tick_ns).min(extent.end);
            track.add(TimeRange::new(start, end), &stack, 0);
        }
        layer.set_track(LaneId(of_cap[0].cap), track.finish());
    }
    layer
}
