//! Values that the runtime reports again and again: the sizes of the heap and of the spark pools.

use std::collections::BTreeMap;

use raceway_core::build::{Excerpt, RunBuilder, Sieve};
use raceway_core::{Counter, CounterKind, FactValue, LaneId, Nanos};
use rayon::prelude::*;

use crate::sweep::Visit;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gauge {
    HeapSize,
    LiveData,
    BlocksInUse,
    Allocated,
    SparkPool,
}

impl Gauge {
    const ALL: [Self; 5] = [Self::HeapSize, Self::LiveData, Self::BlocksInUse, Self::Allocated, Self::SparkPool];
}

#[derive(Default)]
struct Series<Points> {
    points: Points,
    latest: Option<u64>,
    largest: u64,
}

/// Those of one block.
#[derive(Default)]
pub struct Readings([Series<Vec<(Nanos, f64)>>; Gauge::ALL.len()]);

impl Readings {
    pub fn add(&mut self, gauge: Gauge, time: Nanos, value: u64) {
        let series = &mut self.0[gauge as usize];
        series.points.push((time, value as f64));
        (series.latest, series.largest) = (Some(value), series.largest.max(value));
    }
}

/// Only the points of one stream come in time order.
type ByStream = BTreeMap<usize, Excerpt<(Nanos, f64)>>;

/// A series has a lane if it is that capability's, or that Eden machine's.
#[derive(Default)]
pub struct Gauges(BTreeMap<(Gauge, Option<LaneId>), Series<ByStream>>);

impl Gauges {
    pub fn add(&mut self, readings: Readings, Visit { source, block, stream, .. }: Visit, sieve: &Sieve) {
        for (gauge, later) in Gauge::ALL.into_iter().zip(readings.0).filter(|(_, later)| later.latest.is_some()) {
            let cap = if gauge >= Gauge::Allocated { block.cap } else { source.placement.machine.map(|_| 0) };
            let lane = cap.map(|cap| LaneId(source.placement.cap(cap).into()));
            let series = self.0.entry((gauge, lane)).or_default();
            let points = series.points.entry(stream).or_insert_with(|| sieve.lane(lane).points());
            later.points.into_iter().for_each(|point| points.push(point.0, point));
            (series.latest, series.largest) = (later.latest, series.largest.max(later.largest));
        }
    }

    pub fn report(&self, bytes_copied: Option<u64>, run: &mut RunBuilder) {
        let all = |gauge| self.0.iter().filter(move |((own, _), _)| *own == gauge).map(|(_, series)| series);
        let largest = |gauge| all(gauge).map(|series| series.largest).max();
        let allocated = all(Gauge::Allocated).filter_map(|series| series.latest).reduce(u64::saturating_add);
        for (key, label, bytes) in [
            ("bytes_allocated", "Allocated", allocated),
            ("bytes_copied", "Copied by collections", bytes_copied),
            ("max_heap_bytes", "Largest heap", largest(Gauge::HeapSize)),
            ("max_live_bytes", "Most live data", largest(Gauge::LiveData)),
        ] {
            bytes.into_iter().for_each(|bytes| run.fact(key, label, FactValue::Bytes(bytes)));
        }
    }

    pub fn counters(self) -> Vec<Counter> {
        let counter = |((gauge, lane), series): (_, Series<ByStream>)| {
            let (name, unit, kind) = match gauge {
                Gauge::HeapSize => ("Heap size", "bytes", CounterKind::Level),
                Gauge::LiveData => ("Live data", "bytes", CounterKind::Level),
                Gauge::BlocksInUse => ("Blocks in use", "bytes", CounterKind::Level),
                Gauge::Allocated => ("Allocated", "bytes", CounterKind::Accumulated),
                Gauge::SparkPool => ("Spark pool", "sparks", CounterKind::Level),
            };
            let mut streams = series.points.into_values().map(Excerpt::finish);
            let mut points = streams.next().unwrap_or_default();
            streams.for_each(|more| points.extend(more));
            points.sort_by_key(|&(time, _)| time);
            Counter { name: name.into(), unit: unit.into(), kind, lane, points }
        };
        self.0.into_par_iter().map(counter).collect()
    }
}
