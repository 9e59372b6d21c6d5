//! The zoom index: time per pixel and category, at a cost that follows the pixels.
//!
//! The caller sorts a layer's routines into a few categories, such as their colours. For a lane with far more edges
//! than buckets, the index keeps running sums per category at checkpoints. All edges between two checkpoints in one
//! bucket are then added in one step, and only those around a bucket's ends are scanned. The result is exact.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

use super::grid::Grid;
use super::{BucketTimes, Buckets};
use crate::store::{BLOCK_LEN, Bins, Edge, Track};
use crate::{Grain, LaneId, Layer, LayerId, Nanos, RoutineId, Run, TimeRange};

/// Checkpoints are a block apart for this many slots, which makes them cost under a byte an edge.
const SLOTS_PER_BLOCK: usize = 12;

#[derive(Debug)]
pub struct ZoomIndex {
    run: Arc<Run>,
    layer: LayerId,
    categories: Categories,
    /// By lane, and made when a lane is first seen crowded.
    innermost: Vec<OnceLock<Checkpoints>>,
    by_depth: Vec<OnceLock<Checkpoints>>,
}

#[derive(Debug)]
struct Categories {
    of_routine: Vec<u8>,
    count: usize,
}

impl Categories {
    #[inline]
    fn of(&self, routine: RoutineId) -> usize {
        self.of_routine[routine.index()].into()
    }
}

impl ZoomIndex {
    /// `category_of` has an entry for each routine of the layer, counting from 0.
    pub fn new(run: Arc<Run>, layer: LayerId, category_of: Vec<u8>) -> Self {
        assert_eq!(category_of.len(), run.layer(layer).routines.len());
        let count = category_of.iter().max().map_or(1, |&last| usize::from(last) + 1);
        let [innermost, by_depth] = [(); 2].map(|()| run.lanes.iter().map(|_| OnceLock::new()).collect());
        Self { run, layer, categories: Categories { of_routine: category_of, count }, innermost, by_depth }
    }

    pub fn run(&self) -> &Run {
        &self.run
    }

    pub fn layer(&self) -> &Layer {
        self.run.layer(self.layer)
    }

    pub fn category_of(&self, routine: RoutineId) -> usize {
        self.categories.of(routine)
    }

    pub fn category_count(&self) -> usize {
        self.categories.count
    }

    /// How long each category was innermost on these lanes. Gaps and unrecorded time are included.
    pub fn innermost(&self, lanes: &[LaneId], buckets: Buckets) -> BucketTimes {
        let empty = || Grid::new(buckets, self.categories.count);
        // A grid costs about as much as scanning a small lane, so each serves many of them.
        let piece_len = lanes.len().div_ceil(2 * rayon::current_num_threads()).max(4);
        let pieces = lanes.par_chunks(piece_len).map(|lanes| {
            let mut grid = empty();
            lanes.iter().for_each(|&lane| self.add_lane(&mut grid, lane));
            grid
        });
        pieces.reduce_with(Grid::merged).unwrap_or_else(empty).finish()
    }

    /// How long each category was at each of `depths` on a lane's stack. The slots go depth by depth.
    pub fn by_depth(&self, lane: LaneId, depths: Range<u32>, buckets: Buckets) -> BucketTimes {
        let shown = depths.start as usize * self.categories.count..depths.end as usize * self.categories.count;
        let mut grid = Grid::new(buckets, shown.len());
        if let Some(track) = self.layer().track(lane) {
            let source = Source { track, slotting: ByDepth(&self.categories), shown };
            source.add_to(&mut grid, buckets.range().clipped(self.run.extent), &self.by_depth[lane.index()]);
        }
        grid.finish()
    }

    fn add_lane(&self, grid: &mut Grid, lane: LaneId) {
        let range = self.run.extent.clipped(grid.buckets.range());
        let mut start = range.start;
        for unrecorded in self.run.lane(lane).unrecorded_in(range) {
            self.add_recorded(grid, lane, TimeRange::new(start, unrecorded.start));
            grid.interval(unrecorded, self.categories.of(RoutineId::UNRECORDED), 1.0);
            start = unrecorded.end;
        }
        self.add_recorded(grid, lane, TimeRange::new(start, range.end));
    }

