use std::ops::Range;

use super::{Column, ColumnBuilder};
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

#[derive(Debug, Default)]
pub struct SeriesBuilder {
    first_bins: ColumnBuilder,
    values: ColumnBuilder,
    value: i64,
    end: i64,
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

    #[inline]
    fn change(&mut self, bin: i64, value: i64) {
        if value != self.value {
            self.first_bins.push(bin);
            self.values.push(value);
            self.value = value;
        }
    }

    pub fn finish(mut self) -> Series {
        self.change(self.end, 0);
        Series { first_bins: self.first_bins.finish(), values: self.values.finish() }
    }
}
