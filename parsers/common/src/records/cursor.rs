//! Merges the pages that cover the current time.

use std::cmp::Ordering;
use std::collections::binary_heap::PeekMut;
use std::collections::{BinaryHeap, VecDeque};

use raceway_core::query::LaneSet;
use raceway_core::{LoadError, Nanos, Progress, Record, RecordCursor};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::decoded::Decoded;
use super::index::{Index, Page};
use super::{Raw, Stream};

/// For each this many records read since the latest seek, a page is read ahead. So a screenful pays for none.
const RECORDS_PER_PAGE_AHEAD: usize = 1024;
const MOST_PAGES_AHEAD: usize = 128;

/// A page with records that are still to come. The one whose record is next is the greatest.
struct Open<Kind> {
    /// The time of the record at `position`, and the page's rank.
    key: (Nanos, u32),
    position: u32,
    stream: u32,
    decoded: Box<Decoded<Kind>>,
}

impl<Kind> Open<Kind> {
    fn at<State>(time: Nanos, page: &Page<State>, decoded: Box<Decoded<Kind>>) -> Option<Self> {
        let position = decoded.entries.partition_point(|entry| entry.time < time);
        let key = (decoded.entries.get(position)?.time, page.rank);
        Some(Self { key, position: position as u32, stream: page.stream, decoded })
    }
}

impl<Kind> Ord for Open<Kind> {
    fn cmp(&self, other: &Self) -> Ordering {
        other.key.cmp(&self.key)
    }
}

impl<Kind> PartialOrd for Open<Kind> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<Kind> PartialEq for Open<Kind> {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key
    }
}

impl<Kind> Eq for Open<Kind> {}

pub struct Cursor<S: Stream> {
    index: Index<S>,
    open: BinaryHeap<Open<S::Kind>>,
    /// The first of the index's pages that has not been reached.
    upcoming: usize,
    /// The pages from `upcoming` on that have been read ahead.
    ahead: VecDeque<Box<Decoded<S::Kind>>>,
    /// The records given out since the latest seek. The last of them is still on top, since it may be borrowed.
    taken: usize,
}

/// A record, with the stream that understands it.
type Found<'a, S> = (&'a S, Raw<'a, <S as Stream>::Kind>);

impl<S: Stream> Cursor<S> {
    /// Over the records of `only` these lanes, or else all.
    pub fn new(streams: Vec<S>, only: Option<LaneSet>, progress: &Progress) -> Result<Self, LoadError> {
        let index = Index::new(streams, only, progress)?;
        Ok(Self { index, open: BinaryHeap::new(), upcoming: 0, ahead: VecDeque::new(), taken: 0 })
    }

    #[inline]
    pub fn next_raw(&mut self) -> Result<Option<Found<'_, S>>, LoadError> {
        self.advance(false)?;
        let streams = &self.index.streams;
        Ok(self.open.peek().map(|top| (&streams[top.stream as usize], top.decoded.raw(top.position as usize))))
    }

    /// Brings the next record to the top.
    #[inline]
    fn advance(&mut self, needs_words: bool) -> Result<(), LoadError> {
        if let Some(mut top) = self.open.peek_mut().filter(|_| self.taken > 0) {
            top.position += 1;
            match top.decoded.entries.get(top.position as usize) {
                Some(entry) => top.key.0 = entry.time,
                None => _ = PeekMut::pop(top),
            }
        }
        self.taken += 1;
        while let Some(page) = self.index.pages.get(self.upcoming)
            && self.open.peek().is_none_or(|top| (page.first, page.rank) < top.key)
        {
            self.open_upcoming(needs_words).inspect_err(|_| _ = self.end())?;
        }
        Ok(())
    }

    #[inline(never)]
    fn open_upcoming(&mut self, needs_words: bool) -> Result<(), LoadError> {
        let (index, pages) = (&self.index, &self.index.pages[self.upcoming..]);
        let count = (self.taken / RECORDS_PER_PAGE_AHEAD).min(MOST_PAGES_AHEAD).min(pages.len());
        if self.ahead.is_empty() && count > 0 {
            let read = |page: &Page<_>| {
                let mut decoded = index.decode(page)?;
                if needs_words {
                    decoded.put_into_words(&index.streams[page.stream as usize]);
                }
                Ok(decoded)
            };
            self.ahead = pages[..count].par_iter().map(read).collect::<Result<Vec<_>, LoadError>>()?.into();
        }
        let decoded = self.ahead.pop_front().map_or_else(|| index.decode(&pages[0]), Ok)?;
        self.open.extend(Open::at(pages[0].first, &pages[0], decoded));
        self.upcoming += 1;
        Ok(())
    }

    /// Returns the pages that were open.
    fn end(&mut self) -> BinaryHeap<Open<S::Kind>> {
        self.upcoming = self.index.pages.len();
        self.ahead.clear();
        std::mem::take(&mut self.open)
    }
}

impl<S: Stream> Iterator for Cursor<S> {
    type Item = Result<Record, LoadError>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut record = Record::default();
        self.next_into(&mut record).map(|has_more| has_more.then_some(record)).transpose()
    }
}

impl<S: Stream> RecordCursor for Cursor<S> {
    fn next_into(&mut self, record: &mut Record) -> Result<bool, LoadError> {
        self.advance(true)?;
        let Some(top) = self.open.peek() else { return Ok(false) };
        top.decoded.copy_into(record, top.position as usize, &self.index.streams[top.stream as usize]);
        Ok(true)
    }

    fn seek(&mut self, time: Nanos) -> Result<(), LoadError> {
        let mut known: FxHashMap<_, _> = self.end().into_iter().map(|open| (open.key.1, open.decoded)).collect();
        let index = &self.index;
        let begun = &index.pages[..index.pages.partition_point(|page| page.first < time)];
        let (mut open, mut unknown) = (Vec::new(), Vec::new());
        for page in begun.iter().filter(|page| page.last >= time) {
            match known.remove(&page.rank) {
                Some(decoded) => open.extend(Open::at(time, page, decoded)),
                None => unknown.push(page),
            }
        }
        drop(known);
        let read = |page| Ok(Open::at(time, page, index.decode(page)?));
        let read: Result<Vec<_>, LoadError> = unknown.into_par_iter().with_min_len(64).map(read).collect();
        open.extend(read?.into_iter().flatten());
        (self.open, self.upcoming, self.taken) = (open.into(), begun.len(), 0);
        Ok(())
    }
}
