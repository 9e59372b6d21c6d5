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

/// A routine and a key, as one word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Frame(u64);

impl Frame {
    const NONE: Self = Self::new(RoutineId::GAP, 0);

    const fn new(routine: RoutineId, key: u32) -> Self {
        Self((key as u64) << 32 | routine.0 as u64)
    }

    fn routine(self) -> RoutineId {
        RoutineId(self.0 as u32)
    }
}

/// Turns one lane's enters and leaves into a [`Track`]. An edge earlier than the one before it takes that one's time.
///
/// After `finish` it is ready for another lane, which saves setting up its tables again.
#[derive(Debug)]
pub struct TrackBuilder {
    track: Track,
    /// `Frame::NONE`, the open spans up to index `depth`, and at least one spare place.
    stack: Vec<Frame>,
    depth: usize,
    /// By routine: how many of its spans are open.
    open: Vec<u32>,
    now: Nanos,
    repairs: Repairs,

    times: [Nanos; BLOCK_LEN],
    codes: [i64; BLOCK_LEN],
    depths: [i32; BLOCK_LEN],
    pending: usize,
    depth_before_block: u32,

    chapter: Tally,
    last_tallied: (Nanos, RoutineId),
}

impl Default for TrackBuilder {
    fn default() -> Self {
        Self {
            track: Track::default(),
            stack: vec![Frame::NONE; 2],
            depth: 0,
            open: Vec::new(),
            now: -TIME_LIMIT,
            repairs: Repairs::default(),
            times: [0; BLOCK_LEN],
            codes: [0; BLOCK_LEN],
            pending: 0,
            depths: [0; BLOCK_LEN],
            depth_before_block: 0,
            chapter: Tally::default(),
            last_tallied: (0, RoutineId::GAP),
        }
    }
}

impl TrackBuilder {
    /// Begins a call.
    #[inline]
    pub fn enter(&mut self, time: Nanos, routine: RoutineId) {
        self.add_edge(time, Frame::new(routine, 0), true, true);
    }

    /// Begins a span that continues an earlier call.
    #[inline]
    pub fn resume(&mut self, time: Nanos, routine: RoutineId) {
        self.resume_with_key(time, routine, 0);
    }

    /// For a span that `enter_or_leave` will end.
    #[inline]
    pub fn resume_with_key(&mut self, time: Nanos, routine: RoutineId, key: u32) {
        self.add_edge(time, Frame::new(routine, key), true, false);
    }

    /// Begins a call, or ends the innermost open one with this routine and key and every span inside it.
    ///
    /// The key tells apart several ids of a trace that are one routine.
    #[inline(always)]
    pub fn enter_or_leave(&mut self, time: Nanos, routine: RoutineId, key: u32, enters: bool) {
        let frame = Frame::new(routine, key);
        // Which of the two comes next is as good as random, so the usual case of both is one predictable branch: an
        // enter compares the frame with itself, a leave with the top of the stack.
        self.stack[self.depth + 1] = frame;
        if self.stack[self.depth + usize::from(enters)] == frame {
            self.add_edge(time, frame, enters, enters);
        } else {
            self.leave_buried(time, frame);
        }
    }

    #[cold]
    fn leave_buried(&mut self, time: Nanos, frame: Frame) {
        let is_open = self.open.get(frame.routine().index()).is_some_and(|&count| count > 0);
        match is_open.then(|| self.stack[1..=self.depth].iter().rposition(|&open| open == frame)).flatten() {
            Some(depth) => {
                self.repairs.implicit_leaves += (self.depth - depth - 1) as u64;
                self.leave_to(time, depth);
            }
            None => self.repairs.stray_leaves += 1,
        }
    }

    /// For a leave that does not name its routine.
    #[inline]
    pub fn leave_innermost(&mut self, time: Nanos) {
        if self.depth > 0 { self.pop(time) } else { self.repairs.stray_leaves += 1 }
    }

    /// Ends spans until `depth` are open.
    #[inline]
    pub fn leave_to(&mut self, time: Nanos, depth: usize) {
        while self.depth > depth {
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
        self.repairs.unclosed_enters += self.depth as u64;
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
    fn pop(&mut self, time: Nanos) {
        self.add_edge(time, self.stack[self.depth], false, false);
    }

    /// Enters `frame`, or leaves it from the top of the stack. Both take the same steps, with no branch between them.
    #[inline(always)]
    fn add_edge(&mut self, time: Nanos, frame: Frame, enters: bool, is_call: bool) {
        debug_assert!(time.abs() <= TIME_LIMIT);
        if frame.routine().index() >= self.open.len() || self.depth + 2 >= self.stack.len() {
            self.make_room(frame.routine());
        }
        let change = i32::from(enters) * 2 - 1;
        self.stack[self.depth + 1] = frame;
        self.depth = self.depth.wrapping_add_signed(change as isize);
        let open = &mut self.open[frame.routine().index()];
        *open = open.wrapping_add_signed(change);
        let code = Code::new(self.stack[self.depth].routine(), enters, *open == u32::from(enters), is_call);

        self.now = self.now.max(time);
        let slot = self.pending % BLOCK_LEN;
        (self.times[slot], self.codes[slot], self.depths[slot]) = (self.now, code.0, self.depth as i32);
        self.pending += 1;
        if self.pending == BLOCK_LEN {
            self.seal_block();
        }
    }

    #[cold]
    fn make_room(&mut self, routine: RoutineId) {
        self.open.resize(self.open.len().max(routine.index() + 1), 0);
        self.stack.resize(self.stack.len().max(self.depth + 3), Frame::NONE);
    }

    #[inline(never)]
    fn seal_block(&mut self) {
        let (times, codes) = (&self.times[..self.pending], &self.codes[..self.pending]);
        self.track.times.push_sorted_block(times);
        self.track.codes.push_block(codes);
        self.chapter.add_edges::<1>(times, codes, &mut self.last_tallied);
        let depth_before = std::mem::replace(&mut self.depth_before_block, self.depth as u32);
        let depths = self.depths[..self.pending].iter().copied();
        let least_depth = depths.clone().fold(depth_before as i32, i32::min) as u32;
        self.track.nesting.push(Nesting { depth_before, least_depth });
        self.track.max_depth = depths.fold(self.track.max_depth as i32, i32::max) as u32;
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
            child_calls: totals.child_calls as u32,
            inclusive: totals.inclusive,
            exclusive: totals.exclusive,
        }));
        self.track.chapters.push(Chapter { edges, rows: rows.into() });
    }
}
