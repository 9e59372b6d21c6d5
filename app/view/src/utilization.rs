//! Stacked bars: the share of workers' time by class or routine, over time and over lanes.

use std::ops::Range;
use std::sync::Arc;

use raceway_core::query::{Buckets, LaneUsage, Profile, ZoomIndex};
use raceway_core::{Class, ClassTimes, LaneId, LayerId, RoutineId, Run, TimeRange};

use crate::names;
use crate::palette::{Colour, Shade};
use crate::scene::Scene;

/// More than this cannot be told apart by colour.
const STACKED_ROUTINES: usize = 10;

#[derive(Clone, Debug, PartialEq)]
pub struct Band {
    pub name: String,
    pub colour: Colour,
    /// By bucket, from 0 to 1.
    pub shares: Vec<f32>,
}

/// Bands from the bottom up. Idle time is a band with no colour.
#[derive(Clone, Debug, PartialEq)]
pub struct Stack {
    pub buckets: Buckets,
    pub bands: Vec<Band>,
}

/// One band's part of one bar.
#[derive(Clone, Debug, PartialEq)]
pub struct Block {
    pub range: TimeRange,
    pub shares: Range<f32>,
    pub colour: Colour,
}

impl Stack {
    /// Those that have a colour.
    pub fn blocks(&self) -> impl Iterator<Item = Block> {
        let blocks = (0..self.buckets.count()).flat_map(move |bucket| {
            self.bands.iter().filter(move |band| band.shares[bucket] > 0.0).scan(0.0, move |top, band| {
                let shares = *top..*top + band.shares[bucket];
                *top = shares.end;
                Some(Block { range: self.buckets.range_of(bucket), shares, colour: band.colour })
            })
        });
        blocks.filter(|block| block.colour.opacity() > 0.0)
    }

    pub fn by_class(scene: &Scene, lanes: &[LaneId], buckets: Buckets) -> Self {
        let legend = Class::ALL.map(|class| (class.name().into(), Shade::of(class).colour())).into();
        Self::new(&scene.index, legend, |category| scene.looks[category].shade.class as usize, lanes, buckets)
    }

    fn new(
        index: &ZoomIndex,
        legend: Vec<(String, Colour)>,
        band_of: impl Fn(usize) -> usize,
        lanes: &[LaneId],
        buckets: Buckets,
    ) -> Self {
        let band = |(name, colour)| Band { name, colour, shares: vec![0.0; buckets.count()] };
        let mut bands: Vec<_> = legend.into_iter().map(band).collect();
        for (bucket, times) in index.innermost(lanes, buckets).iter().enumerate() {
            let total = times.iter().sum::<f64>().max(1.0);
            for (category, time) in times.iter().enumerate() {
                bands[band_of(category)].shares[bucket] += (time / total) as f32;
            }
        }
        bands.retain(|band| band.shares.iter().any(|&share| share > 0.0));
        Self { buckets, bands }
    }
}

/// The name and colour of the routines that are too small to be shown apart.
pub fn other_routines() -> (String, Colour) {
    ("All other routines".into(), Colour::NEUTRAL.faded(0.7))
}

/// Stacks a layer's largest routines, and the rest as one.
#[derive(Debug)]
pub struct RoutineStacker {
    index: ZoomIndex,
    legend: Vec<(String, Colour)>,
}

impl RoutineStacker {
    /// `profile` ranks the routines. The `lit` one is at the bottom, however small it is.
    pub fn new(run: Arc<Run>, layer: LayerId, shades: &[Shade], profile: &Profile, lit: Option<RoutineId>) -> Self {
        let routines = &run.layer(layer).routines;
        let is_drawn = |id: &RoutineId| routines[id.index()].class != Class::Idle;
        let ranked = profile.rows.iter().map(|row| row.routine).filter(|&id| Some(id) != lit);
        let mut stacked: Vec<_> = lit.into_iter().chain(ranked).filter(is_drawn).take(STACKED_ROUTINES).collect();
        stacked.sort_by_key(|&id| (Some(id) != lit, routines[id.index()].class));

        let (rest, idle) = (stacked.len(), stacked.len() + 1);
        let band_of = |id| stacked.iter().position(|&own| own == id).unwrap_or(if is_drawn(&id) { rest } else { idle });
        let categories = (0..routines.len() as u32).map(|id| band_of(RoutineId(id)) as u8).collect();
        let named = stacked.iter().map(|id| (names::short(&routines[id.index()].name), shades[id.index()].colour()));
        let legend = named.chain([other_routines(), ("Idle".into(), Colour::default())]).collect();
        Self { index: ZoomIndex::new(run, layer, categories), legend }
    }

    pub fn stack(&self, lanes: &[LaneId], buckets: Buckets) -> Stack {
        Stack::new(&self.index, self.legend.clone(), |category| category, lanes, buckets)
    }
}

/// Neighbouring lanes that share one bar.
#[derive(Clone, Debug, PartialEq)]
pub struct LaneBar {
    pub lanes: Vec<LaneId>,
    pub times: ClassTimes,
}

/// A bar for each lane, or for as few neighbours as keeps the bars to `most`.
pub fn lane_bars(lanes: &[LaneUsage], most: usize) -> Vec<LaneBar> {
    let bar = |lanes: &[LaneUsage]| {
        let mut times = ClassTimes::default();
        lanes.iter().for_each(|usage| times.add_all(&usage.times));
        LaneBar { lanes: lanes.iter().map(|usage| usage.lane).collect(), times }
    };
    lanes.chunks(lanes.len().div_ceil(most).max(1)).map(bar).collect()
}

/// The lanes in each of `steps` equal ranges of busy share.
pub fn lanes_by_busy_share(lanes: &[LaneUsage], steps: usize) -> Vec<Vec<LaneId>> {
    histogram(lanes.iter().map(|usage| (usage.lane, usage.times.busy_share())), steps)
}

/// The lanes in each of `steps` equal ranges of a share from 0 to 1.
pub(crate) fn histogram(shares: impl Iterator<Item = (LaneId, f64)>, steps: usize) -> Vec<Vec<LaneId>> {
    let mut ranges = vec![Vec::new(); steps];
    shares.for_each(|(lane, share)| ranges[((share * steps as f64) as usize).min(steps - 1)].push(lane));
    ranges
}
