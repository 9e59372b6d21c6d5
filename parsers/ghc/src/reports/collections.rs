//! Garbage collections. Every capability that one stops has a span for it, and the one that leads it also describes
//! it. That one's span is the pause, as in `+RTS -s`.

use std::collections::BTreeMap;

use raceway_core::query::LaneSet;
use raceway_core::{LaneId, Nanos, Sheet, TimeRange, Value};
use rustc_hash::FxHashMap;

use crate::facts::CollectionRecord;

/// The key of the row for all generations.
const ALL: u64 = u64::MAX;

#[derive(Clone, Copy)]
struct Pause {
    log: u32,
    lane: LaneId,
    range: TimeRange,
    has_ended: bool,
    record: Option<CollectionRecord>,
}

#[derive(Default)]
pub struct CollectionsBuilder {
    /// Those of one lane are in time order.
    spans: Vec<Pause>,
    /// An index in the spans.
    latest: FxHashMap<LaneId, usize>,
}

impl CollectionsBuilder {
    pub fn start(&mut self, log: u32, lane: LaneId, time: Nanos) {
        self.latest.insert(lane, self.spans.len());
        self.spans.push(Pause { log, lane, range: TimeRange::at(time), has_ended: false, record: None });
    }

    pub fn end(&mut self, lane: LaneId, time: Nanos) {
        if let Some(span) = self.latest.get(&lane).map(|&latest| &mut self.spans[latest]).filter(|span| !span.has_ended)
        {
            (span.range.end, span.has_ended) = (time, true);
        }
    }

    pub fn describe(&mut self, lane: LaneId, record: CollectionRecord) {
        self.latest.get(&lane).into_iter().for_each(|&latest| self.spans[latest].record = Some(record));
    }

    pub fn finish(mut self) -> Collections {
        let mut lanes_of_log = BTreeMap::<u32, Vec<LaneId>>::new();
        self.latest.iter().for_each(|(&lane, &span)| lanes_of_log.entry(self.spans[span].log).or_default().push(lane));
        self.spans.retain(|span| span.has_ended);
        self.spans.sort_by_key(|span| span.range.start);
        if self.spans.iter().any(|span| span.record.is_some()) {
            self.spans.retain(|span| span.record.is_some());
        } else {
            // Before GHC 7.6 no record says who leads, so spans that overlap are one pause.
            self.spans.sort_by_key(|span| span.log);
            self.spans.dedup_by(|later, earlier| {
                let overlaps = later.log == earlier.log && later.range.start < earlier.range.end;
                earlier.range = if overlaps { earlier.range.union(later.range) } else { earlier.range };
                overlaps
            });
            self.spans.sort_by_key(|span| span.range.start);
        }
        Collections { pauses: self.spans, lanes_of_log }
    }
}

#[derive(Default)]
pub struct Collections {
    pauses: Vec<Pause>,
    lanes_of_log: BTreeMap<u32, Vec<LaneId>>,
}

impl Collections {
    /// Those of the generation `key` that begin in `range` and stop any of `lanes`.
    fn within(&self, key: u64, range: TimeRange, lanes: &LaneSet) -> impl Iterator<Item = &Pause> {
        let stopped = self.lanes_of_log.iter().filter(|(_, own)| own.iter().any(|&lane| lanes.contains(lane)));
        let logs: Vec<_> = stopped.map(|(&log, _)| log).collect();
        self.pauses.iter().filter(move |pause| {
            let is_wanted = key == ALL || pause.record.is_some_and(|record| u64::from(record.generation) == key);
            is_wanted && range.contains(pause.range.start) && logs.binary_search(&pause.log).is_ok()
        })
    }

    pub fn sheet(&self, range: TimeRange, lanes: &LaneSet) -> (Sheet, Vec<u64>) {
        let mut by_key = BTreeMap::<u64, Vec<&Pause>>::new();
        for pause in self.within(ALL, range, lanes) {
            let keys = pause.record.map(|record| record.generation.into()).into_iter().chain([ALL]);
            keys.for_each(|key| by_key.entry(key).or_default().push(pause));
        }
        let mut sheet = Sheet::new([
            ("Pauses of", "The oldest generation that was collected"),
            ("Count", "Pauses that begin in the period"),
            ("Parallel", "Those in which several threads collected"),
            ("Total", "Elapsed time, not summed over lanes"),
            ("Mean", ""),
            ("Longest", ""),
            ("Bytes copied", ""),
        ]);
        for (&key, pauses) in &by_key {
            let (lengths, count) = (|| pauses.iter().map(|pause| pause.range.duration()), pauses.len() as i64);
            let sum = |of: fn(CollectionRecord) -> u64| {
                let sum = pauses.iter().filter_map(|pause| pause.record).map(of).reduce(u64::saturating_add);
                sum.map_or(Value::Missing, Value::count)
            };
            let total = lengths().fold(0, Nanos::saturating_add);
            sheet.push([
                if key == ALL { "All collections".into() } else { format!("Generation {key} collections").into() },
                Value::Count(count),
                sum(|record| record.is_parallel.into()),
                Value::Time(total),
                Value::Time(total / count),
                Value::Time(lengths().max().unwrap_or(0)),
                sum(|record| record.copied_bytes),
            ]);
        }
        (sheet, by_key.into_keys().collect())
    }

    pub fn places(&self, key: u64, range: TimeRange, lanes: &LaneSet) -> Vec<(LaneId, TimeRange)> {
        self.within(key, range, lanes).map(|pause| (pause.lane, pause.range)).collect()
    }
}
