//! The bars of a histogram of call lengths.

use std::ops::Range;

use raceway_core::Nanos;
use raceway_core::query::Calls;

const MOST_BARS: i64 = 48;

/// Ranges of whole nanoseconds that follow each other, and hold every length of some calls.
#[derive(Clone, Debug, PartialEq)]
pub struct LengthBins {
    edges: Vec<Nanos>,
}

impl LengthBins {
    /// `None` if there are no calls.
    pub fn new<'a>(calls: impl Iterator<Item = &'a Calls> + Clone, is_logarithmic: bool) -> Option<Self> {
        let least = calls.clone().filter_map(|calls| calls.lengths.first()).min().copied()?;
        let end = calls.filter_map(|calls| calls.lengths.last()).max()? + 1;
        let inner = (1..MOST_BARS).map(|step| {
            let part = step as f64 / MOST_BARS as f64;
            let low = least.max(1) as f64;
            if is_logarithmic {
                low * (end as f64 / low).powf(part)
            } else {
                least as f64 + part * (end - least) as f64
            }
        });
        let mut edges: Vec<_> = [least].into_iter().chain(inner.map(|ns| (ns as Nanos).clamp(least, end))).collect();
        edges.push(end);
        edges.dedup();
        Some(Self { edges })
    }

    pub fn count(&self) -> usize {
        self.edges.len() - 1
    }

    pub fn edge(&self, index: usize) -> Nanos {
        self.edges[index]
    }

    pub fn lengths(&self, bin: usize) -> Range<Nanos> {
        self.edges[bin]..self.edges[bin + 1]
    }

    /// In bins from the first edge.
    pub fn position_of(&self, length: Nanos) -> f64 {
        let bin = self.edges.partition_point(|&edge| edge <= length).clamp(1, self.count()) - 1;
        let Range { start, end } = self.lengths(bin);
        bin as f64 + ((length - start) as f64 + 0.5) / (end - start) as f64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_call_is_in_one_bin() {
        for lengths in [vec![0], vec![5, 5], vec![0, 1, 3, 1000, 1_000_000], vec![(1 << 60) + 1, (1 << 60) + 99]] {
            let calls = Calls { lengths, ..Calls::default() };
            for is_logarithmic in [false, true] {
                let bins = LengthBins::new([&calls].into_iter(), is_logarithmic).unwrap();
                let counted: usize = (0..bins.count()).map(|bin| calls.count_in(bins.lengths(bin))).sum();
                assert_eq!(counted, calls.lengths.len());
                assert!(calls.lengths.iter().all(|&ns| bins.lengths(bins.position_of(ns) as usize).contains(&ns)));
            }
        }
        let calls = Calls { lengths: vec![100, 999_999], ..Calls::default() };
        let middle = |is_logarithmic| LengthBins::new([&calls].into_iter(), is_logarithmic).unwrap().edge(24);
        assert_eq!([false, true].map(middle), [500_050, 10_000]);
    }
}
