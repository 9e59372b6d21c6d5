//! From a lane's enters and leaves to its track.
//!
//! They are gathered in batches, so that each stage is a short loop whose state stays in registers: `spikes` takes out
//! absurd times, `nester` makes the spans nest, `sifter` keeps those of the part to load, and `writer` packs and
//! indexes them.

mod nester;
mod sifter;
mod spikes;
mod writer;

use std::mem::take;
use std::sync::mpsc::{Receiver, SyncSender, channel, sync_channel};
use std::thread::JoinHandle;

pub use self::nester::DEEPEST_STACK;
use self::nester::Nester;
use super::LaneSieve;
use crate::store::Track;
use crate::{Nanos, RoutineId, TIME_LIMIT, TimeRange};

/// Fits the first-level cache.
const BATCH_LEN: usize = 1024;
/// Makes up for waking a thread.
const SENT_BATCH_LEN: usize = 32 << 10;

/// What had to be mended for a lane's spans to nest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Repairs {
    /// Spans closed because one around them was left.
    pub implicit_leaves: u64,
    /// Leaves of a span that was not open.
    pub stray_leaves: u64,
    /// Spans still open at the end.
    pub unclosed_enters: u64,
    /// Timestamps far ahead of those before and after them.
    pub absurd_times: u64,
}

impl Repairs {
    pub fn add(&mut self, other: Self) {
        self.implicit_leaves += other.implicit_leaves;
        self.stray_leaves += other.stray_leaves;
        self.unclosed_enters += other.unclosed_enters;
        self.absurd_times += other.absurd_times;
    }
}

/// A routine and a key, which tells apart several ids of a trace that are one routine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Callee(u64);

impl Callee {
    /// The lower half is laid out as a [`crate::store::Code`].
    #[inline]
    pub const fn new(routine: RoutineId, key: u32) -> Self {
        Self((key as u64) << 32 | (routine.0 << 3) as u64)
    }

    #[inline]
    pub fn routine(self) -> RoutineId {
        RoutineId(self.0 as u32 >> 3)
    }
}

/// An enter or a leave as a parser gives it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Crossing {
    time: Nanos,
    /// A [`Callee`], with one of the kinds below in its lowest three bits.
    action: u64,
}

impl Crossing {
    const CALL: u64 = 0b101;
    const RESUME: u64 = 0b001;
    const LEAVE_INNERMOST: u64 = 0b010;
    /// With a depth in place of the callee's key.
    const LEAVE_TO: u64 = 0b110;
    const KIND: u64 = 0b111;

    /// Begins a call, or ends the innermost open one of this callee and every span inside it.
    #[inline(always)]
    pub fn new(time: Nanos, callee: Callee, enters: bool) -> Self {
        Self { time, action: callee.0 | (u64::from(enters) * Self::CALL) }
    }

    /// A leave that does not name its routine.
    #[inline(always)]
    pub fn leave_innermost(time: Nanos) -> Self {
        Self { time, action: Self::LEAVE_INNERMOST }
    }

    #[inline(always)]
    pub fn time(self) -> Nanos {
        self.time
    }

    /// Begins a span that continues an earlier call.
    #[inline]
    pub fn resuming(time: Nanos, callee: Callee) -> Self {
        Self { time, action: callee.0 | Self::RESUME }
    }
}

/// Turns one lane's enters and leaves into a [`Track`]. An edge earlier than the one before it takes that one's time.
///
/// After `finish` it is ready for another lane, which saves setting up its tables again.
#[derive(Debug, Default)]
pub struct TrackBuilder {
    /// The first `filled` are yet to be nested. It starts small, for parsers that fill many lanes at once.
    batch: Vec<Crossing>,
    filled: usize,
    nester: Nester,
    /// Has the nester while it runs.
    thread: Option<Box<NestingThread>>,
}

#[derive(Debug)]
struct NestingThread {
    full: SyncSender<Vec<Crossing>>,
    spare: std::sync::Mutex<Receiver<Vec<Crossing>>>,
    handle: JoinHandle<Nester>,
}

impl TrackBuilder {
    /// Keeps only the spans that pass `sieve`, until `finish`. It must come before the lane's first span.
    pub fn sift(&mut self, sieve: &LaneSieve) {
        debug_assert!(self.thread.is_none());
        self.nester.sift(sieve);
    }

