//! The fates of sparks, from each capability's running totals.

use std::collections::BTreeMap;

use raceway_core::query::LaneSet;
use raceway_core::{LaneId, Nanos, Sheet, TimeRange, Value};

use crate::facts::SparkFates;

#[derive(Default)]
pub struct Sparks(BTreeMap<LaneId, Vec<(Nanos, SparkFates)>>);

impl Sparks {
    pub fn add(&mut self, lane: LaneId, time: Nanos, fates: SparkFates) {
        self.0.entry(lane).or_default().push((time, fates));
    }

    pub fn sheet(&self, range: TimeRange, lanes: &LaneSet) -> (Sheet, Vec<u64>) {
        let mut sheet = Sheet::new([
            ("Sparks of", "A spark that is stolen is converted where it runs"),
            ("Created", "Put into the pool"),
            ("Converted", "Run in parallel, as was meant"),
            ("Overflowed", "Dropped, because the pool was full"),
            ("Duds", "Already evaluated when they were sparked"),
            ("Collected", "No longer needed at a garbage collection"),
            ("Fizzled", "Evaluated by another thread before they could run"),
        ]);
        let of_lane = |(lane, totals): (&LaneId, &Vec<(Nanos, SparkFates)>)| {
            let before = |time| {
                totals[..totals.partition_point(|total| total.0 < time)].last().map(|total| total.1).unwrap_or_default()
            };
            let (first, last) = (before(range.start), before(range.end));
            (format!("Lane {}", lane.0), std::array::from_fn(|fate| last[fate].saturating_sub(first[fate])))
        };
        let rows: Vec<(_, SparkFates)> =
            self.0.iter().filter(|(lane, _)| lanes.contains(**lane)).map(of_lane).collect();
        let all = std::array::from_fn(|fate| rows.iter().map(|row| row.1[fate]).fold(0, u64::saturating_add));
        for (name, fates) in [("All lanes".to_string(), all)].into_iter().chain(rows) {
            sheet.push([name.into()].into_iter().chain(fates.map(Value::count)));
        }
        let keys = vec![0; sheet.row_count()];
        (sheet, keys)
    }
}
