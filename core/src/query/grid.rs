//! Adds up intervals per bucket at a cost that follows their number, not their length.
//!
//! An interval is two steps: its slot's level rises at the start and falls at the end. A step touches only the bucket
//! that it lies in. One pass at the end carries the levels through the buckets.

use super::Buckets;
use crate::{Nanos, TimeRange};

#[derive(Clone, Copy, Debug, Default)]
struct Cell {
    /// The sum of the bucket's steps.
    rise: f64,
    /// What they add to the bucket's own time.
    time_ns: f64,
}

#[derive(Debug)]
pub(super) struct Grid {
    pub buckets: Buckets,
    slots: usize,
    /// Bucket by bucket, with a spare one for steps at the very end.
    cells: Vec<Cell>,
    /// Beside `cells`: the intervals that lie within one bucket, whose steps would cancel.
    inner_ns: Vec<Nanos>,
}

impl Grid {
    pub fn new(buckets: Buckets, slots: usize) -> Self {
        let len = (buckets.count() + 1) * slots;
        Self { buckets, slots, cells: vec![Cell::default(); len], inner_ns: vec![0; len] }
    }

    #[inline]
    pub fn step(&mut self, time: Nanos, slot: usize, rise: f64) {
        let bucket = self.buckets.index_of(time);
        self.add_steps(bucket, slot, rise, rise * (self.buckets.start_of(bucket + 1) - time) as f64);
    }

    #[inline]
    pub fn add_steps(&mut self, bucket: usize, slot: usize, rise: f64, time_ns: f64) {
        let cell = &mut self.cells[bucket * self.slots + slot];
        cell.rise += rise;
        cell.time_ns += time_ns;
    }

    #[inline]
    pub fn interval(&mut self, range: TimeRange, slot: usize, level: f64) {
        self.step(range.start, slot, level);
        self.step(range.end, slot, -level);
    }

    /// Adds intervals that follow each other from `since`, each as its end and its slot. It is one addition for most.
    #[inline]
    pub fn chain(&mut self, mut since: Nanos, intervals: impl Iterator<Item = (Nanos, usize)>) {
        let bucket = self.buckets.index_of(since);
        let (mut row, mut bucket_end) = (bucket * self.slots, self.buckets.start_of(bucket + 1));
        for (end, slot) in intervals {
            if end < bucket_end {
                self.inner_ns[row + slot] = self.inner_ns[row + slot].wrapping_add(end - since);
            } else {
                self.interval(TimeRange { start: since, end }, slot, 1.0);
                let bucket = self.buckets.index_of(end);
                (row, bucket_end) = (bucket * self.slots, self.buckets.start_of(bucket + 1));
            }
            since = end;
        }
    }

    pub fn merged(mut self, other: Self) -> Self {
        self.inner_ns.iter_mut().zip(other.inner_ns).for_each(|(own, other)| *own = own.wrapping_add(other));
        for (cell, other) in self.cells.iter_mut().zip(other.cells) {
            cell.rise += other.rise;
            cell.time_ns += other.time_ns;
        }
        self
    }

    pub fn finish(self) -> BucketTimes {
        let width = self.buckets.width_ns() as f64;
        let mut levels = vec![0.0; self.slots];
        let mut times = Vec::with_capacity(self.buckets.count() * self.slots);
        let rows = self.cells.chunks_exact(self.slots).zip(self.inner_ns.chunks_exact(self.slots));
        for (cells, inner_ns) in rows.take(self.buckets.count()) {
            times.extend(cells.iter().zip(inner_ns).zip(&mut levels).map(|((cell, &inner_ns), level)| {
                let time = *level * width + cell.time_ns + inner_ns as f64;
                *level += cell.rise;
                // Bins leave rounding errors, and can give their routines more than all the time.
                if time < 0.5 { 0.0 } else { time }
            }));
        }
        BucketTimes { buckets: self.buckets, slots: self.slots, times }
    }
}

/// Nanoseconds per bucket and slot, summed over lanes.
#[derive(Clone, Debug, PartialEq)]
pub struct BucketTimes {
    pub buckets: Buckets,
    slots: usize,
    times: Vec<f64>,
}

impl BucketTimes {
    /// Each bucket's times by slot.
    pub fn iter(&self) -> impl Iterator<Item = &[f64]> {
        self.times.chunks_exact(self.slots)
    }
}
