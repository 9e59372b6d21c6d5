use std::mem::take;

use crate::store::{BLOCK_LEN, Chapter, ChapterRow, Code, Nesting, Tally, Track};
use crate::{Nanos, RoutineId, TIME_LIMIT, TimeRange};

/// A chapter ends once it has this many edges for each of its rows, which keeps the index under a tenth of the track.
const EDGES_PER_CHAPTER_ROW: usize = 64;
const LEAST_CHAPTER_EDGES: usize = 4096;

/// What had to be mended for a lane's spans to nest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Repairs {
    /// Spans closed because one around them was left.
    pub implicit_leaves: u64,
    /// Leaves of a span that was not open.
    pub stray_leaves: u64,
    /// Spans still open at the end.
    pub unclosed_enters: u64,
}

impl Repairs {
    pub fn add(&mut self, other: Self) {
        self.implicit_leaves += other.implicit_leaves;
        self.stray_leaves += other.stray_leaves;
        self.unclosed_enters += other.unclosed_enters;
    }
}

#[derive(Clone, Copy, Debug)]
struct Frame {
    routine: RoutineId,
    key: u32,
}

/// Turns one lane's enters and leaves into a [`Track`]. An edge earlier than the one before it takes that one's time.
///
/// After `finish` it is ready for another lane, which saves setting up its tables again.
#[derive(Debug)]
pub struct TrackBuilder {
    track: Track,
    stack: Vec<Frame>,
    /// By routine: how many of its spans are open.
    open: Vec<u32>,
    now: Nanos,
    repairs: Repairs,

    times: [Nanos; BLOCK_LEN],
    codes: [i64; BLOCK_LEN],
    pending: usize,
    nesting: Nesting,

    chapter: Tally,
    last_tallied: (Nanos, RoutineId),
}

impl Default for TrackBuilder {
    fn default() -> Self {
        Self {
            track: Track::default(),
            stack: Vec::new(),
            open: Vec::new(),
            now: -TIME_LIMIT,
            repairs: Repairs::default(),
            times: [0; BLOCK_LEN],
            codes: [0; BLOCK_LEN],
            pending: 0,
            nesting: Nesting::default(),
            chapter: Tally::default(),
            last_tallied: (0, RoutineId::GAP),
        }
    }
}

impl TrackBuilder {
    pub fn depth(&self) -> usize {
        self.stack.len()
    }

    /// Begins a call.
    #[inline]
    pub fn enter(&mut self, time: Nanos, routine: RoutineId) {
        self.push(time, Frame { routine, key: 0 }, true);
    }

    /// Begins a span that continues an earlier call.
    #[inline]
    pub fn resume(&mut self, time: Nanos, routine: RoutineId) {
        self.push(time, Frame { routine, key: 0 }, false);
    }

    /// Begins a call that `leave` will name by the same `key`: several ids of a trace can be one routine.
    #[inline]
    pub fn enter_keyed(&mut self, time: Nanos, routine: RoutineId, key: u32) {
        self.push(time, Frame { routine, key }, true);
    }

    /// Ends the innermost open span with this routine and key, and every span inside it.
    #[inline]
    pub fn leave(&mut self, time: Nanos, routine: RoutineId, key: u32) {
        match self.stack.last() {
            Some(top) if top.routine == routine && top.key == key => self.pop(time),
            _ => self.leave_buried(time, routine, key),
        }
    }

    #[cold]
    fn leave_buried(&mut self, time: Nanos, routine: RoutineId, key: u32) {
        let is_open = self.open.get(routine.index()).is_some_and(|&count| count > 0);
        let find = || self.stack.iter().rposition(|frame| frame.routine == routine && frame.key == key);
        match is_open.then(find).flatten() {
            Some(depth) => {
                self.repairs.implicit_leaves += (self.depth() - depth - 1) as u64;
                self.leave_to(time, depth);
            }
            None => self.repairs.stray_leaves += 1,
        }
    }