    /// Nests and packs on a thread of its own until `close` or `finish`, if this lane is so much of the load that other
    /// cores would be idle. The sizes are in any one unit, such as bytes. It must come after `sift`.
    pub fn share_work(&mut self, lane_size: u64, load_size: u64) {
        const LEAST_SIZE: u64 = 1 << 20;
        let threads = rayon::current_num_threads() as u64;
        let leaves_cores_idle = threads > 1 && lane_size.saturating_mul(threads) / 5 > load_size / 4;
        if !leaves_cores_idle || lane_size < LEAST_SIZE || self.thread.is_some() {
            return;
        }
        let ((full, to_nest), (nested, spare)) = (sync_channel::<Vec<Crossing>>(4), channel());
        let mut nester = take(&mut self.nester);
        let handle = std::thread::spawn(move || {
            for mut batch in to_nest {
                nester.add(&mut batch, spikes::LOOK_AHEAD);
                _ = nested.send(batch);
            }
            nester
        });
        self.thread = Some(Box::new(NestingThread { full, spare: spare.into(), handle }));
    }

    /// Begins a call.
    #[inline]
    pub fn enter(&mut self, time: Nanos, routine: RoutineId) {
        self.enter_or_leave(time, routine, 0, true);
    }

    #[inline]
    pub fn resume(&mut self, time: Nanos, routine: RoutineId) {
        self.push(Crossing::resuming(time, Callee::new(routine, 0)));
    }

    /// See [`Crossing::new`] and [`Callee`].
    #[inline(always)]
    pub fn enter_or_leave(&mut self, time: Nanos, routine: RoutineId, key: u32, enters: bool) {
        self.push(Crossing::new(time, Callee::new(routine, key), enters));
    }

    /// For a leave that does not name its routine.
    #[inline]
    pub fn leave_innermost(&mut self, time: Nanos) {
        self.push(Crossing::leave_innermost(time));
    }

    /// Ends spans until `depth` are open.
    #[inline]
    pub fn leave_to(&mut self, time: Nanos, depth: usize) {
        self.push(Crossing { time, action: (depth as u64) << 32 | Crossing::LEAVE_TO });
    }

    /// Adds a call with nothing inside it.
    #[inline]
    pub fn span(&mut self, range: TimeRange, routine: RoutineId) {
        self.enter(range.start, routine);
        self.leave_innermost(range.end);
    }

    #[inline(always)]
    pub fn push(&mut self, crossing: Crossing) {
        debug_assert!(crossing.time.abs() <= TIME_LIMIT);
        if self.filled >= self.batch.len() {
            self.make_room();
        }
        self.batch[self.filled] = crossing;
        self.filled += 1;
    }

    /// Adds what `next` gives until it gives nothing, and returns how many that was. The quickest way in.
    #[inline(always)]
    pub fn push_all(&mut self, mut next: impl FnMut() -> Option<Crossing>) -> u64 {
        let mut count = 0;
        loop {
            let room = &mut self.batch[self.filled..];
            let added = room.iter_mut().position(|place| next().map(|crossing| *place = crossing).is_none());
            self.filled += added.unwrap_or(room.len());
            count += added.unwrap_or(room.len()) as u64;
            if added.is_some() {
                return count;
            }
            self.make_room();
        }
    }

    #[inline(never)]
    fn make_room(&mut self) {
        let full_len = if self.thread.is_some() { SENT_BATCH_LEN } else { BATCH_LEN };
        if self.batch.len() < full_len {
            return self.batch.resize((self.batch.len() * 4).clamp(16, full_len), Crossing::default());
        }
        // The last few wait for the next batch, which may show that one of their times is absurd.
        let waiting = self.batch.len() - spikes::LOOK_AHEAD..;
        match &mut self.thread {
            None => {
                self.nester.add(&mut self.batch, spikes::LOOK_AHEAD);
                self.batch.copy_within(waiting, 0);
            }
            Some(thread) => {
                let spare = thread.spare.get_mut().ok().and_then(|spare| spare.try_recv().ok());
                let mut next = spare.unwrap_or_else(|| vec![Crossing::default(); self.batch.len()]);
                next[..spikes::LOOK_AHEAD].copy_from_slice(&self.batch[waiting]);
                // If the thread has panicked, joining it says so.
                _ = thread.full.send(std::mem::replace(&mut self.batch, next));
            }
        }
        self.filled = spikes::LOOK_AHEAD;
    }

    fn settled(&mut self) -> &mut Nester {
        if let Some(thread) = self.thread.take() {
            drop(thread.full);
            self.nester = thread.handle.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        }
        self.nester.add(&mut self.batch[..take(&mut self.filled)], 0);
        self.batch.truncate(BATCH_LEN);
        &mut self.nester
    }

    /// Ends the spans that are still open at `time`, as a repair, and returns all repairs so far.
    pub fn close(&mut self, time: Nanos) -> Repairs {
        self.settled().close(time)
    }

    /// Spans that are still open end with the last edge.
    pub fn finish(&mut self) -> Track {
        self.settled().finish()
    }
}
