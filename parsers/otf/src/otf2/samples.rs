//! Stack samples. A sample names a calling context, whose chain of parents is the stack.

use raceway_core::build::{LaneSieve, LayerBuilder, SampleTrackBuilder};
use raceway_core::store::Track;
use raceway_core::{Class, LayerInfo, Nanos, RoutineId, TimeRange};
use rustc_hash::FxHashMap;

use super::definitions::Definitions;
use super::regions;

const SAMPLES: LayerInfo = LayerInfo {
    id: "samples",
    name: "Samples",
    meaning: "Call stacks taken at intervals. Each stands for the time until the next, at most one interval.",
    gap: Some(("Not sampled", Class::Unknown)),
    counts_calls: false,
};

/// Deeper stacks lose their outer frames. This also ends a chain of parents that runs in a circle.
const DEEPEST_SAMPLE: usize = 1024;

/// By calling context: its routine in the layer of samples, and its parent.
pub struct Contexts(FxHashMap<u32, (RoutineId, u32)>);

impl Contexts {
    pub fn new(definitions: &Definitions) -> (Self, LayerBuilder) {
        let mut layer = LayerBuilder::new(SAMPLES);
        let mut routines = FxHashMap::default();
        let contexts = definitions.contexts.iter().map(|(&id, context)| {
            let intern = || layer.intern(regions::describe(definitions, context.region));
            (id, (*routines.entry(context.region).or_insert_with(intern), context.parent))
        });
        (Self(contexts.collect()), layer)
    }
}

pub struct Sample {
    pub time: Nanos,
    pub context: u32,
    /// One more than the number of innermost frames that are new, even if they look the same.
    pub unwind_distance: u32,
    pub period_ns: Option<f64>,
}

/// One lane's samples.
pub struct Sampler<'a> {
    contexts: &'a Contexts,
    sieve: LaneSieve,
    track: Option<Box<SampleTrackBuilder>>,
    latest: Option<Sample>,
    stack: Vec<RoutineId>,
}

impl<'a> Sampler<'a> {
    pub fn new(contexts: &'a Contexts, sieve: LaneSieve) -> Self {
        Self { contexts, sieve, track: None, latest: None, stack: Vec::new() }
    }

    pub fn add(&mut self, sample: Sample) {
        self.end_latest(sample.time);
        self.latest = Some(sample);
    }

    /// Any event with a calling context ends the sample before it.
    pub fn end_latest(&mut self, now: Nanos) {
        let Some(sample) = self.latest.take() else { return };
        let frames = std::iter::successors(self.contexts.0.get(&sample.context), |(_, up)| self.contexts.0.get(up));
        self.stack.clear();
        self.stack.extend(frames.take(DEEPEST_SAMPLE).map(|&(routine, _)| routine));
        self.stack.reverse();
        let end = sample.period_ns.map_or(now, |period| now.min(sample.time.saturating_add(period.round() as Nanos)));
        let new_frames = sample.unwind_distance.saturating_sub(1) as usize;
        let track = self.track.get_or_insert_with(|| {
            let mut track = Box::<SampleTrackBuilder>::default();
            track.sift(&self.sieve);
            track
        });
        track.add(TimeRange::new(sample.time, end), &self.stack, new_frames);
    }

    pub fn finish(mut self, end: Nanos) -> Track {
        self.end_latest(end);
        self.track.map(|track| track.finish()).unwrap_or_default()
    }
}
