//! The intervals that a program marks itself. They can overlap entry methods and each other.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::Mutex;

use raceway_core::build::{LaneSieve, LayerBuilder, TrackBuilder};
use raceway_core::store::{LooseSpan, LooseSpansBuilder};
use raceway_core::{Class, LaneId, Nanos, Routine, RoutineId, TimeRange};
use rustc_hash::FxHashMap;

use super::layers::lock;
use crate::sts::Sts;

/// With its id.
type Bracket = (TimeRange, i64);

#[derive(Default)]
pub struct Brackets {
    /// By the type of the record that began it, its id, and what pairs its two records.
    open: FxHashMap<[i64; 3], Nanos>,
    closed: Vec<Bracket>,
    /// Also of those outside the part to load.
    ids: BTreeSet<i64>,
}

impl Brackets {
    pub fn begin(&mut self, id: i64, nested_id: i64, time: Nanos) {
        self.open.insert([98, id, nested_id], time);
    }

    pub fn end(&mut self, id: i64, nested_id: i64, time: Nanos) -> Option<Bracket> {
        self.open.remove(&[98, id, nested_id]).map(|start| (TimeRange::new(start, time), id))
    }

    /// Two records with one serial number, written when the interval is over.
    pub fn begin_or_end(&mut self, id: i64, serial: i64, time: Nanos) -> Option<Bracket> {
        let start = self.open.remove(&[100, id, serial]);
        self.open.extend(start.is_none().then_some(([100, id, serial], time)));
        Some((TimeRange::new(start?, time), id))
    }

    pub fn add(&mut self, (range, id): Bracket, sieve: &LaneSieve) {
        self.ids.insert(id);
        self.closed.extend(sieve.holds(range).then_some((range, id)));
    }

    pub fn drop_after(&mut self, limit: Nanos) -> usize {
        self.closed.extract_if(.., |(range, _)| range.end > limit).count()
    }

    /// Intervals that nest can be drawn. Others only have totals.
    pub fn add_to(mut self, layer: &Mutex<LayerBuilder>, lane: LaneId, track: &mut TrackBuilder, sts: &Sts) {
        self.closed.sort_by_key(|&(range, _)| (range.start, Reverse(range.end)));
        let routine = |&id: &i64| {
            let mut layer = lock(layer);
            layer.assume_data();
            (id, layer.intern(Routine::new(sts.user_event(id), "User", Class::Useful)))
        };
        let routines: FxHashMap<_, _> = self.ids.iter().map(routine).collect();
        let (mut loose, mut nests) = (LooseSpansBuilder::default(), true);
        let mut open_until = Vec::new();
        for (range, id) in self.closed {
            let routine = routines[&id];
            while let Some(end) = open_until.pop_if(|end| *end <= range.start) {
                track.leave_to(end, open_until.len());
            }
            nests &= open_until.last().is_none_or(|&end| range.end <= end);
            open_until.push(range.end);
            track.enter(range.start, routine);
            loose.push(LooseSpan { range, thread: 0, routine, parent: RoutineId::GAP, outermost: true, is_call: true });
        }
        open_until.iter().enumerate().rev().for_each(|(depth, &end)| track.leave_to(end, depth));
        let (track, loose) = (track.finish(), loose.finish());
        if nests { lock(layer).set_track(lane, track) } else { lock(layer).set_loose_spans(lane, loose) }
    }
}
