//! Reads the blocks of a run in about the order of their times, on all cores, and a few at a time.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use raceway_core::{LoadError, Progress};
use rayon::prelude::*;

use crate::blocks::Block;
use crate::source::Source;

/// Blocks are decoded this many bytes at a time for each thread, which bounds the memory for unpacked records.
const BATCH_BYTES_PER_THREAD: u64 = 4_000_000;
/// A decoded block takes some kilobytes, however small it is.
const LEAST_BLOCK_COST: u64 = 8 << 10;

#[derive(Clone, Copy)]
pub struct Visit<'a> {
    pub source: &'a Source,
    pub block: &'a Block,
    /// Its place among all blocks, file after file.
    pub rank: u32,
    /// The blocks of one capability are a stream, and so are the global ones of one log.
    pub stream: usize,
    /// Whether garbage lies between it and the one before it in its stream, and between it and the end of the stream.
    pub follows_loss: bool,
    pub ends_in_loss: bool,
}

pub struct Sweep<'a> {
    visits: Vec<Visit<'a>>,
    /// By stream: its capability, and the number of its blocks.
    pub streams: Vec<(Option<u16>, usize)>,
}

impl<'a> Sweep<'a> {
    pub fn new(sources: &'a [Source]) -> Self {
        let mut by_stream = BTreeMap::<_, Vec<_>>::new();
        let blocks = sources.iter().flat_map(|source| source.blocks.blocks.iter().map(move |block| (source, block)));
        for ((source, block), rank) in blocks.zip(0..) {
            let stream = block.cap.map(|cap| source.placement.cap(cap)).ok_or(source.placement.index);
            by_stream.entry(stream).or_default().push((source, block, rank));
        }
        let mut visits = Vec::new();
        for (stream, blocks) in by_stream.values().enumerate() {
            let (mut due, mut losses) = (0, 0);
            for (&(source, block, rank), left) in blocks.iter().zip((0..blocks.len()).rev()) {
                // The order is only a guess at when a block is needed, but within a stream it must be the file's.
                due = block.follows.saturating_add_signed(source.placement.offset_ns).max(due);
                let earlier = std::mem::replace(&mut losses, source.blocks.losses_before(block.bytes.start));
                let ends_in_loss = left == 0 && source.blocks.losses_before(u64::MAX) > losses;
                visits.push((due, Visit { source, block, rank, stream, follows_loss: losses > earlier, ends_in_loss }));
            }
        }
        visits.sort_by_key(|&(due, visit)| (due, visit.rank));
        let streams = by_stream.iter().map(|(stream, blocks)| (stream.ok(), blocks.len())).collect();
        Self { visits: visits.into_iter().map(|(_, visit)| visit).collect(), streams }
    }

    /// A second sweep, over some of the blocks of the first.
    pub fn again(visits: Vec<Visit<'a>>) -> Self {
        Self { visits, streams: Vec::new() }
    }

    /// Each batch is consumed while the next is decoded.
    pub fn run<Decoded: Send>(
        &self,
        progress: &Progress,
        decode: impl Fn(Visit<'a>, &[u8]) -> Decoded + Sync,
        mut consume: impl FnMut(Vec<(Visit<'a>, Decoded)>) + Send,
    ) -> Result<(), LoadError> {
        let buffers = Mutex::new(Vec::new());
        let spare = || buffers.lock().unwrap_or_else(PoisonError::into_inner);
        let read = |&visit: &Visit<'a>| {
            progress.advance(visit.block.len())?;
            let mut buffer = spare().pop().unwrap_or_default();
            let decoded = decode(visit, visit.source.read(visit.block, &mut buffer)?);
            spare().push(buffer);
            Ok((visit, decoded))
        };
        let mut ready = Vec::new();
        for batch in self.batches().chain([&[][..]]) {
            let read_batch = || batch.par_iter().with_max_len(1).map(read).collect::<Result<_, LoadError>>();
            ready = rayon::join(|| consume(ready), read_batch).1?;
        }
        Ok(())
    }

    fn batches(&self) -> impl Iterator<Item = &[Visit<'a>]> {
        let limit = BATCH_BYTES_PER_THREAD * rayon::current_num_threads() as u64;
        let mut bytes = 0;
        self.visits.split_inclusive(move |visit| {
            bytes += visit.block.len().max(LEAST_BLOCK_COST);
            let is_full = bytes >= limit;
            bytes = if is_full { 0 } else { bytes };
            is_full
        })
    }
}
