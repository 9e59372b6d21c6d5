//! Follows a capability's records from block to block.
//!
//! A run span lasts from "run" to the next "stop". A collection lasts from its start to its end, or to the next "run".
//! A span that never ends adds no time. Collecting comes first where the two overlap.

use std::ops::Range;

use raceway_core::build::{LaneSieve, TrackBuilder};
use raceway_core::store::Track;
use raceway_core::{Nanos, RoutineId, TIME_LIMIT, TimeRange};

use crate::brackets::Bracket;
use crate::interleave::Timed;
use crate::layers::GcPhases;
use crate::schedule::{Activity, Schedule, Slice, SlicesBuilder, SpanSum};
use crate::source::Placement;

/// A record that changes what a capability is doing.
#[derive(Clone, Copy, Debug)]
pub enum Action {
    Run(u32),
    Stop,
    GcStart,
    GcEnd,
    GcWork,
    GcIdle,
    GcDone,
    ReceiveStart,
    ReceiveEnd,
    /// Nothing changes, but the brackets that follow need a time to count from.
    Tick,
}

#[derive(Clone, Copy, Debug)]
pub struct Change {
    pub time: Nanos,
    pub action: Action,
    /// The brackets from this one until the next change's count from its time.
    pub first_bracket: u32,
}

/// What a capability did in one block, in time order.
#[derive(Default)]
pub struct Doings {
    pub changes: Vec<Change>,
    pub brackets: Vec<Bracket>,
    /// Of all its records.
    pub extent: Option<TimeRange>,
}

/// A slice, or a part of one, within one block.
#[derive(Clone, Debug)]
pub struct Piece {
    /// Its brackets count from the start.
    pub range: TimeRange,
    /// Whether it is the end of a thread's turn, and if so, the length of the whole slice.
    pub ends_turn: bool,
    pub ran_ns: Nanos,
    pub brackets: Range<u32>,
    /// The index of its slice, unless it lies outside the part to load.
    pub row: Option<u32>,
    pub thread: Option<u32>,
}

impl Timed for Piece {
    /// Old logs count in microseconds. Of two slices that start together, one of no length may be the same thread's.
    #[inline]
    fn order(&self) -> (Nanos, u64) {
        (self.range.start, self.range.duration() as u64)
    }
}

#[derive(Debug, Default)]
pub struct Capability {
    sieve: LaneSieve,
    slices: SlicesBuilder,
    extent: Option<TimeRange>,
    has_spans: bool,
    /// No later piece starts before this.
    pub now: Nanos,

    /// The slice in the making, and its start.
    current: Option<(Activity, Nanos)>,
    /// Whether any piece of it is in the part to load.
    is_kept: bool,
    /// The start and the brackets of its piece in the making.
    piece: (Nanos, Range<u32>),
    pieces: Vec<Piece>,
    /// What goes on when the collection ends.
    interrupted: Option<Activity>,
    running_since: Option<Nanos>,
    collecting_since: Option<Nanos>,
    running: SpanSum,
    collecting: SpanSum,
    /// Made when first needed: a damaged log can claim 65,535 capabilities.
    phases: Option<Box<TrackBuilder>>,

    /// The time of its latest record.
    latest: Option<Nanos>,
    /// Since when its records are lost, until the next one comes.
    lost_since: Option<Nanos>,
    lost: Vec<TimeRange>,
}

impl Capability {
    pub fn new(sieve: LaneSieve) -> Self {
        Self { sieve, ..Self::default() }
    }

    pub fn follow(&mut self, Doings { changes, brackets, extent }: &mut Doings, phases: GcPhases) -> Vec<Piece> {
        if let Some(extent) = *extent {
            // After a loss, it takes a record of the scheduler to know whether the capability is idle.
            let tells = |change: &&Change| {
                matches!(change.action, Action::Run(_) | Action::Stop | Action::GcStart | Action::GcEnd)
            };
            let known = || changes.iter().find(tells).map_or(extent.start, |change| change.time);
            self.lost.extend(self.lost_since.take().map(|since| TimeRange::new(since, known())));
            self.latest = self.latest.max(Some(extent.end));
        }
        self.pieces.reserve(changes.len() / 2 + 1);
        let ends = changes.iter().skip(1).map(|next| next.first_bracket).chain([brackets.len() as u32]);
        for (&Change { time, action, first_bracket }, end) in changes.iter().zip(ends) {
            self.change(time, action, phases);
            if first_bracket < end {
                self.add_brackets(time, first_bracket..end, &mut brackets[first_bracket as usize..end as usize]);
            }
        }
        self.end_piece(None);
        std::mem::take(&mut self.pieces)
    }

    #[inline]
    fn add_brackets(&mut self, time: Nanos, numbers: Range<u32>, brackets: &mut [Bracket]) {
        if time < self.now {
            let lag_ns = u32::try_from(self.now - time).unwrap_or(u32::MAX);
            brackets.iter_mut().for_each(|bracket| bracket.delay_ns = bracket.delay_ns.saturating_sub(lag_ns));
        }
        if self.piece.0 != self.now || !self.piece.1.is_empty() {
            self.end_piece(None);
        }
        self.piece.1 = numbers;
        self.current.get_or_insert((Activity::Unscheduled, self.now + Nanos::from(brackets[0].delay_ns)));
        self.now += Nanos::from(brackets[brackets.len() - 1].delay_ns);
    }

