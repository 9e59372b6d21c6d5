use std::ops::Range;

use rayon::prelude::*;

use crate::{LaneId, LayerId, Run, TimeRange};

/// What a query covers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scope {
    pub layer: LayerId,
    pub period: Period,
    pub lanes: LaneSet,
}

impl Scope {
    pub fn whole(run: &Run, layer: LayerId) -> Self {
        Self { layer, period: Period::Whole, lanes: LaneSet::all(run) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Period {
    Whole,
    /// The whole run, if it has no main phase.
    MainPhase,
    Range(TimeRange),
    /// An index in [`crate::Layer::phases`].
    Phase(usize),
}

impl Period {
    /// The time that the period lies in.
    pub fn range(self, run: &Run) -> TimeRange {
        match self {
            Self::Whole | Self::Phase(_) => run.extent,
            Self::MainPhase => run.main_phase.unwrap_or(run.extent),
            Self::Range(range) => range.clipped(run.extent),
        }
    }
}

/// Lanes, as sorted ranges of ids that do not touch. All of 100,000 lanes are one range, cheap to compare and copy.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LaneSet(Vec<Range<u32>>);

impl LaneSet {
    /// Those that are loaded.
    pub fn all(run: &Run) -> Self {
        run.loaded_lanes.clone()
    }

    /// Without the lanes that a run of `lane_count` does not have.
    pub fn below(&self, lane_count: usize) -> Self {
        let ranges = self.0.iter().map(|range| range.start..range.end.min(lane_count as u32));
        Self(ranges.filter(|range| !range.is_empty()).collect())
    }

    pub fn without(&self, other: &Self) -> Self {
        if other.is_empty() { self.clone() } else { self.iter().filter(|&lane| !other.contains(lane)).collect() }
    }

    pub fn ranges(&self) -> &[Range<u32>] {
        &self.0
    }

    pub fn len(&self) -> usize {
        self.0.iter().map(Range::len).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = LaneId> {
        self.0.iter().flat_map(Range::clone).map(LaneId)
    }

    pub fn contains(&self, lane: LaneId) -> bool {
        self.contains_any(&(lane.0..lane.0 + 1))
    }

    pub fn contains_any(&self, lanes: &Range<u32>) -> bool {
        let first = self.0.partition_point(|range| range.end <= lanes.start);
        self.0.get(first).is_some_and(|range| range.start < lanes.end)
    }

    /// Visits the lanes in parallel, in pieces of consecutive ones, and returns what each piece came to. A piece may
    /// set up large tables, so there are few of them.
    pub fn fold<T: Send>(&self, start: impl Fn() -> T + Sync, visit: impl Fn(&mut T, LaneId) + Sync) -> Vec<T> {
        let lanes: Vec<LaneId> = self.iter().collect();
        let pieces = lanes.par_chunks(lanes.len().div_ceil(4 * rayon::current_num_threads()).max(1)).map(|lanes| {
            let mut folded = start();
            lanes.iter().for_each(|&lane| visit(&mut folded, lane));
            folded
        });
        pieces.collect()
    }

    /// Takes `lanes` out if any of them is in the set, and puts them in otherwise.
    pub fn toggled(&self, lanes: Range<u32>) -> Self {
        if self.contains_any(&lanes) {
            self.iter().filter(|lane| !lanes.contains(&lane.0)).collect()
        } else {
            self.iter().chain(lanes.map(LaneId)).collect()
        }
    }
}

impl From<LaneId> for LaneSet {
    fn from(lane: LaneId) -> Self {
        Self::from(lane.0..lane.0 + 1)
    }
}

impl From<Range<u32>> for LaneSet {
    fn from(lanes: Range<u32>) -> Self {
        Self(Some(lanes).filter(|lanes| !lanes.is_empty()).into_iter().collect())
    }
}

impl FromIterator<Range<u32>> for LaneSet {
    fn from_iter<I: IntoIterator<Item = Range<u32>>>(ranges: I) -> Self {
        let mut ranges: Vec<_> = ranges.into_iter().filter(|range| !range.is_empty()).collect();
        ranges.sort_unstable_by_key(|range| range.start);
        ranges.dedup_by(|later, earlier| {
            let touches = later.start <= earlier.end;
            earlier.end = if touches { earlier.end.max(later.end) } else { earlier.end };
            touches
        });
        ranges.shrink_to_fit();
        Self(ranges)
    }
}

impl FromIterator<LaneId> for LaneSet {
    fn from_iter<I: IntoIterator<Item = LaneId>>(lanes: I) -> Self {
        lanes.into_iter().map(|lane| lane.0..lane.0 + 1).collect()
    }
}