    fn add_recorded(&self, grid: &mut Grid, lane: LaneId, range: TimeRange) {
        match self.layer().grain(lane) {
            Grain::Spans(track) => {
                let source = Source { track, slotting: Innermost(&self.categories), shown: 0..self.categories.count };
                source.add_to(grid, range, &self.innermost[lane.index()]);
            }
            Grain::Bins(bins) => self.add_bins(grid, bins, range),
            Grain::LooseSpans(_) | Grain::Nothing => grid.interval(range, self.categories.of(RoutineId::GAP), 1.0),
        }
    }

    fn add_bins(&self, grid: &mut Grid, bins: &Bins, range: TimeRange) {
        let gap = self.categories.of(RoutineId::GAP);
        grid.interval(range, gap, 1.0);
        for binned in &bins.routines {
            let (slot, share_per_unit) = (self.categories.of(binned.routine), binned.unit_ns / bins.width_ns as f64);
            // Where bins are narrower than buckets, most lie within one, and their sum is added once.
            let (mut bucket, mut sum) = (0, 0.0);
            let mut bucket_end = grid.buckets.start_of(1);
            let flush = |grid: &mut Grid, bucket, time_ns: f64| {
                grid.add_steps(bucket, slot, 0.0, time_ns);
                grid.add_steps(bucket, gap, 0.0, -time_ns);
            };
            bins.for_each_stretch(&binned.time, range, |stretch, value| {
                let share = value as f64 * share_per_unit;
                if stretch.end <= bucket_end {
                    sum += share * stretch.duration() as f64;
                    return;
                }
                flush(grid, bucket, std::mem::take(&mut sum));
                grid.interval(stretch, slot, share);
                grid.interval(stretch, gap, -share);
                bucket = grid.buckets.index_of(stretch.end);
                bucket_end = grid.buckets.start_of(bucket + 1);
            });
            flush(grid, bucket, sum);
        }
    }
}

/// Which slots a track's spans fill.
trait Slotting: Sized {
    fn slot_count(&self, track: &Track) -> usize;

    /// Calls `step` with each slot whose level an edge changes, and by how much.
    fn steps(&self, edge: Edge, step: impl FnMut(usize, i64));

    /// Adds the steps of some edges.
    fn scan(source: &Source<Self>, grid: &mut Grid, edges: Range<usize>) {
        let steps = |edge: Edge| source.slotting.steps(edge, |slot, rise| source.step(grid, edge.time, slot, rise));
        source.track.replay(edges, steps);
    }

    /// The slots that are filled just before an edge.
    fn filled_before(&self, track: &Track, edge: usize) -> impl IntoIterator<Item = usize>;
}

struct Innermost<'a>(&'a Categories);

impl Slotting for Innermost<'_> {
    fn slot_count(&self, _: &Track) -> usize {
        self.0.count
    }

    #[inline]
    fn steps(&self, edge: Edge, mut step: impl FnMut(usize, i64)) {
        step(self.0.of(edge.top_before), -1);
        step(self.0.of(edge.code.top()), 1);
    }

    /// Each step up and the next step down are an interval.
    fn scan(&Source { track, ref slotting, .. }: &Source<Self>, grid: &mut Grid, edges: Range<usize>) {
        if edges.is_empty() {
            return;
        }
        let (mut since, mut slot) = (track.time(edges.start), slotting.0.of(track.top_before(edges.start)));
        grid.step(since, slot, -1.0);
        track.edges.scan(edges, |times, codes| {
            let slots = codes.iter().map(|code| std::mem::replace(&mut slot, slotting.0.of(code.top())));
            grid.chain(std::mem::replace(&mut since, times[times.len() - 1]), times.iter().copied().zip(slots));
        });
        grid.step(since, slot, 1.0);
    }

    fn filled_before(&self, track: &Track, edge: usize) -> impl IntoIterator<Item = usize> {
        [self.0.of(track.top_before(edge))]
    }
}

struct ByDepth<'a>(&'a Categories);

impl Slotting for ByDepth<'_> {
    fn slot_count(&self, track: &Track) -> usize {
        track.max_depth() as usize * self.0.count
    }

    #[inline]
    fn steps(&self, edge: Edge, mut step: impl FnMut(usize, i64)) {
        let enters = edge.code.enters();
        let routine = std::hint::select_unpredictable(enters, edge.code.top(), edge.top_before);
        let depth = edge.depth_before - u32::from(!enters);
        step(depth as usize * self.0.count + self.0.of(routine), i64::from(enters) * 2 - 1);
    }

    fn filled_before(&self, track: &Track, edge: usize) -> impl IntoIterator<Item = usize> {
        let open = track.open_before(edge, 0).into_iter().enumerate();
        open.map(|(depth, enter)| depth * self.0.count + self.0.of(track.code(enter).top()))
    }
}

