//! The START and STOP messages of all capabilities in time order, each with the stack that it belongs to.

use std::sync::Arc;

use raceway_core::{LoadError, Nanos, Progress};

use crate::brackets::{Bracket, Code};

/// A page is freed as soon as every layer has read it, so that the layers grow into the memory of the script.
const BRACKETS_PER_PAGE: usize = 32 << 10;
const TURNS_PER_PAGE: usize = 8 << 10;

/// A stretch of a slice in which its thread has routines open, or opens any.
#[derive(Clone, Copy, Debug)]
pub struct Turn {
    /// What its brackets count from.
    pub time: Nanos,
    /// The index of its slice, or [`Self::NO_ROW`].
    pub row: u32,
    /// Threads share a few stacks: one that is empty may go to another thread.
    pub stack: u32,
    /// Where no thread is known to run, the capability's number.
    pub thread: u32,
    pub cap: u16,
    /// The script sets this.
    pub bracket_count: u16,
}

impl Turn {
    /// For brackets outside the part that is loaded, which bear on it.
    pub const NO_ROW: u32 = u32::MAX;
}

#[derive(Default)]
struct Page {
    turns: Vec<Turn>,
    brackets: Vec<Bracket>,
}

/// Where a bracket is in the script.
#[derive(Clone, Copy)]
pub struct Place {
    page: u32,
    index: u32,
}

impl Place {
    #[inline]
    pub fn after(self, brackets: usize) -> Self {
        Self { index: self.index + brackets as u32, ..self }
    }
}

#[derive(Default)]
pub struct ScriptBuilder {
    full: Vec<Page>,
    page: Page,
}

impl ScriptBuilder {
    /// Returns the place of the first bracket.
    #[inline]
    pub fn add(&mut self, turn: Turn, brackets: &[Bracket]) -> Place {
        let Page { turns, brackets: earlier } = &self.page;
        if turns.len() >= TURNS_PER_PAGE || earlier.len() + brackets.len() > earlier.capacity() {
            self.turn_page(brackets.len());
        }
        let place = Place { page: self.full.len() as u32, index: self.page.brackets.len() as u32 };
        let mut left = brackets.len();
        while left > u16::MAX.into() {
            self.page.turns.push(Turn { bracket_count: u16::MAX, ..turn });
            left -= usize::from(u16::MAX);
        }
        self.page.turns.push(Turn { bracket_count: left as u16, ..turn });
        self.page.brackets.extend_from_slice(brackets);
        place
    }

    #[cold]
    fn turn_page(&mut self, brackets: usize) {
        let brackets = Vec::with_capacity(brackets.max(BRACKETS_PER_PAGE));
        let mut full = std::mem::replace(&mut self.page, Page { turns: Vec::with_capacity(TURNS_PER_PAGE), brackets });
        full.turns.shrink_to_fit();
        full.brackets.shrink_to_fit();
        self.full.push(full);
    }

    pub fn leave_out(&mut self, Place { page, index }: Place) {
        self.full.get_mut(page as usize).unwrap_or(&mut self.page).brackets[index as usize].code = Code::LEFT_OUT;
    }

    pub fn finish(self, stack_count: usize) -> Script {
        Script { pages: self.full.into_iter().chain([self.page]).map(Arc::new).collect(), stack_count }
    }
}

#[derive(Clone)]
pub struct Script {
    pages: Vec<Arc<Page>>,
    stack_count: usize,
}

impl Script {
    /// Visits each turn with its brackets, and with its stack, which `visit` keeps up. That is `work` of the progress.
    #[inline]
    pub fn play<Frame>(
        self,
        (progress, work): (&Progress, u64),
        mut visit: impl FnMut(Turn, Matched, &mut Vec<Frame>),
    ) -> Result<(), LoadError> {
        let mut stacks: Vec<_> = (0..self.stack_count).map(|_| Vec::new()).collect();
        let work_per_page = work / self.pages.len() as u64;
        for page in self.pages {
            progress.advance(work_per_page)?;
            let mut rest = &page.brackets[..];
            for &turn in &page.turns {
                let brackets;
                (brackets, rest) = rest.split_at(turn.bracket_count.into());
                visit(turn, Matched { time: turn.time, brackets: brackets.iter() }, &mut stacks[turn.stack as usize]);
            }
        }
        Ok(())
    }
}

/// The time and the code of each of a turn's brackets that has a partner.
pub struct Matched<'a> {
    time: Nanos,
    brackets: std::slice::Iter<'a, Bracket>,
}

impl Iterator for Matched<'_> {
    type Item = (Nanos, Code);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let bracket = self.brackets.find(|bracket| bracket.code != Code::LEFT_OUT)?;
        Some((self.time + Nanos::from(bracket.delay_ns), bracket.code))
    }
}
