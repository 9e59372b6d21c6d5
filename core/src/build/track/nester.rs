//! Matches leaves with enters, and mends what does not match.

use std::hint::select_unpredictable;
use std::mem::take;

use super::sifter::Sifter;
use super::writer::Writer;
use super::{Callee, Crossing, Repairs, spikes};
use crate::build::{LaneSieve, Reach};
use crate::store::{BLOCK_LEN, Code, Track};
use crate::{Nanos, TIME_LIMIT};

/// A run with a deeper stack is refused.
pub const DEEPEST_STACK: usize = 1_000_000;

#[derive(Debug)]
pub struct Nester {
    /// No callee, the open spans up to index `depth`, and spare places.
    stack: Vec<Callee>,
    depth: usize,
    /// By routine: how many of its spans are open.
    open: Vec<u32>,
    lane_start: Option<Nanos>,
    now: Nanos,
    /// The time that a spike gets, and how many crossings of it are still to come.
    spike: (Nanos, usize),
    is_too_deep: bool,
    repairs: Repairs,
    reach: Reach,

    /// The first `pending` edges of both are yet to be passed on.
    times: Vec<Nanos>,
    codes: Vec<Code>,
    pending: usize,
    sifter: Option<Box<Sifter>>,
    writer: Writer,
}

impl Default for Nester {
    fn default() -> Self {
        Self {
            stack: vec![Callee::default()],
            depth: 0,
            open: Vec::new(),
            lane_start: None,
            now: -TIME_LIMIT,
            spike: (0, 0),
            is_too_deep: false,
            repairs: Repairs::default(),
            reach: Reach::default(),
            times: Vec::new(),
            codes: Vec::new(),
            pending: 0,
            sifter: None,
            writer: Writer::default(),
        }
    }
}

impl Nester {
    pub fn sift(&mut self, sieve: &LaneSieve) {
        self.sifter = (!sieve.is_whole()).then(|| Box::new(Sifter::new(sieve.clone())));
    }

    /// Takes all but the last `waiting` crossings, which it only looks at.
    pub fn add(&mut self, crossings: &mut [Crossing], waiting: usize) {
        let count = crossings.len() - waiting;
        let steps = crossings.array_windows().fold(0, |all, [one, next]| all | (next.time - one.time));
        if steps < 0 || self.spike.1 > 0 {
            self.level_spikes(crossings, count);
        }
        self.lane_start = self.lane_start.or(crossings.first().map(|first| first.time));
        let mut rest = &crossings[..count];
        while !self.is_too_deep {
            rest = &rest[self.add_plain(rest)..];
            match rest.first() {
                None => break,
                Some(_) if self.pending == self.times.len() => self.make_room(),
                Some(&crossing) => rest = &rest[usize::from(self.mend(crossing))..],
            }
        }
    }

    #[cold]
    fn level_spikes(&mut self, crossings: &mut [Crossing], count: usize) {
        let (mut latest, mut lane_start) = (self.now, self.lane_start);
        for index in 0..count {
            if self.spike.1 == 0
                && let Some(width) = spikes::width(&crossings[index..], latest, lane_start)
            {
                self.spike = (crossings[index + width].time, width);
                self.repairs.absurd_times += 1;
            }
            if self.spike.1 > 0 {
                crossings[index].time = self.spike.0;
                self.spike.1 -= 1;
            }
            latest = latest.max(crossings[index].time);
            lane_start = lane_start.or(Some(latest));
        }
    }

