//! Counters from heap and spark records, and from the censuses of a heap profile.

use std::collections::BTreeMap;

use raceway_core::{Counter, CounterKind, LaneId, Nanos};
use rustc_hash::FxHashMap;

use crate::layers::CostCentres;

/// A value that the runtime reports again and again. It has a capability if it is that one's, or an Eden machine's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gauge {
    HeapSize(Option<u16>),
    LiveData(Option<u16>),
    BlocksInUse(Option<u16>),
    Allocated(Option<u16>),
    SparkPool(Option<u16>),
}

pub enum CensusItem {
    Start(Nanos),
    /// With its size in bytes. Older logs have no record for the end of a census.
    Band(Band, u64),
}

pub enum Band {
    Named(String),
    /// Cost centres, innermost first.
    Stack(Vec<u32>),
}

pub fn from_gauges(gauges: &[(Gauge, Nanos, u64)]) -> impl Iterator<Item = Counter> + use<> {
    let mut series = BTreeMap::<Gauge, Vec<_>>::new();
    gauges.iter().for_each(|&(gauge, time, value)| series.entry(gauge).or_default().push((time, value as f64)));
    series.into_iter().map(|(gauge, points)| {
        let (name, unit, kind, cap) = match gauge {
            Gauge::HeapSize(cap) => ("Heap size", "bytes", CounterKind::Level, cap),
            Gauge::LiveData(cap) => ("Live data", "bytes", CounterKind::Level, cap),
            Gauge::BlocksInUse(cap) => ("Blocks in use", "bytes", CounterKind::Level, cap),
            Gauge::Allocated(cap) => ("Allocated", "bytes", CounterKind::Accumulated, cap),
            Gauge::SparkPool(cap) => ("Spark pool", "sparks", CounterKind::Level, cap),
        };
        counter(name.into(), unit, kind, cap, points)
    })
}

/// One counter for each band. It has a point in the censuses that list the band, and a zero next to each absence.
pub fn from_census(census: &[CensusItem], centres: &CostCentres, info_tables: Vec<(u64, String)>) -> Vec<Counter> {
    let info_tables: FxHashMap<_, _> = info_tables.into_iter().collect();
    let name_of = |band: &Band| match band {
        // A profile by info table names its bands by address.
        Band::Named(name) => {
            let address = name.strip_prefix("0x").and_then(|digits| u64::from_str_radix(digits, 16).ok());
            address.and_then(|address| info_tables.get(&address)).unwrap_or(name).clone()
        }
        Band::Stack(stack) if stack.is_empty() => "MAIN".into(),
        Band::Stack(stack) => stack.iter().map(|&id| centres.routine(id).name).collect::<Vec<_>>().join("/"),
    };

    let mut times = Vec::new();
    let mut bands = BTreeMap::<String, BTreeMap<usize, f64>>::new();
    for item in census {
        match (item, times.len().checked_sub(1)) {
            (CensusItem::Start(time), _) => times.push(*time),
            (CensusItem::Band(band, bytes), Some(index)) => {
                let sizes = bands.entry(name_of(band)).or_default();
                *sizes.entry(index).or_default() += *bytes as f64;
                _ = [index.saturating_sub(1), index + 1].map(|neighbour| *sizes.entry(neighbour).or_default());
            }
            (CensusItem::Band(..), None) => {}
        }
    }
    let band_counter = |(name, sizes): (String, BTreeMap<usize, f64>)| {
        let points = sizes.into_iter().filter_map(|(index, bytes)| Some((*times.get(index)?, bytes)));
        counter(format!("Heap profile: {name}"), "bytes", CounterKind::Part, None, points.collect())
    };
    bands.into_iter().map(band_counter).collect()
}

fn counter(name: String, unit: &str, kind: CounterKind, cap: Option<u16>, mut points: Vec<(Nanos, f64)>) -> Counter {
    points.sort_by_key(|&(time, _)| time);
    Counter { name, unit: unit.into(), kind, lane: cap.map(|cap| LaneId(cap.into())), points }
}
