//! Counters over time, by bucket.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::{Buckets, LaneSet};
use crate::{Counter, CounterKind, Run, TimeRange};

/// The counters of one name, which are on different lanes or are the parts of one whole.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CounterFamily {
    pub name: String,
    pub unit: String,
    pub kind: CounterKind,
    /// Indexes in [`crate::Events::counters`].
    members: Vec<usize>,
}

/// A counter's values in one bucket. Those of a running total or of increments are rates per second.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Level {
    pub min: f64,
    pub max: f64,
    value_times_ns: f64,
    known_ns: f64,
}

impl Level {
    const UNKNOWN: Self = Self { min: f64::INFINITY, max: f64::NEG_INFINITY, value_times_ns: 0.0, known_ns: 0.0 };

    /// Over time, and over lanes.
    pub fn mean(self) -> f64 {
        if self.known_ns > 0.0 { self.value_times_ns / self.known_ns } else { self.min.midpoint(self.max) }
    }

    fn merged(self, other: Self) -> Self {
        Self {
            min: self.min.min(other.min),
            max: self.max.max(other.max),
            value_times_ns: self.value_times_ns + other.value_times_ns,
            known_ns: self.known_ns + other.known_ns,
        }
    }
}

fn whole_and_part(counter: &Counter) -> (&str, &str) {
    let split = counter.name.split_once(": ").filter(|_| counter.kind == CounterKind::Part);
    split.unwrap_or((&counter.name, ""))
}

impl CounterFamily {
    /// Wholes with their parts first, and otherwise in the order of the trace.
    pub fn all(run: &Run) -> Vec<Self> {
        let mut families = BTreeMap::new();
        for (index, counter) in run.events.counters.iter().enumerate().filter(|(_, c)| !c.points.is_empty()) {
            let (name, kind) = (whole_and_part(counter).0, counter.kind);
            let new = || Self { name: name.into(), unit: counter.unit.clone(), kind, members: Vec::new() };
            families.entry((name, kind as u8)).or_insert_with(new).members.push(index);
        }
        let mut families: Vec<_> = families.into_values().collect();
        families.sort_by_key(|family| (family.kind != CounterKind::Part, family.members[0]));
        families
    }

    pub fn is_rate(&self) -> bool {
        matches!(self.kind, CounterKind::Accumulated | CounterKind::Increment)
    }

    /// A counter of no particular lane is always in.
    pub fn members<'a>(&self, run: &'a Run, lanes: &LaneSet) -> Vec<&'a Counter> {
        let members = self.members.iter().map(|&index| &run.events.counters[index]);
        members.filter(|counter| counter.lane.is_none_or(|lane| lanes.contains(lane))).collect()
    }

    /// By bucket, over all members on `lanes`. `None` where none has a value.
    pub fn levels(&self, run: &Run, lanes: &LaneSet, buckets: Buckets) -> Vec<Option<Level>> {
        levels(&self.members(run, lanes), run.extent, buckets)
    }

    /// The `most` parts with the highest peaks, then the rest under no name, each with its mean in every bucket.
    pub fn parts<'a>(&self, run: &'a Run, most: usize, buckets: Buckets) -> Vec<(Option<&'a str>, Vec<f64>)> {
        let mut members = self.members(run, &LaneSet::all(run));
        members.sort_by_cached_key(|part| -part.points.iter().map(|point| point.1 as i64).max().unwrap_or(0));
        let mut parts: Vec<(_, Vec<f64>)> = Vec::new();
        for (rank, part) in members.into_iter().enumerate() {
            let means = levels(&[part], run.extent, buckets).into_iter().map(|level| level.map_or(0.0, Level::mean));
            match parts.get_mut(most) {
                Some((_, rest)) => rest.iter_mut().zip(means).for_each(|(sum, mean)| *sum += mean),
                None => parts.push(((rank < most).then(|| whole_and_part(part).1), means.collect())),
            }
        }
        parts
    }
}

fn levels(counters: &[&Counter], extent: TimeRange, buckets: Buckets) -> Vec<Option<Level>> {
    let (empty, view) = (|| vec![Level::UNKNOWN; buckets.count()], buckets.range());
    let pieces = counters.par_iter().with_min_len(counters.len() / 8).fold(empty, |mut levels, counter| {
        for_each_step(counter, extent, view, |range, value| {
            let range = range.clipped(view);
            let last = buckets.index_of((range.end - 1).max(range.start));
            for (bucket, level) in levels.iter_mut().enumerate().take(last + 1).skip(buckets.index_of(range.start)) {
                let known_ns = range.clipped(buckets.range_of(bucket)).duration() as f64;
                *level = level.merged(Level { min: value, max: value, value_times_ns: value * known_ns, known_ns });
            }
        });
        levels
    });
    let levels = pieces.reduce(empty, |one, other| one.into_iter().zip(other).map(|(a, b)| a.merged(b)).collect());
    levels.into_iter().map(|level| Some(level).filter(|level| level.min <= level.max)).collect()
}

/// Visits the stretches that reach into `view` over which a counter has one value.
fn for_each_step(counter: &Counter, extent: TimeRange, view: TimeRange, mut visit: impl FnMut(TimeRange, f64)) {
    let points = &counter.points;
    let mut visit = |range: TimeRange, value: f64| {
        if value.is_finite() && range.start < view.end && (range.end > view.start || range.start >= view.start) {
            visit(range, value);
        }
    };
    let first = points.partition_point(|point| point.0 < view.start).saturating_sub(1);
    // Of several points at one time, a rate takes the last of a running total and the sum of increments.
    let mut moments = points[first..].chunk_by(|one, next| one.0 == next.0).peekable();
    if counter.kind == CounterKind::Increment && first == 0 {
        let start = moments.peek().map(|&at_once| (TimeRange::new(extent.start, at_once[0].0), at_once));
        start.into_iter().for_each(|(range, at_once)| visit(range, rate(at_once.iter().map(|p| p.1).sum(), range)));
    }
    while let Some(at_once) = moments.next().filter(|at_once| at_once[0].0 < view.end) {
        let ((time, value), next) = (at_once[at_once.len() - 1], moments.peek());
        let range = TimeRange::new(time, next.map_or(extent.end, |next| next[0].0));
        match (counter.kind, next) {
            (CounterKind::Level | CounterKind::Part, _) => {
                at_once[..at_once.len() - 1].iter().for_each(|&(_, passing)| visit(TimeRange::at(time), passing));
                visit(range, value);
            }
            // A running total that falls was reset, and has no rate there.
            (CounterKind::Accumulated, Some(next)) if next[next.len() - 1].1 >= value => {
                visit(range, rate(next[next.len() - 1].1 - value, range));
            }
            (CounterKind::Increment, Some(next)) => visit(range, rate(next.iter().map(|p| p.1).sum(), range)),
            _ => {}
        }
    }
}

fn rate(change: f64, range: TimeRange) -> f64 {
    change * 1e9 / range.duration() as f64
}
