//! Follows threads across capabilities, and finds the START and STOP messages that have no partner in their thread.
//!
//! Whether a START has one is known only at the end, so the layers are built from a script that is written here.

use std::num::NonZeroU32;

use raceway_core::build::{LaneSieve, RunBuilder};
use raceway_core::{Nanos, TimeRange};
use rustc_hash::FxHashMap;

use crate::brackets::{Bracket, Code};
use crate::capability::Piece;
use crate::script::{Place, Script, ScriptBuilder, Turn};
use crate::source::{Placement, Source};
use crate::thread_table::ThreadTable;

/// STARTs that are never stopped pile up. Past this many, a search moves the older ones to a map, to stay short.
const LONGEST_SEARCH: usize = 64;

/// What the pieces of one block share.
#[derive(Default)]
pub struct Setting {
    pub cap: u16,
    pub placement: Placement,
    pub brackets: Vec<Bracket>,
}

/// A thread, or a capability on which no thread is known to run.
#[derive(Clone, Copy, Default)]
pub struct Owner {
    ran_ns: Nanos,
    has_run: bool,
    /// Most threads have nothing open most of the time, so only the others have a stack. The first
    /// stack is never used.
    stack: Option<NonZeroU32>,
}

impl Owner {
    pub fn ran_ns(&self) -> Option<Nanos> {
        self.has_run.then_some(self.ran_ns)
    }
}

/// A START or STOP outside the part to load.
#[derive(Clone, Copy)]
struct Outsider {
    time: Nanos,
    cap: u16,
    code: Code,
}

/// The STARTs that one owner has open.
#[derive(Default)]
struct Stack {
    /// The latest ones, while it is not known whether the script needs them.
    unwritten: Vec<Outsider>,
    open: Vec<(u32, Place)>,
    /// By label, those that are older than all the others. No list is empty.
    buried: FxHashMap<u32, Vec<Place>>,
}

impl Stack {
    /// Ends the latest START of a label, if there is one.
    #[cold]
    fn stop_below_top(&mut self, label: u32) -> bool {
        if self.open.len() > LONGEST_SEARCH {
            let older = self.open.drain(..self.open.len() - LONGEST_SEARCH / 2);
            older.for_each(|(label, place)| self.buried.entry(label).or_default().push(place));
        }
        if let Some(depth) = self.open.iter().rposition(|open| open.0 == label) {
            self.open.remove(depth);
            return true;
        }
        let Some(places) = self.buried.get_mut(&label) else { return false };
        places.pop();
        if places.is_empty() {
            self.buried.remove(&label);
        }
        true
    }

    fn is_empty(&self) -> bool {
        self.open.is_empty() && self.buried.is_empty() && self.unwritten.is_empty()
    }
}

#[derive(Default)]
pub struct Counts {
    /// Of all START and STOP messages.
    messages: u64,
    unmatched_starts: u64,
    unmatched_stops: u64,
}

pub struct Pairing {
    threads: ThreadTable<Owner>,
    caps: Vec<Owner>,
    stacks: Vec<Stack>,
    spare_stacks: Vec<u32>,
    writer: Writer,
}

struct Writer {
    /// By capability.
    sieves: Vec<LaneSieve>,
    script: ScriptBuilder,
    counts: Counts,
}

impl Pairing {
    pub fn new(sources: &[Source], sieves: Vec<LaneSieve>) -> Self {
        Self {
            threads: ThreadTable::new(sources),
            caps: vec![Owner::default(); sieves.len()],
            stacks: vec![Stack::default()],
            spare_stacks: Vec::new(),
            writer: Writer { sieves, script: ScriptBuilder::default(), counts: Counts::default() },
        }
    }

