//! Reads, parses and consumes the pieces of one file on all cores.
//!
//! A few slots, each a piece with what was parsed from it, go round through the three stages. Reading and consuming
//! take one worker at a time. No worker ever waits: one that finds no job ends, and one that leaves a job undone starts
//! another worker. So this cannot deadlock, however few threads there are and whatever else they are in the middle of.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Mutex, MutexGuard, PoisonError};

use raceway_core::LoadError;

use super::Ending;
use super::pieces::{Cut, Piece, Pieces};

/// Lets the workers carry on while one of them is held up.
const SLOTS_PER_THREAD: usize = 3;

#[derive(Default)]
struct Slot<Parsed> {
    number: usize,
    piece: Piece,
    parsed: Parsed,
}

enum Job<'a, C, Parsed, Consume> {
    Read(Box<Pieces<'a, C>>, Slot<Parsed>),
    Parse(Slot<Parsed>),
    Consume(Consume, Slot<Parsed>),
}

struct Board<'a, C, Parsed, Consume> {
    /// These two are `None` while a worker has them.
    pieces: Option<Box<Pieces<'a, C>>>,
    consume: Option<Consume>,
    free: Vec<Slot<Parsed>>,
    unparsed: VecDeque<Slot<Parsed>>,
    parsed: BTreeMap<usize, Slot<Parsed>>,
    read_count: usize,
    consumed_count: usize,
    workers: usize,
    threads: usize,
    error: Option<LoadError>,
}

pub(super) fn run<Parsed: Default + Send>(
    mut pieces: Pieces<impl Cut>,
    parse: impl Fn(&Piece, &mut Parsed) + Sync,
    mut consume: impl FnMut(&Piece, &mut Parsed) -> Result<(), LoadError> + Send,
) -> Result<Ending, LoadError> {
    let mut first = Slot::default();
    pieces.read(&mut first.piece)?;
    parse(&first.piece, &mut first.parsed);
    consume(&first.piece, &mut first.parsed)?;
    if !pieces.has_more() {
        return Ok(pieces.ending());
    }

    let board = Mutex::new(Board {
        pieces: Some(Box::new(pieces)),
        consume: Some(consume),
        free: vec![first],
        unparsed: VecDeque::new(),
        parsed: BTreeMap::new(),
        read_count: 1,
        consumed_count: 1,
        workers: 1,
        threads: rayon::current_num_threads(),
        error: None,
    });
    rayon::scope(|scope| work(scope, &board, &parse));
    let Board { pieces, error, .. } = board.into_inner().unwrap_or_else(PoisonError::into_inner);
    error.map_or_else(|| Ok(pieces.expect("every worker has ended").ending()), Err)
}

fn lock<T>(board: &Mutex<T>) -> MutexGuard<'_, T> {
    board.lock().unwrap_or_else(PoisonError::into_inner)
}

fn work<'s, C: Cut, Parsed: Default + Send, Consume>(
    scope: &rayon::Scope<'s>,
    shared: &'s Mutex<Board<C, Parsed, Consume>>,
    parse: &'s (impl Fn(&Piece, &mut Parsed) + Sync),
) where
    Consume: FnMut(&Piece, &mut Parsed) -> Result<(), LoadError> + Send,
{
    let mut board = lock(shared);
    while let Some(job) = board.take_job() {
        let needs_help = board.workers < board.threads && board.has_job();
        board.workers += usize::from(needs_help);
        drop(board);
        if needs_help {
            scope.spawn(move |scope| work(scope, shared, parse));
        }
        let error;
        match job {
            Job::Read(mut pieces, mut slot) => {
                (error, board) = (pieces.read(&mut slot.piece).err(), lock(shared));
                board.pieces = Some(pieces);
                board.unparsed.push_back(slot);
            }
            Job::Parse(mut slot) => {
                parse(&slot.piece, &mut slot.parsed);
                (error, board) = (None, lock(shared));
                board.parsed.insert(slot.number, slot);
            }
            Job::Consume(mut consume, mut slot) => {
                (error, board) = (consume(&slot.piece, &mut slot.parsed).err(), lock(shared));
                (board.consume, board.consumed_count) = (Some(consume), slot.number + 1);
                board.free.push(slot);
            }
        }
        board.error = board.error.take().or(error);
    }
    board.workers -= 1;
}

impl<'a, C: Cut, Parsed: Default, Consume> Board<'a, C, Parsed, Consume> {
    fn can_read(&self) -> bool {
        self.read_count - self.consumed_count < self.threads * SLOTS_PER_THREAD
            && self.pieces.as_ref().is_some_and(|pieces| pieces.has_more())
    }

    fn can_consume(&self) -> bool {
        self.consume.is_some() && self.parsed.contains_key(&self.consumed_count)
    }

    fn has_job(&self) -> bool {
        self.can_read() || self.can_consume() || !self.unparsed.is_empty()
    }

    /// A plain piece is parsed by the worker that read it, in whose cache it is. Inflating is the slowest stage, so
    /// that worker keeps at it.
    fn take_job(&mut self) -> Option<Job<'a, C, Parsed, Consume>> {
        let is_inflating = self.pieces.as_ref().is_some_and(|pieces| pieces.input.is_compressed);
        if self.error.is_some() {
            None
        } else if self.can_read() && (is_inflating || !self.can_consume() && self.unparsed.is_empty()) {
            let slot = Slot { number: self.read_count, ..self.free.pop().unwrap_or_default() };
            self.read_count += 1;
            Some(Job::Read(self.pieces.take()?, slot))
        } else if self.can_consume() {
            Some(Job::Consume(self.consume.take()?, self.parsed.remove(&self.consumed_count)?))
        } else {
            self.unparsed.pop_front().map(Job::Parse)
        }
    }
}
