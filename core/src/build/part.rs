//! Loading only some lanes and some time, in memory that follows the part.
//!
//! A part has the lanes, routines, layers and extent of the whole run, and the same numbers inside it. So a parser
//! decodes everything as usual, and only stores less. [`RunBuilder::finish`](super::RunBuilder::finish) drops the data
//! of other lanes in any case, so a parser that does nothing is right, but saves no memory.
//!
//! Once its lanes are added and its main phase is marked, a parser takes [`RunBuilder::sieve`](super::RunBuilder::sieve)
//! and from that each lane's [`LaneSieve`]. It then:
//!
//! - calls `sift` on each `TrackBuilder` and `SampleTrackBuilder`, and makes its `MessageEnds` with `sifted`;
//! - gathers counter points in [`LaneSieve::points`], and collectives in a `Collectives`;
//! - stores a marker, link, loose span or bin only if [`LaneSieve::holds`] its time, and a lane's recorded totals only
//!   if [`LaneSieve::is_chosen`].
//!
//! A layer whose data may all be left out that way needs `assume_data`, if the whole run would have it.
//!
//! A parser that learns its lanes as it reads takes `early_sieve`, and from that [`Sieve::any_lane`] if even their ids are
//! known only at the end.

use std::sync::Arc;

use crate::query::LaneSet;
use crate::{LaneId, Nanos, RoutineId, TimeRange};

/// A counter's value at the start of a part, and its rate there, follow from this many points before it.
const POINTS_MARGIN: usize = 16;

/// What to load of a run.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Part {
    /// `None` for all.
    pub lanes: Option<LaneSet>,
    /// Only this share of those lanes.
    pub share: Option<Share>,
    /// Both count from [`crate::Run::origin`].
    pub from: Option<Nanos>,
    pub to: Option<Nanos>,
}

/// One of `count` equal shares, from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Share {
    pub index: u32,
    pub count: u32,
}

impl Share {
    pub fn of(self, lanes: &LaneSet) -> LaneSet {
        let [first, end] = [0, 1].map(|step| lanes.len() * (self.index + step) as usize / self.count as usize);
        lanes.iter().take(end).skip(first).collect()
    }
}

impl Part {
    /// No spans, but all else that describes the run.
    pub const OUTLINE: Self = Self { lanes: None, share: None, from: Some(Nanos::MAX), to: None };

    pub fn is_whole(&self) -> bool {
        *self == Self::default()
    }

    pub fn has_times(&self) -> bool {
        self.from.is_some() || self.to.is_some()
    }

    /// On the run's clock.
    pub fn range(&self, origin: Nanos) -> TimeRange {
        let on_clock = |time: Option<Nanos>, open_end| time.map_or(open_end, |time| time.saturating_add(origin));
        TimeRange::new(on_clock(self.from, Nanos::MIN), on_clock(self.to, Nanos::MAX))
    }

    /// The chosen ones of so many lanes.
    pub fn lanes(&self, lane_count: usize) -> LaneSet {
        let lanes = self.lanes.as_ref().map_or(LaneSet::from(0..lane_count as u32), |lanes| lanes.below(lane_count));
        self.share.map_or_else(|| lanes.clone(), |share| share.of(&lanes))
    }
}

/// Tells a parser what to keep.
#[derive(Clone, Debug)]
pub struct Sieve {
    /// `None` for all.
    pub(super) lanes: Option<LaneSet>,
    pub(super) of_chosen: LaneSieve,
}

impl Sieve {
    pub fn has_all_lanes(&self) -> bool {
        self.lanes.is_none()
    }

    pub fn has_lane(&self, lane: LaneId) -> bool {
        self.lanes.as_ref().is_none_or(|lanes| lanes.contains(lane))
    }

    /// What belongs to no lane is chosen.
    pub fn lane(&self, lane: impl Into<Option<LaneId>>) -> LaneSieve {
        let is_chosen = lane.into().is_none_or(|lane| self.has_lane(lane));
        LaneSieve { is_chosen, ..self.of_chosen.clone() }
    }