    /// Takes the pieces of all capabilities in time order.
    #[inline]
    pub fn add(&mut self, piece: Piece, setting: &Setting) {
        let owner = match piece.thread {
            Some(thread) => self.threads.entry(setting.placement.thread(thread)),
            None => &mut self.caps[usize::from(setting.cap)],
        };
        owner.ran_ns = owner.ran_ns.saturating_add(piece.ran_ns);
        owner.has_run |= piece.ends_turn;
        if piece.brackets.is_empty() && owner.stack.is_none() {
            return;
        }
        let number = owner.stack.map(u32::from).or_else(|| self.spare_stacks.pop()).unwrap_or_else(|| {
            self.stacks.push(Stack::default());
            self.stacks.len() as u32 - 1
        });
        let stack = &mut self.stacks[number as usize];
        let brackets = &setting.brackets[piece.brackets.start as usize..piece.brackets.end as usize];
        self.writer.counts.messages += brackets.len() as u64;

        let (row, thread) = (piece.row.unwrap_or(Turn::NO_ROW), piece.thread.unwrap_or(setting.cap.into()));
        let turn = Turn { time: piece.range.start, row, stack: number, thread, cap: setting.cap, bracket_count: 0 };
        if piece.row.is_none() {
            self.writer.pass_over(turn, brackets, stack);
        } else {
            if !stack.unwritten.is_empty() {
                self.writer.catch_up(turn, stack);
            }
            self.writer.write(turn, brackets, stack);
        }

        owner.stack = NonZeroU32::new(number).filter(|_| !stack.is_empty());
        if owner.stack.is_none() {
            self.spare_stacks.push(number);
        }
    }

    /// Also returns how long each thread ran.
    pub fn finish(self) -> (Script, Counts, ThreadTable<Owner>) {
        let (Writer { mut script, mut counts, .. }, stack_count) = (self.writer, self.stacks.len());
        for Stack { unwritten, open, buried } in self.stacks {
            counts.unmatched_starts += unwritten.len() as u64;
            for place in open.into_iter().map(|(_, place)| place).chain(buried.into_values().flatten()) {
                counts.unmatched_starts += 1;
                script.leave_out(place);
            }
        }
        (script.finish(stack_count), counts, self.threads)
    }
}

impl Writer {
    #[inline(always)]
    fn write(&mut self, turn: Turn, brackets: &[Bracket], stack: &mut Stack) {
        let first = self.script.add(turn, brackets);
        for (index, Bracket { code, .. }) in brackets.iter().enumerate() {
            let label = code.label();
            if code.is_start() {
                stack.open.push((label, first.after(index)));
            } else if stack.open.pop_if(|top| top.0 == label).is_none() && !stack.stop_below_top(label) {
                self.counts.unmatched_stops += 1;
                self.script.leave_out(first.after(index));
            }
        }
    }

    /// For a turn outside the part. A pair that is innermost and has nothing to do with the part is never written.
    #[inline(never)]
    fn pass_over(&mut self, turn: Turn, brackets: &[Bracket], stack: &mut Stack) {
        for &Bracket { delay_ns, code } in brackets {
            let time = turn.time + Nanos::from(delay_ns);
            let is_needless = |start: &mut Outsider| {
                start.code.label() == code.label()
                    && !self.sieves[usize::from(start.cap)].holds(TimeRange::new(start.time, time))
            };
            if code.is_start() || stack.unwritten.pop_if(is_needless).is_none() {
                stack.unwritten.push(Outsider { time, cap: turn.cap, code });
                if !code.is_start() {
                    self.catch_up(turn, stack);
                }
            }
        }
    }

    #[inline(never)]
    fn catch_up(&mut self, turn: Turn, stack: &mut Stack) {
        let mut unwritten = std::mem::take(&mut stack.unwritten);
        for Outsider { time, cap, code } in unwritten.drain(..) {
            let turn = Turn { time, row: Turn::NO_ROW, cap, ..turn };
            self.write(turn, &[Bracket { delay_ns: 0, code }], stack);
        }
        stack.unwritten = unwritten;
    }
}

impl Counts {
    pub fn has_pairs(&self) -> bool {
        self.messages > self.unmatched_starts + self.unmatched_stops
    }

    pub fn report(&self, run: &mut RunBuilder) {
        for (key, label, count) in [
            ("unmatched_starts", "START messages with no STOP in their thread", self.unmatched_starts),
            ("unmatched_stops", "STOP messages with no START in their thread", self.unmatched_stops),
        ] {
            run.count(key, label, count);
            run.warn_count(label, count, "They are left out of the routines.");
        }
    }
}
