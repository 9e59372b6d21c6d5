use crate::{Nanos, TimeRange};

/// Equal intervals whose width is a power of two and divides their start. Panning then never moves their edges.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Buckets {
    start: Nanos,
    shift: u32,
    count: usize,
}

impl Buckets {
    /// The narrowest buckets that are at least `least_ns` wide, enough of them to cover `range`.
    pub fn covering(range: TimeRange, least_ns: Nanos) -> Self {
        let shift = (least_ns.max(1) as u64).next_power_of_two().trailing_zeros();
        let (first, last) = (range.start >> shift, (range.end - 1).max(range.start) >> shift);
        Self { start: first << shift, shift, count: (last - first + 1) as usize }
    }

    pub fn count(self) -> usize {
        self.count
    }

    pub fn width_ns(self) -> Nanos {
        1 << self.shift
    }

    pub fn range(self) -> TimeRange {
        TimeRange::new(self.start, self.start_of(self.count))
    }

    pub fn range_of(self, bucket: usize) -> TimeRange {
        TimeRange::new(self.start_of(bucket), self.start_of(bucket + 1))
    }

    pub fn holding(self, time: Nanos) -> Option<usize> {
        self.range().contains(time).then(|| self.index_of(time))
    }

    #[inline]
    pub(super) fn start_of(self, bucket: usize) -> Nanos {
        self.start + ((bucket as Nanos) << self.shift)
    }

    /// For a time from the start of the first bucket on.
    #[inline]
    pub(super) fn index_of(self, time: Nanos) -> usize {
        ((time - self.start) >> self.shift) as usize
    }
}
