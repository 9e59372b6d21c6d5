use std::ops::Range;

use super::{BLOCK_LEN, Column};
use crate::{Nanos, RoutineId, TimeRange};

/// One lane's time in equal intervals from time 0. What no routine takes of a bin is the layer's gap.
#[derive(Debug)]
pub struct Bins {
    pub width_ns: Nanos,
    pub count: i64,
    pub routines: Vec<BinnedRoutine>,
}

#[derive(Debug)]
pub struct BinnedRoutine {
    pub routine: RoutineId,
    /// What 1 in `time` stands for.
    pub unit_ns: f64,
    pub time: Series,
    pub calls: Series,
}

impl Bins {
    pub fn extent(&self) -> TimeRange {
        TimeRange::new(0, self.width_ns * self.count)
    }

    /// Visits the stretches of `range` in which a series has one value other than zero.
    #[inline]
    pub(crate) fn for_each_stretch(&self, series: &Series, range: TimeRange, mut visit: impl FnMut(TimeRange, i64)) {
        let bins = range.start.div_euclid(self.width_ns)..range.end.div_euclid(self.width_ns) + 1;
        series.for_each_run(bins, |run, value| {
            visit(TimeRange::new(run.start * self.width_ns, run.end * self.width_ns).clipped(range), value);
        });
    }
}

/// A value per bin, stored where it changes.
#[derive(Debug, Default)]
pub struct Series {
    first_bins: Column,
    /// The last is zero.
    values: Column,
}

impl Series {
    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// The first bin that is not zero.
    pub fn first_bin(&self) -> Option<i64> {
        (!self.is_empty()).then(|| self.first_bins.get(0))
    }

    /// The same in `bins`, and zero elsewhere.
    pub fn within(&self, bins: Range<i64>) -> Self {
        let mut part = SeriesBuilder::default();
        self.for_each_run(bins.clone(), |run, value| part.set(run.start.max(bins.start)..run.end.min(bins.end), value));
        part.finish()
    }

    /// Visits the runs of one value other than zero that reach into `bins`.
    #[inline]
    fn for_each_run(&self, bins: Range<i64>, mut visit: impl FnMut(Range<i64>, i64)) {
        let first = self.first_bins.first_at_least(bins.start + 1).saturating_sub(1);
        let end = (self.first_bins.first_at_least(bins.end) + 1).min(self.values.len());
        let (mut start, mut value) = (0, 0);
        Column::scan([&self.first_bins, &self.values], first..end, |[first_bins, values]| {
            for (&next_start, &next_value) in first_bins.iter().zip(values) {
                if value != 0 {
                    visit(start..next_start, value);
                }
                (start, value) = (next_start, next_value);
            }
        });
    }
}

#[derive(Debug)]
pub struct SeriesBuilder {
    series: Series,
    first_bins: [i64; BLOCK_LEN],
    values: [i64; BLOCK_LEN],
    pending: usize,
    value: i64,
    end: i64,
}

impl Default for SeriesBuilder {
    fn default() -> Self {
        let block = [0; BLOCK_LEN];
        Self { series: Series::default(), first_bins: block, values: block, pending: 0, value: 0, end: 0 }
    }
}

impl SeriesBuilder {
    /// Gives `value` to `bins`, which follow those given before. Bins that are passed over hold zero.
    #[inline(always)]
    pub fn set(&mut self, bins: Range<i64>, value: i64) {
        if bins.is_empty() {
            return;
        }
        if bins.start > self.end {
            self.change(self.end, 0);
        }
        self.change(bins.start, value);
        self.end = bins.end;
    }

    /// Sets each value from its bound to the next, with bin 0 at `origin`. Bounds rise, and neighbouring values differ.
    pub fn set_runs(&mut self, bounds: &[i64], origin: i64, values: &[i64]) {
        let (Some(&first), Some(&last)) = (values.first(), values.last()) else { return };
        self.set(bounds[0] - origin..bounds[1] - origin, first);
        let mut done = 1;
        while done < values.len() {
            let count = (BLOCK_LEN - self.pending).min(values.len() - done);
            let places = self.first_bins[self.pending..][..count].iter_mut();
            places.zip(&bounds[done..]).for_each(|(place, bound)| *place = bound - origin);
            self.values[self.pending..][..count].copy_from_slice(&values[done..][..count]);
            self.keep(count);
            done += count;
        }
        (self.value, self.end) = (last, bounds[values.len()] - origin);
    }

    /// Whether the value differs is as good as random, so there is no branch on that.
    #[inline(always)]
    fn change(&mut self, bin: i64, value: i64) {
        let slot = self.pending % BLOCK_LEN;
        (self.first_bins[slot], self.values[slot]) = (bin, value);
        let differs = std::mem::replace(&mut self.value, value) != value;
        self.keep(differs.into());
    }

    #[inline(always)]
    fn keep(&mut self, count: usize) {
        self.pending += count;
        if self.pending == BLOCK_LEN {
            self.seal_block();
        }
    }

    #[inline(never)]
    fn seal_block(&mut self) {
        let (first_bins, values) = (&self.first_bins[..self.pending], &self.values[..self.pending]);
        self.series.first_bins.push_block_between(first_bins, first_bins[0], first_bins[self.pending - 1]);
        // Most blocks have a zero, and this bound on the rest is much quicker to find than the greatest.
        match values.iter().fold(0, |bits, value| bits | value) {
            bits @ 0.. => self.series.values.push_block_between(values, 0, bits),
            _ => self.series.values.push_block(values),
        }
        self.pending = 0;
    }

    /// After this it is ready for another series.
    pub fn finish(&mut self) -> Series {
        self.change(self.end, 0);
        if self.pending > 0 {
            self.seal_block();
        }
        self.end = 0;
        self.series.first_bins.shrink_to_fit();
        self.series.values.shrink_to_fit();
        std::mem::take(&mut self.series)
    }
}
