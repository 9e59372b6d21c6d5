//! Puts the items of several streams in time order, while their blocks are still coming.

use std::collections::VecDeque;
use std::vec::IntoIter;

use raceway_core::Nanos;

const STREAM_BITS: u32 = 24;
const GREATEST_TIE_BREAK: u64 = u64::MAX >> STREAM_BITS;
const ENDED: u128 = u128::MAX;

pub trait Timed {
    /// Its time, which is not negative, and what decides between equal times before the stream does.
    fn order(&self) -> (Nanos, u64);
}

/// What one block gives: items in time order, and what they share.
pub struct Chunk<Item, Shared> {
    pub items: Vec<Item>,
    pub shared: Shared,
    /// No item of a later block is before this.
    pub horizon: Nanos,
}

struct Stream<Item, Shared> {
    items: IntoIter<Item>,
    shared: Shared,
    horizon: Nanos,
    waiting: VecDeque<Chunk<Item, Shared>>,
    chunks_to_come: usize,
}

pub struct Interleaver<Item, Shared> {
    streams: Vec<Stream<Item, Shared>>,
    /// A tournament, in which node `n` holds the lesser of `2n` and `2n + 1`. Unlike a heap, it never branches on a
    /// key. The leaves are the streams' next keys.
    tree: Vec<u128>,
}

impl<Item: Timed, Shared: Default> Interleaver<Item, Shared> {
    /// Takes the number of chunks that each stream will get.
    pub fn new(chunk_counts: impl Iterator<Item = usize>) -> Self {
        let stream = |chunks_to_come| Stream {
            items: IntoIter::default(),
            shared: Shared::default(),
            horizon: 0,
            waiting: VecDeque::new(),
            chunks_to_come,
        };
        let streams: Vec<_> = chunk_counts.map(stream).collect();
        let mut new = Self { tree: vec![ENDED; 2 * streams.len().next_power_of_two()], streams };
        (0..new.streams.len()).for_each(|stream| new.enter(stream));
        new
    }

    pub fn add(&mut self, stream: usize, chunk: Chunk<Item, Shared>) {
        self.streams[stream].waiting.push_back(chunk);
        self.enter(stream);
    }

    /// Visits items until one that is yet to come might be next.
    #[inline]
    pub fn drain(&mut self, mut visit: impl FnMut(Item, &Shared)) {
        while self.tree[1] != ENDED {
            let number = self.tree[1] as usize % (1 << STREAM_BITS);
            let stream = &mut self.streams[number];
            let Some(item) = stream.items.next() else { return };
            visit(item, &stream.shared);
            self.enter(number);
        }
    }

    /// Enters a stream's next item into the tournament.
    #[inline]
    fn enter(&mut self, number: usize) {
        let stream = &mut self.streams[number];
        let order = stream.items.as_slice().first().map(Item::order).or_else(|| stream.next_chunk());
        let mut key = order.map_or(ENDED, |(time, tie_break)| {
            (time as u128) << 64 | u128::from(tie_break.min(GREATEST_TIE_BREAK) << STREAM_BITS | number as u64)
        });
        let mut node = self.tree.len() / 2 + number;
        while node > 1 {
            self.tree[node] = key;
            key = key.min(self.tree[node ^ 1]);
            node /= 2;
        }
        self.tree[1] = key;
    }
}

impl<Item: Timed, Shared: Default> Stream<Item, Shared> {
    /// Returns the order of the next item, or the earliest that it can have.
    #[cold]
    fn next_chunk(&mut self) -> Option<(Nanos, u64)> {
        while let Some(Chunk { items, shared, horizon }) = self.waiting.pop_front() {
            (self.items, self.shared, self.horizon) = (items.into_iter(), shared, horizon);
            self.chunks_to_come -= 1;
            if let Some(first) = self.items.as_slice().first() {
                return Some(first.order());
            }
        }
        (self.items, self.shared) = Default::default();
        (self.chunks_to_come > 0).then_some((self.horizon, 0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Timed for (Nanos, usize) {
        fn order(&self) -> (Nanos, u64) {
            (self.0, 0)
        }
    }

    #[test]
    fn items_come_sorted_however_late_their_chunks_do() {
        let arrivals: [(usize, &[Nanos]); 7] =
            [(2, &[1, 9]), (2, &[9, 30]), (0, &[2, 3]), (1, &[]), (1, &[4, 9]), (0, &[9, 10]), (1, &[11])];
        let (mut interleaver, mut visited) = (Interleaver::new([2, 3, 2, 0, 0].into_iter()), Vec::new());
        let (mut all, mut counts) = (Vec::new(), Vec::new());
        for (stream, times) in arrivals {
            let items = Vec::from_iter(times.iter().map(|&time| (time, stream)));
            all.extend(&items);
            interleaver.add(stream, Chunk { items, shared: (), horizon: times.last().copied().unwrap_or(0) });
            interleaver.drain(|item, ()| visited.push(item));
            counts.push(visited.len());
        }
        all.sort();
        assert_eq!((visited, counts), (all, vec![0, 0, 0, 0, 3, 6, 11]));
    }
}