    /// Ends spans until `depth` are open.
    #[inline]
    pub fn leave_to(&mut self, time: Nanos, depth: usize) {
        while self.depth() > depth {
            self.pop(time);
        }
    }

    /// Adds a call with nothing inside it.
    pub fn span(&mut self, range: TimeRange, routine: RoutineId) {
        self.enter(range.start, routine);
        self.pop(range.end);
    }

    /// Ends the spans that are still open at `time`, as a repair, and returns all repairs so far.
    pub fn close(&mut self, time: Nanos) -> Repairs {
        self.repairs.unclosed_enters += self.depth() as u64;
        self.leave_to(time, 0);
        self.repairs
    }

    /// Spans that are still open end with the last edge.
    pub fn finish(&mut self) -> Track {
        self.leave_to(self.now, 0);
        if self.pending > 0 {
            self.seal_block();
        }
        self.end_chapter();
        (self.now, self.last_tallied, self.repairs) = (-TIME_LIMIT, (0, RoutineId::GAP), Repairs::default());
        self.track.times.shrink_to_fit();
        self.track.codes.shrink_to_fit();
        take(&mut self.track)
    }

    #[inline(always)]
    fn push(&mut self, time: Nanos, frame: Frame, is_call: bool) {
        if frame.routine.index() >= self.open.len() {
            self.open.resize(frame.routine.index() + 1, 0);
        }
        let open = &mut self.open[frame.routine.index()];
        *open += 1;
        let code = Code::new(frame.routine, true, *open == 1, is_call);
        self.stack.push(frame);
        self.track.max_depth = self.track.max_depth.max(self.depth() as u32);
        self.add_edge(time, code);
    }

    #[inline(always)]
    fn pop(&mut self, time: Nanos) {
        let Some(frame) = self.stack.pop() else { return };
        let open = &mut self.open[frame.routine.index()];
        *open -= 1;
        let top = self.stack.last().map_or(RoutineId::GAP, |parent| parent.routine);
        let code = Code::new(top, false, *open == 0, false);
        self.nesting.least_depth = self.nesting.least_depth.min(self.depth() as u32);
        self.add_edge(time, code);
    }

    #[inline(always)]
    fn add_edge(&mut self, time: Nanos, code: Code) {
        debug_assert!(time.abs() <= TIME_LIMIT);
        self.now = self.now.max(time);
        let slot = self.pending % BLOCK_LEN;
        (self.times[slot], self.codes[slot]) = (self.now, code.0);
        self.pending += 1;
        if self.pending == BLOCK_LEN {
            self.seal_block();
        }
    }

    #[inline(never)]
    fn seal_block(&mut self) {
        let (times, codes) = (&self.times[..self.pending], &self.codes[..self.pending]);
        self.track.times.push_sorted_block(times);
        self.track.codes.push_block(codes);
        self.chapter.add_edges::<1>(times, codes, &mut self.last_tallied);
        self.track.nesting.push(self.nesting);
        self.nesting = Nesting { depth_before: self.depth() as u32, least_depth: self.depth() as u32 };
        self.pending = 0;
        if self.chapter_edges().len() >= LEAST_CHAPTER_EDGES.max(self.chapter.touched().len() * EDGES_PER_CHAPTER_ROW) {
            self.end_chapter();
        }
    }

    fn chapter_edges(&self) -> std::ops::Range<usize> {
        self.track.chapters.last().map_or(0, |chapter| chapter.edges.end)..self.track.edge_count()
    }

    fn end_chapter(&mut self) {
        let edges = self.chapter_edges();
        if edges.is_empty() {
            return;
        }
        let mut rows = Vec::with_capacity(self.chapter.touched().len());
        rows.extend(self.chapter.drain().map(|(routine, totals)| ChapterRow {
            routine,
            calls: totals.calls as u32,
            inclusive_ns: totals.inclusive_ns,
            exclusive_ns: totals.exclusive_ns,
        }));
        self.track.chapters.push(Chapter { edges, rows: rows.into() });
    }
}