/// The steps of one slot over many edges. Both sums wrap; the differences that are used do not.
#[derive(Clone, Copy, Debug, Default)]
struct StepSums {
    rise: i64,
    rise_times_time: Nanos,
}

/// Before every `stride`-th edge, the sums of all slots so far.
#[derive(Debug)]
struct Checkpoints(Vec<StepSums>);

struct Source<'a, S> {
    track: &'a Track,
    slotting: S,
    /// The slots that the grid has room for.
    shown: Range<usize>,
}

impl<S: Slotting> Source<'_, S> {
    fn add_to(&self, grid: &mut Grid, range: TimeRange, checkpoints: &OnceLock<Checkpoints>) {
        if range.is_empty() {
            return;
        }
        let edges = self.track.first_edge_from(range.start)..self.track.first_edge_from(range.end);
        for (edge, time, rise) in [(edges.start, range.start, 1), (edges.end, range.end, -1)] {
            for slot in self.slotting.filled_before(self.track, edge) {
                self.step(grid, time, slot, rise);
            }
        }
        let buckets = grid.buckets.index_of(range.end) - grid.buckets.index_of(range.start) + 1;
        if edges.len() > 2 * buckets * self.stride() {
            self.leap(grid, edges, checkpoints.get_or_init(|| self.checkpoints()));
        } else {
            S::scan(self, grid, edges);
        }
    }

    fn stride(&self) -> usize {
        (self.slotting.slot_count(self.track) / SLOTS_PER_BLOCK).max(1) * BLOCK_LEN
    }

    #[inline]
    fn step(&self, grid: &mut Grid, time: Nanos, slot: usize, rise: i64) {
        if self.shown.contains(&slot) {
            grid.step(time, slot - self.shown.start, rise as f64);
        }
    }

    fn leap(&self, grid: &mut Grid, edges: Range<usize>, checkpoints: &Checkpoints) {
        let (stride, slots) = (self.stride(), self.slotting.slot_count(self.track));
        let sums_before = |edge: usize| &checkpoints.0[edge / stride * slots..][self.shown.clone()];
        let mut edge = edges.start;
        while edge < edges.end {
            let checkpoint = (edge + 1).next_multiple_of(stride).min(edges.end);
            S::scan(self, grid, edge..checkpoint);
            edge = checkpoint;
            if edge == edges.end {
                break;
            }
            let bucket = grid.buckets.index_of(self.track.time(edge));
            let bucket_end = grid.buckets.start_of(bucket + 1);
            let last_in_bucket = self.track.first_edge_from(bucket_end).min(edges.end) / stride * stride;
            for (slot, (before, after)) in sums_before(edge).iter().zip(sums_before(last_in_bucket)).enumerate() {
                let rise = after.rise - before.rise;
                let rise_times_time = after.rise_times_time.wrapping_sub(before.rise_times_time);
                let time_ns = rise.wrapping_mul(bucket_end).wrapping_sub(rise_times_time);
                grid.add_steps(bucket, slot, rise as f64, time_ns as f64);
            }
            edge = last_in_bucket;
        }
    }

    fn checkpoints(&self) -> Checkpoints {
        let stride = self.stride();
        let mut sums = vec![StepSums::default(); self.slotting.slot_count(self.track)];
        let whole_strides = self.track.edge_count() / stride;
        let mut checkpoints = Vec::with_capacity((whole_strides + 1) * sums.len());
        checkpoints.extend_from_slice(&sums);
        for first in (0..whole_strides).map(|index| index * stride) {
            self.track.replay(first..first + stride, |edge| {
                self.slotting.steps(edge, |slot, rise| {
                    sums[slot].rise += rise;
                    sums[slot].rise_times_time = sums[slot].rise_times_time.wrapping_add(rise * edge.time);
                });
            });
            checkpoints.extend_from_slice(&sums);
        }
        Checkpoints(checkpoints)
    }
}
