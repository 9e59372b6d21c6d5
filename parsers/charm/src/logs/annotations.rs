//! What a log holds beside the PE's own doings: the program's marks and values, and the tracer's flushes.

use raceway_core::build::{Excerpt, LaneSieve};
use raceway_core::{Counter, CounterKind, LaneId, Marker, MarkerKind, Markers, Nanos, TimeRange};
use rustc_hash::FxHashMap;

use super::brackets::Brackets;
use super::decode::{Annotation, Gauge};
use crate::sts::Sts;

#[derive(Default)]
pub struct Annotations {
    pub sieve: LaneSieve,
    pub brackets: Brackets,
    pub flushes: Vec<TimeRange>,
    flushing_since: Option<Nanos>,
    pub flush_count: u64,
    pub markers: Markers,
    pub user_events: u64,
    gauges: FxHashMap<Gauge, Excerpt<(Nanos, f64)>>,
    /// Each phase that ended, and when.
    pub phase_ends: Vec<(i64, Nanos)>,
}

impl Annotations {
    pub fn add(&mut self, time: Nanos, annotation: &Annotation, lane: LaneId, sts: &Sts) {
        let mut mark = |kind, text: &str| {
            if self.sieve.holds(TimeRange::at(time)) {
                self.markers.push(Marker { kind, time, lane: Some(lane), text });
            }
        };
        let mut bracket = None;
        match *annotation {
            Annotation::Flush { begins: true } => {
                self.flushing_since = Some(time);
                self.flush_count += 1;
            }
            Annotation::Flush { begins: false } => {
                self.flushes.extend(self.flushing_since.take().map(|since| TimeRange::new(since, time)));
            }
            Annotation::UserEvent { id } => {
                mark(MarkerKind::Note, &sts.user_event(id));
                self.add_value(Gauge::UserEvent(id), time, 1.0);
                self.user_events += 1;
            }
            Annotation::Value { gauge, value } => self.add_value(gauge, time, value),
            Annotation::Note(ref text) => mark(MarkerKind::Note, text),
            Annotation::Bracket { id, end } => bracket = Some((TimeRange::new(time, end), id)),
            Annotation::BeginBracket { id, nested_id } => self.brackets.begin(id, nested_id, time),
            Annotation::EndBracket { id, nested_id } => bracket = self.brackets.end(id, nested_id, time),
            Annotation::BeginOrEndBracket { id, serial } => bracket = self.brackets.begin_or_end(id, serial, time),
            Annotation::EndPhase(phase) => {
                mark(MarkerKind::Bookmark, &format!("end of phase {phase}"));
                self.phase_ends.push((phase, time));
            }
        }
        bracket.into_iter().for_each(|bracket| self.brackets.add(bracket, &self.sieve));
    }

    pub fn add_value(&mut self, gauge: Gauge, time: Nanos, value: f64) {
        self.gauges.entry(gauge).or_insert_with(|| self.sieve.points()).push(time, (time, value));
    }

    /// Drops the intervals that end after `limit`. Returns how many those are.
    pub fn drop_after(&mut self, limit: Nanos) -> usize {
        self.flushes.extract_if(.., |range| range.end > limit).count() + self.brackets.drop_after(limit)
    }

    pub fn take_counters(&mut self, lane: LaneId, sts: &Sts) -> Vec<Counter> {
        let mut gauges: Vec<_> = std::mem::take(&mut self.gauges).into_iter().collect();
        gauges.sort_by_key(|&(gauge, _)| gauge);
        gauges.into_iter().map(|(gauge, points)| counter(gauge, points.finish(), lane, sts)).collect()
    }
}

fn counter(gauge: Gauge, mut points: Vec<(Nanos, f64)>, lane: LaneId, sts: &Sts) -> Counter {
    let (name, unit, kind) = match gauge {
        Gauge::Memory => ("Memory in use".into(), "bytes", CounterKind::Level),
        Gauge::UserValue => ("User value".into(), "", CounterKind::Level),
        Gauge::UserEvent(id) => (sts.user_event(id).into(), "", CounterKind::Increment),
        Gauge::Statistic(id) => (sts.statistic(id), "", CounterKind::Level),
        Gauge::Papi(index) => (sts.papi_events[index].clone(), "", CounterKind::Accumulated),
    };
    points.sort_by_key(|&(time, _)| time);
    Counter { name, unit: unit.into(), kind, lane: Some(lane), points }
}