    /// Sifts by time alone.
    pub fn any_lane(&self) -> LaneSieve {
        self.of_chosen.clone()
    }
}

/// What to keep of one lane. The default keeps all.
#[derive(Clone, Debug)]
pub struct LaneSieve {
    pub(super) is_chosen: bool,
    pub(super) range: TimeRange,
    /// The routines whose spans tell where the main phase lies. They are kept wherever they are.
    pub(super) landmarks: Option<Arc<[RoutineId]>>,
}

impl Default for LaneSieve {
    fn default() -> Self {
        Self { is_chosen: true, range: Part::default().range(0), landmarks: None }
    }
}

impl LaneSieve {
    pub fn is_chosen(&self) -> bool {
        self.is_chosen
    }

    pub fn is_whole(&self) -> bool {
        self.is_chosen && self.range == Self::default().range
    }

    /// Whether something on the lane reaches into the part. A moment is [`TimeRange::at`].
    #[inline]
    pub fn holds(&self, range: TimeRange) -> bool {
        self.is_chosen && range.start <= self.range.end && range.end >= self.range.start
    }

    /// For one counter.
    pub fn points(&self) -> Excerpt<(Nanos, f64)> {
        if self.is_chosen {
            Excerpt::new(self.range, POINTS_MARGIN)
        } else {
            Excerpt::new(TimeRange::at(Nanos::MIN), 0)
        }
    }

    /// A span is kept if it begins before the second and ends at or after the first.
    pub(super) fn bounds(&self) -> (Nanos, Nanos) {
        if self.is_chosen { (self.range.start, self.range.end.saturating_add(1)) } else { (Nanos::MAX, Nanos::MIN) }
    }

    pub(super) fn is_landmark(&self, routine: RoutineId) -> bool {
        self.landmarks.iter().any(|landmarks| landmarks.contains(&routine))
    }

    /// A quick test that most other routines fail.
    pub(super) fn landmark_test(&self) -> impl Fn(RoutineId) -> bool + use<> {
        let mut is_marked = [false; 256];
        self.landmarks.iter().flat_map(|ids| ids.iter()).for_each(|id| is_marked[id.index() % 256] = true);
        move |routine| is_marked[routine.index() % 256]
    }
}

/// Of things that come in time order: those in a range, and some on either side of it. The default keeps all.
#[derive(Clone, Debug)]
pub struct Excerpt<T> {
    items: Vec<T>,
    range: TimeRange,
    margin: usize,
    /// How many of the first items lie before the range, and how many others after it.
    earlier: usize,
    later: usize,
}

impl<T> Default for Excerpt<T> {
    fn default() -> Self {
        Self::new(LaneSieve::default().range, 0)
    }
}

impl<T> Excerpt<T> {
    pub(super) fn new(range: TimeRange, margin: usize) -> Self {
        Self { items: Vec::new(), range, margin, earlier: 0, later: 0 }
    }

    #[inline]
    pub fn push(&mut self, time: Nanos, item: T) {
        self.push_noting(time, item, drop);
    }

    /// Gives `dropped` each item that is not kept.
    #[inline(always)]
    pub(super) fn push_noting(&mut self, time: Nanos, item: T, dropped: impl FnMut(T)) {
        if (self.range.start..=self.range.end).contains(&time) {
            self.items.push(item);
        } else {
            self.push_outside(time, item, dropped);
        }
    }

    #[inline(never)]
    fn push_outside(&mut self, time: Nanos, item: T, mut dropped: impl FnMut(T)) {
        if time > self.range.end {
            if self.later == self.margin {
                return dropped(item);
            }
            self.later += 1;
        } else if self.earlier == self.items.len() {
            if self.earlier > 2 * self.margin {
                self.items.drain(..self.earlier - self.margin).for_each(dropped);
            }
            self.earlier = self.items.len() + 1;
        }
        self.items.push(item);
    }

    pub(super) fn items_mut(&mut self) -> &mut Vec<T> {
        &mut self.items
    }

    pub fn finish(mut self) -> Vec<T> {
        self.items.shrink_to_fit();
        self.items
    }
}
