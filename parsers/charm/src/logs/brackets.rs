//! The intervals that a program marks itself. They can overlap entry methods and each other.

use std::cmp::Reverse;

use raceway_core::build::{LayerBuilder, TrackBuilder};
use raceway_core::store::{LooseSpan, LooseSpansBuilder};
use raceway_core::{Class, LaneId, Nanos, Routine, RoutineId, TimeRange};
use rustc_hash::FxHashMap;

use crate::sts::Sts;

#[derive(Default)]
pub struct Brackets {
    /// By the type of the record that began it, its id, and what pairs its two records.
    open: FxHashMap<[i64; 3], Nanos>,
    closed: Vec<(TimeRange, i64)>,
}

impl Brackets {
    pub fn begin(&mut self, id: i64, nested_id: i64, time: Nanos) {
        self.open.insert([98, id, nested_id], time);
    }

    pub fn end(&mut self, id: i64, nested_id: i64, time: Nanos) {
        self.closed.extend(self.open.remove(&[98, id, nested_id]).map(|start| (TimeRange::new(start, time), id)));
    }

    /// Two records with one serial number, written when the interval is over.
    pub fn begin_or_end(&mut self, id: i64, serial: i64, time: Nanos) {
        match self.open.remove(&[100, id, serial]) {
            Some(start) => self.add(id, TimeRange::new(start, time)),
            None => _ = self.open.insert([100, id, serial], time),
        }
    }

    pub fn add(&mut self, id: i64, range: TimeRange) {
        self.closed.push((range, id));
    }

    /// Intervals that nest can be drawn. Others only have totals.
    pub fn add_to(mut self, layer: &mut LayerBuilder, lane: LaneId, sts: &Sts) {
        self.closed.sort_by_key(|&(range, _)| (range.start, Reverse(range.end)));
        let mut routines = FxHashMap::default();
        let (mut track, mut loose, mut nests) = (TrackBuilder::default(), LooseSpansBuilder::default(), true);
        let mut open_until = Vec::new();
        for (range, id) in self.closed {
            let routine = *routines
                .entry(id)
                .or_insert_with(|| layer.intern(Routine::new(sts.user_event(id), "User", Class::Useful)));
            while let Some(end) = open_until.pop_if(|end| *end <= range.start) {
                track.leave_to(end, open_until.len());
            }
            nests &= open_until.last().is_none_or(|&end| range.end <= end);
            open_until.push(range.end);
            track.enter(range.start, routine);
            loose.push(LooseSpan { range, thread: 0, routine, parent: RoutineId::GAP, outermost: true, is_call: true });
        }
        open_until.iter().enumerate().rev().for_each(|(depth, &end)| track.leave_to(end, depth));
        if nests { layer.set_track(lane, track.finish()) } else { layer.set_loose_spans(lane, loose.finish()) }
    }
}