    #[inline]
    fn change(&mut self, time: Nanos, action: Action, phases: GcPhases) {
        let is_collecting = self.collecting_since.is_some();
        let before = self.now;
        self.now = before.max(time);
        match action {
            Action::Run(thread) => {
                self.end_collection();
                self.begin(Some(Activity::Running(thread.into())), false);
                self.running_since = Some(self.now);
            }
            Action::Stop => {
                self.running.add(self.running_since.take(), self.now);
                if is_collecting { self.interrupted = None } else { self.begin(None, true) }
            }
            Action::GcStart if !is_collecting => {
                self.interrupted = self.current.map(|(activity, _)| activity);
                self.begin(Some(Activity::Collecting), true);
                self.collecting_since = Some(self.now);
            }
            Action::GcEnd => self.end_collection(),
            Action::GcWork => self.enter_phase(time, phases.working, before),
            Action::GcIdle => self.enter_phase(time, phases.idle, before),
            Action::GcDone => self.enter_phase(time, phases.waiting, before),
            Action::ReceiveStart if self.current.is_none() => self.begin(Some(Activity::Receiving), true),
            Action::ReceiveEnd if matches!(self.current, Some((Activity::Receiving, _))) => self.begin(None, true),
            _ => {}
        }
    }

    /// A phase can be later than the end of its collection, so the clock stays at `now`.
    fn enter_phase(&mut self, time: Nanos, phase: RoutineId, now: Nanos) {
        self.now = now;
        if self.collecting_since.is_some() {
            let track = self.phases.get_or_insert_with(|| {
                let mut track = Box::<TrackBuilder>::default();
                track.sift(&self.sieve);
                track
            });
            track.leave_to(time, 0);
            track.enter(time, phase);
        }
    }

    #[inline]
    fn end_collection(&mut self) {
        if self.collecting_since.is_some() {
            self.collecting.add(self.collecting_since.take(), self.now);
            self.phases.iter_mut().for_each(|track| track.leave_to(self.now, 0));
            self.begin(self.interrupted, true);
        }
    }

    /// Ends the current slice now. `is_told` says that a thread is known to have run until now.
    #[inline(always)]
    fn begin(&mut self, next: Option<Activity>, is_told: bool) {
        if let Some((activity, start)) = self.current {
            let is_thread = matches!(activity, Activity::Running(_));
            self.end_piece((is_thread && is_told).then_some(self.now - start));
            let activity = if is_thread && !is_told { Activity::Unfinished } else { activity };
            if std::mem::take(&mut self.is_kept) {
                self.slices.push(Slice { activity, range: TimeRange { start, end: self.now } });
            }
            self.extent.get_or_insert(TimeRange::at(start)).end = self.now;
            self.has_spans |= !matches!(activity, Activity::Unfinished | Activity::Unscheduled);
        }
        (self.current, self.piece.0) = (next.map(|next| (next, self.now)), self.now);
    }

    #[inline(always)]
    fn end_piece(&mut self, ran_ns: Option<Nanos>) {
        let (start, brackets) = std::mem::replace(&mut self.piece, (self.now, 0..0));
        if let Some((activity, _)) = self.current {
            let thread = if let Activity::Running(thread) = activity { Some(thread as u32) } else { None };
            let range = TimeRange { start, end: self.now };
            let row = self.sieve.holds(range).then(|| self.slices.len());
            self.is_kept |= row.is_some();
            self.pieces.push(Piece {
                range,
                ends_turn: ran_ns.is_some(),
                ran_ns: ran_ns.unwrap_or(0),
                brackets,
                row,
                thread,
            });
        }
    }

    /// Forgets what is going on. Returns since when nothing is known.
    fn interrupt(&mut self) -> Option<Nanos> {
        self.phases.iter_mut().for_each(|track| track.leave_to(self.now, 0));
        if let Some((activity @ Activity::Collecting, _)) = &mut self.current {
            *activity = Activity::Unfinished;
        }
        self.begin(None, false);
        // The piece that this has ended is empty, since each block ends its own.
        self.pieces.clear();
        self.running_since.take().into_iter().chain(self.collecting_since.take()).min()
    }

    /// Says that the records after the latest one are missing.
    pub fn lose_records(&mut self) {
        let since = self.interrupt().or(self.latest).unwrap_or(0);
        self.lost_since.get_or_insert(since);
    }

    pub fn unrecorded(&self) -> impl Iterator<Item = TimeRange> {
        self.lost.iter().copied().chain(self.lost_since.map(|since| TimeRange::new(since, TIME_LIMIT)))
    }

    /// Also returns the phases of its collections.
    pub fn finish(mut self, placement: Placement) -> (Schedule, Track) {
        self.interrupt();
        let phases = self.phases.map(|mut track| track.finish()).unwrap_or_default();
        let (slices, first_thread) = (self.slices.finish(), placement.thread(0));
        let Self { extent, has_spans, running, collecting, .. } = self;
        (Schedule { slices, first_thread, extent, has_spans, running, collecting }, phases)
    }
}