    /// Takes crossings while there is room and each enters a span or leaves the innermost one. Returns how many.
    ///
    /// Which of the two comes next is as good as random, so both take the same steps, with no branch between them.
    #[inline(never)]
    fn add_plain(&mut self, crossings: &[Crossing]) -> usize {
        let (stack, open) = (self.stack.as_mut_slice(), self.open.as_mut_slice());
        let (mut depth, mut now, mut count) = (self.depth, self.now, 0);
        let places = self.times[self.pending..].iter_mut().zip(&mut self.codes[self.pending..]);
        for (&Crossing { time, action }, (time_place, code_place)) in crossings.iter().zip(places) {
            let Some([top, above, ..]) = stack.get_mut(depth..) else { break };
            let enters = action & 1 != 0;
            let own = select_unpredictable(enters, action & !Crossing::KIND, top.0);
            // What is left of a matching leave is nothing, and of an enter its kind.
            let fits =
                select_unpredictable(action == Crossing::LEAVE_INNERMOST, 0, (action ^ own) & !(enters as u64 * 7));
            let next_depth = (depth + 2 * usize::from(enters)).wrapping_sub(1);
            *above = Callee(own);
            let (0, Some(next_top), Some(open)) = (fits, stack.get(next_depth), open.get_mut(own as u32 as usize >> 3))
            else {
                break;
            };
            *open = (*open + 2 * u32::from(enters)) - 1;
            let is_outermost = *open == u32::from(enters);
            now = now.max(time);
            *time_place = now;
            *code_place =
                Code(next_top.0 as u32 | action as u32 & Crossing::CALL as u32 | u32::from(is_outermost) << 1);
            (depth, count) = (next_depth, count + 1);
        }
        (self.depth, self.now) = (depth, now);
        self.pending += count;
        count
    }

    /// Deals with a crossing that `add_plain` stopped at. Returns false if that can take it now.
    fn mend(&mut self, Crossing { time, action }: Crossing) -> bool {
        let callee = Callee(action & !Crossing::KIND);
        match action & Crossing::KIND {
            Crossing::CALL | Crossing::RESUME => {
                self.is_too_deep = self.depth >= DEEPEST_STACK;
                self.open.resize(self.open.len().max(callee.routine().index() + 1), 0);
                self.stack.resize(self.stack.len().max(self.depth + 2), Callee::default());
                return false;
            }
            Crossing::LEAVE_TO => self.leave_to(time, (action >> 32) as usize),
            Crossing::LEAVE_INNERMOST if self.depth > 0 => self.leave_to(time, self.depth - 1),
            _ => {
                let is_open = self.open.get(callee.routine().index()).is_some_and(|&count| count > 0);
                match is_open.then(|| self.stack[1..=self.depth].iter().rposition(|&open| open == callee)).flatten() {
                    Some(depth) => {
                        self.repairs.implicit_leaves += (self.depth - depth - 1) as u64;
                        self.leave_to(time, depth);
                    }
                    None => self.repairs.stray_leaves += 1,
                }
            }
        }
        true
    }

    fn leave_to(&mut self, time: Nanos, depth: usize) {
        self.stack.resize(self.stack.len().max(self.depth + 2), Callee::default());
        while self.depth > depth {
            if self.add_plain(&[Crossing { time, action: Crossing::LEAVE_INNERMOST }]) == 0 {
                self.make_room();
            }
        }
    }

    fn make_room(&mut self) {
        if self.times.len() < BLOCK_LEN {
            let len = (self.times.len() * 4).clamp(16, BLOCK_LEN);
            self.times.resize(len, 0);
            self.codes.resize(len, Code(0));
        } else {
            self.pass_on();
        }
    }

    fn pass_on(&mut self) {
        let count = take(&mut self.pending);
        let (times, codes) = (&self.times[..count], &self.codes[..count]);
        self.reach.add_edges(times);
        match &mut self.sifter {
            Some(sifter) => sifter.add(times, codes, &mut self.writer),
            None => self.writer.push_block(times, codes),
        }
    }

    pub fn close(&mut self, time: Nanos) -> Repairs {
        self.repairs.unclosed_enters += self.depth as u64;
        self.leave_to(time, 0);
        self.repairs
    }

    pub fn finish(&mut self) -> Track {
        self.leave_to(self.now, 0);
        self.pass_on();
        self.sifter.take().into_iter().for_each(|mut sifter| sifter.pass_on(&mut self.writer));
        (self.now, self.lane_start, self.repairs) = (-TIME_LIMIT, None, Repairs::default());
        Track { reach: take(&mut self.reach), is_too_deep: take(&mut self.is_too_deep), ..self.writer.finish() }
    }
}
